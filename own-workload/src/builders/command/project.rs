//! A project's folder, less what earlier builds left in it.

use std::{
    fs::{self, File},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

/// make would take an object from another compiler or target to be up to date.
const PRODUCT_EXTENSIONS: [&str; 7] = ["o", "obj", "lo", "a", "la", "so", "gch"];
/// History, and what CMake and autoconf remember of another compiler.
const LEFT_OUT: [&str; 6] = [".git", ".hg", "CMakeCache.txt", "CMakeFiles", "config.cache", "wasmgap.toml"];
/// One of these marks a folder as a cache, such as Cargo's `target`, or as a stored run.
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", "samples.jsonl"];
/// It is copied for every target.
const MOST_BYTES: u64 = 2 << 30;
const MOST_ENTRIES: usize = 100_000;

pub(super) struct Project {
    folder: PathBuf,
    /// From `folder`, each after its parent.
    entries: Vec<PathBuf>,
}

impl Project {
    pub(super) fn list(folder: &Path, output: &Path) -> Result<Self> {
        let missing = || format!("there is no folder {}; correct `folder`", folder.display());
        let folder = folder.canonicalize().ok().filter(|folder| folder.is_dir()).with_context(missing)?;
        let (output, cache) = (folder.join(output), toolbox::Cache::from_env()?.root().canonicalize().ok());
        let is_source = |entry: &DirEntry| {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
            let is_product =
                path.extension().is_some_and(|found| PRODUCT_EXTENSIONS.iter().any(|known| found == *known));
            !(path == output
                || Some(path) == cache.as_deref()
                || LEFT_OUT.contains(&&*name)
                || name == "wasmgap-runs"
                || (!path.is_dir() && (is_product || name.contains(".so.")))
                || MARKERS.iter().any(|marker| path.join(marker).is_file()))
        };
        let (mut entries, mut bytes) = (Vec::new(), 0);
        for entry in
            WalkDir::new(&folder).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_source)
        {
            let entry = entry.with_context(|| format!("cannot read {}", folder.display()))?;
            bytes += entry.path().symlink_metadata()?.len();
            entries.push(entry.path().strip_prefix(&folder)?.to_owned());
            ensure!(
                bytes <= MOST_BYTES && entries.len() <= MOST_ENTRIES,
                "{} holds more than 2 GiB or {MOST_ENTRIES} files; the build runs in a copy, so set `folder` to a \
                 smaller one",
                folder.display()
            );
        }
        Ok(Self { folder, entries })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn sha256(&self) -> Result<String> {
        let mut listing = String::new();
        for entry in self.entries.iter().filter(|entry| self.folder.join(entry).is_file()) {
            listing += &format!("{entry:?} {}\n", toolbox::sha256_of_file(&self.folder.join(entry))?);
        }
        Ok(toolbox::sha256(listing.as_bytes()))
    }

    /// Files keep their times, so that make does not generate again what the project ships.
    pub(super) fn copy_to(&self, copy: &Path) -> Result<()> {
        fs::create_dir_all(copy)?;
        for entry in &self.entries {
            let (from, to) = (self.folder.join(entry), copy.join(entry));
            let facts = from.symlink_metadata()?;
            if facts.is_dir() {
                fs::create_dir(&to)?;
            } else if let Ok(target) = from
                .canonicalize()
                .map(|real| real.strip_prefix(&self.folder).map_or(real.clone(), |inside| copy.join(inside)))
                && facts.is_symlink()
            {
                symlink(target, &to)?;
            } else if facts.is_file() {
                fs::copy(&from, &to).with_context(|| format!("cannot copy {}", from.display()))?;
                File::open(&to)?.set_modified(facts.modified()?)?;
            }
        }
        Ok(())
    }
}
