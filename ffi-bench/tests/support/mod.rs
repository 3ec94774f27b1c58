//! The real hosts, with builds of the guest that the `ffi-check` example names.

use std::{env, path::PathBuf};

use ffi_bench::hosts::{self, Host};

/// `guest` is `SOUND` or `FAULTY`, and `form` is `MODULE`, `PRECOMPILED` or `LIBRARY`.
pub(crate) fn file(guest: &str, form: &str) -> PathBuf {
    let file = env::var_os(format!("FFI_{guest}_{form}"));
    file.expect("run these tests with `cargo run --example ffi-check`").into()
}

/// Wasmtime and wasm2c. A test program may use only one guest.
pub(crate) fn wasm_hosts(guest: &str) -> Vec<Box<dyn Host>> {
    // SAFETY: the files are our own builds.
    let mut hosts = unsafe { hosts::load(&file(guest, "PRECOMPILED"), &file(guest, "LIBRARY")) }.unwrap();
    hosts.retain(|host| host.name() != "native");
    assert_eq!(hosts.len(), 2);
    hosts
}

#[track_caller]
pub(crate) fn assert_error<T: std::fmt::Debug>(result: anyhow::Result<T>, words: &str) {
    let message = format!("{:#}", result.unwrap_err()).to_lowercase();
    assert!(message.contains(words), "{message}");
}
