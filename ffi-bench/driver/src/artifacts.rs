//! The program, and the guest in the form that each host takes.

use std::{collections::BTreeMap, fs, path::PathBuf};

use analysis::ffi::Job;
use anyhow::{Context, Result};
use catalog::Route;
use harness::{Launch, machine};
use run_format::boundary;
use serde::Deserialize;
use toolbox::{Cache, Crate, Key, Rust, progress, sha256};
use wasm2c_host::{Library, Pipeline};

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
const EMBEDDING: &str = include_str!("../../src/hosts/wasm2c.c");
const LOCK_FILE: &str = include_str!("../../Cargo.lock");

const PROJECT: &str = "ffi-bench";
const PURPOSE: &str = "ffi";
/// The cargo profile of the program.
pub const PROFILE: &str = "measured";
/// The crates whose speed a run measures.
const MEASURED_CRATES: [&str; 4] = ["wasmtime", "serde_json", "rmp-serde", "postcard"];
/// What [`Library`] keeps of the tuned pipeline.
const LIBRARY_STEPS: &str =
    "raise, segue and omit-frame-pointer, but not streamline or the steps that build on it";

const PROGRAM: Crate = Crate {
    sources: SOURCES,
    manifest: "ffi-bench/Cargo.toml",
    profile: PROFILE,
    selection: &["--package", "ffi-bench"],
    product: "ffi-bench",
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GuestKind {
    Sound,
    /// It leaks and traps, for tests.
    Faulty,
}

/// All that a process needs, built.
#[derive(Debug)]
pub struct Artifacts {
    program: PathBuf,
    pub module: PathBuf,
    /// By Wasmtime.
    pub precompiled: PathBuf,
    /// By wasm2c.
    pub library: PathBuf,
    pub(crate) tools: BTreeMap<String, String>,
}

/// The compiler of the program.
pub fn host_compiler(cache: &Cache) -> Result<Rust> {
    Rust::native(PROJECT, &machine::cpu_fingerprint(), cache)
}

impl Artifacts {
    /// Installs and builds whatever the cache lacks.
    pub fn build(guest: GuestKind, cache: &Cache) -> Result<Self> {
        let (host_rust, guest_rust) = (host_compiler(cache)?, Rust::wasm32(PROJECT, cache)?);
        let module = build_module(guest, &guest_rust, cache)?;
        let module_bytes = fs::read(&module)?;
        let wabt = Route::to_default("wasm2c", cache)?;
        let library =
            Library::with_pipeline(&module_bytes, EMBEDDING, Pipeline::Tuned, &wabt, PURPOSE, cache)?;

        let inputs = key_of(|_| true).all([host_rust.identity(), machine::cpu_fingerprint()]);
        let folder = cache.build(PROJECT, PURPOSE, &inputs, |folder| {
            progress::say("the first build of ffi-bench compiles Wasmtime, which takes a few minutes");
            host_rust.build(&PROGRAM, &folder.join("source"), &folder.join(PROGRAM.product))
        })?;
        let program = folder.join(PROGRAM.product);
        let folder = cache.build("the guest", "Wasmtime", &inputs.with(&module_bytes), |folder| {
            let compile = Launch::new(&program).arg("compile").arg(&module).arg(folder.join("guest.cwasm"));
            toolbox::run(compile.command()).map(drop)
        })?;

        let mut tools = library.identity.tools;
        tools.retain(|name, _| name.starts_with("wasm2c"));
        tools.extend(measured_versions()?);
        let compilers = [
            ("host's compiler", host_rust.identity()),
            ("guest's compiler", guest_rust.identity()),
            ("wasm2c's compiler", library.flags),
            ("wasm2c's tuning", LIBRARY_STEPS.to_owned()),
            (boundary::Plan::GUEST, format!("sha256:{}", sha256(&module_bytes))),
        ];
        tools.extend(compilers.map(|(name, identity)| (name.to_owned(), identity)));
        Ok(Self { program, module, precompiled: folder.join("guest.cwasm"), library: library.path, tools })
    }

    /// How to start the process that lists the hosts and strategies.
    pub(crate) fn routes(&self) -> Launch {
        Launch::new(&self.program).arg("routes").args([&self.precompiled, &self.library])
    }

    /// How to start the process that does `job`.
    pub fn launch(&self, job: &Job) -> Result<Launch> {
        let measure = Launch::new(&self.program).arg("measure").args([&self.precompiled, &self.library]);
        Ok(measure.arg(serde_json::to_string(job)?))
    }
}

fn build_module(guest: GuestKind, rust: &Rust, cache: &Cache) -> Result<PathBuf> {
    let (selection, product): (&[&str], _) = match guest {
        GuestKind::Sound => (&["--package", "ffi-guest"], "ffi_guest.wasm"),
        GuestKind::Faulty => (&["--package", "ffi-guest", "--example", "faulty"], "examples/faulty.wasm"),
    };
    let is_input = |name: &str| name.starts_with("ffi-bench/") && !name.starts_with("ffi-bench/src/");
    let inputs = key_of(is_input).with(rust.identity()).with(product);
    let folder = cache.build("the guest", PURPOSE, &inputs, |folder| {
        let guest = Crate { profile: "guest", selection, product, ..PROGRAM };
        rust.build(&guest, &folder.join("source"), &folder.join("guest.wasm"))
    })?;
    Ok(folder.join("guest.wasm"))
}

fn key_of(is_input: impl Fn(&str) -> bool) -> Key {
    Key::default()
        .all(SOURCES.iter().filter(|(name, _)| is_input(name)).flat_map(|&(name, text)| [name, text]))
}

#[derive(Deserialize)]
struct LockFile {
    package: Vec<LockedPackage>,
}

#[derive(Deserialize)]
struct LockedPackage {
    name: String,
    version: String,
}

/// The version of each of [`MEASURED_CRATES`] in ffi-bench's lock file.
fn measured_versions() -> Result<BTreeMap<String, String>> {
    let lock_file: LockFile = toml::from_str(LOCK_FILE).context("cannot read ffi-bench's lock file")?;
    let with_version = |name: &str| {
        let package = lock_file.package.iter().find(|package| package.name == name);
        let package = package.with_context(|| format!("ffi-bench's lock file lacks {name}"))?;
        Ok((name.to_owned(), package.version.clone()))
    };
    MEASURED_CRATES.into_iter().map(with_version).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lock_file_gives_a_version_for_each_measured_crate() {
        let versions = measured_versions().unwrap();
        for name in MEASURED_CRATES {
            assert_eq!(versions[name].split('.').count(), 3, "{name}");
        }
    }
}
