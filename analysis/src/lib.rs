//! The result format, statistics and tables. This crate starts no process.

pub mod document;
mod estimate;
mod report;
pub mod run;
mod samples;
mod series;
mod words;

pub use report::Report;
