//! What a run of `ffi` says. Serialized, this is its JSON.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    FORMAT_VERSION, Kind, Record, Run,
    advice::{Advice, advise},
    calls::{self, Batching, EmptyCalls},
    checks::{Check, check},
    memory::{Memory, Trend, memory},
    row::{Row, rows},
    units,
};
use crate::{run::Machine, series::median, words};

/// A process that waits longer than this for its core shared it with other programs.
const BUSY_SHARE: f64 = 0.05;

#[derive(Debug, Serialize)]
pub struct Report {
    format_version: u32,
    kind: Kind,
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
    pub fn new(run: &Run) -> Self {
        let transfers = || {
            run.records.iter().filter_map(|record| match record {
                Record::Transfer(transfer) => Some(transfer),
                _ => None,
            })
        };
        let (mut rows, memory) = (rows(transfers()), memory(&run.records));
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
            format_version: FORMAT_VERSION,
            kind: run.manifest.kind,
            run: run.path.display().to_string(),
            created: run.manifest.created.clone(),
            quick: run.manifest.quick,
            advice: advise(&rows),
            empty_calls: calls::empty_calls(&run.records),
            batching: calls::batching(&run.records),
            checks: check(&rows),
            failures: failures(&run.records),
            clock_ns: (!clock_ns.is_empty()).then(|| median(clock_ns)),
            machine: run.manifest.machine.clone(),
            tools: run.manifest.tools.clone(),
            warnings: warnings(run, waiting, &memory),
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

fn failures(records: &[Record]) -> Vec<String> {
    let failures = records.iter().filter_map(|record| match record {
        Record::Failure { experiment, reason } => Some((format!("{experiment}: {reason}"), ())),
        _ => None,
    });
    let failures = words::grouped(failures).into_iter();
    failures.map(|(failure, times)| format!("{failure} ({})", words::count(times.len(), "process"))).collect()
}

fn warnings(run: &Run, waiting: f64, memory: &[Memory]) -> Vec<String> {
    let Machine { governor, boost, .. } = &run.manifest.machine;
    let mut warnings = Vec::new();
    if *boost == Some(true) || governor.as_ref().is_some_and(|governor| governor != "performance") {
        warnings.push(
            "the CPU's speed was free to vary, which moves times more than ratios; choose the `performance` \
             governor and turn boost off"
                .to_owned(),
        );
    }
    if !run.records.contains(&Record::End) {
        warnings
            .push(format!("{} is unfinished, so figures are missing; run `ffi` again", run.path.display()));
    }
    if waiting > BUSY_SHARE {
        warnings.push(format!(
            "the machine was busy: other programs had the measuring core for up to {} of the time; \
             stop them, and measure again before you quote a figure",
            words::percent(waiting)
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
