//! What the user asked for: enough to resume or repeat the run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Build, CargoRecipe, boundary::Job};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub workload: WorkloadSpec,
    pub hosts: Vec<String>,
    pub variants: Vec<String>,
    /// Globs; none means every case.
    pub cases: Vec<String>,
    pub quick: bool,
    pub shard: Option<Shard>,
    /// The number of passes, before `precision` or `fill_seconds` adds any.
    pub passes: u32,
    /// A run that would end sooner than this adds passes to fill it.
    pub fill_seconds: Option<f64>,
    /// The wanted half-width of every interval, as a fraction: 0.01 is ±1%.
    pub precision: Option<f64>,
    /// The run ends before its time once every interval is this narrow. Unlike `precision`, it adds no pass.
    #[serde(default)]
    pub sufficient_precision: Option<f64>,
    pub time_budget_seconds: Option<f64>,
    /// Iterations of each executable, under the article's protocol.
    pub iterations: Option<u32>,
    /// The maximum memory, in pages, that every module is made to declare.
    pub max_memory_pages: Option<u32>,
    /// Every engine that has wide arithmetic gets modules whose 128-bit multiplies use it.
    pub raise_wide: bool,
    /// The flags for `wasm-opt`, if its output of every module is one more build.
    #[serde(default)]
    pub wasm_opt: Option<Vec<String>>,
    #[serde(default)]
    pub schedule: Schedule,
    /// The file that defines the user's own hosts and programs.
    pub config: Option<String>,
    /// Seeds the order of the rows within each round.
    pub seed: u64,
}

/// How the runs of a whole program share the machine within a round.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Schedule {
    /// One after another. It is the default because format 1 knew no other.
    #[default]
    Sequential,
    /// All alive at once on one core, in turns. Without `turn_seconds`, they have the usual length.
    Interleaved { turn_seconds: Option<f64> },
    /// Interleaved, except where the survey finds that unfair.
    Auto,
}

/// Part `index` (from 1) of a run that was split `count` ways.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

/// What is measured. Flags and `wasmgap.toml` both make this value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum WorkloadSpec {
    Libsodium {
        suite: SodiumSuite,
        /// The user's own tree.
        source: Option<String>,
    },
    Programs(Programs),
    /// The built-in suite of real programs.
    Apps,
    /// What `ffi` measures.
    Boundary {
        /// One for each process, in order.
        jobs: Vec<Job>,
        /// Each compiler, engine and codec, with its version and flags.
        tools: BTreeMap<String, String>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SodiumSuite {
    /// libsodium's tests, in one worker.
    Tests,
    /// Single primitives, in one worker.
    Primitives,
    /// The tests as the published study built them: one executable each, which times itself.
    Article,
}

/// Whole programs. Paths are as typed, from `working_folder`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Programs {
    pub working_folder: String,
    pub programs: Vec<ProgramSpec>,
    pub limits: Limits,
    /// Empty for a run that has only one, unnamed build.
    #[serde(default)]
    pub builds: Vec<Build>,
    /// The gate on every later build against the first, as a fraction: 0.05 is 5% slower.
    #[serde(default)]
    pub fail_if_slower: Option<f64>,
    /// The gate may pass although a later build lacks one of the first build's cases.
    #[serde(default)]
    pub allow_removed: bool,
}

/// What every run of a program is held to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// Whether outputs and exit statuses are checked.
    pub verify: bool,
    pub timeout_seconds: f64,
    pub memory_limit_bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProgramSpec {
    /// Its name in `wasmgap.toml`. A program from flags is named for its file.
    pub name: Option<String>,
    pub recipe: Recipe,
    pub inputs: Inputs,
    /// Files. Without them, those beside the program's own file count.
    pub expected_stdout: Option<String>,
    pub expected_stderr: Option<String>,
    /// The status with which it ends when all is well.
    #[serde(default)]
    pub exit_status: u8,
}

/// How a program is built.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "builder", rename_all = "kebab-case")]
pub enum Recipe {
    /// Modules or folders of them, each a case of its own, with the baseline of each or one folder of those.
    Prebuilt { modules: Vec<String>, natives: Vec<String> },
    /// A module whose exports are called.
    Library { module: String, calls: Calls },
    /// A Go package's folder, or one file.
    Go { path: String, flags: CompilerFlags },
    /// The C or C++ files of one program.
    Zig { sources: Vec<String>, flags: CompilerFlags },
    /// A binary, an example or the benchmarks of a Cargo package.
    Cargo(CargoRecipe),
    /// A line for the shell, which runs in a copy of `folder` and makes the file `output` there.
    Command { folder: String, command: String, output: String, flags: CompilerFlags },
}

/// What a library module's driver does, as typed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    pub setup: Vec<String>,
    /// One for each case.
    pub invoke: Vec<String>,
    pub allocator: Option<String>,
    /// Each is an import, and the function that it really is.
    pub imports: Vec<(String, String)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CompilerFlags {
    pub all: Vec<String>,
    pub native: Vec<String>,
    pub wasm: Vec<String>,
    /// For `native-portable`, in the place of `native`. `None` if the program has no such build.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub portable: Option<Vec<String>>,
}

/// What a program is given when it runs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub stdin: Option<String>,
    /// Each `FOLDER` or `FOLDER::GUEST`.
    pub folders: Vec<String>,
    #[serde(default, skip_serializing_if = "TrainingInputs::is_empty")]
    pub training: TrainingInputs,
}

/// What takes the place of the program's arguments and standard input in the run that a trained host learns from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TrainingInputs {
    pub arguments: Option<Vec<String>>,
    pub stdin: Option<String>,
}

impl TrainingInputs {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Recipe {
    /// Whether it can be built as each of our variants. Otherwise it gives one module, of no known variant.
    pub fn has_variants(&self) -> bool {
        !matches!(self, Self::Prebuilt { .. } | Self::Library { .. } | Self::Go { .. })
    }
}

impl Default for WorkloadSpec {
    fn default() -> Self {
        Self::Libsodium { suite: SodiumSuite::Tests, source: None }
    }
}

impl WorkloadSpec {
    /// Whether every case has a native build to set the others against.
    pub fn has_native(&self) -> bool {
        self.programs().iter().all(|spec| match &spec.recipe {
            Recipe::Prebuilt { natives, .. } => !natives.is_empty(),
            recipe => !matches!(recipe, Recipe::Library { .. }),
        })
    }

    /// Whether it can be built natively without its assembly and intrinsics.
    pub fn has_portable(&self) -> bool {
        let has_flags = |spec: &ProgramSpec| matches!(&spec.recipe, Recipe::Zig { flags, .. } | Recipe::Command { flags, .. } if flags.portable.is_some());
        match self {
            Self::Libsodium { .. } | Self::Apps => true,
            Self::Programs(own) => own.programs.iter().all(has_flags),
            Self::Boundary { .. } => false,
        }
    }

    /// Whether its cases are those of the published study.
    pub fn is_the_studys(&self) -> bool {
        matches!(self, Self::Libsodium { suite: SodiumSuite::Tests | SodiumSuite::Article, .. })
    }

    /// Empty for any other kind of workload.
    pub fn programs(&self) -> &[ProgramSpec] {
        if let Self::Programs(Programs { programs, .. }) = self { programs } else { &[] }
    }

    /// Empty unless the run's builds have names.
    pub fn builds(&self) -> &[Build] {
        if let Self::Programs(Programs { builds, .. }) = self { builds } else { &[] }
    }

    /// The threshold of the run's own gate, if it has one.
    pub fn gate(&self) -> Option<f64> {
        if let Self::Programs(programs) = self { programs.fail_if_slower } else { None }
    }

    /// Whether its cases are calls of a library module's exports.
    pub fn is_library(&self) -> bool {
        self.programs().iter().any(|spec| matches!(spec.recipe, Recipe::Library { .. }))
    }

    pub fn programs_mut(&mut self) -> &mut [ProgramSpec] {
        if let Self::Programs(Programs { programs, .. }) = self { programs } else { &mut [] }
    }
}
