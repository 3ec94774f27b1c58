//! Running a plan's jobs, one process at a time, into a stored run.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use analysis::ffi::{FORMAT_VERSION, Job, Kind, Manifest, Record, Run, Writer};
use anyhow::{Context, Result, anyhow, ensure};
use harness::{interrupt, machine};
use toolbox::progress;

use crate::{Artifacts, Plan};

const PATIENCE: Duration = Duration::from_secs(600);

/// Measures a new run into `folder`. A process that fails costs only its own figures.
pub fn measure(plan: &Plan, artifacts: &Artifacts, folder: &Path) -> Result<Run> {
    let manifest = Manifest {
        kind: Kind::Ffi,
        format_version: FORMAT_VERSION,
        wasmgap_version: env!("CARGO_PKG_VERSION").to_owned(),
        created: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        quick: plan.is_quick,
        machine: machine::describe(),
        tools: artifacts.tools.clone(),
        jobs: plan.jobs.clone(),
    };
    let mut writer = Writer::create(folder, &manifest)?;
    progress::say(&format!("storing the run in {}", folder.display()));
    let mut status = progress::Status::default();
    for (number, job) in (1..).zip(&plan.jobs) {
        status.set(format!("process {number} of {}: {}", plan.jobs.len(), job.experiment));
        let record = run(job, artifacts).unwrap_or_else(|error| Record::Failure {
            experiment: job.experiment,
            reason: format!("{error:#}"),
        });
        interrupt::give_way();
        writer.append(&record)?;
    }
    writer.append(&Record::End)?;
    Run::open(folder)
}

fn run(job: &Job, artifacts: &Artifacts) -> Result<Record> {
    let finished = harness::run_to_end(&artifacts.launch(job)?, PATIENCE);
    let finished = finished.map_err(|failure| anyhow!(failure.reason))?;
    ensure!(
        finished.status.success(),
        "ffi-bench ended with {}: {}",
        finished.status,
        finished.stderr.trim()
    );
    serde_json::from_str(&finished.stdout).context("ffi-bench's answer cannot be read")
}
