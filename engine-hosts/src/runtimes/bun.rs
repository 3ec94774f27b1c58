//! Bun, which is JavaScriptCore. Its settings are variables, and an unknown one is fatal.

use anyhow::Result;
use harness::Launch;
use wasm_artifacts::Feature;

use super::javascript;
use crate::runtime::{Job, Runtime};

/// No setting that skips the lower tiers exists in every release. With these, a function is compiled at each tier on
/// the calling thread as soon as it runs, so that no background compile is pending when we freeze the worker.
const TOP_TIER: [&str; 5] = [
    "BUN_JSC_useConcurrentJIT=0",
    "BUN_JSC_thresholdForBBQOptimizeAfterWarmUp=0",
    "BUN_JSC_thresholdForBBQOptimizeSoon=0",
    "BUN_JSC_thresholdForOMGOptimizeAfterWarmUp=0",
    "BUN_JSC_thresholdForOMGOptimizeSoon=0",
];

pub(super) struct Bun;

impl Runtime for Bun {
    fn name(&self) -> &'static str {
        "bun"
    }

    fn modes(&self) -> &'static [&'static str] {
        javascript::MODES
    }

    fn is_a_browsers(&self) -> bool {
        true
    }

    fn switches(&self, feature: Feature) -> &'static [&'static str] {
        match feature {
            Feature::WideArithmetic => &["BUN_JSC_useWasmWideArithmetic=1"],
            Feature::TailCall => &["BUN_JSC_useWebAssemblyTailCalls=1"],
            Feature::RelaxedSimd => &["BUN_JSC_useWasmRelaxedSIMD=1", "BUN_JSC_useWebAssemblyRelaxedSIMD=1"],
            Feature::Memory64 => &["BUN_JSC_useWasmMemory64=1"],
            Feature::Multimemory => &["BUN_JSC_useWasmMultiMemory=1"],
            Feature::FunctionReferences => &["BUN_JSC_useWebAssemblyTypedFunctionReferences=1"],
            Feature::Gc => &["BUN_JSC_useWebAssemblyTypedFunctionReferences=1 BUN_JSC_useWebAssemblyGC=1"],
            _ => &[],
        }
    }

    fn has_compile_step(&self) -> bool {
        false
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        let tier = TOP_TIER.into_iter().filter(|_| self.is_warmed(job));
        let stack = job.stack_bytes().map(|bytes| format!("BUN_JSC_maxPerThreadStackUsage={bytes}"));
        let variables = tier
            .chain(stack.iter().chain(job.switches).map(String::as_str))
            .filter_map(|pair| pair.split_once('='));
        // Bun would otherwise send a report of each crash to its makers.
        let bun =
            variables.fold(job.runner().env("DO_NOT_TRACK", "1"), |bun, (name, value)| bun.env(name, value));
        Ok(bun.args(job.flags).args(javascript::script(job)?))
    }
}
