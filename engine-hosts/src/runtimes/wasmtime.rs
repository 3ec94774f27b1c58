//! Wasmtime: its command line, or the makers' C API library behind a small runner of ours.

use std::{env, fs, path::PathBuf};

use anyhow::{Result, ensure};
use catalog::Files;
use harness::{Launch, Refusal, machine};
use run_format::{Caveat, Protocol};
use toolbox::{Cache, Key, Zig};
use wasm_artifacts::Feature;

use crate::{
    installation::Installation,
    runtime::{Job, Runtime},
};

const RUNNER: &str = include_str!("../../runners/wasmtime.c");
const LIBRARY: &str = "_libwasmtime.so";
/// Its baseline compiler, and its interpreter.
const WINCH: &str = "winch";
const PULLEY: &str = "pulley";
/// An older library does not know Winch's number, and might take it for Cranelift's.
const FIRST_LIBRARY_WITH_WINCH: u32 = 45;
const FIRST_LIBRARY_WITH_PULLEY: u32 = 37;

pub(super) struct Wasmtime;

impl Runtime for Wasmtime {
    fn name(&self) -> &'static str {
        "wasmtime"
    }

    fn modes(&self) -> &'static [&'static str] {
        &["", WINCH, PULLEY]
    }

    fn interprets(&self, mode: &str) -> bool {
        mode == PULLEY
    }

    fn is_in_study(&self, mode: &str) -> bool {
        mode.is_empty()
    }

    fn check_mode(&self, mode: &str, installation: &Installation) -> Result<()> {
        let first = match mode {
            WINCH => FIRST_LIBRARY_WITH_WINCH,
            PULLEY => FIRST_LIBRARY_WITH_PULLEY,
            _ => return Ok(()),
        };
        let is_too_old =
            installation.hashes.contains_key(LIBRARY) && installation.major_version() < Some(first);
        let reason = format!("its C API has {mode} only from release {first}; choose a later release");
        ensure!(!is_too_old, Refusal::Unsupported(reason));
        Ok(())
    }

    fn set_up(&self, files: &Files, cache: &Cache) -> Result<Installation> {
        let Ok(library) = files.find(&format!("linux-{}/{LIBRARY}", env::consts::ARCH)) else {
            return Installation::among(files, self.runner(), self.compiler());
        };
        let launch = Launch::new(runner(&files.version, cache)?).arg(&library);
        Installation::new(&files.version, launch.clone(), launch, &[library])
    }

    fn switches(&self, feature: Feature) -> &'static [&'static str] {
        match feature {
            Feature::WideArithmetic => &["-Wwide-arithmetic"],
            Feature::TailCall => &["-Wtail-call"],
            Feature::RelaxedSimd => &["-Wrelaxed-simd"],
            Feature::Memory64 => &["-Wmemory64"],
            Feature::Multimemory => &["-Wmulti-memory"],
            Feature::Atomics => &["-Wthreads", "-Wshared-memory"],
            Feature::FunctionReferences => &["-Wfunction-references"],
            Feature::Gc => &["-Wfunction-references -Wgc"],
            Feature::ExceptionHandling => &["-Wexceptions"],
            _ => &[],
        }
    }

    /// The command line sets `allow_blocking_current_thread`, which the C API does not offer. Without it, each
    /// file operation goes to another thread, and a sleep waits for a timer that ticks every millisecond.
    /// The standard streams do not depend on it. A report keeps this note only if the calls that the program made
    /// bear on its time.
    fn note(&self, job: &Job) -> Result<Option<&'static str>> {
        // The built-in workloads use no file and never sleep, whatever they import.
        if job.protocol != Protocol::WholeProcess || !job.installation.hashes.contains_key(LIBRARY) {
            return Ok(None);
        }
        let imports = wasm_artifacts::imports(&fs::read(job.module)?)?;
        let may_sleep = imports.iter().any(|import| import.name == "poll_oneoff");
        Ok((may_sleep || !job.invocation.grants.is_empty()).then_some(Caveat::SlowFilesAndSleeps.note()))
    }

    fn compile(&self, job: &Job) -> Result<Option<Launch>> {
        let compile = job.compiler().arg("compile").args(back_end(job)).args(job.options());
        Ok(Some(compile.arg("-o").arg(job.folder.join("module.cwasm")).arg(job.module)))
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        let grants =
            job.invocation.grants.iter().map(|grant| format!("--dir={}::{}", grant.host, grant.guest));
        let stack = job.stack_bytes().map(|bytes| format!("-Wmax-wasm-stack={bytes}"));
        let run = job
            .runner()
            .args(["run", "--allow-precompiled"])
            .args(back_end(job))
            .args(stack)
            .args(job.options());
        let run = run.args(job.variables("--env=")).args(grants);
        Ok(run.arg(job.folder.join("module.cwasm")).args(&job.invocation.arguments))
    }
}

/// Both steps need it: Wasmtime refuses to load a module that was compiled for another back end.
fn back_end(job: &Job) -> Option<&'static str> {
    match job.mode {
        WINCH => Some("-Ccompiler=winch"),
        PULLEY => Some("--target=pulley64"),
        _ => None,
    }
}

fn runner(version: &str, cache: &Cache) -> Result<PathBuf> {
    let major = format!("-DMAJOR_VERSION={}", version.split('.').next().unwrap_or(version));
    let zig = Zig::install(cache)?;
    let inputs =
        Key::default().with(RUNNER).with(&major).with(zig.version()).with(machine::cpu_fingerprint());
    let folder = cache.build("our runner", "Wasmtime", &inputs, |folder| {
        fs::write(folder.join("runner.c"), RUNNER)?;
        let mut command = zig.command("cc", folder);
        command.args(["-O2", "-g0", &major, "runner.c", "-ldl", "-o", "runner"]);
        toolbox::run(command).map(drop)
    })?;
    Ok(folder.join("runner"))
}
