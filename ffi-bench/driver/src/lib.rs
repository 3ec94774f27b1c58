//! Builds `ffi-bench` and its guest on demand, starts it, and stores what it finds.
//!
//! This crate carries that program's sources as text, and so never links Wasmtime.

mod artifacts;
mod compat;
mod measure;
mod plan;

pub use artifacts::{Artifacts, GuestKind, PROFILE, host_compiler};
#[allow(deprecated)]
pub use compat::measure;
#[doc(hidden)]
pub use measure::measure_into;
pub use plan::Plan;
