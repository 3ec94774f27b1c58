//! The released interface, as adapters. Its enums cannot gain a variant, so [`Pipeline`] has taken their place, and
//! its routes are those of `engine_hosts`, where the rest of this crate takes those of `catalog`.

use std::path::Path;

use anyhow::Result;
use engine_hosts::Route;
use toolbox::Cache;

use crate::{Library, Pipeline, StandaloneBuild, TuningStep, Wasm2c};

/// How wasm2c's output is made and compiled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tuning {
    /// As WABT's manual says.
    Stock,
    /// As fast as we can make it with the sandbox intact.
    Tuned,
    /// Tuned but for one step, to measure that step's share.
    Without(Step),
}

/// A step of the tuning. `docs/tuning.md` describes each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Raise,
    Segue,
    Streamline,
    Proofs,
    Loops,
    HugePages,
}

impl Tuning {
    pub const ALL: [Self; 2] = [Self::Stock, Self::Tuned];

    pub fn each_without_a_step() -> [Self; 6] {
        [Step::Raise, Step::Streamline, Step::Segue, Step::Proofs, Step::Loops, Step::HugePages]
            .map(Self::Without)
    }

    pub fn host_name(self) -> &'static str {
        Pipeline::from(self).host_name()
    }
}

impl From<Tuning> for Pipeline {
    fn from(tuning: Tuning) -> Self {
        match tuning {
            Tuning::Stock => Self::Stock,
            Tuning::Tuned => Self::Tuned,
            Tuning::Without(step) => Self::Without(match step {
                Step::Raise => TuningStep::Raise,
                Step::Segue => TuningStep::Segue,
                Step::Streamline => TuningStep::Streamline,
                Step::Proofs => TuningStep::Proofs,
                Step::Loops => TuningStep::Loops,
                Step::HugePages => TuningStep::HugePages,
            }),
        }
    }
}

impl Wasm2c {
    #[deprecated(note = "wasmgap itself now takes routes from its `catalog` crate")]
    pub fn new(tuning: Tuning, route: Route) -> Self {
        Self::with_pipeline(tuning.into(), route.to_catalog())
    }
}

impl Library {
    /// `embedding` includes `module.h`, in which the module is named `guest`. It defines the imports,
    /// `guest_trapped`, and what the library exports.
    #[deprecated(note = "wasmgap itself now takes routes from its `catalog` crate")]
    pub fn build(
        module: &[u8],
        embedding: &str,
        tuning: Tuning,
        route: &Route,
        purpose: &str,
        cache: &Cache,
    ) -> Result<Self> {
        Self::with_pipeline(module, embedding, tuning.into(), &route.to_catalog(), purpose, cache)
    }
}

/// How to make a standalone executable of a module.
#[derive(Debug)]
pub struct Standalone<'a> {
    pub tuning: Tuning,
    /// A CPU's name, or `native`.
    pub cpu: &'a str,
    pub route: Route,
}

impl Standalone<'_> {
    /// Writes `output` whole or not at all, and returns what its user should know about it.
    #[deprecated(note = "wasmgap itself now takes routes from its `catalog` crate")]
    pub fn write(&self, module: &Path, output: &Path, cache: &Cache) -> Result<Vec<String>> {
        let build = StandaloneBuild {
            pipeline: self.tuning.into(),
            cpu: Some(self.cpu),
            arch: None,
            route: self.route.to_catalog(),
            training: crate::TrainingPlan::default(),
        };
        build.write(module, output, cache)
    }
}
