//! `profiles.json`: where each row of an `explain` run spent its time, and which rows tried a remedy.

use std::{collections::BTreeSet, fs, io::ErrorKind, path::Path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{Manifest, files};

const FILE: &str = "profiles.json";
/// The rewrite by which `explain` names a module's functions.
pub const LABELS: &str = "labels";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Profiles {
    /// Whether time in the kernel got samples.
    pub sees_kernel: bool,
    /// The rows before this index are those that were asked for. The others are there only for `trials`.
    pub asked_rows: usize,
    pub profiles: Vec<Profile>,
    pub trials: Vec<Trial>,
}

/// One row on one case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub row: usize,
    pub case: usize,
    /// `None` for a native program, and for a host that did not name the module's code.
    pub module: Option<ModuleIdentity>,
    pub frames: Vec<Frame>,
    pub runs: Vec<SampledRun>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModuleIdentity {
    /// Functions that have only an index are the same in two profiles only if this is.
    pub hash: String,
    pub language: Language,
}

/// What a module was written in, which decides the wording of a remedy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    /// Also C++, and any language that we do not recognise.
    #[default]
    C,
    Rust,
    Go,
}

/// A function that some sample was in or under.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// Demangled, and without the suffixes by which compilers tell the copies of a function apart.
    pub name: String,
    pub owner: Owner,
    /// The names of the program's functions that it calls directly.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub callees: BTreeSet<String>,
    /// For a module's function, what its instructions do.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub operations: BTreeSet<Operation>,
    /// For a module's function, the size of its body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

/// Whose code a frame is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Owner {
    /// The module's, or the native program's.
    Program,
    /// One of the system's libraries, under a native program.
    Library,
    /// Anything in an engine's process but the module.
    Engine,
    Kernel,
    /// Code that has no name.
    #[default]
    Unknown,
}

/// A kind of instruction that can explain a gap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    Vector,
    /// A multiplication that gives 128 bits.
    WideMultiply,
    /// The same in software: several 64-bit multiplications with shifts by 32, or a call of `__multi3`.
    SplitMultiply,
    /// AES, SHA, carry-less multiplication, CRC-32 and others that WebAssembly lacks.
    Special,
    /// Fused multiply-add, or the x87 unit's `long double`.
    HardwareMath,
    /// An indirect call or jump.
    Indirect,
    BulkMemory,
    GrowMemory,
    CallImport,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SampledRun {
    /// Its time, less any wait for a core.
    pub ns: u64,
    /// More than 1 only for a worker.
    pub iterations: u32,
    /// Over all threads. `None` for a worker.
    pub cpu_ns: Option<u64>,
    /// The CPU time that one sample stands for.
    pub sample_ns: u64,
    /// Samples that the kernel had to drop.
    pub lost: u64,
    /// Each with its number of samples.
    pub stacks: Vec<(Stack, u32)>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stack {
    /// Indices into the profile's frames, the outermost first.
    pub frames: Vec<u32>,
    pub phase: Phase,
    /// What the machine code does around the sampled instruction. `None` if that is not the program's, or is a JIT's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operations: Option<BTreeSet<Operation>>,
    /// The sampled code came from a JIT's quick first compiler.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_baseline_tier: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    /// Before the first sample in the program's own code, or after the last.
    StartUp,
    #[default]
    Running,
    /// On a helper thread, which never ran the program's code.
    Background,
}

/// Why a row is slower.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    WideArithmetic,
    Simd,
    SpecialInstructions,
    LibraryCall,
    Allocator,
    IndirectCalls,
    WasiCalls,
    StartUp,
    BaselineCompiler,
    Unexplained,
}

/// A remedy that was measured: `with_remedy` is `row` after `change`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    pub row: usize,
    pub cause: Cause,
    pub change: String,
    pub with_remedy: usize,
}

impl SampledRun {
    pub fn iteration_ns(&self) -> f64 {
        self.ns as f64 / f64::from(self.iterations.max(1))
    }
}

impl Profiles {
    /// `None` for a run that `explain` did not make.
    pub fn read(folder: &Path, manifest: &Manifest) -> Result<Option<Self>> {
        let path = files::plain_or_packed(folder, FILE);
        let source = match files::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            result => result.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let read = || serde_json::from_reader::<_, Self>(source)?.checked(manifest);
        let damaged =
            || format!("{} is damaged; restore it from a copy, or run `explain` again", path.display());
        read().map(Some).with_context(damaged)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let (partial, path) = (folder.join(format!("{FILE}.partial")), folder.join(FILE));
        let written =
            fs::write(&partial, serde_json::to_vec(self)?).and_then(|()| fs::rename(partial, &path));
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    fn checked(self, manifest: &Manifest) -> Result<Self> {
        let of_trials = self.trials.iter().flat_map(|trial| [trial.row, trial.with_remedy]);
        let mut rows = self.profiles.iter().map(|profile| profile.row).chain(of_trials);
        let count = manifest.rows.len();
        ensure!(self.asked_rows <= count && rows.all(|row| row < count), "it names a row that the run lacks");
        for profile in &self.profiles {
            ensure!(profile.case < manifest.cases.len(), "it names a case that the run lacks");
            let mut frames =
                profile.runs.iter().flat_map(|run| &run.stacks).flat_map(|(stack, _)| &stack.frames);
            ensure!(
                frames.all(|&frame| (frame as usize) < profile.frames.len()),
                "a stack has an unknown frame"
            );
        }
        Ok(self)
    }
}
