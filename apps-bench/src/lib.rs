//! The workload `apps`: real programs, built from the unpatched sources in pinned crates.
//!
//! `programs/` is a project as a user would write it: a `wasmgap.toml`, a driver for each program, and what each
//! must print.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use anyhow::Result;
use harness::{in_parallel, workload::Workload};
use run_format::{Limits, Programs};
use toolbox::{Cache, Key, Package, Registry, progress};

/// Each crate's name and version. `programs/wasmgap.toml` finds its files under `crates/NAME`.
const CRATES: [(&str, &str); 8] = [
    ("libsqlite3-sys", "0.35.0"),
    ("rquickjs-sys", "0.9.0"),
    ("zstd-sys", "2.2.1"),
    ("libwebp-sys", "0.14.5"),
    ("opusic-sys", "0.7.7"),
    ("meshopt", "0.7.0"),
    ("tree-sitter", "0.27.3"),
    ("tree-sitter-javascript", "0.25.0"),
];

/// The three that build fastest.
const QUICK: [&str; 3] = ["meshoptimizer", "opus", "tree-sitter"];

/// The files of `programs/`, by path.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Installs the sources if need be. Nothing is compiled yet.
#[doc(hidden)]
pub fn workload(limits: Limits, cache: &Cache) -> Result<Workload<'static>> {
    let folder = project(cache)?;
    let programs = Programs {
        programs: own_workload::config::programs(&folder.join("wasmgap.toml"), &["all".to_owned()])?,
        working_folder: folder.display().to_string(),
        limits,
        builds: Vec::new(),
        fail_if_slower: None,
        allow_removed: false,
    };
    let mut workload = own_workload::workload(&programs)?;
    workload.cases.iter_mut().for_each(|case| case.quick = QUICK.contains(&case.name.as_str()));
    let sources = CRATES.map(|(name, version)| format!("{name} {version}")).join(", ");
    workload.description.name = "apps".to_owned();
    workload.description.notes.push(format!("The sources are those in the crates {sources}."));
    Ok(workload)
}

/// A copy of `programs/`, with a link to each crate.
fn project(cache: &Cache) -> Result<PathBuf> {
    let install =
        |(name, version): &(&str, &str)| Package::new(Registry::CrateSource, name, version).install(cache);
    let crates = in_parallel(&CRATES, install).into_iter().collect::<Result<Vec<_>>>()?;
    let inputs = Key::default()
        .all(FILES.iter().flat_map(|(path, text)| [path, text]))
        .all(crates.iter().map(|folder| folder.as_os_str().as_encoded_bytes()));
    let write = |folder: &Path| {
        toolbox::write_files(FILES, folder)?;
        fs::create_dir(folder.join("crates"))?;
        let mut links = CRATES.iter().zip(&crates);
        Ok(links.try_for_each(|((name, _), source)| symlink(source, folder.join("crates").join(name)))?)
    };
    progress::muted(|| cache.build("the drivers", "apps", &inputs, write))
}
