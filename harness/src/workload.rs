//! What is measured.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::Duration};

use anyhow::Result;
use run_format::{Limits, Module, Protocol, Throughput};
use toolbox::Cache;
use wasm_artifacts::Variant;

use crate::Invocation;
pub use crate::run_spec::RunSpec;

/// A set of cases that can be built for any target.
pub struct Workload<'a> {
    /// What the stored run says about it.
    pub description: run_format::Workload,
    pub cases: Vec<Case>,
    pub kind: Kind,
    pub builder: Builder<'a>,
}

/// Builds the one worker, or else one program for each case that is asked for.
pub type Builder<'a> = Box<dyn Fn(&BuildRequest, &Cache) -> Result<Vec<Built>> + Sync + 'a>;

/// What a workload's builds are, which decides how they are timed.
#[derive(Debug, Clone)]
pub enum Kind {
    /// One long-lived program that answers the requests in `docs/method.md`, with these counts after each time.
    Worker(&'static [Counter]),
    /// A worker that calls a library module's exports. It knows these cases by their indices.
    Library { cases: Vec<String>, verify: bool },
    /// A user's benchmarks, as one worker that runs in `working_folder` and starts its lines with [`BENCHMARK_MARK`].
    Benchmarks { working_folder: PathBuf, setup_timeout: Duration },
    /// One program for each case, which runs it so many times and prints the picoseconds of one.
    SelfTiming { iterations: u32 },
    /// One ordinary program for each case, timed from its start to its exit in a copy of `working_folder`.
    Programs { working_folder: PathBuf, limits: Limits },
}

/// Tells a worker's answers from what the user's benchmarks print.
pub const BENCHMARK_MARK: &str = "\u{1e}wasmgap ";

/// Something that a worker counts in each iteration, to show that every row does the same work.
#[derive(Debug, Clone, Copy)]
pub struct Counter {
    /// What is counted, in the plural.
    pub name: &'static str,
    /// A case is left out if a row's count and the reference's differ by more than this factor.
    pub tolerance: f64,
    /// The most that one of them adds to a verified iteration, over a timed one.
    pub verifying_ns: f64,
}

/// What a workload is asked to build.
#[derive(Debug, Clone, Copy)]
pub struct BuildRequest<'a> {
    pub target: Target,
    /// In the workload's order.
    pub cases: &'a [&'a str],
    /// Which of the run's builds, from 0.
    pub build: usize,
}

/// A program, with the facts about its module that a rewrite would change.
#[derive(Clone)]
pub struct Built {
    pub program: Program,
    pub module: Option<Module>,
    /// Set if `program` is not the module as it was built.
    pub instrumented: Option<Instrumented>,
    /// It finds a file only in a folder that is granted by an absolute path.
    pub needs_absolute_grants: bool,
    /// Set for a native program that we compile with Zig ourselves.
    pub recompile: Option<Recompile>,
    /// Set for a native program that we can link again.
    pub relink: Option<Relink>,
}

/// Gives the same executable in one of its [layouts](crate::layout). It may run while the program does.
pub type Relink = Arc<dyn Fn(u32, &Cache) -> Result<Vec<u8>> + Send + Sync>;

/// Compiles the same program with more arguments for the compiler, and gives the executable.
pub type Recompile = Arc<dyn Fn(&[String], &Cache) -> Result<Program> + Send + Sync>;

/// A module before it got its timer or driver, and the way to give another build of it the same.
#[derive(Clone)]
pub struct Instrumented {
    pub original: Arc<[u8]>,
    pub again: Rewrite,
}

pub type Rewrite = Arc<dyn Fn(&[u8]) -> Result<Vec<u8>> + Send + Sync>;

impl From<Program> for Built {
    fn from(program: Program) -> Self {
        Self {
            program,
            module: None,
            instrumented: None,
            needs_absolute_grants: false,
            recompile: None,
            relink: None,
        }
    }
}

/// One benchmark of a workload.
#[derive(Debug, Clone, Default)]
pub struct Case {
    pub name: String,
    pub family: Option<String>,
    /// Why the case is known to do different work on different hosts, or next to none.
    pub excluded: Option<String>,
    /// Whether a request that names it in full measures it, even though it is excluded.
    pub runs_when_named: bool,
    /// Whether `--quick` runs it.
    pub quick: bool,
    /// Whether it would take an interpreter so long that `--quick` leaves it out of a run that has one.
    pub is_long_interpreted: bool,
    /// From a worker. If there is none, every row must print what the reference does.
    pub expected_output: Option<Vec<u8>>,
    pub throughput: Option<Throughput>,
    /// For an ordinary program.
    pub run: RunSpec,
}

impl Kind {
    pub fn protocol(&self) -> Protocol {
        match self {
            Self::Worker(_) | Self::Library { .. } | Self::Benchmarks { .. } => Protocol::Paired,
            Self::SelfTiming { .. } => Protocol::Article,
            Self::Programs { .. } => Protocol::WholeProcess,
        }
    }
}

/// What a workload is compiled for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// This machine, with all of the workload's assembly and intrinsics.
    Native,
    /// This machine, with only the C that WebAssembly gets.
    NativePortable,
    Wasm(Variant),
    /// A module as its user gave it, of no known variant.
    Given,
}

impl Target {
    /// The name of the build, as a file is named for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::NativePortable => "native-portable",
            Self::Wasm(variant) => variant.name(),
            Self::Given => "as-given",
        }
    }

    pub fn variant(self) -> Option<Variant> {
        match self {
            Self::Wasm(variant) => Some(variant),
            Self::Native | Self::NativePortable | Self::Given => None,
        }
    }

    pub fn is_native(self) -> bool {
        matches!(self, Self::Native | Self::NativePortable)
    }
}

/// A built workload: a native executable, or a WASI command module.
#[derive(Debug, Clone)]
pub struct Program {
    /// What progress messages call it.
    pub name: String,
    pub target: Target,
    pub path: PathBuf,
    pub sha256: String,
    /// The version of the workload, which a native row bears.
    pub version: String,
    /// The compiler's settings.
    pub flags: Vec<String>,
    /// The name and version of each tool that built it.
    pub tools: BTreeMap<String, String>,
    pub notes: Vec<String>,
    /// What was done to the module after it was built.
    pub rewrites: Vec<String>,
    pub invocation: Invocation,
    /// Variables that make a native program run as its module does. Those of the invocation prevail.
    #[doc(hidden)]
    pub default_environment: Vec<(String, String)>,
    /// Set if the module was padded to move its code.
    #[doc(hidden)]
    pub layout: Option<Layout>,
}

/// For a host that links a module's machine code itself, and can move that without compiling the module again.
#[derive(Debug, Clone)]
pub struct Layout {
    pub number: u32,
    pub unpadded: PathBuf,
}

impl Program {
    /// A program of which nothing more is known.
    pub fn new(name: String, target: Target, path: PathBuf) -> Result<Self> {
        Ok(Self {
            name,
            target,
            sha256: toolbox::sha256_of_file(&path)?,
            path,
            version: String::new(),
            flags: Vec::new(),
            tools: BTreeMap::new(),
            notes: Vec::new(),
            rewrites: Vec::new(),
            invocation: Invocation::default(),
            default_environment: Vec::new(),
            layout: None,
        })
    }
}
