//! From `--build` and `--against` to the builds that a run stores.

use std::path::Path;

use anyhow::{Result, ensure};
use harness::spelling;
use run_format::{Build, Origin};

use crate::cli;

/// `folder` is the programs' working folder, and `config` the file in it that names them, if one does.
pub(super) fn of(own: &cli::Programs, folder: &Path, config: Option<&Path>) -> Result<Vec<Build>> {
    if let Some(revision) = &own.against {
        let base = Origin::Revision {
            revision: revision.clone(),
            commit: own_workload::git::resolve(folder, revision)?,
            config: config.and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned()),
        };
        let builds = [("base", base), ("head", Origin::WorkingTree)];
        return Ok(builds.map(|(name, origin)| Build { name: name.to_owned(), origin }).into());
    }
    ensure!(
        own.fail_if_slower.is_none() || own.build.len() > 1,
        "--fail-if-slower compares builds; give --build at least twice, or --against"
    );
    ensure!(own.build.is_empty() || own.native.len() <= 1, "the builds share one --native; give only one");
    let mut builds: Vec<Build> = Vec::new();
    for (name, path) in &own.build {
        ensure!(
            builds.iter().all(|other| spelling(&other.name) != spelling(name)),
            "two builds are named {name}; give each its own name"
        );
        builds.push(Build { name: name.clone(), origin: Origin::Module { path: path.clone() } });
    }
    Ok(builds)
}
