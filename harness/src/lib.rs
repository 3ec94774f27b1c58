//! What a host and a workload are; child processes; verifying, warming up and measuring in rounds.
//! This crate knows no runtime by name.

mod article;
mod cases;
mod child;
pub mod compilation;
mod difference;
mod host;
pub mod interrupt;
mod invocation;
mod launch;
mod ledger;
pub mod machine;
mod one_shot;
mod paired;
mod parallel;
mod passes;
pub mod probe;
mod rewrites;
mod rows;
mod script;
mod session;
mod start_ups;
mod stopwatch;
mod whole;
mod worker;
mod workload;

pub use host::{Host, Identity, Prepared, Refusal, Warmth, spelling};
pub use invocation::{Grant, Invocation};
pub use launch::Launch;
pub use one_shot::{Finished, run_to_end};
pub use parallel::in_parallel;
pub use probe::Support;
pub use script::{Folder, Script};
pub use session::Session;
pub use workload::{Case, Order, Program, Target, Workload};
