//! What a run of `ffi` says. Serialized, this is its JSON.

use std::collections::BTreeMap;

use run_format::{
    Machine, Run, WorkloadSpec,
    boundary::{self, Answer},
};
use serde::Serialize;

use super::{
    advice::{Advice, advise},
    calls::{self, Batching, EmptyCalls},
    checks::{Check, check},
    memory::{Memory, Trend, memory},
    row::{Row, rows},
    units,
};
use crate::{JSON_VERSION, formatting, series::median};

/// A process that waits longer than this for its core shared it with other programs.
const BUSY_SHARE: f64 = 0.05;

#[derive(Debug, Serialize)]
pub struct Report {
    format_version: u32,
    kind: &'static str,
    pub(super) run: String,
    pub(super) created: String,
    pub(super) quick: bool,
    pub(super) rows: Vec<Row>,
    pub(super) advice: Vec<Advice>,
    pub(super) empty_calls: Vec<EmptyCalls>,
    pub(super) batching: Vec<Batching>,
    pub(super) memory: Vec<Memory>,
    pub(super) checks: Vec<Check>,
    pub(super) failures: Vec<String>,
    pub(super) clock_ns: Option<f64>,
    pub(super) machine: Machine,
    pub(super) tools: BTreeMap<String, String>,
    warnings: Vec<String>,
}

impl Report {
    #[doc(hidden)]
    pub fn of_run(run: &Run) -> Self {
        let (answers, request) = (boundary::answers(run), &run.manifest.request);
        let transfers = || {
            answers.iter().filter_map(|answer| match answer {
                Answer::Transfer(transfer) => Some(transfer),
                _ => None,
            })
        };
        let (mut rows, memory) = (rows(transfers(), &run.manifest.rows), memory(&answers));
        for row in &mut rows {
            let key = (&row.host, &row.strategy, row.payload_bytes);
            let long_runs =
                memory.iter().filter(|long| (&long.host, &long.strategy, long.payload_bytes) == key);
            row.memory_growth_bytes =
                long_runs.map(|long| long.growth_bytes).fold(row.memory_growth_bytes, u64::max);
        }
        let clock_ns: Vec<f64> = transfers().map(|transfer| transfer.clock_ns).collect();
        let waiting = transfers().filter_map(|transfer| transfer.waiting).fold(0.0, f64::max);
        Self {
            format_version: JSON_VERSION,
            kind: "ffi",
            run: run.path.display().to_string(),
            created: run.manifest.created.clone(),
            quick: request.quick,
            advice: advise(&rows),
            empty_calls: calls::empty_calls(&answers),
            batching: calls::batching(&answers),
            checks: check(&rows),
            failures: failures(&answers),
            clock_ns: (!clock_ns.is_empty()).then(|| median(clock_ns)),
            machine: run.manifest.machine.clone(),
            tools: match &request.workload {
                WorkloadSpec::Boundary { tools, .. } => tools.clone(),
                _ => BTreeMap::new(),
            },
            warnings: warnings(run, answers.contains(&Answer::End), waiting, &memory),
            rows,
            memory,
        }
    }

    /// What may make the figures misleading, each with its remedy.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether a process failed or a guest leaked. A check of times does not count: noise can fail it.
    pub fn has_failure(&self) -> bool {
        !self.failures.is_empty() || self.memory.iter().any(|memory| memory.trend == Trend::Steady)
    }
}

fn failures(answers: &[Answer]) -> Vec<String> {
    let failures = answers.iter().filter_map(|answer| match answer {
        Answer::Failure { experiment, reason } => Some((format!("{experiment}: {reason}"), ())),
        _ => None,
    });
    let failures = formatting::grouped(failures).into_iter();
    failures
        .map(|(failure, times)| format!("{failure} ({})", formatting::count(times.len(), "process")))
        .collect()
}

fn warnings(run: &Run, is_finished: bool, waiting: f64, memory: &[Memory]) -> Vec<String> {
    let Machine { governor, boost, .. } = &run.manifest.machine;
    let mut warnings = Vec::new();
    if *boost == Some(true) || governor.as_ref().is_some_and(|governor| governor != "performance") {
        warnings.push(
            "the CPU's speed was free to vary, which moves times more than ratios; choose the `performance` \
             governor and turn boost off"
                .to_owned(),
        );
    }
    if !is_finished {
        warnings
            .push(format!("{} is unfinished, so figures are missing; run `ffi` again", run.path.display()));
    }
    if waiting > BUSY_SHARE {
        warnings.push(format!(
            "the machine was busy: other programs had the measuring core for up to {} of the time; \
             stop them, and measure again before you quote a figure",
            formatting::percent(waiting)
        ));
    }
    warnings.extend(memory.iter().filter(|memory| memory.trend == Trend::Steady).map(|memory| {
        let Memory { strategy, host, calls, .. } = memory;
        let growth = units::size(memory.growth_bytes);
        format!(
            "{strategy} on {host} grew linear memory steadily, by {growth} in {calls} calls; look for a leak"
        )
    }));
    warnings
}
