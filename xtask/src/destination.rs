//! Which files an output flag may replace. Every verb asks here before it writes to a path that the user named.

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
};

use analysis::document::printable;
use anyhow::{Context, Result, ensure};
use same_file::Handle;

use crate::input::STANDARD_STREAM;

/// A stored run is read from these files, each of which may also be compressed.
const FILES_OF_A_RUN: [&str; 3] = ["run.json", "samples.jsonl", "profiles.json"];
/// Every kind of output can be recognised within this many bytes.
const START_BYTES: u64 = 256;

/// What is about to be written.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Kind {
    Page,
    Chart,
    Speedscope,
    TrainingProfile,
    Executable,
    Module,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Page => "an HTML page",
            Self::Chart => "one of wasmgap's charts",
            Self::Speedscope => "a file for speedscope",
            Self::TrainingProfile => "a profile that --train wrote",
            Self::Executable => "an executable",
            Self::Module => "a binary module",
        }
    }

    fn begins_with(self, start: &[u8]) -> bool {
        let text = String::from_utf8_lossy(start).trim_start().to_ascii_lowercase();
        match self {
            Self::Page => text.starts_with("<!doctype html") || text.starts_with("<html"),
            // The user does not name the charts' files, so a drawing of their own must not count as one.
            Self::Chart => text.starts_with("<svg class=\"chart\""),
            Self::Speedscope => text.starts_with('{') && text.contains("speedscope.app/file-format-schema"),
            Self::TrainingProfile => start.starts_with(b"wasmgap-profile-"),
            Self::Executable => start.starts_with(b"\x7fELF"),
            Self::Module => start.starts_with(b"\0asm"),
        }
    }
}

/// Refuses `path` if writing it would lose data: if it is one of `inputs`, a file of a stored run, or a file that holds
/// anything but an earlier output of this kind. `flag` is how the user named it.
pub(crate) fn check(path: &Path, flag: &str, kind: Kind, inputs: &[&Path]) -> Result<()> {
    ensure_nothing_is_lost(path, kind, inputs).map_err(|cause| {
        let name = printable(&path.display().to_string());
        anyhow::anyhow!("cannot write {name}: {cause:#}; give {flag} another path")
    })
}

fn ensure_nothing_is_lost(path: &Path, kind: Kind, inputs: &[&Path]) -> Result<()> {
    ensure!(!belongs_to_a_run(path), "a stored run is read from that file, and would be lost");
    // A device or a pipe holds nothing to lose, and opening a pipe would wait for its other end.
    if !path.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
    read.context("it exists, and cannot be read to see what it holds")?;

    let own = Handle::from_path(path)?;
    let is_input = inputs.iter().any(|input| handle_of(input).as_ref() == Some(&own));
    ensure!(!is_input, "it is the input, which would be lost");
    ensure!(
        start.is_empty() || kind.begins_with(&start),
        "it is not {}, and would be lost (delete it if you mean that)",
        kind.name()
    );
    Ok(())
}

/// The file need not exist: a new `profiles.json` would be read in place of `profiles.json.gz`.
fn belongs_to_a_run(path: &Path) -> bool {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    FILES_OF_A_RUN.contains(&name.trim_end_matches(".gz")) && path.with_file_name(FILES_OF_A_RUN[0]).exists()
}

fn handle_of(input: &Path) -> Option<Handle> {
    if input == STANDARD_STREAM {
        Handle::stdin().ok()
    } else if input.is_file() {
        Handle::from_path(input).ok()
    } else {
        None
    }
}
