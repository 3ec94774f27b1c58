//! The report on a run of `ffi`.

mod advice;
mod answer;
mod calls;
mod charts;
mod checks;
mod memory;
mod prose;
mod report;
mod rounds;
mod row;
mod tables;
mod units;

pub use report::Report;

pub use crate::compat::ffi::{
    Experiment, FORMAT_VERSION, Job, Kind, Manifest, PUBLISHED_TOKENS, Record, Run, Writer,
};

// The strategies about which the published experiment makes its claims.
const JSON: &str = "json";
const RAW_POINTER: &str = "raw-pointer";
const ZERO_COPY: &str = "zero-copy";
