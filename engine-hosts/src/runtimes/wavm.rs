//! WAVM, compiled ahead of time.

use anyhow::Result;
use harness::Launch;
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
        Ok(run.args(job.options()).arg(job.folder.join("module.wasm")))
    }
}
