//! One file for each way to build a program.

pub(crate) mod cargo;
mod command;
mod go;
mod prebuilt;
mod zig;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use harness::{Target, workload::Built};
use run_format::{ProgramSpec, Recipe};
use toolbox::Cache;

/// Builds a program for one target.
type Build = Box<dyn Fn(Target, &Cache) -> Result<Built> + Sync>;

/// A program whose files have been found and checked.
pub(crate) struct Buildable {
    pub(crate) name: String,
    /// Its expected-output files lie beside this one, and bear its stem.
    pub(crate) main_file: PathBuf,
    /// Of the files that it is made from.
    pub(crate) hashes: Vec<String>,
    /// The user's flags and commands.
    pub(crate) settings: Vec<String>,
    /// It is one of Sightglass's benchmarks, which expect their own folder as `.`.
    pub(crate) has_region: bool,
    /// The time that counts is that between the module's own marks.
    pub(crate) times_region: bool,
    /// Set if it is timed benchmark by benchmark: the copy of their package's folder, in which they expect to run.
    pub(crate) benchmarks_folder: Option<PathBuf>,
    pub(crate) build: Build,
}

impl Buildable {
    fn new(name: String, main_file: PathBuf, hashes: Vec<String>, build: Build) -> Self {
        Self {
            name,
            main_file,
            hashes,
            settings: Vec::new(),
            has_region: false,
            times_region: false,
            benchmarks_folder: None,
            build,
        }
    }
}

/// Paths in `spec` start from `folder`. What a reader must know is added to `notes`.
pub(crate) fn open(spec: &ProgramSpec, folder: &Path, notes: &mut Vec<String>) -> Result<Vec<Buildable>> {
    let name = spec.name.as_deref();
    match &spec.recipe {
        Recipe::Prebuilt { modules, natives } => prebuilt::open(modules, natives, folder, notes),
        Recipe::Library { .. } => bail!("a library cannot share a run with whole programs"),
        Recipe::Go { path, flags } => Ok(vec![go::open(name, path, flags, folder, notes)?]),
        Recipe::Zig { sources, flags } => Ok(vec![zig::open(name, sources, flags, folder)?]),
        Recipe::Cargo(recipe) => Ok(vec![cargo::open(spec, recipe, folder, None, notes)?]),
        Recipe::Command { folder: project, command, output, flags } => {
            Ok(vec![command::open(name, &folder.join(project), command, output, flags)?])
        }
    }
}
