//! What Node and Bun share.

use std::{fs, path::PathBuf};

use anyhow::Result;
use harness::Warmth;
use toolbox::{Cache, Key, progress};

const RUNNER: &str = include_str!("../../runners/wasi.mjs");

/// Warmed and top-tier, or as a short-lived process finds the engine.
pub(super) const MODES: &[&str] = &["", "cold"];

pub(super) fn warmth(mode: &str) -> Warmth {
    if mode == "cold" { Warmth::Cold } else { Warmth::Tiering }
}

/// The script that runs a WASI command.
pub(super) fn runner(cache: &Cache) -> Result<PathBuf> {
    let write = |folder: &std::path::Path| Ok(fs::write(folder.join("wasi.mjs"), RUNNER)?);
    Ok(progress::muted(|| cache.build("our runner", "JavaScript", &Key::default().with(RUNNER), write))?
        .join("wasi.mjs"))
}
