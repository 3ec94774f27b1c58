//! One file per verb, each with one `run`.

pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod features;
pub(crate) mod report;
pub(crate) mod rewrite;

#[cfg(target_os = "linux")]
pub(crate) mod bench;
#[cfg(target_os = "linux")]
pub(crate) mod build;
#[cfg(target_os = "linux")]
pub(crate) mod cache;
#[cfg(target_os = "linux")]
pub(crate) mod dist;
#[cfg(target_os = "linux")]
pub(crate) mod doctor;
#[cfg(target_os = "linux")]
pub(crate) mod engines;
#[cfg(target_os = "linux")]
pub(crate) mod explain;
#[cfg(target_os = "linux")]
pub(crate) mod ffi;
#[cfg(target_os = "linux")]
pub(crate) mod wasm2c;
