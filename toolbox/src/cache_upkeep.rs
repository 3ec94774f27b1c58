//! Seeing what the cache holds, and emptying it.

use std::{
    fs::{self, File, TryLockError},
    io::ErrorKind,
    path::PathBuf,
};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use walkdir::{WalkDir, os::unix::MetadataExt};

use crate::cache::{Cache, LOCK, READY, SCRATCH};

/// A part of the cache that can be made again.
#[derive(Debug, Serialize)]
pub struct Stored {
    pub kind: Shelf,
    pub name: String,
    /// On disk. A file that two entries link to counts in both.
    pub bytes: u64,
    #[serde(skip)]
    path: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shelf {
    Tools,
    Builds,
    Scratch,
}

impl Shelf {
    pub const ALL: [Self; 3] = [Self::Tools, Self::Builds, Self::Scratch];

    pub fn name(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Builds => "builds",
            Self::Scratch => "scratch",
        }
    }
}

impl Cache {
    /// The entries in these parts of the cache, largest first within each part. `WASMGAP_CACHE` may name a folder
    /// that holds the user's own files too, so only what wasmgap made counts.
    pub fn contents(&self, shelves: &[Shelf]) -> Vec<Stored> {
        let of_shelf = |&kind: &Shelf| {
            let children = fs::read_dir(self.root().join(kind.name())).into_iter().flatten().flatten();
            let ours = children.filter_map(|child| {
                let (name, path) = (child.file_name().to_string_lossy().into_owned(), child.path());
                let is_ours = if kind == Shelf::Scratch {
                    SCRATCH.contains(&&*name)
                } else {
                    path.join(LOCK).is_file()
                };
                let files = WalkDir::new(&path).into_iter().flatten().filter_map(|file| file.metadata().ok());
                is_ours.then(|| Stored {
                    kind,
                    name,
                    bytes: files.map(|file| file.blocks() * 512).sum(),
                    path,
                })
            });
            let mut stored: Vec<Stored> = ours.collect();
            stored.sort_by(|a, b| b.bytes.cmp(&a.bytes).then_with(|| a.name.cmp(&b.name)));
            stored
        };
        shelves.iter().flat_map(of_shelf).collect()
    }

    /// Empties these parts of the cache, unless another job is using it. Returns what it removed.
    pub fn clean(&self, shelves: &[Shelf]) -> Result<Vec<Stored>> {
        let root = match File::open(self.root()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            opened => opened.with_context(|| format!("cannot open {}", self.root().display()))?,
        };
        if let Err(TryLockError::WouldBlock) = root.try_lock() {
            bail!("another job is using {}; clean it when that job has ended", self.root().display());
        }
        let contents = self.contents(shelves);
        for Stored { path, .. } in &contents {
            // If we are stopped halfway, what is left must not pass for a whole entry.
            let _ = fs::remove_file(path.join(READY));
            fs::remove_dir_all(path)
                .with_context(|| format!("cannot remove {}; delete it by hand", path.display()))?;
        }
        Ok(contents)
    }
}
