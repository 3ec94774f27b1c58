//! A stored run of `ffi` in the types of format 1. A run of a later format is read into them too.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use run_format::{
    WorkloadSpec,
    boundary::{self, Answer},
    files::{self, Log},
    migration,
};
use serde::{Deserialize, Serialize};

use super::{convert, run::Machine};

/// The version of the format of `ffi`'s runs that [`Writer`] writes.
pub const FORMAT_VERSION: u32 = 1;
/// The size of the published experiment's batch.
pub const PUBLISHED_TOKENS: u32 = boundary::PUBLISHED_TOKENS;

/// The work of one process.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub experiment: Experiment,
    /// Rounds go on for this long, and at least `fewest_rounds` are run.
    pub milliseconds: u64,
    pub fewest_rounds: u32,
    /// Seeds the shuffling of slices.
    pub seed: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Experiment {
    Transfer { tokens: u32 },
    EmptyCalls,
    Batching { calls: u32, tokens_each: u32 },
    Memory { tokens: u32, calls: u32 },
}

/// One line of the samples file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "kebab-case")]
pub enum Record {
    Transfer(boundary::Transfer),
    EmptyCalls { cells: Vec<boundary::EmptyCalls> },
    Batching { calls: u32, payload_bytes_each: u64, cells: Vec<boundary::Batching> },
    Memory { calls: u32, payload_bytes: u64, cells: Vec<boundary::Memory> },
    Failure { experiment: Experiment, reason: String },
    End,
}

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
    path: PathBuf,
    pub manifest: Manifest,
    answers: Vec<Answer>,
}

impl Run {
    /// Whether `folder` holds a run of `ffi`.
    pub fn is_in(folder: &Path) -> bool {
        files::manifest(folder)
            .is_ok_and(|(_, manifest)| manifest["kind"] == "ffi" || manifest["protocol"] == "boundary")
    }

    /// Reads and checks the run in `folder`, which may be unfinished or still being written.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::downgrade(&run_format::Run::open(folder)?)
    }

    #[doc(hidden)]
    pub fn downgrade(run: &run_format::Run) -> Result<Self> {
        let run_format::Manifest { wasmgap_version, created, request, machine, .. } = run.manifest.clone();
        let WorkloadSpec::Boundary { jobs, tools } = request.workload else {
            bail!("{} is not a run of `ffi`", run.path.display())
        };
        let (machine, jobs, quick) = (convert(&machine)?, convert(&jobs)?, request.quick);
        let manifest = Manifest {
            kind: Kind::Ffi,
            format_version: FORMAT_VERSION,
            wasmgap_version,
            created,
            quick,
            machine,
            tools,
            jobs,
        };
        Ok(Self { path: run.path.clone(), manifest, answers: boundary::answers(run) })
    }

    pub(super) fn upgrade(&self) -> Result<run_format::Run> {
        migration::upgrade_ffi(&self.path, serde_json::to_value(&self.manifest)?, &self.answers)
    }
}

/// The one process that may add to a run of format 1.
#[derive(Debug)]
pub struct Writer(Log);

impl Writer {
    /// Starts a run in `folder`, which must be empty or absent.
    pub fn create(folder: &Path, manifest: &Manifest) -> Result<Self> {
        Log::create(folder, manifest, false).map(Self)
    }

    /// Fails if [`Self::create`] would refuse `folder`, which is worth knowing before a long build.
    pub fn check_vacant(folder: &Path) -> Result<()> {
        Log::check_vacant(folder, false)
    }

    pub fn append(&mut self, record: &Record) -> Result<()> {
        convert(record).and_then(|answer| boundary::check(&answer)).context("cannot store a record")?;
        self.0.append(record, true)
    }
}

impl fmt::Display for Experiment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        convert::<boundary::Experiment>(self).map_err(|_| fmt::Error)?.fmt(f)
    }
}
