//! Crates.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::Deserialize;
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use crate::{Client, Package, run};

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
pub(super) fn fetch_source(sh: &Shell, folder: &Path, package: &Package) -> Result<()> {
    let cargo = Client::Cargo.require()?;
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
    let json = run(cmd!(
        sh,
        "{cargo} metadata --format-version 1 --filter-platform host-tuple --manifest-path {manifest}"
    ))?;
    let metadata: Metadata = serde_json::from_str(&json)?;
    let place = metadata.packages.iter().find(|place| place.name == *name);
    let source =
        place.and_then(|place| place.manifest_path.parent()).context("cargo did not list the crate")?;
    copy_tree(source, folder)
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
