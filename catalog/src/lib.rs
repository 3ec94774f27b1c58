//! The runtimes' releases, how to get each, and what a name such as `wasmtime@2025` selects.
//!
//! This crate only joins wasmgap's own crates, so none of it is a stable interface.

#![doc(hidden)]

mod files;
mod release;
mod route;
mod selection;

pub use files::Files;
pub use release::{Release, STUDY_YEARS, default_release, releases, runtimes};
pub use route::Route;
pub use selection::{ALL, InAll, Selection, Selector};
