//! Wasmtime: the makers' C API library behind a small runner of ours.

use std::{collections::BTreeMap, env, fs, path::PathBuf};

use anyhow::Result;
use harness::{Host, Identity, Launch, Prepared, Program, machine};
use toolbox::{Cache, Key, Package, Registry, Zig};
use wasm_artifacts::Variant;

const RUNNER: &str = include_str!("../runners/wasmtime.c");

/// Wasmtime with its default settings.
#[derive(Debug, Clone)]
pub struct Wasmtime;

impl Wasmtime {
    pub fn package() -> Package {
        Package::new(Registry::Pypi, "wasmtime", "46.0.1")
    }

    fn library(cache: &Cache) -> Result<PathBuf> {
        Ok(Self::package()
            .install(cache)?
            .join(format!("wasmtime/linux-{}/_libwasmtime.so", env::consts::ARCH)))
    }
}

impl Host for Wasmtime {
    fn name(&self) -> String {
        "wasmtime".to_owned()
    }

    fn install(&self, cache: &Cache) -> Result<Identity> {
        let version = Self::package().version;
        let hash = toolbox::sha256_of_file(&Self::library(cache)?)?;
        let tools = BTreeMap::from([("wasmtime".to_owned(), format!("{version} sha256:{hash}"))]);
        Ok(Identity { version: Some(version), tools })
    }

    fn prepare(&self, program: &Program, cache: &Cache) -> Result<Prepared> {
        let is_wide = program.target.variant() == Some(Variant::Wide);
        let flags = Vec::from_iter(is_wide.then(|| "wide_arithmetic".to_owned()));
        let engine = Launch::new(runner(cache)?).arg(Self::library(cache)?).args(&flags);
        let inputs =
            Key::default().with(&program.sha256).with(engine.to_string()).with(machine::cpu_fingerprint());
        let folder = cache.build("wasmtime", program.target.name(), &inputs, |folder| {
            let compile = engine.clone().arg("compile").arg(&program.path).arg(folder.join("module.cwasm"));
            toolbox::run(compile.command()).map(drop)
        })?;
        Ok(Prepared {
            launch: engine.arg("run").arg(folder.join("module.cwasm")),
            flags,
            ..Prepared::default()
        })
    }
}

fn runner(cache: &Cache) -> Result<PathBuf> {
    let zig = Zig::install(cache)?;
    let inputs = Key::default().with(RUNNER).with(zig.version()).with(machine::cpu_fingerprint());
    let folder = cache.build("our runner", "Wasmtime", &inputs, |folder| {
        fs::write(folder.join("runner.c"), RUNNER)?;
        let mut command = zig.command("cc", folder);
        command.args(["-O2", "-g0", "runner.c", "-ldl", "-o", "runner"]);
        toolbox::run(command).map(drop)
    })?;
    Ok(folder.join("runner"))
}
