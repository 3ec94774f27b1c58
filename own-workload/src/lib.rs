//! The user's own modules or C sources as a workload. Each case is one whole program.

mod modules;
mod script;
mod sources;
mod timed;

use std::path::PathBuf;

use analysis::run::Programs;
use anyhow::Result;
use harness::Workload;

/// Reads and checks what the user named. Nothing is installed or compiled yet.
pub fn open(programs: &Programs) -> Result<Box<dyn Workload>> {
    Ok(match programs.sources.is_empty() {
        true => Box::new(modules::Modules::open(programs)?),
        false => Box::new(sources::Sources::open(programs)?),
    })
}

/// A typed path, in a form that holds from any folder.
fn located(programs: &Programs, typed: &str) -> PathBuf {
    PathBuf::from(&programs.working_folder).join(typed)
}
