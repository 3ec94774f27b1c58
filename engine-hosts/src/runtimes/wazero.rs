//! Wazero, with its compiler's output cached. Its `-timeout` would slow the code, so we time out ourselves.

use anyhow::Result;
use harness::Launch;
use wasm_artifacts::Feature;

use crate::runtime::{Job, Runtime};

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
        Ok(Some(with_cache(job.compiler().arg("compile"), job)))
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        let grants =
            job.grants_without_colons()?.iter().map(|grant| format!("-mount={}:{}", grant.host, grant.guest));
        let run = with_cache(job.runner().arg("run").args(job.variables("-env=")).args(grants), job);
        let arguments = &job.invocation.arguments;
        Ok(run.args(arguments.first().map(|_| "--")).args(arguments))
    }
}

fn with_cache(launch: Launch, job: &Job) -> Launch {
    launch.arg("-cachedir").arg(job.folder).args(job.options()).arg(job.module)
}
