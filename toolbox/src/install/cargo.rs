//! Crates.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::Deserialize;
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use super::path_with;
use crate::{
    Cache, Package, Registry,
    requirement::{CRATE_BUILDS, CRATE_SOURCES, Chosen},
    run,
};

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<CratePlace>,
}

#[derive(Deserialize)]
struct CratePlace {
    name: String,
    manifest_path: PathBuf,
}

/// Cargo has no command that only downloads a crate, so a throwaway project depends on it.
pub(super) fn fetch_source(sh: &Shell, folder: &Path, package: &Package, cache: &Cache) -> Result<()> {
    let cargo = set_up(sh, CRATE_SOURCES.choose(cache)?, None)?;
    let project = sh.create_temp_dir()?;
    let manifest = project.path().join("Cargo.toml");
    let Package { name, version, .. } = package;
    sh.write_file(project.path().join("src/lib.rs"), "")?;
    sh.write_file(
        &manifest,
        format!(
            "[workspace]\n[package]\nname = 'fetch'\nedition = '2021'\n\
             [dependencies]\n{name} = {{ version = '={version}', default-features = false }}\n"
        ),
    )?;
    // The shorthand `host-tuple` needs cargo 1.91.
    let facts = run(cmd!(sh, "{cargo} --version --verbose"))?;
    let host = facts.lines().find_map(|line| line.strip_prefix("host: ")).context("cargo names no host")?;
    let json = run(cmd!(
        sh,
        "{cargo} metadata --format-version 1 --filter-platform {host} --manifest-path {manifest}"
    ))?;
    let metadata: Metadata = serde_json::from_str(&json)?;
    let place = metadata.packages.iter().find(|place| place.name == *name);
    let source =
        place.and_then(|place| place.manifest_path.parent()).context("cargo did not list the crate")?;
    copy_tree(source, folder)
}

/// `cargo install`, with the compiler and libraries of the package's conda-forge environment.
pub(super) fn build(sh: &Shell, folder: &Path, package: &Package, cache: &Cache) -> Result<()> {
    // The user's flags would change the program and leave no record.
    sh.set_var("CARGO_ENCODED_RUSTFLAGS", "");
    let cargo = match package.with.split_first() {
        None => set_up(sh, CRATE_BUILDS.choose(cache)?, None)?,
        Some((first, others)) => {
            let (name, version) =
                first.split_once("==").context("the first of `with` needs an exact version")?;
            let tools =
                Package { with: others.to_vec(), ..Package::new(Registry::CondaForge, name, version) };
            let tools = tools.install(cache)?;
            if name == "rust" {
                set_up(sh, Chosen::Ours(tools.join("bin")), None)?
            } else {
                let libraries = tools.join("lib").display().to_string();
                sh.set_var(
                    "CARGO_ENCODED_RUSTFLAGS",
                    format!("-Lnative={libraries}\x1f-Clink-arg=-Wl,-rpath,{libraries}"),
                );
                set_up(sh, CRATE_BUILDS.choose(cache)?, Some(&tools.join("bin")))?
            }
        }
    };
    // Outside the attempt's folder, so that an interrupted build goes on where it stopped.
    let objects = cache.scratch("cargo").join(package.entry_name());
    let Package { name, version, cargo_args, .. } = package;
    run(cmd!(
        sh,
        "{cargo} install {name}@{version} --locked --root {folder} --target-dir {objects} {cargo_args...}"
    ))?;
    Ok(sh.remove_path(objects)?)
}

/// Returns the `cargo` to run, and makes the shell find its compiler and the programs in `other_tools`.
fn set_up(sh: &Shell, rust: Chosen, other_tools: Option<&Path>) -> Result<PathBuf> {
    match rust {
        Chosen::Users(cargo) => {
            sh.set_var("PATH", path_with(other_tools)?);
            Ok(cargo)
        }
        Chosen::Ours(programs) => {
            // conda-forge's Rust links with the C compiler beside it.
            sh.set_var("PATH", path_with(other_tools.into_iter().chain([programs.as_path()]))?);
            sh.set_var("RUSTC", programs.join("rustc"));
            Ok(programs.join("cargo"))
        }
    }
}

fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).min_depth(1) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs::create_dir(copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
