//! From arguments to files.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use walkdir::WalkDir;

use super::Unreadable;
use crate::input::STANDARD_STREAM;

/// The argument itself or, for a folder, the `.wasm` and `.wat` files under it, sorted by name.
pub(super) fn expand(argument: &Path) -> Vec<Result<PathBuf, Unreadable>> {
    if argument == STANDARD_STREAM || !argument.is_dir() {
        return vec![Ok(argument.to_owned())];
    }
    let unreadable = |path: &Path, cause| Err(Unreadable { path: path.display().to_string(), cause });
    let mut found = Vec::new();
    for entry in WalkDir::new(argument).sort_by_file_name() {
        match entry {
            Ok(entry) if is_module(entry.path()) => found.push(Ok(entry.into_path())),
            Ok(_) => {}
            Err(error) => found.push(unreadable(error.path().unwrap_or(argument), anyhow!("{error}"))),
        }
    }
    if found.is_empty() {
        found.push(unreadable(argument, anyhow!("the folder has no .wasm or .wat file")));
    }
    found
}

fn is_module(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    // A broken link is kept, so that it is reported and cannot slip past a gate.
    (extension == "wasm" || extension == "wat") && (path.is_file() || !path.exists())
}
