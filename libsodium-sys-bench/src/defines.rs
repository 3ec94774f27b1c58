//! How libsodium is configured for each target.
//!
//! These are the macros of libsodium's own `build.zig`. We call Zig's compiler without that script,
//! because it cannot build `native-portable`, and an older tree's does not run on our Zig.

use std::{env, fs};

use harness::Target;

use crate::source::Source;

const EVERYWHERE: &[&str] = &[
    "_GNU_SOURCE",
    "CONFIGURED",
    "DEV_MODE",
    "HAVE_ATOMIC_OPS",
    "HAVE_C11_MEMORY_FENCES",
    "HAVE_CET_H",
    "HAVE_CLOCK_GETTIME",
    "HAVE_GCC_MEMORY_FENCES",
    "HAVE_INLINE_ASM",
    "HAVE_INTTYPES_H",
    "HAVE_NANOSLEEP",
    "HAVE_POSIX_MEMALIGN",
    "HAVE_STDINT_H",
    "HAVE_SYS_AUXV_H",
    "HAVE_SYS_PARAM_H",
    "HAVE_SYS_RANDOM_H",
    "HAVE_TI_MODE",
    "NATIVE_LITTLE_ENDIAN",
];

const WASI: &[&str] = &["HAVE_ARC4RANDOM", "HAVE_ARC4RANDOM_BUF", "HAVE_GETENTROPY"];

const LINUX: &[&str] = &[
    "ASM_HIDE_SYMBOL=.hidden",
    "TLS=_Thread_local",
    "HAVE_CATCHABLE_ABRT",
    "HAVE_CATCHABLE_SEGV",
    "HAVE_GETPID",
    "HAVE_MADVISE",
    "HAVE_MLOCK",
    "HAVE_MPROTECT",
    "HAVE_PTHREAD",
    "HAVE_PTHREAD_PRIO_INHERIT",
    "HAVE_RAISE",
    "HAVE_SYSCONF",
    "HAVE_SYS_MMAN_H",
    "HAVE_WEAK_SYMBOLS",
];

const X86_64: &[&str] = &[
    "HAVE_AMD64_ASM",
    "HAVE_AVX_ASM",
    "HAVE_CPUID",
    "HAVE_XGETBV_ASM",
    "HAVE_MMINTRIN_H",
    "HAVE_EMMINTRIN_H",
    "HAVE_PMMINTRIN_H",
    "HAVE_TMMINTRIN_H",
    "HAVE_SMMINTRIN_H",
    "HAVE_AVXINTRIN_H",
    "HAVE_AVX2INTRIN_H",
    "HAVE_AVX512FINTRIN_H",
    "HAVE_WMMINTRIN_H",
    "HAVE_RDRAND",
];

const AARCH64: &[&str] = &["HAVE_ARMCRYPTO"];

/// Table-based AES, which libsodium picks for WebAssembly by itself.
const PORTABLE: &[&str] = &["FAVOR_PERFORMANCE"];

/// For other systems, or predefined by the compiler. Without `HAVE_MMAP`, the password hashes take
/// their memory from the driver, as they do in WebAssembly.
const LEFT_OUT: &[&str] =
    &["HAVE_MMAP", "HAVE_MEMSET_S", "NATIVE_BIG_ENDIAN", "SODIUM_STATIC", "__wasi__", "__wasm__"];

/// The `-D` flags of the library.
pub(crate) fn flags(target: Target) -> impl Iterator<Item = String> {
    let fast_paths = if env::consts::ARCH == "x86_64" { X86_64 } else { AARCH64 };
    let groups = match target {
        Target::Native => [EVERYWHERE, LINUX, fast_paths].concat(),
        Target::NativePortable => [EVERYWHERE, LINUX, PORTABLE].concat(),
        Target::Wasm(_) | Target::Given => [EVERYWHERE, WASI].concat(),
    };
    groups.into_iter().map(|define| format!("-D{define}"))
}

/// Macros that the tree's `build.zig` sets and this file does not know. One could be a new fast path.
pub(crate) fn unknown_in(source: &Source) -> Vec<String> {
    let script = fs::read_to_string(source.root.join("build.zig")).unwrap_or_default();
    let known = [EVERYWHERE, WASI, LINUX, X86_64, AARCH64, LEFT_OUT].concat();
    let named = script.split("CMacro(\"").skip(1).filter_map(|rest| rest.split('"').next());
    let mut unknown: Vec<String> =
        named.filter(|name| name.starts_with("HAVE_") && !known.contains(name)).map(str::to_owned).collect();
    unknown.sort();
    unknown.dedup();
    unknown
}
