//! The licences of the crates that the program is built from, which must travel with it.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use serde::Deserialize;

const NOTICE_NAMES: [&str; 6] = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE"];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    repository: Option<String>,
    /// None for our own crates.
    source: Option<String>,
    manifest_path: PathBuf,
}

pub(super) fn text(checkout: &Path) -> Result<String> {
    let cargo = |words: &str| {
        let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        command.args(words.split(' ')).arg("--locked").current_dir(checkout);
        toolbox::run(command).context("cannot list the crates whose licences go into the archive")
    };
    // `metadata` alone also lists the crates of the tests and the build.
    let linked = cargo("tree --package xtask --edges normal,no-proc-macro --prefix none")?;
    let metadata: Metadata =
        serde_json::from_str(&cargo("metadata --format-version 1 --filter-platform host-tuple")?)?;
    let is_linked = |package: &&Package| {
        let version = format!("v{}", package.version);
        package.source.is_some()
            && linked.lines().any(|line| line.split(' ').take(2).eq([&package.name, &version]))
    };
    metadata.packages.iter().filter(is_linked).map(notice).collect()
}

fn notice(package: &Package) -> Result<String> {
    let mut text = format!("==== {} {} ====\n", package.name, package.version);
    text.extend(
        [&package.license, &package.repository].into_iter().flatten().map(|line| format!("{line}\n")),
    );
    let files = fs::read_dir(package.manifest_path.with_file_name(""))?.flatten();
    let mut files: Vec<PathBuf> = files.filter(is_notice).map(|file| file.path()).collect();
    files.sort();
    for file in files {
        text += &format!("\n{}\n", String::from_utf8_lossy(&fs::read(file)?).trim_end());
    }
    Ok(text + "\n")
}

fn is_notice(file: &fs::DirEntry) -> bool {
    let name = file.file_name().to_string_lossy().to_uppercase();
    file.path().is_file() && NOTICE_NAMES.iter().any(|start| name.starts_with(start))
}
