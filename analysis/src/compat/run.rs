//! A stored run of `bench` in the types of format 1. A run of a later format is read into them too, less what
//! they have no field for.

mod downgrade;
mod manifest;
mod programs;
mod record;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
pub use manifest::{
    Case, Compilation, Machine, Manifest, Protocol, Release, Request, Row, Shard, Work, Workload,
};
pub use programs::Programs;
pub use record::{Ending, Execution, Failure, Record, Slice, Status};
use run_format::{
    check,
    files::{self, Log},
    migration::{self, BenchRecord},
};

use super::convert;
use crate::Report;

/// The version of the run format that [`Writer`] writes.
pub const FORMAT_VERSION: u32 = 1;

/// A run folder's contents. Every index in `records` is within `manifest`.
#[derive(Debug, Clone)]
pub struct Run {
    pub path: PathBuf,
    pub manifest: Manifest,
    pub records: Vec<Record>,
    torn_line: Option<usize>,
}

/// The one process that may add to a run of format 1. It holds a lock until it is dropped or killed.
#[derive(Debug)]
pub struct Writer {
    log: Log,
    run: Run,
    upgraded: run_format::Manifest,
}

/// The folder that a user's RUN names: `latest` is the newest run under `./wasmgap-runs`.
pub fn locate(name: &Path) -> Result<PathBuf> {
    run_format::locate(name)
}

/// Creates an empty folder under `./wasmgap-runs`, named for the time in UTC.
pub fn new_folder() -> Result<PathBuf> {
    run_format::new_folder()
}

impl Run {
    /// Reads and checks the run in `folder`, which may be unfinished or still being written.
    pub fn open(folder: &Path) -> Result<Self> {
        let current = run_format::Run::open(folder)?;
        ensure!(
            current.manifest.protocol != run_format::Protocol::Boundary,
            "{} is a run of `ffi`; open it with `ffi::Run`",
            folder.display()
        );
        if current.manifest.format_version > FORMAT_VERSION {
            return Self::downgrade(&current);
        }
        let (manifest, lines) =
            (serde_json::from_value(files::manifest(folder)?.1)?, files::lines(folder, |_| Ok(()))?);
        Ok(Self { path: current.path, manifest, records: lines.records, torn_line: lines.torn_line })
    }

    /// Whether their slowdowns are the same quantity, so that one report can hold both.
    pub fn is_comparable_with(&self, other: &Self) -> bool {
        matches!((self.upgrade(), other.upgrade()), (Ok(a), Ok(b)) if Report::can_hold_both(&a, &b))
    }

    #[doc(hidden)]
    pub fn upgrade(&self) -> Result<run_format::Run> {
        let records = self.records.iter().flat_map(Record::upgrade).collect();
        Ok(run_format::Run {
            path: self.path.clone(),
            manifest: self.manifest.upgrade()?,
            records,
            torn_line: self.torn_line,
        })
    }
}

impl Manifest {
    fn upgrade(&self) -> Result<run_format::Manifest> {
        ensure!(self.format_version == FORMAT_VERSION, "there is no format version {}", self.format_version);
        migration::upgrade_manifest(serde_json::to_value(self)?)
    }
}

impl Record {
    fn upgrade(&self) -> Vec<run_format::Record> {
        match *self {
            // JSON cannot hold the time that the check is there to refuse.
            Self::Pass { process, seconds, other_load } => BenchRecord::Pass { process, seconds, other_load },
            _ => convert(self).expect("both types are the same line of format 1"),
        }
        .upgrade()
    }

    fn check(&self, manifest: &run_format::Manifest) -> Result<()> {
        self.upgrade().iter().try_for_each(|record| check::record(record, manifest))
    }
}

impl Writer {
    /// Starts a run in `folder`, which must be empty or absent.
    pub fn create(folder: impl AsRef<Path>, manifest: Manifest) -> Result<Self> {
        let folder = folder.as_ref();
        let upgraded =
            manifest.upgrade().with_context(|| format!("cannot start a run in {}", folder.display()))?;
        let log = Log::create(folder, &manifest, true)?;
        Ok(Self {
            log,
            upgraded,
            run: Run { path: folder.to_owned(), manifest, records: Vec::new(), torn_line: None },
        })
    }

    /// Fails if [`Self::create`] would refuse `folder`, which is worth knowing before a long build.
    pub fn check_vacant(folder: &Path) -> Result<()> {
        Log::check_vacant(folder, true)
    }

    /// Opens the run in `folder` to add to it, dropping a last line that was cut short.
    pub fn resume(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let Run { path, manifest, .. } = Run::open(folder)?;
        let version = files::manifest(folder)?.0;
        ensure!(
            version == FORMAT_VERSION,
            "{} has run format {version}; continue it with `bench --resume`",
            folder.display()
        );
        let upgraded = manifest.upgrade()?;
        let (log, records) = Log::resume(folder, |record: &Record| record.check(&upgraded))?;
        Ok(Self { log, upgraded, run: Run { path, manifest, records, torn_line: None } })
    }

    /// Stores one record. After an error the run is as it was before the call.
    pub fn append(&mut self, record: Record) -> Result<()> {
        record.check(&self.upgraded).context("cannot store a record")?;
        self.log.append(&record, matches!(record, Record::Pass { .. } | Record::End { .. }))?;
        self.run.records.push(record);
        Ok(())
    }

    /// Everything stored so far.
    pub fn run(&self) -> &Run {
        &self.run
    }
}
