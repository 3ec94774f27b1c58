//! A project's own benchmarks as a workload. One executable runs them all, and each is a case.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result, ensure};
use harness::workload::{BuildRequest, Kind, Workload};
use run_format::{ProgramSpec, Programs};
use toolbox::Cache;

use crate::builds;

const NOT_VERIFIED: &str = "The results of these benchmarks are not verified: they discard what they compute, so a row may have \
                            computed something else. Each time is that of one iteration, in a warm process.";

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
    let working_folder = home.benchmarks_folder.clone().context("the entry names no benchmarks")?;
    for (build, found) in programs.builds.iter().zip(&found) {
        ensure!(found[0].benchmarks_folder.is_some(), "{}, the entry has no `bench`", builds::title(build));
    }
    let description = run_format::Workload {
        name: home.name.clone(),
        version: String::new(),
        source_sha256: toolbox::sha256(identities?.as_bytes()),
        notes,
    };
    let kind = Kind::Benchmarks {
        working_folder,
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
    // Each build lists its own cases, once a host can run it.
    Ok(Workload { description, cases: Vec::new(), kind, builder: Box::new(build) })
}
