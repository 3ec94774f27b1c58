//! WAVM, compiled ahead of time.

use anyhow::{Result, ensure};
use harness::{Invocation, Launch, Refusal};
use wasm_artifacts::Feature;

use crate::runtime::{Job, Runtime};

pub(super) struct Wavm;

impl Runtime for Wavm {
    fn name(&self) -> &'static str {
        "wavm"
    }

    fn switches(&self, feature: Feature) -> &'static [&'static str] {
        match feature {
            Feature::Atomics => &["--enable atomics"],
            Feature::Memory64 => &["--enable memory64"],
            Feature::Multimemory => &["--enable multi-memory"],
            Feature::LegacyExceptions | Feature::ExceptionHandling => &["--enable exception-handling"],
            _ => &[],
        }
    }

    fn compile(&self, job: &Job) -> Result<Option<Launch>> {
        Ok(Some(
            job.compiler()
                .arg("compile")
                .args(job.options())
                .arg(job.module)
                .arg(job.folder.join("module.wasm")),
        ))
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        let run = job.runner().args(["run", "--precompiled", "--abi=wasi"]);
        let Invocation { arguments, environment, grants, common_root } = job.invocation;
        let refusal = |reason: &str| Refusal::Unsupported(reason.to_owned());
        ensure!(environment.is_empty(), refusal("its command line passes no variables to a guest"));
        let mut run = run.args(job.options());
        if !grants.is_empty() {
            let reason =
                "it grants one folder, so the paths of --dir must be all absolute, or all below this one";
            run = run.arg("--mount-root").arg(common_root.as_ref().ok_or_else(|| refusal(reason))?);
        }
        Ok(run.arg(job.folder.join("module.wasm")).args(arguments))
    }
}
