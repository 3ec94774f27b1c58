//! Builds `ffi-bench` and its guest on demand, starts it, and stores what it finds.
//!
//! This crate carries that program's sources as text, and so never links Wasmtime.

mod artifacts;
mod measure;
mod plan;

pub use artifacts::{Artifacts, GuestKind, PROFILE, host_compiler};
pub use measure::measure;
pub use plan::Plan;
