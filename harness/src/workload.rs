//! What is measured.

use std::{collections::BTreeMap, path::PathBuf};

use analysis::run;
use anyhow::Result;
use toolbox::Cache;
use wasm_artifacts::Variant;

use crate::{Invocation, Script};

/// A set of cases that can be built for any target.
pub trait Workload: Sync {
    /// What the stored run says about the workload.
    fn describe(&self) -> run::Workload;

    fn cases(&self) -> &[Case];

    /// Whether a request that names this case in full measures it, even if it is excluded.
    #[doc(hidden)]
    fn runs_when_named(&self, _case: &str) -> bool {
        false
    }

    /// Under the paired protocol, one program that answers the requests in `docs/method.md`. Under
    /// the others, one for each case of the order.
    fn build(&self, order: &Order, cache: &Cache) -> Result<Vec<Program>>;
}

/// What a workload is asked to build.
#[derive(Debug, Clone, Copy)]
pub struct Order<'a> {
    pub protocol: run::Protocol,
    pub target: Target,
    pub cases: &'a [&'a str],
    /// Under the article's protocol, a program runs its case this often and prints the picoseconds of one.
    pub iterations: u32,
}

/// One benchmark of a workload.
#[derive(Debug, Clone, Default)]
pub struct Case {
    pub name: String,
    pub family: Option<String>,
    /// Why the case is known to do different work on different hosts, or next to none.
    pub excluded: Option<String>,
    /// Whether `--quick` runs it.
    pub quick: bool,
    /// Under the paired protocol. If there is none, every row must print what the reference does.
    pub expected_output: Option<Vec<u8>>,
    pub work: Option<run::Work>,
    /// Under the whole-process protocol.
    pub script: Script,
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
        })
    }
}
