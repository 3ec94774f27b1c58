//! Format 1 of `ffi`, whose lines were the processes' answers as they came.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Ending, Machine, Record, Run,
    boundary::{self, Answer, Experiment, Job, Plan, Recorder, Route},
    files,
};

#[derive(Deserialize)]
struct OldManifest {
    wasmgap_version: String,
    created: String,
    quick: bool,
    machine: Machine,
    tools: BTreeMap<String, String>,
    jobs: Vec<Job>,
}

pub(super) fn open(folder: &Path, manifest: Value) -> Result<Run> {
    let lines = files::lines(folder, boundary::check)?;
    let run =
        upgrade_ffi(folder, manifest, &lines.records).with_context(|| files::damaged_manifest(folder))?;
    Ok(Run { torn_line: lines.torn_line, ..run })
}

pub fn upgrade_ffi(folder: &Path, manifest: Value, answers: &[Answer]) -> Result<Run> {
    let OldManifest { wasmgap_version, created, quick, machine, tools, mut jobs } =
        serde_json::from_value(manifest)?;
    // Format 1 did not hold its answers against its list of jobs.
    let experiments: Vec<Option<Experiment>> =
        answers.iter().map(|answer| experiment_of(answer, &jobs)).collect();
    for &experiment in experiments.iter().flatten() {
        let is_listed = jobs.iter().any(|job| job.experiment == experiment);
        jobs.extend((!is_listed).then_some(Job { experiment, milliseconds: 0, fewest_rounds: 0, seed: 0 }));
    }
    let routes = routes(answers);
    let mut manifest = Plan { wasmgap_version, created, quick, machine, tools, jobs, routes }.into_manifest();
    manifest.format_version = 1;
    let (mut recorder, mut records) = (Recorder::new(&manifest), Vec::new());
    for (answer, experiment) in answers.iter().zip(experiments) {
        match experiment {
            Some(experiment) => records.extend(recorder.records(experiment, answer, 0.0)?),
            None => records.push(Record::End { ending: Ending::Planned }),
        }
    }
    Ok(Run { path: folder.to_owned(), manifest, records, torn_line: None })
}

/// `None` for the run's end. Two kinds of answer give their size in bytes only, so the jobs supply the tokens.
fn experiment_of(answer: &Answer, jobs: &[Job]) -> Option<Experiment> {
    let listed = |unsized_: Experiment| {
        let fits = |experiment: &Experiment| match (*experiment, unsized_) {
            (Experiment::Batching { calls: a, .. }, Experiment::Batching { calls: b, .. })
            | (Experiment::Memory { calls: a, .. }, Experiment::Memory { calls: b, .. }) => a == b,
            _ => false,
        };
        jobs.iter().map(|job| job.experiment).find(fits).unwrap_or(unsized_)
    };
    Some(match *answer {
        Answer::Transfer(ref transfer) => Experiment::Transfer { tokens: transfer.tokens },
        Answer::EmptyCalls { .. } => Experiment::EmptyCalls,
        Answer::Batching { calls, .. } => listed(Experiment::Batching { calls, tokens_each: 0 }),
        Answer::Memory { calls, .. } => listed(Experiment::Memory { tokens: 0, calls }),
        Answer::Failure { experiment, .. } => experiment,
        Answer::End => return None,
    })
}

/// Each host and strategy that answered, and the floor even if it did not.
fn routes(answers: &[Answer]) -> Vec<Route> {
    const FLOOR: (&str, &str) = ("native", "zero-copy");
    let (mut named, mut hosts): (Vec<(&str, &str)>, Vec<&str>) = Default::default();
    for answer in answers {
        match answer {
            Answer::Transfer(transfer) => {
                named.extend(transfer.cells.iter().map(|cell| (&*cell.host, &*cell.strategy)))
            }
            Answer::Batching { cells, .. } => {
                named.extend(cells.iter().map(|cell| (&*cell.host, &*cell.strategy)))
            }
            Answer::Memory { cells, .. } => {
                named.extend(cells.iter().map(|cell| (&*cell.host, &*cell.strategy)))
            }
            Answer::EmptyCalls { cells } => hosts.extend(cells.iter().map(|cell| &*cell.host)),
            Answer::Failure { .. } | Answer::End => {}
        }
    }
    let mut routes: Vec<Route> = Vec::new();
    for (host, strategy) in
        named.into_iter().chain([FLOOR]).chain(hosts.into_iter().map(|host| (host, FLOOR.1)))
    {
        let route = Route {
            host: host.to_owned(),
            strategy: strategy.to_owned(),
            is_native: host == FLOOR.0,
            is_floor: (host, strategy) == FLOOR,
        };
        routes.extend(Some(route).filter(|route| !routes.contains(route)));
    }
    routes
}
