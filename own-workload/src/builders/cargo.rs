//! A binary, an example or the benchmarks of a Cargo package, built in a copy of its workspace.

mod build;
mod flags;
mod harnesses;
mod metadata;
mod mirror;
mod relink;
mod selection;
mod tools;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result, ensure};
use run_format::{CargoRecipe, ProgramSpec};
use toolbox::{Cache, ProjectRust, progress};

use super::Buildable;
use build::Package;
use mirror::Mirror;

const MANIFEST: &str = "Cargo.toml";
const LOCK_FILE: &str = "Cargo.lock";

/// A repository, and a folder with its files as they were at an earlier commit.
#[derive(Clone, Copy)]
pub(crate) struct Past<'a> {
    pub(crate) repository: &'a Path,
    pub(crate) checkout: &'a Path,
}

pub(crate) fn open(
    spec: &ProgramSpec,
    recipe: &CargoRecipe,
    folder: &Path,
    past: Option<Past>,
    notes: &mut Vec<String>,
) -> Result<Buildable> {
    let (cache, source) = (Cache::from_env()?, package_folder(&recipe.path, folder)?);
    // Where the package is, or was, in the user's own tree.
    let home = match past {
        Some(past) => past.repository.join(source.strip_prefix(past.checkout.canonicalize()?)?),
        None => source,
    };
    // An earlier commit gets today's compiler too.
    let rust = ProjectRust::in_folder(home.ancestors().find(|folder| folder.is_dir()).unwrap_or(&home))?;
    let mirror = match past {
        Some(past) => Mirror::of(past.checkout, past.repository, &cache)?,
        None => {
            let root = metadata::workspace_root(&rust, &home)?;
            Mirror::of(&root, &root, &cache)?
        }
    };
    let members = metadata::members(&rust, &mirror, &mirror.inside(&home))?;
    let selection = selection::select(&members, recipe)?;
    let root = members.workspace_root.as_std_path();
    notes.extend(past.is_none().then(flags::warn_of_variables).flatten());

    let lock_file = root.join(LOCK_FILE);
    let is_locked = mirror.had(&lock_file);
    // Libraries often keep their lock file out of git. Other versions in the base would pass for the change.
    let todays = mirror.outside(&lock_file);
    if !is_locked && todays.is_file() {
        fs::copy(todays, &lock_file)?;
        notes.push(format!("The base has no {LOCK_FILE}, so it starts from the working tree's."));
    } else if !is_locked {
        notes.push(format!(
            "The project has no {LOCK_FILE}, so it got the newest versions of its dependencies."
        ));
    }
    let graph = progress::step(&format!("fetching the dependencies of {}", selection.name), || {
        metadata::resolve(&rust, &mirror, &selection.folder, recipe, is_locked)
    })?;
    let mut hashes = vec![mirror.sha256_of(root)?, toolbox::sha256_of_file(&lock_file)?];
    for folder in metadata::local_folders(&graph).filter(|folder| !folder.starts_with(root)) {
        hashes.push(mirror.sha256_of(folder)?);
    }
    let users_flags = flags::Users::read(&rust, &selection.folder)?;
    let settings = [selection.arguments(recipe), users_flags.settings()].concat();

    let name = spec.name.clone().unwrap_or_else(|| selection.name.clone());
    let main_file = mirror.outside(&selection.folder).join(format!("{name}.rs"));
    let package = Arc::new(Package {
        name: name.clone(),
        recipe: recipe.clone(),
        criterions: harnesses::criterions(&graph),
        selection,
        mirror,
        rust,
        users_flags,
        tools: OnceLock::new(),
        native: OnceLock::new(),
    });
    let benchmarks_folder = recipe.bench.as_ref().map(|_| package.selection.folder.clone());
    let build = Box::new(move |target, cache: &Cache| package.build(target, cache));
    Ok(Buildable { settings, benchmarks_folder, ..Buildable::new(name, main_file, hashes, build) })
}

fn package_folder(typed: &str, start: &Path) -> Result<PathBuf> {
    let path = start.join(typed);
    let manifest = if path.ends_with(MANIFEST) { path } else { path.join(MANIFEST) };
    ensure!(manifest.is_file(), "there is no {MANIFEST} at {typed:?}; give --cargo the folder of a package");
    manifest.with_file_name(".").canonicalize().with_context(|| format!("cannot read {typed:?}"))
}
