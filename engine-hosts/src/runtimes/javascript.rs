//! What the JavaScript engines share.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Result;
use harness::Invocation;
use serde_json::json;
use toolbox::{Cache, Key, progress};

use crate::runtime::{COLD, Job};

/// A script's files, each with its name. The first is the one to start.
pub(super) type Script = [(&'static str, &'static str)];

const NODE_AND_BUN_RUNNER: &Script = &[("wasi.mjs", include_str!("../../runners/wasi.mjs"))];

/// The default mode is warmed until it runs top-tier code. The cold mode is measured as a short-lived process finds
/// the engine.
pub(super) const MODES: &[&str] = &["", COLD];

/// The script that runs a WASI command on Node or Bun, and its arguments.
pub(super) fn script(job: &Job) -> Result<Vec<OsString>> {
    Ok([vec![written(NODE_AND_BUN_RUNNER, job.cache)?.into()], script_arguments(job)].concat())
}

/// The module, and then the invocation. That goes as JSON, because the engines take some arguments for their own.
pub(super) fn script_arguments(job: &Job) -> Vec<OsString> {
    let mut command_line = vec![job.module.into()];
    let Invocation { arguments, environment, grants, .. } = job.invocation;
    if *job.invocation != Invocation::default() {
        let grants: Vec<_> = grants.iter().map(|grant| [&grant.guest, &grant.host]).collect();
        command_line
            .push(json!({ "args": arguments, "env": environment, "grants": grants }).to_string().into());
    }
    command_line
}

/// Writes the script into the cache, and returns the file to start.
pub(super) fn written(script: &Script, cache: &Cache) -> Result<PathBuf> {
    let inputs = Key::default().all(script.iter().map(|(_, text)| text));
    let write = |folder: &Path| toolbox::write_files(script, folder);
    Ok(progress::muted(|| cache.build("our runner", "JavaScript", &inputs, write))?.join(script[0].0))
}
