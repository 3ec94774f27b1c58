//! The released interface, whose types are those of run format 1.

use std::path::Path;

use analysis::ffi::Run;
use anyhow::Result;

use crate::{Artifacts, Plan, measure_into};

/// Measures a new run into `folder`. A process that fails costs only its own figures.
#[deprecated = "it gives a type of run format 1; `wasmgap ffi --format json` measures the same"]
pub fn measure(plan: &Plan, artifacts: &Artifacts, folder: &Path) -> Result<Run> {
    Run::downgrade(&measure_into(plan, artifacts, folder)?)
}
