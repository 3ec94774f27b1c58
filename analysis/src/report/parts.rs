//! Runs that measured different rows of one sweep, brought into one report.

use std::collections::HashSet;

use anyhow::{Result, bail};
use run_format::{Manifest, Protocol, Run};

use super::{
    row::RowReport,
    shards::{Selection, name},
    warning::Warning,
};
use crate::{formatting, samples::Samples};

/// Each run is a part, except that shards with the same rows make one part together.
pub(super) fn select(runs: &[Run]) -> Result<Vec<Selection<'_>>> {
    let [first, others @ ..] = runs else { bail!("name at least one run") };
    for other in others {
        if let Some(difference) = difference(&first.manifest, &other.manifest) {
            bail!(
                "{} and {} cannot share the study's tables: {difference}; report them one at a time, \
                 or measure every part on one machine with the same options",
                name(first),
                name(other)
            );
        }
    }
    let keyed = runs.iter().enumerate().map(|(position, run)| {
        let ids: Vec<&String> = run.manifest.rows.iter().map(|row| &row.id).collect();
        ((ids, run.manifest.request.shard.is_none().then_some(position)), run)
    });
    formatting::grouped(keyed).into_iter().map(|(_, runs)| Selection::among(&runs)).collect()
}

/// Leaves out of every part what any part left out, so that all means are over the same cases.
pub(super) fn agree_on_cases(parts: &mut [Samples]) {
    for case in 0..parts[0].manifest.cases.len() {
        let left_out = parts.iter().find_map(|part| Some((part.left_out(case)?, part.shards[0].run)));
        if let Some((reason, run)) = left_out {
            for part in parts.iter_mut().filter(|part| part.left_out(case).is_none()) {
                part.leave_out(case, format!("in {}, {reason}", name(run)));
            }
        }
    }
}

/// Keeps one row of each id, and names the others. Speed plays no part in the choice.
pub(super) fn without_repeats(rows: Vec<RowReport>, parts: &[Samples]) -> (Vec<RowReport>, Vec<Warning>) {
    let folder = |row: &RowReport| name(parts[row.part].shards[0].run);
    let mut kept = Vec::new();
    let mut repeats = Vec::new();
    for (id, mut copies) in formatting::grouped(rows.into_iter().map(|row| (row.id.clone(), row))) {
        // Every part has the reference, and a failure of any copy of it has to show.
        let is_reference = id == parts[0].manifest.reference;
        copies.sort_by_key(|row| {
            let part = &parts[row.part];
            let never_started = part.manifest.rows[row.index].unavailable.is_some();
            (is_reference && !row.has_failed, never_started && !is_reference, !part.is_finished())
        });
        let used = copies.remove(0);
        for ignored in copies.iter().filter(|_| !is_reference) {
            let label = match ignored.has_failed {
                true => format!("{id} ({} in the unused run)", formatting::name(ignored.status)),
                false => id.clone(),
            };
            repeats.push(((folder(&used), folder(ignored)), label));
        }
        kept.push(used);
    }
    let repeats = formatting::grouped(repeats).into_iter();
    (kept, repeats.map(|((used, ignored), rows)| Warning::RepeatedRows { rows, used, ignored }).collect())
}

/// Names the programs that a later part built differently from an earlier one.
pub(super) fn other_builds(parts: &[Samples]) -> Option<Warning> {
    let builds = parts.iter().enumerate().flat_map(|(part, samples)| {
        let rows = samples.manifest.rows.iter().filter(|row| row.unavailable.is_none());
        rows.filter(|row| !row.is_native() || row.id == samples.manifest.reference)
            .map(move |row| ((&row.variant, &row.build), (part, &row.module_sha256)))
    });
    let differing = formatting::grouped(builds).into_iter().filter(|(_, builds)| {
        let (parts, hashes): (HashSet<usize>, HashSet<&String>) = builds.iter().copied().unzip();
        parts.len() > 1 && hashes.len() > 1
    });
    let variants: Vec<String> = differing.map(|((variant, _), _)| variant.clone()).collect();
    (!variants.is_empty()).then_some(Warning::OtherBuilds { variants })
}

/// The first sign that two runs' slowdowns are different quantities.
pub(crate) fn difference(a: &Manifest, b: &Manifest) -> Option<&'static str> {
    let same_cases = a.cases.iter().map(|case| &case.name).eq(b.cases.iter().map(|case| &case.name));
    let same_iterations = a.protocol != Protocol::Article || a.request.iterations == b.request.iterations;
    let checks = [
        (!a.has_other_input_than(b), "their workload sources differ"),
        (a.protocol == b.protocol, "their protocols differ"),
        (same_iterations, "their numbers of iterations differ"),
        (same_cases, "their cases differ"),
        (a.machine.cpu == b.machine.cpu, "their CPUs differ"),
        (a.reference == b.reference, "their references differ"),
        (a.has_native() && b.has_native(), "each is relative to its own fastest row"),
    ];
    checks.into_iter().find(|(agree, _)| !agree).map(|(_, difference)| difference)
}
