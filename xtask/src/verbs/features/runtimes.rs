//! Which of the runtimes that `engines probe` has tried can run a module.

#[cfg(target_os = "linux")]
mod probed;

use serde::Serialize;

#[cfg(target_os = "linux")]
pub(super) use probed::matcher;

/// One probed runtime's answer for one module, by features alone.
#[derive(Debug, Serialize)]
pub(crate) struct Fit {
    pub(super) host: String,
    /// `yes`, `no`, or `unknown` when the module needs a feature that has no probe.
    pub(super) runs: &'static str,
    /// The features that it lacks or that have no probe; else the flags and rewrites that it needs.
    pub(super) detail: Vec<String>,
}

/// Runtimes are probed only on Linux.
#[cfg(not(target_os = "linux"))]
pub(super) fn matcher() -> impl Fn(&wasm_artifacts::Analysis) -> Vec<Fit> {
    |_| Vec::new()
}
