//! What a host and a workload are; child processes; verifying, warming up and measuring in rounds.
//! This crate knows no runtime and no workload by name.

mod article;
mod cases;
mod compat;
pub mod compilation;
mod consensus;
mod difference;
mod host;
mod invocation;
mod launch;
mod launches;
#[doc(hidden)]
pub mod layout;
mod ledger;
mod listing;
mod meters;
#[doc(hidden)]
pub mod module_facts;
#[doc(hidden)]
pub mod os;
mod paired;
mod parallel;
mod passes;
mod preparer;
pub mod probe;
#[doc(hidden)]
pub mod process;
#[doc(hidden)]
pub mod recording;
#[doc(hidden)]
pub mod rewrites;
mod rows;
mod run_spec;
#[doc(hidden)]
pub mod session;
mod start_ups;
#[doc(hidden)]
pub mod training;
#[doc(hidden)]
pub mod wasm_opt;
mod whole;
mod worker;
#[doc(hidden)]
pub mod workload;

#[allow(deprecated)]
pub use compat::{Case, Order, Script, Session, Workload, machine, run_to_end};
#[doc(hidden)]
pub use compat::{as_released, format_1};
pub use host::{Host, Identity, Prepared, Refusal, Warmth, spelling};
pub use invocation::{Grant, Invocation};
pub use launch::Launch;
pub use os::interrupt;
pub use parallel::in_parallel;
#[doc(hidden)]
pub use parallel::steps_in_parallel;
pub use probe::Support;
pub use process::Finished;
pub use run_spec::Folder;
pub use workload::{Program, Target};
