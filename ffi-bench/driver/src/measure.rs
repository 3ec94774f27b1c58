//! Running a plan's jobs, one process at a time, into a stored run.

use std::{
    path::Path,
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, anyhow, ensure};
use harness::{Launch, interrupt, os::machine, process::run_to_end};
use run_format::{
    Ending, Record, Run, Writer,
    boundary::{self, Answer, Job, Recorder},
};
use serde::de::DeserializeOwned;
use toolbox::progress;

use crate::{Artifacts, Plan};

const TIMEOUT: Duration = Duration::from_secs(600);

/// Measures a new run into `folder`. A process that fails costs only its own figures.
pub fn measure_into(plan: &Plan, artifacts: &Artifacts, folder: &Path) -> Result<Run> {
    // A plan holds the released type, which is stored alike.
    let jobs: Vec<Job> = serde_json::from_value(serde_json::to_value(&plan.jobs)?)?;
    let manifest = boundary::Plan {
        wasmgap_version: env!("CARGO_PKG_VERSION").to_owned(),
        created: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        quick: plan.is_quick,
        machine: machine::describe(),
        tools: artifacts.tools.clone(),
        jobs: jobs.clone(),
        routes: ask(&artifacts.routes())?,
    }
    .into_manifest();
    let (mut recorder, mut writer) = (Recorder::new(&manifest), Writer::create(folder, manifest)?);
    progress::log(&format!("storing the run in {}", folder.display()));
    let mut status = progress::Status::default();
    for (index, &Job { experiment, .. }) in jobs.iter().enumerate() {
        status.set(format!("process {} of {}: {experiment}", index + 1, jobs.len()));
        let started = Instant::now();
        let answer = ask(&artifacts.launch(&plan.jobs[index])?)
            .unwrap_or_else(|error| Answer::Failure { experiment, reason: format!("{error:#}") });
        interrupt::give_way();
        let records = recorder.records(experiment, &answer, started.elapsed().as_secs_f64())?;
        records.into_iter().try_for_each(|record| writer.append(record))?;
    }
    writer.append(Record::End { ending: Ending::Planned })?;
    Ok(writer.run().clone())
}

fn ask<T: DeserializeOwned>(launch: &Launch) -> Result<T> {
    let finished = run_to_end(launch, TIMEOUT).map_err(|failure| anyhow!(failure.reason))?;
    ensure!(
        finished.status.success(),
        "ffi-bench ended with {}: {}",
        finished.status,
        finished.stderr.trim()
    );
    serde_json::from_str(&finished.stdout).context("ffi-bench's answer cannot be read")
}
