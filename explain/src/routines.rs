//! The routines of a language's runtime and C library, which are charged to their callers.

use run_format::profile::Cause;

const WIDE: &str = "__multi3 __muloti4 __mulddi3";
const ALLOCATOR: &str = "malloc calloc realloc free cfree aligned_alloc posix_memalign sbrk brk mmap munmap dlmalloc \
    dlcalloc dlrealloc dlfree runtime.growMemory";
const ALLOCATOR_PREFIXES: [&str; 11] = [
    "operator new",
    "operator delete",
    "__rust_alloc",
    "__rust_dealloc",
    "__rust_realloc",
    "__rdl_",
    "std::sys::alloc::",
    "dlmalloc::",
    "heap.",
    "runtime.mallocgc",
    "runtime.gcBgMarkWorker",
];
const STRINGS: &str = "memcpy memmove memset memcmp bcmp memchr memrchr memmem strlen strnlen strcmp strncmp strchr \
    strchrnul strrchr strstr strcpy stpcpy strncpy strspn strcspn strcasecmp explicit_bzero runtime.memmove \
    runtime.memclrNoHeapPointers memeqbody cmpbody indexbytebody";
/// Each also with `f` or `l` at its end.
const MATHEMATICS: &str = "fma sin cos tan sincos asin acos atan atan2 sinh cosh tanh exp exp2 expm1 log log2 log10 log1p \
    pow cbrt hypot fmod remainder round lround llround fmin fmax sqrt ldexp frexp scalbn erf lgamma tgamma";
/// The ends of the compiler's routines for 128-bit integers and `long double`, such as `__udivti3` and `__addtf3`.
const SOFTWARE_ARITHMETIC: [&str; 9] = ["ti2", "ti3", "ti4", "tf2", "tf3", "tfdf2", "tfsi", "tfdi", "itf"];
/// Rust and Zig keep their own versions of C's routines under these paths.
const RUNTIME_PATHS: [&str; 5] = ["compiler_builtins::", "compiler_rt.", "libm::", "__rustc::", "c."];

/// A routine's name without the path that Rust or Zig gives it.
pub(crate) fn c_name(name: &str) -> &str {
    let is_runtime = RUNTIME_PATHS.iter().any(|path| name.starts_with(path));
    name.rsplit([':', '.']).next().filter(|_| is_runtime).unwrap_or(name)
}

/// The cause that time in this routine points to. `None` if it is no routine that we know.
pub(crate) fn cause_of(name: &str) -> Option<Cause> {
    let (is_runtime, name) = (c_name(name) != name, c_name(name));
    let is_in = |list: &str, name: &str| list.split(' ').any(|listed| listed == name);
    let is_arithmetic = name.starts_with("__") && SOFTWARE_ARITHMETIC.iter().any(|end| name.ends_with(end));
    let is_mathematics = is_in(MATHEMATICS, name)
        || name.strip_suffix(['f', 'l']).is_some_and(|stem| is_in(MATHEMATICS, stem));
    if is_in(WIDE, name) {
        Some(Cause::WideArithmetic)
    } else if is_in(ALLOCATOR, name) || ALLOCATOR_PREFIXES.iter().any(|start| name.starts_with(start)) {
        Some(Cause::Allocator)
    } else {
        (is_runtime || is_arithmetic || is_mathematics || is_in(STRINGS, name)).then_some(Cause::LibraryCall)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routines_are_known_in_each_language_and_the_users_functions_are_not() {
        let causes = [
            (Some(Cause::WideArithmetic), &["__multi3", "compiler_builtins::int::mul::__multi3"][..]),
            (Some(Cause::Allocator), &["malloc", "__rustc::__rust_alloc_zeroed", "heap.WasmAllocator.alloc"]),
            (
                Some(Cause::LibraryCall),
                &["fmaf", "__addtf3", "__udivti3", "compiler_rt.fma.fma", "c.string.memcmp"],
            ),
            (None, &["mix", "app::round", "strip", "memory_pool", "logl2"]),
        ];
        for (cause, names) in causes {
            names.iter().for_each(|name| assert_eq!(cause_of(name), cause, "{name}"));
        }
    }
}
