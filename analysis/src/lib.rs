//! The result format, statistics and tables. This crate starts no process.

pub mod document;
pub mod run;
