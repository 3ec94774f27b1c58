//! The released interface, whose types are those of run format 1.
//!
//! They are defined here, and not re-exported, because `cargo semver-checks` cannot follow a type into another
//! crate. Each function converts them and calls `run-format` or the live entry point.
#![allow(deprecated)]

pub(crate) mod ffi;
pub mod run;

use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Basis, Comparison, Operand, Report};
use run::Run;

/// A run, or one row of it.
#[derive(Debug, Clone, Copy)]
pub struct Side<'a> {
    pub run: &'a Run,
    /// A row's id, or a shortening that fits only one row.
    pub row: Option<&'a str>,
}

/// Between two types that are stored alike.
fn convert<T: DeserializeOwned>(value: &impl Serialize) -> Result<T> {
    Ok(serde_json::from_value(serde_json::to_value(value)?)?)
}

fn upgraded(runs: &[Run]) -> Result<Vec<run_format::Run>> {
    runs.iter().map(Run::upgrade).collect()
}

impl Report {
    /// The results of one run, or of one shard alone.
    ///
    /// # Panics
    ///
    /// The run's fields were changed to something that [`Run::open`] would refuse.
    #[deprecated = "it takes run format 1; `wasmgap report --format json` takes every format"]
    pub fn new(run: &Run) -> Self {
        Self::of_run(&run.upgrade().expect("the run is as valid as when it was opened"))
    }

    /// The results of shards as one run. Refuses runs that are not shards of one plan.
    #[deprecated = "it takes run format 1; `wasmgap report --format json` takes every format"]
    pub fn merge(runs: &[Run]) -> Result<Self> {
        Self::of_shards(&upgraded(runs)?)
    }

    /// The rows of several runs, each relative to its own run's reference. Shards are merged first.
    /// Refuses runs whose slowdowns are not comparable.
    #[deprecated = "it takes run format 1; `wasmgap report --study --format json` takes every format"]
    pub fn join(runs: &[Run]) -> Result<Self> {
        Self::of_sweep(&upgraded(runs)?)
    }
}

impl Comparison {
    /// Compares matching rows. Without a `basis`, it takes slowdowns if both runs have the same reference.
    #[deprecated = "it takes run format 1; `wasmgap compare --format json` takes every format"]
    pub fn new(a: Side, b: Side, basis: Option<Basis>) -> Result<Self> {
        let (run_a, run_b) = (a.run.upgrade()?, b.run.upgrade()?);
        Self::between(Operand { run: &run_a, row: a.row }, Operand { run: &run_b, row: b.row }, basis)
    }
}

impl crate::ffi::Report {
    /// # Panics
    ///
    /// The run's manifest was changed to something that [`ffi::Run::open`] would refuse.
    #[deprecated = "it takes run format 1; `wasmgap report --format json` takes every format"]
    pub fn new(run: &ffi::Run) -> Self {
        Self::of_run(&run.upgrade().expect("the run is as valid as when it was opened"))
    }
}
