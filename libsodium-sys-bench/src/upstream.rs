//! libsodium's own benchmark executables, one for each case, built as the published study built them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use harness::{Program, Target, machine};
use toolbox::{Cache, Key, Zig};
use wasm_artifacts::Variant;

use crate::source::Source;

pub(crate) fn programs(
    source: &Source,
    cases: &[&str],
    target: Target,
    iterations: u32,
    cache: &Cache,
) -> Result<Vec<Program>> {
    ensure!(
        target != Target::NativePortable,
        "libsodium's build.zig cannot build native-portable; leave that host out, or use --protocol paired"
    );
    let mut flags = vec!["-Denable_benchmarks".to_owned(), "-Doptimize=ReleaseFast".to_owned()];
    flags.push(format!("-Diterations={iterations}"));
    match target.variant() {
        None => flags.push("-Dcpu=native".to_owned()),
        Some(Variant::Baseline) => flags.push("-Dtarget=wasm32-wasi".to_owned()),
        Some(variant) => flags.extend(["-Dtarget=wasm32-wasi".to_owned(), format!("-Dcpu={variant}")]),
    }
    let zig = Zig::install(cache)?;
    let script = toolbox::sha256_of_file(&source.root.join("build.zig"))
        .context("--protocol article needs build.zig")?;
    let inputs = Key::default()
        .all([&source.sha256, &script, &zig.version(), &machine::cpu_fingerprint()])
        .all(&flags);
    let folder = cache.build("libsodium's own benchmarks", target.name(), &inputs, |folder| {
        let mut command = zig.command("build", &source.root);
        command.args(&flags).arg("--prefix").arg(folder);
        toolbox::run(command).map(drop)
    })?;
    let extension = if target.variant().is_some() { ".wasm" } else { "" };
    let program = |case: &&str| {
        Ok(Program {
            version: source.version.clone(),
            flags: vec![format!("zig build {}", flags.join(" "))],
            tools: BTreeMap::from([("zig".to_owned(), zig.version())]),
            ..Program::new((*case).to_owned(), target, folder.join(format!("bin/{case}{extension}")))?
        })
    };
    cases.iter().map(program).collect()
}
