//! From arguments to the modules that they stand for.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use walkdir::WalkDir;
use wasm_artifacts::file::{is_binary, is_valid_text, may_be_text};

use super::{Unreadable, compression::Compression};
use crate::input::{self, MAX_BYTES, STANDARD_STREAM};

/// So much of each file in a folder is read to see whether it may be a module.
const START_BYTES: u64 = 256;
/// With one of these after `.wasm`, a name still claims a module. Those that we cannot decode are then reported.
const COMPRESSED_SUFFIXES: [&str; 15] = [
    "gz", "gzip", "br", "brotli", "zst", "zstd", "unityweb", "xz", "lzma", "lz", "lz4", "bz2", "zip", "zz",
    "7z",
];

/// The argument itself or, for a folder, the modules under it, sorted by name.
pub(super) fn expand(argument: &Path) -> Vec<Result<PathBuf, Unreadable>> {
    if argument == STANDARD_STREAM || !argument.is_dir() {
        return vec![Ok(argument.to_owned())];
    }
    let unreadable = |path: &Path, cause| Err(Unreadable { path: path.display().to_string(), cause });
    let mut found = Vec::new();
    for entry in WalkDir::new(argument).sort_by_file_name() {
        match entry {
            Ok(entry) => match is_module(entry.path()) {
                Ok(true) => found.push(Ok(entry.into_path())),
                Ok(false) => {}
                Err(cause) => found.push(unreadable(entry.path(), cause)),
            },
            Err(error) => found.push(unreadable(error.path().unwrap_or(argument), anyhow!("{error}"))),
        }
    }
    if found.is_empty() {
        found.push(unreadable(argument, anyhow!("the folder holds no WebAssembly")));
    }
    found
}

/// The file's contents, decompressed if they are compressed.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let contents = input::read(path)?;
    if is_binary(&contents) {
        return Ok(contents);
    }
    let compression = Compression::possible_for(&contents);
    let mut decoded = Vec::new();
    let outcome = compression.decode(&contents[..], MAX_BYTES + 1, &mut decoded);
    // Only what comes out of it shows that a file is Brotli.
    if compression == Compression::Brotli && !is_binary(&decoded) && !is_valid_text(&decoded) {
        return Ok(contents);
    }
    outcome.map_err(|cause| {
        anyhow!("cannot decompress it as {}: {cause}; download or build it again", compression.name())
    })?;
    input::ensure_within_limit(decoded.len() as u64).context("once decompressed")?;
    Ok(decoded)
}

/// Whether a file in a folder is a module, or claims to be one. One that only claims it is reported when it is read,
/// and so cannot slip past a gate.
fn is_module(path: &Path) -> Result<bool> {
    if !path.is_file() {
        let is_broken_link = !path.exists();
        return Ok(is_broken_link && is_named_as_module(path));
    }
    if is_named_as_module(path) {
        return Ok(true);
    }
    let starts = starts_of(path).context("cannot read it to see whether it is a module")?;
    if starts.iter().any(|start| is_binary(start)) {
        return Ok(true);
    }
    // JavaScript and Lisp can begin as the text format does, so text counts only if all of it assembles.
    let is_candidate = starts.iter().any(|start| may_be_text(start));
    Ok(is_candidate && read(path).is_ok_and(|contents| is_valid_text(&contents)))
}

fn is_named_as_module(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let mut suffixes = name.split('.').skip(1).collect::<Vec<_>>();
    while suffixes.last().is_some_and(|suffix| COMPRESSED_SUFFIXES.contains(suffix)) {
        suffixes.pop();
    }
    matches!(suffixes.last(), Some(&("wasm" | "wat")))
}

/// How the file begins as it is, and how it begins once decompressed.
fn starts_of(path: &Path) -> io::Result<[Vec<u8>; 2]> {
    let mut file = BufReader::new(File::open(path)?);
    let (mut plain, mut decoded) = (Vec::new(), Vec::new());
    file.by_ref().take(START_BYTES).read_to_end(&mut plain)?;
    file.rewind()?;
    // Most files are not compressed, and fail here.
    let _ = Compression::possible_for(&plain).decode(file, START_BYTES, &mut decoded);
    Ok([plain, decoded])
}
