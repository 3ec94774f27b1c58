//! The adapter that each runtime implements: the commands that compile and run a module.

use std::path::Path;

use anyhow::{Result, ensure};
use catalog::Files;
use harness::{Grant, Invocation, Launch, Refusal, Warmth, os::machine};
use run_format::Protocol;
use toolbox::Cache;
use wasm_artifacts::Feature;

use crate::installation::Installation;

/// The mode in which a JIT is measured without warming up. Only an engine that compiles in tiers has it.
pub(crate) const COLD: &str = "cold";
/// The mode in which a runtime that can also compile interprets.
pub(crate) const INTERPRETER: &str = "interpreter";

pub(crate) trait Runtime: Sync {
    fn name(&self) -> &'static str;

    /// The runtime's modes, the default first. A mode that is the empty string adds nothing to the host's name.
    fn modes(&self) -> &'static [&'static str] {
        &[""]
    }

    /// Whether the mode interprets a module, and generates no machine code for it.
    fn interprets(&self, mode: &str) -> bool {
        mode == INTERPRETER
    }

    /// Whether the mode belongs with the published study's runtimes, in its tables and in `all`.
    fn is_in_study(&self, mode: &str) -> bool {
        !self.interprets(mode)
    }

    /// Whether it is the engine of a web browser.
    fn is_a_browsers(&self) -> bool {
        false
    }

    /// How our build from a registry's package differs from its makers' own program, if it does.
    fn note_on_package(&self) -> Option<&'static str> {
        None
    }

    /// The file name of the program that runs modules.
    fn runner(&self) -> &'static str {
        self.name()
    }

    /// The file name of the program that compiles them.
    fn compiler(&self) -> &'static str {
        self.runner()
    }

    /// Finds the programs among a release's files, building what they lack.
    fn set_up(&self, files: &Files, _: &Cache) -> Result<Installation> {
        Installation::among(files, self.runner(), self.compiler())
    }

    /// Refuses a mode that this installation is too old for.
    fn check_mode(&self, _mode: &str, _: &Installation) -> Result<()> {
        Ok(())
    }

    /// Each set of flags, separated by spaces, with which some release switches the feature on.
    /// Probes find out which one a build needs, if any. A runtime whose features are chosen when it is built has none.
    fn switches(&self, _: Feature) -> &'static [&'static str] {
        &[]
    }

    fn warmth(&self, mode: &str) -> Warmth {
        match mode {
            COLD => Warmth::Cold,
            _ if self.modes().contains(&COLD) => Warmth::Tiering,
            _ => Warmth::Precompiled,
        }
    }

    /// Whether a JIT gets the flags that hurry it to its top tier. Only a worker lives long enough to be warmed. Any
    /// other process runs with the engine's defaults, as its user would run it.
    fn is_warmed(&self, job: &Job) -> bool {
        job.protocol == Protocol::Paired && self.warmth(job.mode) == Warmth::Tiering
    }

    /// A known fault of this version, and how to work around it.
    fn caveat(&self, _version: &str) -> Option<&'static str> {
        None
    }

    /// What a reader should know about this module on this installation.
    fn note(&self, _job: &Job) -> Result<Option<&'static str>> {
        Ok(None)
    }

    /// Whether some release can compile a module ahead of time. Only then may the user give `compile_flags`.
    fn has_compile_step(&self) -> bool {
        true
    }

    /// The command that fills `job.folder`, if the runtime can compile ahead of time.
    fn compile(&self, _: &Job) -> Result<Option<Launch>> {
        Ok(None)
    }

    fn run(&self, job: &Job) -> Result<Launch>;
}

/// One module on one installation.
pub(crate) struct Job<'a> {
    pub(crate) installation: &'a Installation,
    pub(crate) mode: &'a str,
    pub(crate) protocol: Protocol,
    pub(crate) module: &'a Path,
    /// Where the compiled module goes.
    pub(crate) folder: &'a Path,
    /// The switches of the features that the module needs.
    pub(crate) switches: &'a [String],
    /// The user's own flags for this step.
    pub(crate) flags: &'a [String],
    pub(crate) invocation: &'a Invocation,
    pub(crate) cache: &'a Cache,
}

impl Job<'_> {
    pub(crate) fn runner(&self) -> Launch {
        self.installation.runner.clone()
    }

    pub(crate) fn compiler(&self) -> Launch {
        self.installation.compiler.clone()
    }

    /// The call stack that a user's program gets: native's, less room for the engine's own frames, which share it.
    /// The built-in workloads keep the engine's default.
    pub(crate) fn stack_bytes(&self) -> Option<u64> {
        const FOR_THE_ENGINE: u64 = 512 << 10;
        let left = machine::stack_bytes().saturating_sub(FOR_THE_ENGINE);
        (self.protocol == Protocol::WholeProcess && left >= FOR_THE_ENGINE).then_some(left)
    }

    /// `flag` followed by `NAME=value`, for each of the guest's variables.
    pub(crate) fn variables(&self, flag: &str) -> Vec<String> {
        self.invocation.variables().map(|variable| format!("{flag}{variable}")).collect()
    }

    /// The granted folders, or a refusal if a name has a colon. Some runtimes use a colon as the separator in their
    /// flag.
    pub(crate) fn grants_without_colons(&self) -> Result<&[Grant]> {
        for Grant { guest, .. } in &self.invocation.grants {
            let reason = || {
                format!(
                    "it cannot grant a folder whose name has a colon; rename {guest:?} with --dir FOLDER::NAME"
                )
            };
            ensure!(!guest.contains(':'), Refusal::Unsupported(reason()));
        }
        Ok(&self.invocation.grants)
    }

    /// As [`Self::grants_without_colons`], and also refuses a name with `..`, which a runtime that mounts all folders
    /// under one root cannot represent.
    pub(crate) fn grants_in_one_tree(&self) -> Result<&[Grant]> {
        for Grant { guest, .. } in &self.invocation.grants {
            let reason = || {
                format!(
                    "it cannot grant a folder by a name with `..`; rename {guest:?} with --dir FOLDER::NAME"
                )
            };
            ensure!(!guest.split('/').any(|part| part == ".."), Refusal::Unsupported(reason()));
        }
        self.grants_without_colons()
    }

    /// The granted folders, for a runtime that opens each by the name that the guest knows it by. Only a relative
    /// name leads to the folder's copy.
    pub(crate) fn grants_by_relative_name(&self) -> Result<&[Grant]> {
        for Grant { guest, .. } in &self.invocation.grants {
            let reason =
                || format!("it can grant a folder only by a relative name, and this program needs {guest:?}");
            ensure!(!guest.starts_with('/'), Refusal::Unsupported(reason()));
        }
        Ok(&self.invocation.grants)
    }

    /// The switches, then the user's flags, which may override them.
    pub(crate) fn options(&self) -> impl Iterator<Item = &String> {
        self.switches.iter().chain(self.flags)
    }
}
