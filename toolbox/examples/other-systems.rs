//! Type-checks the command line of this checkout for macOS and Windows, with conda-forge's Rust and its libraries.

use std::{env, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use toolbox::{Cache, Package, Registry};

/// conda-forge has no 1.95.0 of the library for macOS.
const RUST: &str = "1.96.0";
const TARGETS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];

fn main() -> Result<()> {
    let with = TARGETS.map(|target| format!("rust-std-{target}=={RUST}")).into();
    let rust =
        Package { with, ..Package::new(Registry::CondaForge, "rust", RUST) }.install(&Cache::from_env()?)?;
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("the crate has no workspace")?;
    // conda-forge's Rust links build scripts with the C compiler beside it.
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([rust.join("bin")].into_iter().chain(env::split_paths(&path)))?;
    let mut cargo = Command::new(rust.join("bin/cargo"));
    cargo
        .current_dir(checkout)
        .env("PATH", path)
        .env("RUSTC", rust.join("bin/rustc"))
        .env("RUSTFLAGS", "-Dwarnings");
    cargo.args(["check", "--locked", "--package=xtask", "--target-dir=target/other-systems"]);
    let ending = cargo.args(TARGETS.map(|target| format!("--target={target}"))).status()?;
    ensure!(ending.success(), "cargo check ended with {ending}");
    Ok(())
}
