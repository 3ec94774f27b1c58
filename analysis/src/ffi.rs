//! The stored run of `ffi`, and its report.

mod advice;
mod calls;
mod charts;
mod checks;
mod memory;
mod prose;
mod record;
mod report;
mod rounds;
mod row;
mod run;
mod tables;
mod units;

pub use record::{Experiment, Job, Record};
pub use report::Report;
pub use run::{FORMAT_VERSION, Kind, Manifest, Run, Writer};

/// The size of the published experiment's batch.
pub const PUBLISHED_TOKENS: u32 = 2048;

/// The host without a boundary. With [`ZERO_COPY`] it makes a plain call, which is the floor.
const NATIVE: &str = "native";
const JSON: &str = "json";
const RAW_POINTER: &str = "raw-pointer";
const ZERO_COPY: &str = "zero-copy";
