//! What Node and Bun share.

use std::{ffi::OsString, fs, path::PathBuf};

use anyhow::Result;
use harness::Invocation;
use serde_json::json;
use toolbox::{Cache, Key, progress};

use crate::runtime::{COLD, Job};

const RUNNER: &str = include_str!("../../runners/wasi.mjs");

/// The default mode is warmed until it runs top-tier code. The cold mode is measured as a short-lived process finds
/// the engine.
pub(super) const MODES: &[&str] = &["", COLD];

/// The script that runs a WASI command, and its arguments. The invocation goes as JSON, because the
/// engines take some arguments for their own.
pub(super) fn script(job: &Job) -> Result<Vec<OsString>> {
    let mut command_line = vec![runner(job.cache)?.into(), job.module.into()];
    let Invocation { arguments, environment, grants, .. } = job.invocation;
    if *job.invocation != Invocation::default() {
        let grants: Vec<_> = grants.iter().map(|grant| [&grant.guest, &grant.host]).collect();
        command_line
            .push(json!({ "args": arguments, "env": environment, "grants": grants }).to_string().into());
    }
    Ok(command_line)
}

fn runner(cache: &Cache) -> Result<PathBuf> {
    let write = |folder: &std::path::Path| Ok(fs::write(folder.join("wasi.mjs"), RUNNER)?);
    Ok(progress::muted(|| cache.build("our runner", "JavaScript", &Key::default().with(RUNNER), write))?
        .join("wasi.mjs"))
}
