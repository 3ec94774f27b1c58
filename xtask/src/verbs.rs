//! One file per verb, each with one `run`.

pub(crate) mod bench;
pub(crate) mod build;
pub(crate) mod cache;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod dist;
pub(crate) mod doctor;
pub(crate) mod engines;
pub(crate) mod explain;
pub(crate) mod features;
pub(crate) mod ffi;
pub(crate) mod report;
pub(crate) mod rewrite;
pub(crate) mod wasm2c;
