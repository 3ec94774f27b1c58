//! Format 1 of `bench` and of `ffi`, read as the current format. The files themselves are never changed.
//!
//! Format 1 told what a row is only by its names, so this is the one place that looks at them for that.

mod bench;
mod ffi;
mod request;

use std::path::Path;

use anyhow::Result;
pub use bench::{BenchRecord, upgrade_manifest};
pub use ffi::upgrade_ffi;
pub use request::{downgrade_request, upgrade_programs, upgrade_request};
use serde_json::Value;

use crate::Run;

pub(crate) fn open(folder: &Path, manifest: Value) -> Result<Run> {
    if manifest["kind"] == "ffi" { ffi::open(folder, manifest) } else { bench::open(folder, manifest) }
}
