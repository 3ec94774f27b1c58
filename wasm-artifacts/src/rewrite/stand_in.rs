//! The functions that a toolchain's JavaScript would supply, written in WebAssembly so that every host has them.

use wasmparser::{FuncType, ValType::I32};

use super::text::zero;

pub(super) const COPYING: [&str; 3] =
    ["emscripten_memcpy_big", "emscripten_memcpy_js", "_emscripten_memcpy_js"];
/// These only keep JavaScript's side up to date.
const IGNORED: [&str; 2] = ["emscripten_notify_memory_growth", "__wbindgen_init_externref_table"];

const COPY: &str = "(memory.copy (local.get 0) (local.get 1) (local.get 2))";
/// It takes the wanted size in bytes, which is always more than there is, and says whether it succeeded.
const RESIZE_HEAP: &str = "
    (i32.add (i32.shr_u (i32.sub (local.get 0) (i32.const 1)) (i32.const 16)) (i32.const 1))
    (memory.grow (i32.sub (memory.size)))
    (i32.ne (i32.const -1))";

/// The body of the function that is imported by this name, if we have one.
pub(super) fn body(name: &str, signature: &FuncType) -> Option<String> {
    Some(match (signature.params(), signature.results()) {
        _ if IGNORED.contains(&name) => doing_nothing(signature),
        ([I32, I32, I32], []) if COPYING.contains(&name) => COPY.to_owned(),
        ([I32, I32, I32], [I32]) if COPYING.contains(&name) => format!("{COPY} (local.get 0)"),
        ([I32], [I32]) if name == "emscripten_resize_heap" => RESIZE_HEAP.to_owned(),
        _ => return None,
    })
}

/// A body that only returns zeros.
pub(super) fn doing_nothing(signature: &FuncType) -> String {
    signature.results().iter().map(|&ty| zero(ty)).collect()
}
