//! The stored run: a manifest that is written once, and records that are appended as they arrive.

mod manifest;
mod record;

pub use manifest::{Case, Machine, Manifest, Protocol, Request, Row, Shard, Workload};
pub use record::{Ending, Failure, Record, Slice, Status};

/// The version of the run format that this release writes.
pub const FORMAT_VERSION: u32 = 1;
