//! Wasmer, with either of its optimising back ends.

use anyhow::Result;
use harness::Launch;
use wasm_artifacts::Feature;

use crate::runtime::{Job, Runtime};

pub(super) struct Wasmer;

impl Runtime for Wasmer {
    fn name(&self) -> &'static str {
        "wasmer"
    }

    fn modes(&self) -> &'static [&'static str] {
        &["cranelift", "llvm"]
    }

    /// Never `--enable-all`: it rules out every back end that lacks any one feature.
    fn switches(&self, feature: Feature) -> &'static [&'static str] {
        match feature {
            Feature::WideArithmetic => &["--wide-arithmetic"],
            Feature::TailCall => &["--enable-tail-call"],
            Feature::RelaxedSimd => &["--enable-relaxed-simd"],
            Feature::ExtendedConst => &["--enable-extended-const"],
            Feature::Memory64 => &["--enable-memory64"],
            Feature::Multimemory => &["--enable-multi-memory"],
            Feature::ExceptionHandling => &["--enable-exceptions"],
            _ => &[],
        }
    }

    /// Never `--target`: it drops this CPU's features for plain SSE2.
    fn compile(&self, job: &Job) -> Result<Option<Launch>> {
        let compile = job.compiler().arg("compile").arg(format!("--{}", job.mode)).args(job.options());
        Ok(Some(compile.arg(job.module).arg("-o").arg(job.folder.join("module.wasmu"))))
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        let run = job.runner().env("WASMER_DIR", job.folder).arg("run").arg(format!("--{}", job.mode));
        Ok(run.args(job.options()).arg(job.folder.join("module.wasmu")))
    }
}
