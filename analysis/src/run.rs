//! The stored run: a manifest that is written once, and records that are appended as they arrive.

mod check;
mod folder;
mod manifest;
mod programs;
pub(crate) mod read;
mod record;
pub(crate) mod writer;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use folder::{locate, new_folder};
pub use manifest::{
    Case, Compilation, Machine, Manifest, Protocol, Release, Request, Row, Shard, Work, Workload,
};
pub use programs::Programs;
pub use record::{Ending, Execution, Failure, Record, Slice, Status};
pub use writer::Writer;

/// The version of the run format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

const MANIFEST_FILE: &str = "run.json";
const SAMPLES_FILE: &str = "samples.jsonl";
/// Read where the plain file is absent.
const PACKED_SAMPLES_FILE: &str = "samples.jsonl.gz";

/// A run folder's contents. Every index in `records` is within `manifest`.
#[derive(Debug, Clone)]
pub struct Run {
    pub path: PathBuf,
    pub manifest: Manifest,
    pub records: Vec<Record>,
    /// The number of a last line that was cut short, and so left out.
    pub(crate) torn_line: Option<usize>,
}

impl Run {
    /// Reads and checks the run in `folder`, which may be unfinished or still being written.
    pub fn open(folder: &Path) -> Result<Self> {
        let (run, _) = read::run(folder, read::manifest(folder)?)?;
        Ok(run)
    }

    /// Whether their slowdowns are the same quantity, so that one report can hold both.
    pub fn is_comparable_with(&self, other: &Self) -> bool {
        crate::report::difference(&self.manifest, &other.manifest).is_none()
    }
}
