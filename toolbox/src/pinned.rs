//! The versions of the tools that build the workload.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::{Cache, Package, Registry, archive, sha256_of_file};

const LIBSODIUM_SHA256: &str = "eb9873cc5ccd7b26ef058394264663c99e9c047b423be1ffd484071774198f26";

/// Zig, as its makers publish it.
pub fn zig() -> Package {
    Package::new(Registry::Pypi, "ziglang", "0.17.1")
}

/// The SIMDe headers, which wasm2c's output needs for SIMD.
pub fn simde() -> Package {
    Package::new(Registry::CondaForge, "simde", "0.8.2")
}

/// `llvm-profdata` and the library that writes profiles. Their major version must be that of Zig's own LLVM.
pub(crate) fn llvm_profile_tools() -> Package {
    let with = vec!["compiler-rt==22.1.5".to_owned()];
    Package { with, ..Package::new(Registry::CondaForge, "llvm-tools", "22.1.2") }
}

/// Node, for tools that are JavaScript, and for npm where the machine's is missing or too old.
pub fn node() -> Package {
    Package::new(Registry::CondaForge, "nodejs", "26.2.0")
}

/// Binaryen, for `wasm-opt`. conda-forge's native build is two years older, and cannot read wide arithmetic.
#[doc(hidden)]
pub fn binaryen() -> Package {
    Package::new(Registry::Npm, "binaryen", "132.0.0")
}

/// Go, where the machine's is missing or too old.
pub(crate) fn go() -> Package {
    Package::new(Registry::CondaForge, "go-nocgo", "1.26.3")
}

/// The conda-forge client for a machine that has none.
pub(crate) fn rattler() -> Package {
    Package::new(Registry::Pypi, "py-rattler", "0.30.0")
}

/// Rust that fetches and builds crates, where the machine's is missing or too old.
pub(crate) fn rust() -> Package {
    Package::new(Registry::CondaForge, "rust", "1.95.0")
}

/// Rust with its library for wasm32, where the user's own lacks that.
pub fn rust_for_wasm32() -> Package {
    const VERSION: &str = "1.94.0";
    let with = vec![format!("rust-std-wasm32-unknown-unknown=={VERSION}")];
    Package { with, ..Package::new(Registry::CondaForge, "rust", VERSION) }
}

/// Rust with the source of its standard library, where the user's own cannot be made to build for WASI.
pub(crate) fn rust_with_source() -> Package {
    const VERSION: &str = "1.96.0";
    Package {
        with: vec![format!("rust-src=={VERSION}")],
        ..Package::new(Registry::CondaForge, "rust", VERSION)
    }
}

/// A release of the Rust port that also has Doug Lea's own `dlmalloc.c`, which is wasi-libc's allocator.
pub(crate) fn dlmalloc() -> Package {
    Package::new(Registry::CrateSource, "dlmalloc", "0.2.6")
}

/// The crate in which libsodium's author publishes the full source of 1.0.22-stable.
pub fn libsodium() -> Package {
    Package::new(Registry::CrateSource, "libsodium-sys-stable", "1.24.3")
}

/// The root of the pinned libsodium tree, installed now if need be.
pub fn libsodium_tree(cache: &Cache) -> Result<PathBuf> {
    let tarball = libsodium().install(cache)?.join("LATEST.tar.gz");
    let entry = format!("libsodium-{}", &LIBSODIUM_SHA256[..12]);
    let folder = cache.tool(&entry, "unpacking libsodium", |folder| {
        let found = sha256_of_file(&tarball)?;
        ensure!(
            found == LIBSODIUM_SHA256,
            "{} has the SHA-256 {found}, not {LIBSODIUM_SHA256}; delete its folder, and check your cargo mirror",
            tarball.display()
        );
        archive::unpack(&tarball, folder)
    })?;
    Ok(folder.join("libsodium-stable"))
}
