//! A run folder of `ffi`. It has the two files of `bench`'s, with other contents.

use std::{
    collections::BTreeMap,
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Job, Record};
use crate::run::{Machine, read, writer};

/// The version of the format of `ffi`'s runs that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// What tells this run from one of `bench`, which has no kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Ffi,
}

/// Everything about a run that is known before its first sample.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub kind: Kind,
    pub format_version: u32,
    pub wasmgap_version: String,
    /// When the run began, in RFC 3339 form and UTC.
    pub created: String,
    pub quick: bool,
    pub machine: Machine,
    /// Each compiler, engine and codec, with its version and flags.
    pub tools: BTreeMap<String, String>,
    /// One for each process, in order.
    pub jobs: Vec<Job>,
}

/// A run folder's contents.
#[derive(Debug, Clone)]
pub struct Run {
    pub(super) path: PathBuf,
    pub manifest: Manifest,
    pub(super) records: Vec<Record>,
}

impl Run {
    /// Whether `folder` holds a run of `ffi`.
    pub fn is_in(folder: &Path) -> bool {
        read::is_of_ffi(folder)
    }

    /// Reads and checks the run in `folder`, which may be unfinished or still being written.
    pub fn open(folder: &Path) -> Result<Self> {
        let manifest = read::versioned(folder, FORMAT_VERSION, |_| Ok(()))?;
        Ok(Self { path: folder.to_owned(), manifest, records: read::lines(folder, check)?.records })
    }
}

/// The one process that may add to a run.
#[derive(Debug)]
pub struct Writer {
    folder: PathBuf,
    samples: File,
}

impl Writer {
    /// Starts a run in `folder`, which must be empty or absent.
    pub fn create(folder: &Path, manifest: &Manifest) -> Result<Self> {
        Self::check_vacant(folder)?;
        Ok(Self { folder: folder.to_owned(), samples: writer::start(folder, manifest)? })
    }

    /// Fails if [`Self::create`] would refuse `folder`, which is worth knowing before a long build.
    pub fn check_vacant(folder: &Path) -> Result<()> {
        let folder_name = folder.display();
        ensure!(
            writer::is_vacant(folder)?,
            "{folder_name} is not empty, and a run is never overwritten; name a new folder"
        );
        Ok(())
    }

    pub fn append(&mut self, record: &Record) -> Result<()> {
        check(record).context("cannot store a record")?;
        let line = serde_json::to_string(record)? + "\n";
        self.samples.write_all(line.as_bytes()).and_then(|()| self.samples.sync_data()).with_context(|| {
            format!("cannot add to {}; free some space, and measure again", self.folder.display())
        })
    }
}

/// What the report relies on: every list of a record has one figure for each round.
fn check(record: &Record) -> Result<()> {
    let (mut times, mut other_lengths): (Vec<&[f64]>, Vec<usize>) = (Vec::new(), Vec::new());
    match record {
        Record::Transfer(transfer) => {
            other_lengths.push(transfer.memcpy_ns.len());
            for cell in &transfer.cells {
                ensure!(cell.latencies.iter().any(|&(_, count)| count > 0), "a cell has no latency");
                times.push(&cell.end_to_end_ns);
                other_lengths.push(cell.phases_ns.len());
            }
        }
        Record::EmptyCalls { cells } => {
            times.extend(cells.iter().flat_map(|cell| [&cell.host_to_guest_ns[..], &cell.guest_to_host_ns]));
        }
        Record::Batching { cells, .. } => {
            times.extend(cells.iter().flat_map(|cell| [&cell.separate_ns[..], &cell.batched_ns]));
        }
        Record::Memory { cells, .. } => {
            ensure!(cells.iter().all(|cell| cell.bytes.len() > 2), "a cell has too few sizes of memory");
        }
        Record::Failure { .. } | Record::End => {}
    }
    ensure!(times.iter().copied().flatten().all(|&ns| ns > 0.0), "a time is not above zero");
    let lengths: Vec<usize> = times.iter().map(|times| times.len()).chain(other_lengths).collect();
    ensure!(lengths.iter().all(|&rounds| rounds > 0 && rounds == lengths[0]), "its rounds do not pair up");
    Ok(())
}
