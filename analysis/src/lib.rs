//! The result format, statistics and tables. This crate starts no process.

mod compare;
pub mod document;
mod estimate;
pub mod ffi;
mod report;
pub mod run;
mod samples;
mod series;
mod verdict;
mod words;

pub use compare::{Basis, Comparison, GateOutcome, Side};
pub use report::{Report, StudyView};
