//! Node, which is V8.

use anyhow::Result;
use harness::Launch;
use run_format::Protocol;
use wasm_artifacts::Feature;

use super::javascript;
use crate::runtime::{Job, Runtime};

/// A worker tiers up from Liftoff to TurboFan as any Node does, so TurboFan inlines by the calls that Liftoff counted.
/// It compiles on the calling thread, so that no compiler is left waiting when we freeze the worker. The default
/// budget is 13 times this, and would leave hot functions to be compiled among the timed slices. A far smaller
/// one would count too few calls to inline by.
const EARLY_TIER_UP: [&str; 2] = ["--wasm-sync-tier-up", "--wasm-tiering-budget=1000000"];

/// With synchronous tier-up, Node 22 compiles a function again at every turn of a loop that is still running in
/// Liftoff. So it skips Liftoff. It does not inline by default, and so has no use for the call counts.
const SKIP_LIFTOFF: [&str; 2] = ["--no-liftoff", "--no-wasm-dynamic-tiering"];
const FIRST_WITH_EARLY_TIER_UP: u32 = 24;

/// The first lists the compiled code, and does not change it. Without the others, V8 leaves a log in the working folder:
/// `+` stands for a temporary file, but only while V8 puts no isolate's name before it.
const PERF_MAP: [&str; 3] = ["--perf-basic-prof-only-functions", "--logfile=+", "--no-logfile-per-isolate"];
/// V8 does not list what synchronous tier-up compiles. So a sampled worker makes the same code on another thread.
const WORKERS_PERF_MAP: [&str; 4] = [PERF_MAP[0], PERF_MAP[1], PERF_MAP[2], "--no-wasm-sync-tier-up"];

pub(super) struct Node;

impl Node {
    fn tier_flags(&self, job: &Job) -> &'static [&'static str] {
        match major(&job.installation.version) {
            _ if !self.is_warmed(job) => &[],
            Some(..FIRST_WITH_EARLY_TIER_UP) => &SKIP_LIFTOFF,
            _ => &EARLY_TIER_UP,
        }
    }
}

impl Runtime for Node {
    fn name(&self) -> &'static str {
        "node"
    }

    fn modes(&self) -> &'static [&'static str] {
        javascript::MODES
    }

    fn is_a_browsers(&self) -> bool {
        true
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
        (major(version)? <= 22).then_some(
            "This Node has crashed on modules that use much memory. If it does, try `--max-memory 1024`.",
        )
    }

    fn note(&self, job: &Job) -> Result<Option<&'static str>> {
        Ok(match job.protocol {
            Protocol::WholeProcess => Some(
                "It has Node's default settings, under which a call that is already running stays in the baseline compiler's code.",
            ),
            _ => (self.tier_flags(job) == SKIP_LIFTOFF).then_some(
                "This Node cannot be warmed to its top tier in time, so it starts there, by a testing mode of V8's.",
            ),
        })
    }

    fn has_compile_step(&self) -> bool {
        false
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        let stack = job.stack_bytes().map(|bytes| format!("--stack-size={}", bytes >> 10));
        let node =
            job.runner().arg("--no-warnings").args(stack).args(self.tier_flags(job)).args(job.options());
        let perf_map: &[&str] =
            if self.tier_flags(job) == EARLY_TIER_UP { &WORKERS_PERF_MAP } else { &PERF_MAP };
        Ok(node.args_when_sampled(perf_map).args(javascript::script(job)?))
    }
}

fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}
