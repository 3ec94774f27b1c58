//! Lints and tests the `ffi-bench` workspace of this checkout, with the cache's build of Wasmtime.
//! Arguments go to `cargo test`.

use std::{env, path::Path};

use anyhow::{Context, Result, ensure};
use ffi_driver::{Artifacts, GuestKind, PROFILE, host_compiler};
use toolbox::Cache;

fn main() -> Result<()> {
    let cache = Cache::from_env()?;
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("the driver has no workspace")?;
    let (rust, manifest) = (host_compiler(&cache)?, workspace.join("Cargo.toml"));
    let mut cargo = rust.cargo("test", &manifest, PROFILE)?;
    // `cargo clippy` would go through all of Wasmtime again. This way, compiling the tests lints them.
    cargo.env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver").env("CLIPPY_ARGS", "-Dwarnings");
    for (name, kind) in [("SOUND", GuestKind::Sound), ("FAULTY", GuestKind::Faulty)] {
        let built = Artifacts::build(kind, &cache)?;
        let files =
            [("MODULE", built.module), ("PRECOMPILED", built.precompiled), ("LIBRARY", built.library)];
        cargo.envs(files.map(|(form, file)| (format!("FFI_{name}_{form}"), file)));
    }
    let _turn = rust.take_turn()?;
    // What is left from another checkout may be newer than these sources, and would pass for them.
    let mut clean = rust.cargo("clean", &manifest, PROFILE)?;
    clean.args(["ffi-bench", "ffi-guest", "ffi-shared"].into_iter().flat_map(|name| ["--package", name]));
    toolbox::run(clean)?;
    let ending = cargo.args(["--workspace", "--all-targets"]).args(env::args_os().skip(1)).status()?;
    ensure!(ending.success(), "cargo test ended with {ending}");
    Ok(())
}
