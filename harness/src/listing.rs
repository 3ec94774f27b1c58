//! The cases of a user's benchmarks. Every build is asked for its own, since `cfg` or a commit may add or remove some.

use std::{collections::BTreeMap, path::Path, time::Duration};

use anyhow::{Result, bail, ensure};
use run_format::Failure;

use crate::{Launch, in_parallel, rows::Row, worker::BenchmarkWorker, workload::Case};

/// Nothing is timed, but Criterion's benchmarks make their inputs even when they are only listed.
const TIMEOUT: Duration = Duration::from_secs(600);

pub(crate) struct Listing {
    /// Those of any build.
    pub(crate) cases: Vec<Case>,
    /// By row, the names of its benchmarks. `None` if its build could not name them all, and so may have any.
    names: Vec<Option<Vec<String>>>,
    pub(crate) notes: Vec<String>,
}

impl Listing {
    pub(crate) fn of(name: &str, rows: &[Row], working_folder: &Path) -> Result<Self> {
        let mut by_program: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (index, row) in rows.iter().enumerate() {
            by_program.entry(&row.stored.module_sha256).or_default().push(index);
        }
        let mut groups = Vec::from_iter(by_program.into_values());
        groups.sort();
        let lists = in_parallel(&groups, |group| {
            list(group.iter().filter_map(|&row| rows[row].launches[0].as_ref().ok()), working_folder)
        });

        let mut listing = Self { cases: Vec::new(), names: vec![None; rows.len()], notes: Vec::new() };
        for (group, (cases, failure)) in
            groups.iter().zip(lists).filter_map(|(group, list)| Some((group, list?)))
        {
            let first = &rows[group[0]].stored;
            match failure {
                None => {
                    let names = Vec::from_iter(cases.iter().map(|case| case.name.clone()));
                    group.iter().for_each(|&row| listing.names[row] = Some(names.clone()));
                }
                Some(Failure { reason, .. }) if first.is_native() => {
                    bail!(
                        "{name} could not list its benchmarks, and gets only the variables of --env: {reason}"
                    )
                }
                Some(Failure { reason, .. }) => listing.notes.push(format!(
                    "{} could not list its benchmarks, so it was given those of the other builds: {reason}.",
                    first.id
                )),
            }
            for case in cases {
                if listing.cases.iter().all(|known| known.name != case.name) {
                    listing.cases.push(case);
                }
            }
        }
        ensure!(!listing.cases.is_empty(), "{name} has no benchmarks; they may need --features");
        Ok(listing)
    }

    pub(crate) fn rows_without(&self, case: &str) -> Vec<usize> {
        let lacks_it = |row: &usize| {
            self.names[*row].as_ref().is_some_and(|names| !names.iter().any(|name| name == case))
        };
        (0..self.names.len()).filter(lacks_it).collect()
    }
}

/// One program's list, from the first of its hosts that gives it whole. `None` if no host can start it.
fn list<'a>(
    launches: impl Iterator<Item = &'a Launch>,
    working_folder: &Path,
) -> Option<(Vec<Case>, Option<Failure>)> {
    let mut latest = None;
    for launch in launches {
        let (_, failure) =
            latest.insert(BenchmarkWorker::list(&launch.clone().in_folder(working_folder), TIMEOUT));
        if failure.is_none() {
            break;
        }
    }
    latest
}
