//! Copying a granted folder, and telling whether the copy has changed.

pub(crate) use std::os::unix::fs::symlink;
use std::{
    fs::{self, File},
    os::unix::fs::PermissionsExt,
    path::{Component, Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

/// A program that writes gets a new copy before each run.
const MOST_BYTES: u64 = 2 << 30;
const MOST_ENTRIES: usize = 100_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    /// From the folder that was listed.
    pub(crate) path: PathBuf,
    pub(crate) kind: Kind,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    Folder,
    /// A copy keeps its original's time, so that any write shows, however coarse the clock.
    File {
        bytes: u64,
        modified: SystemTime,
        mode: u32,
    },
    Link(PathBuf),
    Special,
}

impl Entry {
    fn of(found: &DirEntry, folder: &Path) -> Result<Self> {
        let facts = found.path().symlink_metadata()?;
        let kind = if facts.is_dir() {
            Kind::Folder
        } else if facts.is_file() {
            Kind::File { bytes: facts.len(), modified: facts.modified()?, mode: facts.permissions().mode() }
        } else if facts.is_symlink() {
            Kind::Link(fs::read_link(found.path())?)
        } else {
            Kind::Special
        };
        Ok(Self { path: found.path().strip_prefix(folder)?.to_owned(), kind })
    }

    /// No guest can follow a link out of its folder, and a native program must not write through one.
    fn is_safe_in(&self, folder: &Path) -> bool {
        let Kind::Link(target) = &self.kind else { return self.kind != Kind::Special };
        let depth =
            target.components().try_fold(self.path.components().count() - 1, |depth, part| match part {
                Component::Normal(_) => Some(depth + 1),
                Component::CurDir => Some(depth),
                Component::ParentDir => depth.checked_sub(1),
                Component::RootDir | Component::Prefix(_) => None,
            });
        depth.is_some()
            && folder.join(&self.path).canonicalize().ok().is_none_or(|real| real.starts_with(folder))
    }
}

pub(crate) fn listing(folder: &Path) -> Result<Vec<Entry>> {
    WalkDir::new(folder).sort_by_file_name().into_iter().map(|found| Entry::of(&found?, folder)).collect()
}

/// A program may create a file that even its owner cannot read.
pub(crate) fn make_readable(file: &Path) -> Result<()> {
    Ok(fs::set_permissions(file, fs::Permissions::from_mode(0o600))?)
}

/// Where the folders of a listing lie under `root`.
pub(crate) fn folders(listing: &[Entry], root: &Path) -> impl Iterator<Item = PathBuf> {
    listing.iter().filter(|entry| entry.kind == Kind::Folder).map(move |entry| root.join(&entry.path))
}

/// Copies the user's folder, less our cache and our runs. Returns a note if anything else was left out.
pub(crate) fn from_user(source: &Path, copy: &Path, cache: &Path) -> Result<Option<String>> {
    let cannot = || format!("cannot copy the granted folder {}", source.display());
    let (folder, cache) = (source.canonicalize().with_context(cannot)?, cache.canonicalize()?);
    let is_ours = |path: &Path| {
        path == cache || ["run.json", "samples.jsonl"].iter().all(|name| path.join(name).is_file())
    };
    let walk = WalkDir::new(&folder).sort_by_file_name().into_iter();
    let (mut safe, mut left_out, mut total_bytes) = (Vec::new(), Vec::new(), 0);
    for found in walk.filter_entry(|found| found.depth() == 0 || !is_ours(found.path())) {
        let entry = Entry::of(&found.with_context(cannot)?, &folder).with_context(cannot)?;
        total_bytes += if let Kind::File { bytes, .. } = entry.kind { bytes } else { 0 };
        ensure!(
            total_bytes <= MOST_BYTES && safe.len() < MOST_ENTRIES,
            "{} holds more than 2 GiB or {MOST_ENTRIES} files; programs run on a copy, so grant a folder with \
             only what they need",
            source.display()
        );
        if entry.is_safe_in(&folder) { safe.push(entry) } else { left_out.push(entry.path) }
    }
    entries(&safe, &folder, copy).with_context(cannot)?;
    Ok(left_out.first().map(|first| {
        format!(
            "The copy of the folder {} lacks its links to the outside and its special files: {} in all, such as {}.",
            folder.file_name().unwrap_or_default().display(),
            left_out.len(),
            first.display()
        )
    }))
}

pub(crate) fn entries(entries: &[Entry], from: &Path, to: &Path) -> Result<()> {
    for Entry { path, kind } in entries {
        let (original, copy) = (from.join(path), to.join(path));
        // One grant can lie within another, and then takes its place.
        if copy.symlink_metadata().is_ok_and(|facts| !facts.is_dir()) {
            fs::remove_file(&copy)?;
        }
        match kind {
            Kind::Folder => fs::create_dir_all(&copy)?,
            Kind::File { modified, .. } => {
                fs::copy(&original, &copy).with_context(|| format!("cannot copy {}", original.display()))?;
                File::open(&copy)?.set_modified(*modified)?;
            }
            Kind::Link(target) => symlink(target, &copy)?,
            Kind::Special => {}
        }
    }
    Ok(())
}

/// A hash of the names and contents of a folder's files.
pub(crate) fn sha256(folder: &Path) -> Result<String> {
    let mut facts = String::new();
    for Entry { path, kind } in listing(folder)? {
        if matches!(kind, Kind::File { .. }) {
            facts += &format!("{path:?} {}\n", toolbox::sha256_of_file(&folder.join(&path))?);
        }
    }
    Ok(toolbox::sha256(facts.as_bytes()))
}
