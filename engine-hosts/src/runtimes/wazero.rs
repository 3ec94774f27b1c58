//! Wazero, with its compiler's output cached, or interpreting. Its `-timeout` would slow the code, so we time out
//! ourselves.

use std::ffi::OsStr;

use anyhow::Result;
use harness::Launch;
use wasm_artifacts::Feature;

use crate::runtime::{INTERPRETER, Job, Runtime};

pub(super) struct Wazero;

impl Runtime for Wazero {
    fn name(&self) -> &'static str {
        "wazero"
    }

    /// Features beyond Wasm 2.0 are only in its Go API.
    fn switches(&self, _: Feature) -> &'static [&'static str] {
        &[]
    }

    fn compile(&self, job: &Job) -> Result<Option<Launch>> {
        Ok(Some(
            job.compiler().args(["compile", "-cachedir"]).arg(job.folder).args(job.options()).arg(job.module),
        ))
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        run(job, ["-cachedir".as_ref(), job.folder.as_os_str()])
    }
}

pub(super) struct WazeroInterpreter;

impl Runtime for WazeroInterpreter {
    fn name(&self) -> &'static str {
        Wazero.name()
    }

    fn modes(&self) -> &'static [&'static str] {
        &[INTERPRETER]
    }

    fn switches(&self, feature: Feature) -> &'static [&'static str] {
        Wazero.switches(feature)
    }

    fn has_compile_step(&self) -> bool {
        false
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        run(job, ["-interpreter".as_ref()])
    }
}

fn run<const N: usize>(job: &Job, mode_flags: [&OsStr; N]) -> Result<Launch> {
    let grants =
        job.grants_without_colons()?.iter().map(|grant| format!("-mount={}:{}", grant.host, grant.guest));
    let run = job.runner().arg("run").args(job.variables("-env=")).args(grants).args(mode_flags);
    let arguments = &job.invocation.arguments;
    Ok(run.args(job.options()).arg(job.module).args(arguments.first().map(|_| "--")).args(arguments))
}
