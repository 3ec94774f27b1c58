//! What compiling a module ahead of time cost, kept beside the cached result.

use std::{fs, path::Path, time::Duration};

use anyhow::{Context, Result};

use crate::format_1::Compilation;

/// Part of a build's key, so that a folder without it is never taken.
pub const FILE: &str = "compilation.json";

/// Call this as the last step of filling a build's folder.
pub fn record(folder: &Path, cpu_time: Duration, artifact_bytes: u64) -> Result<()> {
    let compilation = Compilation { cpu_seconds: cpu_time.as_secs_f64(), artifact_bytes };
    Ok(fs::write(folder.join(FILE), serde_json::to_vec(&compilation)?)?)
}

pub fn recorded(folder: &Path) -> Result<Compilation> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(folder.join(FILE))?)?);
    read().with_context(|| format!("{} is damaged; delete it, and it will be built again", folder.display()))
}
