//! Wasmi, an interpreter. It translates each function to its own bytecode at the first call.

use anyhow::{Result, ensure};
use harness::{Launch, Refusal};

use crate::runtime::{Job, Runtime};

pub(super) struct Wasmi;

impl Runtime for Wasmi {
    fn name(&self) -> &'static str {
        "wasmi"
    }

    fn interprets(&self, _: &str) -> bool {
        true
    }

    fn has_compile_step(&self) -> bool {
        false
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        for (name, value) in &job.invocation.environment {
            let reason = || format!("it would not pass on {name}, as it takes no empty variable");
            ensure!(!value.is_empty(), Refusal::Unsupported(reason()));
        }
        let grants = job.grants_by_relative_name()?.iter().map(|grant| format!("--dir={}", grant.guest));
        let wasmi = job.runner().args(job.flags).args(job.variables("--env=")).args(grants);
        Ok(wasmi.arg(job.module).args(&job.invocation.arguments))
    }
}
