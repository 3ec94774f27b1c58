//! SpiderMonkey, Firefox's engine, through its shell. The shell has no WASI, so a shim for browsers supplies it.

use std::{env, path::PathBuf};

use anyhow::Result;
use catalog::Files;
use harness::Launch;
use run_format::Protocol;
use toolbox::{Cache, Package, Registry};
use wasm_artifacts::Feature;

use super::javascript::{self, Script};
use crate::{
    installation::Installation,
    runtime::{Job, Runtime},
};

const RUNNER: &Script = &[
    ("spidermonkey.mjs", include_str!("../../runners/spidermonkey/spidermonkey.mjs")),
    ("shell.mjs", include_str!("../../runners/spidermonkey/shell.mjs")),
    ("streams.mjs", include_str!("../../runners/spidermonkey/streams.mjs")),
    ("folders.mjs", include_str!("../../runners/spidermonkey/folders.mjs")),
];

/// A worker tiers up from the baseline compiler to Ion as Firefox does, and inlines as Firefox does. It does so at a
/// function's first call, and on the calling thread, so that no compile is pending when we freeze the worker.
const EARLY_TIER_UP: [&str; 2] =
    ["--setpref=wasm_lazy_tiering_synchronous=true", "--setpref=wasm_lazy_tiering_level=9"];

pub(super) struct SpiderMonkey;

impl Runtime for SpiderMonkey {
    fn name(&self) -> &'static str {
        "spidermonkey"
    }

    fn modes(&self) -> &'static [&'static str] {
        javascript::MODES
    }

    fn is_in_study(&self, _: &str) -> bool {
        false
    }

    fn is_a_browsers(&self) -> bool {
        true
    }

    fn runner(&self) -> &'static str {
        "js"
    }

    fn set_up(&self, files: &Files, cache: &Cache) -> Result<Installation> {
        shim(cache)?;
        let major = files.version.split('.').next().unwrap_or_default();
        let debians = format!("lib/{}-linux-gnu/mozjs-{major}/js{major}", env::consts::ARCH);
        let shell = if files.find(&debians).is_ok() { &debians } else { self.runner() };
        Installation::among(files, shell, shell)
    }

    fn switches(&self, feature: Feature) -> &'static [&'static str] {
        match feature {
            Feature::RelaxedSimd => &["--setpref=wasm_relaxed_simd=true"],
            _ => &[],
        }
    }

    fn note(&self, job: &Job) -> Result<Option<&'static str>> {
        Ok((job.protocol == Protocol::WholeProcess).then_some(
            "It has SpiderMonkey's default settings, under which a call that is already running stays in the baseline \
             compiler's code. Its WASI is a shim for browsers, which keeps files in memory, so the files that it writes are \
             not checked.",
        ))
    }

    fn has_compile_step(&self) -> bool {
        false
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        // The shell reads its arguments and names files by the locale, and refuses what that cannot represent.
        let shell = job
            .runner()
            .keeping_files_in_memory(true)
            .env("LC_ALL", "C.UTF-8")
            .args(EARLY_TIER_UP.iter().filter(|_| self.is_warmed(job)))
            .args(job.options());
        let shell = shell.arg("--module").arg(javascript::written(RUNNER, job.cache)?).arg("--");
        Ok(shell.arg(shim(job.cache)?).args(javascript::script_arguments(job)))
    }
}

/// The shim's main module, installed now if need be. `.ci/package.json` has the same version, for its types.
fn shim(cache: &Cache) -> Result<PathBuf> {
    let package = Package::new(Registry::Npm, "@bjorn3/browser_wasi_shim", "0.4.2");
    Ok(package.install(cache)?.join("package/dist/index.js"))
}
