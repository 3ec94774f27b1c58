//! Recognising that an install, a build or a run failed for lack of space, which tools report in many long-winded ways.

use std::{
    env, fmt, fs,
    io::{self, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::{Error, Result};
use bytesize::{GIB, MIB};
use nix::sys::statvfs::statvfs;

use crate::FailedTool;

/// In lower case: the C library's words, then those of Zig, of cargo's SQLite database and of apt.
const NO_SPACE: [&str; 4] =
    ["no space left on device", "nospaceleft", "database or disk is full", "enough free space in"];
/// curl, and micromamba through it, do not say why a write failed.
const FAILED_WRITE: [&str; 2] = ["failure writing output", "write failed"];
const NO_QUOTA: [&str; 2] = ["disk quota exceeded", "diskquota"];

/// What was being made when the error came.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Work {
    Install,
    /// A compiler quotes the user's source, which may itself speak of a full disk.
    Build,
}

/// An error that stands alone: the tool's own output would only bury it.
#[derive(Debug)]
struct FullDisk(String);

/// A folder that installs and builds write to.
struct Place {
    /// The environment variable that moves it.
    variable: &'static str,
    folder: PathBuf,
    device: u64,
    free_bytes: u64,
}

/// The error of `doing`. If a full disk caused it, that and the remedy replace all else.
///
/// Call it before the attempt's files are removed, while the disk is still as full as it was.
pub(crate) fn explain(error: Error, work: Work, doing: &str, cache: &Path) -> Error {
    if !error.is::<FullDisk>()
        && let Some(message) = diagnose(&error, work, doing, &places(cache, &error))
    {
        return FullDisk(message).into();
    }
    context_unless_full(error, format!("{doing} failed"))
}

/// Adds context to any error but a full disk, whose cause and remedy must stay first.
pub(crate) fn context_unless_full(error: Error, context: String) -> Error {
    if error.is::<FullDisk>() { error } else { error.context(context) }
}

/// Fails if a program that has just written to `folder`, in the cache, may have been short of space. Few programs check
/// their writes, so its output would otherwise pass for a wrong answer. `complaint` is what it said if it failed.
///
/// Call it before the program's files are removed.
pub fn check_room(folder: &Path, complaint: &str) -> Result<()> {
    let free_bytes = free_bytes(folder).unwrap_or(u64::MAX);
    // A program that notices may remove what it wrote, which leaves some room again.
    let has_noticed =
        free_bytes < GIB && NO_SPACE.iter().any(|words| complaint.to_lowercase().contains(words));
    // Only a write shows that a quota is used up.
    let write = tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(&[0; 8 << 10]));
    let cause = match write.map_err(|error| error.kind()) {
        Err(io::ErrorKind::QuotaExceeded) => "your disk quota is used up",
        Err(io::ErrorKind::StorageFull) => "the disk is full",
        _ if free_bytes < MIB || has_noticed => "the disk is full",
        _ => return Ok(()),
    };
    let message = format!(
        "{cause}, so {} cannot hold what the program writes; free some space, or point WASMGAP_CACHE at another disk",
        folder.display()
    );
    Err(FullDisk(message).into())
}

/// `places` starts with the cache.
fn diagnose(error: &Error, work: Work, doing: &str, places: &[Place]) -> Option<String> {
    let output = error.downcast_ref().map_or("", FailedTool::output);
    let said = format!("{error:#}\n{output}").to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    let is_ours = |kind| {
        error.chain().filter_map(|cause| cause.downcast_ref()).any(|cause: &io::Error| cause.kind() == kind)
    };

    // Free space says nothing about a quota, so any of the folders may be the one.
    if is_ours(io::ErrorKind::QuotaExceeded) || work == Work::Install && says(&NO_QUOTA) {
        return Some(format!("your disk quota is used up, so {doing} failed; {}", remedy(places.iter())));
    }
    // Tools remove their own files when they fail, so the disk that filled up is now only the fullest one.
    let fullest = places.iter().min_by_key(|place| place.free_bytes)?;
    let is_full = is_ours(io::ErrorKind::StorageFull)
        || says(&NO_SPACE) && work == Work::Install
        || (says(&NO_SPACE) || says(&FAILED_WRITE)) && fullest.free_bytes < GIB
        // A tool may be killed before it says anything, or say it in the user's language.
        || places[0].free_bytes < MIB;
    is_full.then(|| {
        format!(
            "the disk that holds {} ran out of space, so {doing} failed; {}",
            fullest.folder.display(),
            remedy(places.iter().filter(|place| place.device == fullest.device))
        )
    })
}

fn remedy<'a>(places: impl Iterator<Item = &'a Place>) -> String {
    let variables: Vec<&str> = places.map(|place| place.variable).collect();
    format!("free some space, or point {} at another disk", variables.join(" and "))
}

fn places(cache: &Path, error: &Error) -> Vec<Place> {
    let mut folders = vec![("WASMGAP_CACHE", cache.to_owned()), ("TMPDIR", env::temp_dir())];
    if error.chain().any(|cause| cause.to_string().starts_with("cargo ended")) {
        let home =
            env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".cargo")));
        folders.extend(home.map(|home| ("CARGO_HOME", home)));
    }
    let place = |(variable, folder): (&'static str, PathBuf)| {
        let device = fs::metadata(&folder).map_or(0, |metadata| metadata.dev());
        Place { variable, device, free_bytes: free_bytes(&folder).unwrap_or(u64::MAX), folder }
    };
    folders.into_iter().map(place).collect()
}

/// Zero if no more files can be made. `None` for a file system that keeps no count, as some network ones do.
fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = statvfs(folder).ok().filter(|disk| disk.blocks() > 0)?;
    let is_out_of_inodes = disk.files() > 0 && disk.files_available() == 0;
    Some(if is_out_of_inodes { 0 } else { disk.blocks_available().saturating_mul(disk.fragment_size()) })
}

impl fmt::Display for FullDisk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for FullDisk {}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    /// The cache and the temporary folder are on disks of their own, with this much free.
    fn message(error: Error, work: Work, [cache, temporary]: [u64; 2]) -> Option<String> {
        let place = |variable, folder: &str, device, free_bytes| Place {
            variable,
            folder: folder.into(),
            device,
            free_bytes,
        };
        let places = [place("WASMGAP_CACHE", "/cache", 1, cache), place("TMPDIR", "/temp", 2, temporary)];
        diagnose(&error, work, "it", &places)
    }

    #[test]
    fn the_remedy_is_for_the_disk_that_filled_up() {
        let error = || Error::from(io::Error::from(io::ErrorKind::StorageFull)).context("cannot unpack");
        assert_eq!(
            message(error(), Work::Install, [9 * GIB, 50 * MIB]).unwrap(),
            "the disk that holds /temp ran out of space, so it failed; free some space, or point TMPDIR at another disk"
        );
        assert!(
            message(error(), Work::Build, [2 * GIB, 9 * GIB]).unwrap().contains("point WASMGAP_CACHE at")
        );
    }

    #[test]
    fn a_failed_write_is_put_down_to_a_disk_only_if_one_is_nearly_full() {
        let error = || anyhow!("curl: (23) Failure writing output to destination");
        assert!(message(error(), Work::Install, [50 * MIB, 9 * GIB]).unwrap().contains("/cache"));
        assert_eq!(message(error(), Work::Install, [9 * GIB, 9 * GIB]), None);
    }

    #[test]
    fn a_tool_that_names_no_cause_is_explained_only_by_a_cache_without_room() {
        let error = || anyhow!("it ended with signal 7");
        assert!(message(error(), Work::Install, [0, GIB]).unwrap().contains("/cache"));
        assert_eq!(message(error(), Work::Install, [50 * MIB, 0]), None);
    }

    #[test]
    fn a_compiler_that_quotes_such_words_keeps_its_error_while_there_is_room() {
        let error = || {
            anyhow!("a.c:1: error: expected ';'\n puts(\"No space left on device, or Disk quota exceeded\")")
        };
        assert_eq!(message(error(), Work::Build, [9 * GIB, 9 * GIB]), None);
        assert!(message(anyhow!("error: NoSpaceLeft"), Work::Build, [50 * MIB, 9 * GIB]).is_some());
    }
}
