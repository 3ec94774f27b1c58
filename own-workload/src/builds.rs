//! One program in each of a run's builds.

mod revision;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use run_format::{Build, Origin, ProgramSpec, Recipe};

use crate::builders::{self, Buildable};

/// By build, then by case. A run without named builds has one.
pub(crate) fn open(
    spec: &ProgramSpec,
    builds: &[Build],
    folder: &Path,
    notes: &mut Vec<String>,
) -> Result<Vec<Vec<Buildable>>> {
    if builds.is_empty() {
        return Ok(vec![builders::open(spec, folder, notes)?]);
    }
    let mut found: Vec<Vec<Buildable>> = Vec::new();
    for build in builds {
        let mut own_notes = Vec::new();
        let own = open_one(spec, build, folder, &mut own_notes).with_context(|| title(build))?;
        own_notes.retain(|note| !notes.contains(note));
        notes.extend(own_notes);
        let regions = |cases: &[Buildable]| Vec::from_iter(cases.iter().map(|case| case.times_region));
        ensure!(
            found.first().is_none_or(|first| regions(first) == regions(&own)),
            "only one of the builds {} and {} calls bench.start and bench.end, so their times would not be \
             comparable; build both alike",
            builds[0].name,
            build.name
        );
        found.push(own);
    }
    Ok(found)
}

fn open_one(
    spec: &ProgramSpec,
    build: &Build,
    folder: &Path,
    notes: &mut Vec<String>,
) -> Result<Vec<Buildable>> {
    match &build.origin {
        Origin::WorkingTree => builders::open(spec, folder, notes),
        Origin::Module { path } => {
            ensure!(folder.join(path).is_file(), "there is no file {path:?}; --build takes NAME=M.wasm");
            let mut spec = spec.clone();
            if let Recipe::Prebuilt { modules, .. } = &mut spec.recipe {
                *modules = vec![path.clone()];
            }
            builders::open(&spec, folder, notes)
        }
        Origin::Revision { commit, config, .. } => {
            revision::open(spec, commit, config.as_deref(), folder, notes)
        }
    }
}

/// The build that names the cases, and beside whose files the expected outputs lie.
pub(crate) fn home<'a>(builds: &[Build], found: &'a [Vec<Buildable>]) -> &'a [Buildable] {
    &found[builds.iter().position(|build| build.origin == Origin::WorkingTree).unwrap_or(0)]
}

/// Starts the message of an error that only this build has.
pub(crate) fn title(build: &Build) -> String {
    format!("in the build {} ({})", build.name, origin(build))
}

pub(crate) fn note(builds: &[Build]) -> Option<String> {
    let each = Vec::from_iter(builds.iter().map(|build| format!("{} is {}", build.name, origin(build))));
    (!builds.is_empty()).then(|| format!("Builds: {}.", each.join("; ")))
}

fn origin(build: &Build) -> String {
    match &build.origin {
        Origin::Module { path } => path.clone(),
        Origin::Revision { revision, commit, .. } => format!("{revision}, commit {commit:.12}"),
        Origin::WorkingTree => "the working tree".to_owned(),
    }
}
