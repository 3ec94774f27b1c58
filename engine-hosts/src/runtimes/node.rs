//! Node, which is V8.

use anyhow::Result;
use harness::{Launch, Warmth};
use wasm_artifacts::Feature;

use super::javascript;
use crate::runtime::{Job, Runtime};

/// V8 cannot replace a running WebAssembly function, so warming alone would leave a long first call
/// in its baseline compiler, Liftoff. With these, each function's first call compiles it at the top tier.
const TOP_TIER: [&str; 2] = ["--no-liftoff", "--no-wasm-dynamic-tiering"];

pub(super) struct Node;

impl Runtime for Node {
    fn name(&self) -> &'static str {
        "node"
    }

    fn modes(&self) -> &'static [&'static str] {
        javascript::MODES
    }

    fn switches(&self, feature: Feature) -> &'static [&'static str] {
        match feature {
            Feature::WideArithmetic => &["--experimental-wasm-wide-arithmetic"],
            Feature::Memory64 => &["--experimental-wasm-memory64"],
            Feature::ExceptionHandling => &["--experimental-wasm-exnref"],
            _ => &[],
        }
    }

    fn caveat(&self, version: &str) -> Option<&'static str> {
        let major: u32 = version.split('.').next()?.parse().ok()?;
        (major <= 22)
            .then_some("This Node can crash in the pwhash cases. `--max-memory 1024` works around it.")
    }

    fn compile(&self, _: &Job) -> Result<Option<Launch>> {
        Ok(None)
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        let tier = TOP_TIER.iter().filter(|_| self.warmth(job.mode) == Warmth::Tiering);
        let node = job.runner().arg("--no-warnings").args(tier).args(job.options());
        Ok(node.args(javascript::script(job)?))
    }
}
