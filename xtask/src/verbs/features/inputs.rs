//! From arguments to the bytes of files.

use std::{
    fs,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use walkdir::WalkDir;

use super::Unreadable;

const STANDARD_INPUT: &str = "-";
const MAX_GIB: u64 = 2;
const MAX_BYTES: u64 = MAX_GIB << 30;

/// The argument itself or, for a folder, the `.wasm` and `.wat` files under it, sorted by name.
pub(super) fn expand(argument: &Path) -> Vec<Result<PathBuf, Unreadable>> {
    if argument == STANDARD_INPUT || !argument.is_dir() {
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

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    if path == STANDARD_INPUT {
        ensure!(!io::stdin().is_terminal(), "standard input is a terminal; pipe a module into it");
        return read_limited(io::stdin().lock(), 0);
    }
    let file = fs::File::open(path).context("cannot open it")?;
    let size = file.metadata().context("cannot read it")?.len();
    read_limited(file, size)
}

/// `known_size` is zero for a pipe, which can only be measured by reading it.
fn read_limited(source: impl Read, known_size: u64) -> Result<Vec<u8>> {
    ensure_within_limit(known_size)?;
    let mut contents = Vec::new();
    contents.try_reserve_exact(known_size.try_into()?).context("not enough memory to read it")?;
    source.take(MAX_BYTES + 1).read_to_end(&mut contents).context("cannot read it")?;
    ensure_within_limit(contents.len() as u64)?;
    Ok(contents)
}

fn ensure_within_limit(size: u64) -> Result<()> {
    ensure!(size <= MAX_BYTES, "larger than the limit of {MAX_GIB} GiB; strip its debug sections first");
    Ok(())
}
