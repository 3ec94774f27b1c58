//! Choosing the runs that make up one report.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use run_format::{Manifest, Protocol, Row, Run};

use super::warning::Warning;
use crate::{formatting, samples::Progress};

/// One run, or different shards of one plan in their order.
pub(super) struct Selection<'a> {
    pub(super) first: &'a Run,
    pub(super) others: Vec<&'a Run>,
    pub(super) is_merge: bool,
    repeats: Vec<Warning>,
}

impl<'a> Selection<'a> {
    pub(super) fn alone(run: &'a Run) -> Self {
        Self { first: run, others: Vec::new(), is_merge: false, repeats: Vec::new() }
    }

    pub(super) fn among(runs: &[&'a Run]) -> Result<Self> {
        let first = *runs.first().context("name at least one run")?;
        if let Some(run) = runs.iter().find(|run| run.manifest.protocol == Protocol::Boundary) {
            bail!(
                "{0} is a run of `ffi`, which cannot be merged; print it alone with `report {0}`",
                name(run)
            );
        }
        if runs.len() == 1 {
            return Ok(Self::alone(first));
        }
        let mut by_shard: BTreeMap<u32, Vec<&Run>> = BTreeMap::new();
        for &run in runs {
            let path = run.path.display();
            let shard = run.manifest.request.shard.with_context(|| {
                format!(
                    "{path} was not made with `--shard`, and only shards merge; report it alone, \
                     join runs of different rows with `--study`, or set two side by side with `compare`"
                )
            })?;
            if let Some(difference) = difference(&first.manifest, &run.manifest) {
                bail!(
                    "{} and {path} are not shards of one run: {difference}; \
                     run every shard with the same release and options",
                    first.path.display()
                );
            }
            by_shard.entry(shard.index).or_default().push(run);
        }
        let mut chosen = Vec::new();
        let mut repeats = Vec::new();
        for (index, mut copies) in by_shard {
            // A CI job that was tried again leaves an unfinished copy beside the finished one.
            copies.sort_by_cached_key(|run| {
                let progress = Progress::of(run);
                (progress.ending.is_none(), std::cmp::Reverse(progress.passes.len()))
            });
            let used = copies.remove(0);
            repeats.extend(copies.into_iter().map(|ignored| Warning::RepeatedShard {
                index,
                used: name(used),
                ignored: name(ignored),
            }));
            chosen.push(used);
        }
        Ok(Self { first: chosen.remove(0), others: chosen, is_merge: true, repeats })
    }

    /// The shards that have cases to measure, and are not here.
    pub(super) fn missing(&self) -> Vec<u32> {
        let cases = self.first.manifest.cases.iter().filter(|case| case.excluded.is_none());
        let mut missing: BTreeSet<u32> = cases.filter_map(|case| case.shard).collect();
        for run in [self.first].iter().chain(&self.others) {
            missing.retain(|&index| run.manifest.request.shard.is_some_and(|shard| shard.index != index));
        }
        missing.into_iter().collect()
    }

    pub(super) fn warnings(&self) -> Vec<Warning> {
        let first = &self.first.manifest;
        let mut warnings = self.repeats.clone();
        let missing = self.missing();
        if let Some(shard) = first.request.shard.filter(|_| !missing.is_empty()) {
            warnings.push(Warning::MissingShards { missing, count: shard.count });
        }
        for other in &self.others {
            let (run, first_run) = (name(other), name(self.first));
            let cpu = other.manifest.machine.cpu.clone();
            let pairs = first.rows.iter().zip(&other.manifest.rows);
            let changed =
                pairs.filter(|(a, b)| !a.is_control() && (&a.tools, &a.flags) != (&b.tools, &b.flags));
            let rows: Vec<String> = changed.map(|(row, _)| row.id.clone()).collect();
            if cpu != first.machine.cpu {
                warnings.push(Warning::OtherCpu {
                    run,
                    cpu,
                    first_run,
                    first_cpu: first.machine.cpu.clone(),
                });
            } else if !rows.is_empty() {
                warnings.push(Warning::OtherSettings { run, first_run, rows });
            }
        }
        warnings
    }
}

pub(super) fn name(run: &Run) -> String {
    run.path.display().to_string()
}

/// The first sign that two manifests come from different plans.
fn difference(a: &Manifest, b: &Manifest) -> Option<String> {
    let shard_count = |manifest: &Manifest| manifest.request.shard.map(|shard| shard.count);
    let ids = |manifest: &Manifest| formatting::list(manifest.rows.iter().map(|row| &row.id));
    let checks = [
        (shard_count(a) != shard_count(b), "they were split into different numbers of shards"),
        (a.protocol != b.protocol, "their protocols differ"),
        (a.has_other_input_than(b), "their workload sources differ"),
        (a.cases != b.cases, "their cases differ"),
        (a.reference != b.reference, "their references differ"),
    ];
    if let Some((_, difference)) = checks.iter().find(|(differs, _)| *differs) {
        return Some((*difference).to_owned());
    }
    if !a
        .rows
        .iter()
        .map(|row| (&row.id, row.is_control()))
        .eq(b.rows.iter().map(|row| (&row.id, row.is_control())))
    {
        return Some(format!("their rows differ ({} against {})", ids(a), ids(b)));
    }
    a.rows.iter().zip(&b.rows).find_map(|(a, b)| row_difference(a, b))
}

fn row_difference(a: &Row, b: &Row) -> Option<String> {
    let status = |row: &Row| row.unavailable.as_ref().map(|failure| failure.status);
    // A native program is built for its own CPU, so its hash may differ.
    let same_module = a.is_native() || a.module_sha256 == b.module_sha256;
    if status(a) != status(b) {
        Some(format!("{} was not equally available to both", a.id))
    } else if !same_module || a.rewrites != b.rewrites {
        Some(format!("{} ran different modules", a.id))
    } else {
        None
    }
}
