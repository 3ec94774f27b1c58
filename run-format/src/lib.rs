//! The stored run: a manifest that is written once, and records that are appended as they arrive.
//!
//! The files are the stable interface, and `docs/run-format.md` describes them. These types only join our own crates.
#![doc(hidden)]

pub mod boundary;
mod build;
mod cargo;
pub mod check;
pub mod files;
mod folder;
mod manifest;
mod metric;
pub mod migration;
pub mod privacy;
pub mod profile;
mod record;
mod request;
mod row;
mod run;
mod writer;

pub use build::{Build, Module, Origin};
pub use cargo::CargoRecipe;
pub use folder::{locate, new_folder};
pub use manifest::{Case, Machine, Manifest, Protocol, Throughput, Workload};
pub use metric::Metric;
pub use record::{Ending, Failure, LAYOUTS, Record, Round, Sample, Samples, Status};
pub use request::{
    Calls, CompilerFlags, Inputs, Limits, ProgramSpec, Programs, Recipe, Request, Schedule, Shard,
    SodiumSuite, TrainingInputs, WorkloadSpec,
};
pub use row::{Caveat, Compilation, Execution, Parent, Release, Role, Row};
pub use run::Run;
pub use writer::Writer;

/// The version of the run format that this release writes.
pub const FORMAT_VERSION: u32 = 3;
