//! What runs a workload.

use std::{collections::BTreeMap, error::Error, fmt};

use anyhow::Result;
use run_format::{Execution, Failure, Parent, Protocol, Status};
use toolbox::{Cache, progress};
use wasm_artifacts::Feature;

use crate::{Launch, Program, Support, Target, format_1, probe, training::Training};

/// A runtime in one mode and one release, or a native baseline.
///
/// An error from either step costs the host its rows, not the run. A [`Refusal`] sets their status.
pub trait Host: Sync {
    /// The name with its mode, such as `wasm2c-tuned`.
    fn name(&self) -> String;

    /// Its place in the catalog, if it runs as its makers ship it.
    fn release(&self) -> Option<format_1::Release> {
        None
    }

    /// For a user's own host that has a year: the host in whose line of the study's tables it stands.
    #[doc(hidden)]
    fn stands_for(&self) -> Option<String> {
        None
    }

    /// How it runs a module, where that does not follow from [`Prepared::warmth`].
    #[doc(hidden)]
    fn execution(&self) -> Option<Execution> {
        None
    }

    /// The size of an installed interpreter's code and data, if that is known.
    #[doc(hidden)]
    fn runtime_bytes(&self, _cache: &Cache) -> Option<u64> {
        None
    }

    /// Set if it is another host less one step.
    #[doc(hidden)]
    fn parent(&self) -> Option<Parent> {
        None
    }

    /// The builds that this host runs when these modules are asked for.
    fn targets(&self, modules: &[Target]) -> Vec<Target> {
        modules.to_vec()
    }

    /// Installs the host if need be, and says what will really run.
    fn install(&self, cache: &Cache) -> Result<Identity>;

    /// Does all that can be done before the program starts, such as compiling it.
    fn prepare(&self, program: &Program, cache: &Cache) -> Result<Prepared>;

    /// The same, for a host whose settings or notes depend on how it is measured.
    #[doc(hidden)]
    fn prepare_under(&self, _protocol: Protocol, program: &Program, cache: &Cache) -> Result<Prepared> {
        self.prepare(program, cache)
    }

    /// Whether it compiles a program with the profile of a run. If so, its rows come from [`Self::prepare_trained`].
    #[doc(hidden)]
    fn is_trained(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn prepare_trained(&self, training: &Training, cache: &Cache) -> Result<Prepared> {
        self.prepare(training.program, cache)
    }

    /// Whether a module that uses the feature, or none, really runs.
    fn probe(&self, feature: Option<Feature>, cache: &Cache) -> Result<Support> {
        let prepared = progress::muted(|| self.prepare(&probe::program(feature, cache)?, cache));
        let rewrites = prepared.as_ref().map(|prepared| prepared.rewrites.clone()).unwrap_or_default();
        Ok(match probe::run(prepared) {
            Ok(()) if rewrites.is_empty() => Support::Yes,
            Ok(()) => Support::AfterRewrites(rewrites),
            Err(complaint) => Support::No(complaint),
        })
    }
}

/// What an installed host really is.
#[derive(Debug, Clone, Default)]
pub struct Identity {
    /// A native baseline has none, and bears the workload's.
    pub version: Option<String>,
    /// Each tool's name, with its version and the hash of its binary.
    pub tools: BTreeMap<String, String>,
    pub notes: Vec<String>,
}

/// A program that is ready to start on a host.
#[derive(Debug, Clone, Default)]
pub struct Prepared {
    /// With the program's invocation.
    pub launch: Launch,
    /// `None` for JITs and interpreters, which have no separate compile step.
    pub compilation: Option<format_1::Compilation>,
    pub warmth: Warmth,
    /// What was done to the module before the runtime saw it.
    pub rewrites: Vec<String>,
    pub flags: Vec<String>,
    pub notes: Vec<String>,
}

/// When a host's code reaches its full speed, and so how it is measured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Warmth {
    /// From the start.
    #[default]
    Precompiled,
    /// Once it has run for a while, so even a heavy case is warmed.
    Tiering,
    /// Never: each slice is the first iteration of a fresh process.
    Cold,
}

impl Warmth {
    /// What a reader should know about such a row.
    pub(crate) fn note(self, protocol: Protocol) -> Option<&'static str> {
        match (self, protocol) {
            (Self::Cold, Protocol::Paired) => Some(
                "Each time is a fresh process's first iteration, on one core. It includes lazy compilation, but not start-up.",
            ),
            (Self::Cold | Self::Tiering, Protocol::WholeProcess | Protocol::Article) => {
                Some("It compiles as it runs, so its times include that.")
            }
            _ => None,
        }
    }
}

/// The one spelling of a name in which letter case, `-` and `_` make no difference.
pub fn spelling(name: &str) -> String {
    name.trim().to_lowercase().replace('_', "-")
}

/// A host's reason for giving no times that is a result in itself, not a fault.
#[derive(Debug)]
pub enum Refusal {
    /// Says how to get the host.
    NotInstalled(String),
    /// Names what the host cannot do.
    Unsupported(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::NotInstalled(reason) | Self::Unsupported(reason)) = self;
        f.write_str(reason)
    }
}

impl Error for Refusal {}

pub(crate) fn failure_from(error: &anyhow::Error) -> Failure {
    let status = match error.downcast_ref() {
        Some(Refusal::NotInstalled(_)) => Status::NotInstalled,
        Some(Refusal::Unsupported(_)) => Status::Unsupported,
        None => Status::Failed,
    };
    Failure { status, reason: one_line(&format!("{error:#}")) }
}

/// Another program's words, fit for a cell of a table.
pub(crate) fn one_line(text: &str) -> String {
    const MOST_CHARACTERS: usize = 400;
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}
