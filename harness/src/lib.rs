//! What a host and a workload are; child processes; verifying, warming up and measuring in rounds.
//! This crate knows no runtime by name.

mod cases;
mod child;
mod host;
pub mod interrupt;
mod launch;
mod ledger;
pub mod machine;
mod paired;
mod parallel;
mod passes;
mod rows;
mod session;
mod worker;
mod workload;

pub use host::{Host, Identity, Prepared, Refusal};
pub use launch::Launch;
pub use parallel::in_parallel;
pub use session::Session;
pub use workload::{Case, Program, Target, Workload};
