//! The result format, statistics, tables and charts. This crate starts no process.

mod caveat;
mod chart;
mod compare;
pub mod document;
mod estimate;
pub mod ffi;
mod page;
mod report;
pub mod run;
mod samples;
mod secrets;
mod series;
mod verdict;
mod words;

#[doc(hidden)]
pub use caveat::Caveat;
pub use compare::{Basis, Comparison, GateOutcome, Side};
pub use page::Page;
pub use report::{Report, StudyView};
