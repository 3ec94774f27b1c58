//! `run.json`: what was measured, with what, and where.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Failure, Programs};
use crate::formatting;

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
    /// Without a native program, the reference is whichever row proves fastest.
    pub fn has_native(&self) -> bool {
        self.request.programs.as_ref().is_none_or(Programs::has_native)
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
}

/// What the user asked for: enough to resume or repeat the run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub hosts: Vec<String>,
    pub variants: Vec<String>,
    /// Globs; none means every case.
    pub cases: Vec<String>,
    pub quick: bool,
    pub shard: Option<Shard>,
    /// The user's own libsodium tree.
    pub sodium_src: Option<String>,
    /// Single primitives are measured, instead of libsodium's tests.
    #[serde(default)]
    pub primitives: bool,
    /// The user's own programs, measured instead of libsodium.
    pub programs: Option<Programs>,
    /// Processes per row, before `precision` adds any.
    pub processes: u32,
    /// A run that would end sooner than this adds processes to fill it.
    pub fill_seconds: Option<f64>,
    /// The wanted half-width of every interval, as a fraction: 0.01 is ±1%.
    pub precision: Option<f64>,
    pub time_budget_seconds: Option<f64>,
    /// Iterations of each executable, under the article's protocol.
    pub iterations: Option<u32>,
    /// The maximum memory, in pages, that every module is made to declare.
    pub max_memory_pages: Option<u32>,
    /// Every engine that has wide arithmetic gets modules whose 128-bit multiplies use it.
    #[serde(default)]
    pub raise_wide: bool,
    /// The file that defines the user's own hosts.
    pub config: Option<String>,
    /// Seeds the shuffling of slices.
    pub seed: u64,
}

impl Request {
    /// As `--precision` takes it: `0.7%`.
    pub fn precision_in_percent(&self) -> Option<String> {
        self.precision.map(formatting::given_percent)
    }
}

/// Part `index` (from 1) of a run that was split `count` ways.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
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
    /// Set for a case that has a throughput.
    pub work: Option<Work>,
    /// The time is that between the module's own marks, not the whole process's.
    #[serde(default)]
    pub timed_region: bool,
}

/// What one iteration of a case does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    pub operations: u32,
    /// Of each operation, where the time goes with the size.
    pub bytes: Option<u32>,
}

/// A runtime's place in the catalog.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Release {
    /// The runtime without its mode: `wasmer` for the host `wasmer-llvm`.
    pub runtime: String,
    /// The study's year that this release stands for; none for a release newer than those.
    pub year: Option<u32>,
}

/// What turning a module into machine code cost, before the run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Compilation {
    /// Over all of the compiler's processes and threads.
    pub cpu_seconds: f64,
    pub artifact_bytes: u64,
}

/// A host running a variant.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub host: String,
    /// The version that really ran; empty when the host is not installed.
    pub version: String,
    pub variant: String,
    /// Set when the host is a catalogued release, as its makers ship it.
    pub release: Option<Release>,
    /// The module is compiled to machine code before the worker starts.
    #[serde(default)]
    pub precompiled: bool,
    /// Summed over the row's programs.
    pub compilation: Option<Compilation>,
    /// A second copy of the reference. It shows the noise, and is not ranked.
    pub control: bool,
    /// What was done to the module before the host saw it.
    pub rewrites: Vec<String>,
    /// The compiler's and the engine's settings.
    pub flags: Vec<String>,
    /// A hash of the module as built, or of the native program.
    pub module_sha256: String,
    /// Each tool's name, with its version and, for an engine, the hash of its binary.
    pub tools: BTreeMap<String, String>,
    /// What a reader must know about this row.
    pub notes: Vec<String>,
    /// Why the row could not start at all.
    pub unavailable: Option<Failure>,
}
