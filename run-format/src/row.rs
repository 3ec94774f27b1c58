//! A host running a variant of a build, and what kind of row that is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Failure, Module};

/// The names are for people. What a row *is* stands in `role`, `execution`, `parent` and `is_baseline`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub host: String,
    /// The version that really ran; empty when the host is not installed.
    pub version: String,
    pub variant: String,
    /// Its build's name, in a run that has several builds of the workload.
    pub build: Option<String>,
    /// Set if this build is `wasm-opt`'s output: the name of the build that was its input.
    #[serde(default)]
    pub optimized_from: Option<String>,
    pub role: Role,
    pub execution: Execution,
    /// Set if this is another host less one step.
    pub parent: Option<Parent>,
    /// Its variant is the compiler's default, which the study's first table shows.
    pub is_baseline: bool,
    /// Set when the host has a place in the study: it is a catalogued release, or the user gave it a year.
    pub release: Option<Release>,
    /// For a user's own host that has a year: the host in whose line of the study's tables it stands.
    #[serde(default)]
    pub stands_for: Option<String>,
    /// Summed over the row's programs.
    pub compilation: Option<Compilation>,
    /// By case, where each is a program of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub case_compilations: Vec<Option<Compilation>>,
    /// For an interpreter: the code and data of its program and of its own libraries.
    #[serde(default)]
    pub runtime_bytes: Option<u64>,
    /// What was done to the module before the host saw it.
    pub rewrites: Vec<String>,
    /// The compiler's and the engine's settings.
    pub flags: Vec<String>,
    /// A hash of the module as built, or of the native program.
    pub module_sha256: String,
    /// For the user's own programs. Of several, the sum of their sizes and all their features.
    #[serde(default)]
    pub module: Option<Module>,
    /// Each tool's name, with its version and, for an engine, the hash of its binary.
    pub tools: BTreeMap<String, String>,
    pub caveats: Vec<Caveat>,
    /// What a reader must know about this row.
    pub notes: Vec<String>,
    /// Why the row could not start at all.
    pub unavailable: Option<Failure>,
}

/// Why a row is in the run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The native program that slowdowns are relative to.
    Reference,
    /// A second copy of another row. It shows the noise, and is not ranked.
    Control,
    /// The native program without its assembly and intrinsics.
    Portable,
    #[default]
    Subject,
}

/// How a row's code comes to run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Execution {
    Native,
    /// An engine compiles the module before the process starts.
    AheadOfTime,
    /// The same, by way of C and a C compiler.
    TranslatedToC,
    /// It is compiled in the process that runs it. So is a user's own runtime that has no compile step.
    Jit,
    Interpreter,
    /// The row could not start.
    #[default]
    Unknown,
}

/// The host that a row would be with one more step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    pub host: String,
    pub step: String,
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

/// What keeps a row from being compared like for like.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Caveat {
    /// The probe ran past an unused out-of-bounds load.
    SkipsUnusedLoadTrap,
    /// The runtime is our own build of a crate.
    LightlyOptimisedBuild,
    /// Our runner for Wasmtime, with a program that may use files or sleep.
    SlowFilesAndSleeps,
}

impl Row {
    /// What compiling these cases cost. A shard compiles every case, but runs only its own.
    pub fn compilation_of(&self, cases: &[usize]) -> Option<Compilation> {
        if self.case_compilations.is_empty() {
            return self.compilation;
        }
        Compilation::sum(cases.iter().filter_map(|&case| *self.case_compilations.get(case)?))
    }

    pub fn is_control(&self) -> bool {
        self.role == Role::Control
    }

    pub fn is_native(&self) -> bool {
        self.execution == Execution::Native
    }

    pub fn is_interpreter(&self) -> bool {
        self.execution == Execution::Interpreter
    }
}

impl Compilation {
    /// `None` if there are no parts.
    pub fn sum(parts: impl IntoIterator<Item = Self>) -> Option<Self> {
        parts.into_iter().reduce(|sum, next| Self {
            cpu_seconds: sum.cpu_seconds + next.cpu_seconds,
            artifact_bytes: sum.artifact_bytes + next.artifact_bytes,
        })
    }
}

impl Execution {
    /// Whether a module is compiled to machine code before its process starts.
    pub fn is_precompiled(self) -> bool {
        matches!(self, Self::AheadOfTime | Self::TranslatedToC)
    }
}

impl Caveat {
    pub const ALL: [Self; 3] =
        [Self::SkipsUnusedLoadTrap, Self::LightlyOptimisedBuild, Self::SlowFilesAndSleeps];

    /// Those whose notes are among `notes`, which is how a host and format 1 give them.
    pub fn among(notes: &[String]) -> Vec<Self> {
        Self::ALL.into_iter().filter(|caveat| notes.iter().any(|note| note == caveat.note())).collect()
    }

    /// Runs of format 1 would lose their marks if this text changed.
    pub const fn note(self) -> &'static str {
        match self {
            Self::SkipsUnusedLoadTrap => {
                "It runs past an out-of-bounds load whose result is unused, where the specification requires a trap."
            }
            Self::LightlyOptimisedBuild => {
                "Built from source and lightly optimised, so it compiles, starts and answers WASI calls more slowly than its makers' build."
            }
            Self::SlowFilesAndSleeps => {
                "It runs through Wasmtime's C API, where file operations and short sleeps are far slower than on Wasmtime's command line. `wasmtime@path` measures that instead."
            }
        }
    }
}
