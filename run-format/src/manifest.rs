//! `run.json`: what was measured, with what, and where.

use serde::{Deserialize, Serialize};

use crate::{Request, Role, Row};

/// Everything about a run that is known before its first sample.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    /// The release of wasmgap that made the run.
    pub wasmgap_version: String,
    /// When the run began, in RFC 3339 form and UTC.
    pub created: String,
    pub protocol: Protocol,
    pub request: Request,
    pub machine: Machine,
    pub workload: Workload,
    /// The selected cases, excluded ones too. Records name a case by its index here.
    pub cases: Vec<Case>,
    /// Records name a row by its index here.
    pub rows: Vec<Row>,
    /// The id of the row that the control copies. Slowdowns are relative to it, if it is native.
    pub reference: String,
}

impl Manifest {
    /// Whether `explain` made the run. That shows in its rows, even if it ended before it stored its profiles.
    pub fn is_of_explain(&self) -> bool {
        self.rows.iter().flat_map(|row| &row.rewrites).any(|rewrite| rewrite == crate::profile::LABELS)
    }

    /// Without a native program, the reference is whichever row proves fastest.
    pub fn has_native(&self) -> bool {
        self.rows.iter().any(|row| row.role == Role::Reference)
    }

    /// The index of the row that `reference` names.
    pub fn reference_row(&self) -> usize {
        self.rows
            .iter()
            .position(|row| row.id == self.reference)
            .expect("a run's reference is one of its rows")
    }
}

/// How the times were taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// Short, paired, shuffled slices on long-lived workers.
    Paired,
    /// The published study's: one executable per case, with no pinning, warm-up or check of output.
    Article,
    /// Whole runs of the user's programs, paired and shuffled as slices are.
    WholeProcess,
    /// `ffi`'s: paired, shuffled slices of calls, with every host in one process.
    Boundary,
}

/// The machine that took the times.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub cpu: String,
    pub arch: String,
    pub cores: u32,
    pub os: String,
    /// The frequency governor, where the system shows it.
    pub governor: Option<String>,
    /// Whether turbo or boost is on, where the system shows it.
    pub boost: Option<bool>,
}

/// The program that every row ran.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    pub name: String,
    pub version: String,
    /// A hash of the source files.
    pub source_sha256: String,
    /// What a reader must know to interpret the figures. Reports print each.
    pub notes: Vec<String>,
}

/// One benchmark of the workload.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    /// The kind of primitive, such as `AEAD`.
    pub family: Option<String>,
    /// Why the case is known not to be comparable. Such a case is not run.
    pub excluded: Option<String>,
    /// The shard that measures it. Every shard's manifest lists the cases of all shards.
    pub shard: Option<u32>,
    pub throughput: Option<Throughput>,
    /// The time is that between the module's own marks, not the whole process's.
    pub timed_region: bool,
    /// The status with which the user said that the program ends when all is well.
    #[serde(default)]
    pub exit_status: i32,
    /// The rows whose build has no such benchmark.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent_from: Vec<usize>,
}

/// What one iteration of a case does, for a case that is also reported as a rate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Throughput {
    pub operations: u32,
    /// Of each operation, where the time goes with the size.
    pub bytes: Option<u32>,
}
