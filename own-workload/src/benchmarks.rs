//! A project's own benchmarks as a workload. One executable runs them all, and each is a case.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use harness::workload::{BuildRequest, Case, Kind, Workload};
use run_format::{ProgramSpec, Programs};
use toolbox::Cache;

use crate::builds;

const NOT_VERIFIED: &str = "The results of these benchmarks are not verified: they discard what they compute, so a row may have \
                            computed something else. Each time is that of one iteration, in a warm process.";

/// The benchmarks that a native executable has.
pub(crate) struct Listing {
    pub(crate) cases: Vec<Case>,
    /// A copy of their package's folder, in which they expect to run.
    pub(crate) working_folder: PathBuf,
}

/// The entry that names benchmarks, if one does.
pub(crate) fn among(programs: &Programs) -> Result<Option<&ProgramSpec>> {
    let Some(spec) = programs.programs.iter().find(|spec| spec.recipe.is_benchmarks()) else {
        return Ok(None);
    };
    ensure!(
        programs.programs.len() == 1,
        "the benchmarks of {} are a suite of their own; give --program that name alone, or only the others",
        spec.name.as_deref().unwrap_or_default()
    );
    let inputs = &spec.inputs;
    ensure!(inputs.arguments.is_empty(), "benchmarks take no arguments; choose among them with --cases");
    ensure!(
        inputs.stdin.is_none() && inputs.folders.is_empty(),
        "benchmarks take no standard input and no other folders; they can read their package's folder"
    );
    ensure!(
        spec.expected_stdout.is_none() && spec.expected_stderr.is_none(),
        "the output of benchmarks is not checked; leave out `expected_stdout` and `expected_stderr`"
    );
    Ok(Some(spec))
}

pub(crate) fn workload(spec: &ProgramSpec, programs: &Programs) -> Result<Workload<'static>> {
    let mut notes = vec![NOT_VERIFIED.to_owned()];
    let found = builds::open(spec, &programs.builds, Path::new(&programs.working_folder), &mut notes)?;
    notes.extend(builds::note(&programs.builds));
    let identities: Result<String> = found.iter().map(|found| crate::identity(spec, found, None)).collect();
    let home = &builds::home(&programs.builds, &found)[0];
    let listing = home.benchmarks.as_ref().context("the entry names no benchmarks")?;
    let mut cases = listing.cases.clone();
    for (build, found) in programs.builds.iter().zip(&found) {
        let theirs = found[0].benchmarks.as_ref();
        let theirs = theirs.with_context(|| format!("{}, the entry has no `bench`", builds::title(build)))?;
        for case in cases.iter_mut().filter(|case| theirs.cases.iter().all(|other| other.name != case.name)) {
            case.excluded = Some(format!("the build {} does not have it", build.name));
        }
    }
    let description = run_format::Workload {
        name: home.name.clone(),
        version: String::new(),
        source_sha256: toolbox::sha256(identities?.as_bytes()),
        notes,
    };
    let kind = Kind::Benchmarks {
        working_folder: listing.working_folder.clone(),
        setup_timeout: Duration::from_secs_f64(programs.limits.timeout_seconds),
    };
    let (builds, environment) = (programs.builds.clone(), spec.inputs.environment.clone());
    let build = move |request: &BuildRequest, cache: &Cache| {
        let built = (found[request.build][0].build)(request.target, cache);
        let mut built = match builds.get(request.build) {
            Some(build) => built.with_context(|| builds::title(build))?,
            None => built?,
        };
        built.program.invocation.environment.clone_from(&environment);
        Ok(vec![built])
    };
    Ok(Workload { description, cases, kind, builder: Box::new(build) })
}
