//! WasmEdge, compiled ahead of time.

use anyhow::Result;
use harness::Launch;
use wasm_artifacts::Feature;

use crate::installation::printed;
use crate::runtime::{Job, Runtime};

pub(super) struct WasmEdge;

impl Runtime for WasmEdge {
    fn name(&self) -> &'static str {
        "wasmedge"
    }

    fn switches(&self, feature: Feature) -> &'static [&'static str] {
        match feature {
            Feature::TailCall => &["--enable-tail-call"],
            Feature::RelaxedSimd => &["--enable-relaxed-simd"],
            Feature::ExtendedConst => &["--enable-extended-const"],
            Feature::Multimemory => &["--enable-multi-memory"],
            Feature::Atomics => &["--enable-threads"],
            Feature::FunctionReferences => &["--enable-function-reference"],
            _ => &[],
        }
    }

    /// A `.so` that cannot be loaded is an error, where the other output format falls back on the
    /// interpreter. The default level is 2.
    fn compile(&self, job: &Job) -> Result<Option<Launch>> {
        let compile = job.compiler().args(["compile", "--optimize=3"]).args(job.options());
        Ok(Some(compile.arg(job.module).arg(job.folder.join("module.so"))))
    }

    /// From 0.17, WasmEdge silently interprets even a `.so` without this flag; older releases reject it.
    fn run(&self, job: &Job) -> Result<Launch> {
        let has_run_mode = printed(&job.runner(), &["run", "--help"]).contains("--run-mode");
        let run = job.runner().arg("run").args(has_run_mode.then_some("--run-mode=aot"));
        let grants = job
            .grants_in_one_tree()?
            .iter()
            .map(|grant| format!("--dir={}:{}", guest_name(&grant.guest), grant.host));
        let run = run.args(job.options()).args(job.variables("--env=")).args(grants);
        Ok(run.arg(job.folder.join("module.so")).args(&job.invocation.arguments))
    }
}

/// WasmEdge drops the second part of a name if that starts with a dot, so such a part is made the third.
fn guest_name(guest: &str) -> String {
    let parts = guest.trim_start_matches('/');
    let would_lose_a_part = parts.split('/').nth(1).is_some_and(|part| part.starts_with('.'));
    if would_lose_a_part { format!("./{parts}") } else { guest.to_owned() }
}
