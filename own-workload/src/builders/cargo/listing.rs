//! Asking a native benchmark executable for its cases.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use harness::{
    Launch, Target,
    process::run_to_end,
    workload::{BENCHMARK_MARK, Case},
};
use toolbox::Cache;

use super::build::Package;
use crate::benchmarks::Listing;

/// Nothing is timed, but Criterion's benchmarks make their inputs even when they are only listed.
const TIMEOUT: Duration = Duration::from_secs(600);

pub(super) fn of(package: &Package, environment: &[(String, String)], cache: &Cache) -> Result<Listing> {
    let (program, name) = (package.build(Target::Native, cache)?.program, &package.name);
    let working_folder = package.selection.folder.clone();
    let launch =
        Launch::new(program.path).inheriting_nothing().in_folder(&working_folder).env("WASMGAP_LIST", "1");
    let launch = environment.iter().fold(launch, |launch, (name, value)| launch.env(name, value));
    let finished = run_to_end(&launch, TIMEOUT)
        .map_err(|failure| anyhow!("cannot list the benchmarks of {name}: {}", failure.reason))?;
    ensure!(
        finished.status.success(),
        "{name} ended with {} while it listed its benchmarks; it gets only the variables of --env:\n{}",
        finished.status,
        finished.stderr.trim()
    );
    let lines = finished
        .stdout
        .split(BENCHMARK_MARK)
        .skip(1)
        .filter_map(|rest| rest.lines().next()?.split_once('\t'));
    let cases = Vec::from_iter(lines.map(|(name, unfit)| Case {
        name: name.to_owned(),
        excluded: (!unfit.is_empty()).then(|| unfit.to_owned()),
        ..Case::default()
    }));
    ensure!(!cases.is_empty(), "{name} has no benchmarks; they may need --features");
    Ok(Listing { cases, working_folder })
}
