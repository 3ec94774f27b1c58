//! `src/bindings.rs` is committed, so that users need no libclang. This test keeps it current.

use std::{env, fs, path::Path};

use toolbox::{Cache, Package, Registry};

const PRELUDE: &str = "//! Generated from `driver/suite.h` by `UPDATE_BINDINGS=1 cargo test --test bindings`.
#![allow(dead_code, non_camel_case_types, unreachable_pub, unsafe_op_in_unsafe_fn, clippy::all)]
#![allow(clippy::undocumented_unsafe_blocks)]
#![cfg_attr(any(), rustfmt::skip)]";

#[test]
fn the_committed_bindings_are_current() {
    let cache = Cache::from_env().unwrap();
    let libclang = Package::new(Registry::Pypi, "libclang", "18.1.1").install(&cache).unwrap();
    // SAFETY: this is the only test of this program, so no other thread reads the environment.
    unsafe { env::set_var("LIBCLANG_PATH", libclang.join("clang/native")) };
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let generated = bindgen::builder()
        .header(root.join("driver/suite.h").to_str().unwrap())
        .detect_include_paths(false)
        .dynamic_library_name("Suite")
        .dynamic_link_require_all(true)
        .layout_tests(false)
        .disable_header_comment()
        .raw_line(PRELUDE)
        .formatter(bindgen::Formatter::Prettyplease)
        .generate()
        .unwrap()
        .to_string();
    let committed = root.join("src/bindings.rs");
    if env::var_os("UPDATE_BINDINGS").is_some() {
        fs::write(&committed, &generated).unwrap();
    }
    assert!(
        fs::read_to_string(committed).unwrap() == generated,
        "src/bindings.rs is stale: run `UPDATE_BINDINGS=1 cargo test --test bindings`"
    );
}
