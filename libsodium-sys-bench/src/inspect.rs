//! Asking a native build what it really is, as wasmparser is asked about a module.

use std::{
    ffi::{CStr, c_char},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use harness::{Target, workload::Case};

use crate::{bindings::Suite, source::Source};

/// Checks the build in the shared `library`, and returns what a reader should know about it.
pub(crate) fn native_build(
    library: &Path,
    source: &Source,
    cases: &[Case],
    target: Target,
) -> Result<String> {
    // SAFETY: the library was just built from `suite.h`, and has no initialisers of its own.
    let suite = unsafe { Suite::new(library) }.context("cannot load the native build")?;
    // SAFETY: as `suite.h` says, each string is static or null, and a null name ends the table.
    let (version, linked, cpu_features) = unsafe {
        let table = suite.suite_cases();
        let linked: Vec<String> = (0..).map_while(|index| text((*table.add(index)).name)).collect();
        let cpu_features: Vec<String> =
            (0..).map_while(|index| text(suite.suite_cpu_feature(index))).collect();
        (text(suite.suite_sodium_version()).unwrap_or_default(), linked, cpu_features)
    };
    ensure!(
        linked.iter().eq(cases.iter().map(|case| &case.name)),
        "the linked cases are not those of the tree"
    );
    ensure!(
        version == source.version,
        "the library says that it is {version}, but builds/msvc/version.h says {}; run `make distclean` in the tree",
        source.version
    );
    if target == Target::Native {
        let used =
            if cpu_features.is_empty() { "no CPU extension".to_owned() } else { cpu_features.join(", ") };
        return Ok(format!("libsodium's assembly and intrinsics use {used}."));
    }
    ensure!(cpu_features.is_empty(), "the portable build still uses {}", cpu_features.join(", "));
    Ok("The C that baseline WebAssembly gets: no assembly or intrinsics, and table-based AES, which is not \
        constant-time."
        .to_owned())
}

/// # Safety
///
/// `pointer` is null, or points to a string that ends in NUL.
unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}
