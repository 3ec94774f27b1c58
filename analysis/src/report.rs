//! What a run says: each row's slowdown, and how far to trust it.

mod noise;
mod prose;
mod row;
mod shards;
mod tables;
mod warning;

use anyhow::Result;
use serde::Serialize;

use crate::{
    run::{Ending, FORMAT_VERSION, Machine, Protocol, Request, Run, Workload},
    samples::{Progress, Samples},
    words,
};
use noise::Control;
use row::{RowReport, Scope};
use shards::Selection;
use warning::Warning;

/// Every interval in a report is a 95% interval.
const RISK: f64 = 0.05;

/// The results of a run. It serializes as the JSON of `bench` and `report`.
#[derive(Debug, Serialize)]
pub struct Report {
    format_version: u32,
    run: String,
    protocol: Protocol,
    reference: String,
    /// Why the figures are not those of the whole workload.
    subset: Vec<String>,
    finished: bool,
    /// In the run's order; `rank` gives the ranking.
    rows: Vec<RowReport>,
    families: Vec<Family>,
    left_out: Vec<LeftOut>,
    control: Option<Control>,
    workload: Workload,
    /// The folders that the figures come from: several when shards were merged.
    runs: Vec<Source>,
    missing_shards: Vec<u32>,
    warnings: Vec<Warning>,
}

/// The measured cases of one kind.
#[derive(Debug, Serialize)]
struct Family {
    name: String,
    cases: usize,
}

#[derive(Debug, Serialize)]
struct LeftOut {
    case: String,
    reason: String,
}

#[derive(Debug, Serialize)]
struct Source {
    path: String,
    created: String,
    wasmgap_version: String,
    machine: Machine,
    request: Request,
    /// Complete passes.
    processes: usize,
    ending: Option<Ending>,
}

impl Report {
    /// The results of one run, or of one shard alone.
    pub fn new(run: &Run) -> Self {
        Self::of(&Selection::alone(run))
    }

    /// The results of shards as one run. Refuses runs that are not shards of one plan.
    pub fn merge(runs: &[Run]) -> Result<Self> {
        Ok(Self::of(&Selection::among(runs)?))
    }

    /// How far the widest 95% interval reaches from its slowdown, as a fraction: 0.01 is ±1%.
    /// `None` until every row that has a slowdown has an interval.
    pub fn widest_interval(&self) -> Option<f64> {
        let reaches = self.rows.iter().filter_map(|row| {
            let slowdown = row.overall.slowdown?;
            Some(row.overall.ci.map(|[_, high]| high / slowdown - 1.0))
        });
        reaches.collect::<Option<Vec<f64>>>()?.into_iter().reduce(f64::max)
    }

    /// What may make the figures misleading, each with its remedy.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.iter().map(Warning::to_string).collect()
    }

    /// Whether some row gave wrong output, crashed or timed out, on any case.
    pub fn has_failed_row(&self) -> bool {
        self.rows.iter().any(|row| row.has_failed)
    }

    fn of(selection: &Selection) -> Self {
        let samples = Samples::new(selection.first, &selection.others);
        let manifest = samples.manifest;
        let scope = Scope::new(&samples, selection.is_merge);
        let shown = (0..manifest.rows.len()).filter(|&row| !manifest.rows[row].control);
        let mut rows: Vec<RowReport> = shown.map(|row| RowReport::new(&samples, &scope, row)).collect();
        row::rank(&mut rows);

        let control = Control::of(&samples);
        let mut warnings = selection.warnings();
        warnings.extend(noise::warnings(&samples, control.as_ref()));
        let left_out = manifest.cases.iter().enumerate().filter_map(|(index, case)| {
            Some(LeftOut { case: case.name.clone(), reason: samples.left_out(index)? })
        });
        let families =
            scope.families.iter().map(|(name, cases)| Family { name: name.to_string(), cases: cases.len() });
        let missing_shards = selection.missing();
        Self {
            format_version: FORMAT_VERSION,
            run: selection.first.path.display().to_string(),
            protocol: manifest.protocol,
            reference: manifest.reference.clone(),
            subset: subset(&samples, &missing_shards),
            finished: samples.shards.iter().all(|shard| shard.ending.is_some()),
            rows,
            families: families.collect(),
            left_out: left_out.collect(),
            control,
            workload: manifest.workload.clone(),
            runs: samples.shards.iter().map(Source::of).collect(),
            missing_shards,
            warnings,
        }
    }
}

impl Source {
    fn of(progress: &Progress) -> Self {
        let manifest = &progress.run.manifest;
        Self {
            path: progress.run.path.display().to_string(),
            created: manifest.created.clone(),
            wasmgap_version: manifest.wasmgap_version.clone(),
            machine: manifest.machine.clone(),
            request: manifest.request.clone(),
            processes: progress.passes.len(),
            ending: progress.ending,
        }
    }
}

/// The doubts about one run's own figures, for a comparison that uses them.
pub(crate) fn warnings_about(samples: &Samples) -> Vec<String> {
    noise::warnings(samples, Control::of(samples).as_ref()).iter().map(Warning::to_string).collect()
}

fn subset(samples: &Samples, missing_shards: &[u32]) -> Vec<String> {
    let request = &samples.manifest.request;
    let mut causes = Vec::new();
    if request.quick {
        causes.push("the quick set".to_owned());
    }
    if !request.cases.is_empty() {
        causes.push(format!("cases matching {}", request.cases.join(",")));
    }
    if let Some(shard) = request.shard.filter(|_| !missing_shards.is_empty()) {
        let present = samples.shards.iter().filter_map(|shard| shard.run.manifest.request.shard);
        causes.push(format!("shard {} of {}", words::list(present.map(|shard| shard.index)), shard.count));
    }
    causes
}
