//! Making a WASI command time itself, on any engine.
//!
//! [`instrument`] adds the code of `timer/runtime.wat` to a module. When the module starts and ends,
//! that code writes a mark to standard output and error, which [`read_marks`] takes out again.

mod hooks;
mod marks;
mod merge;
mod plan;

use anyhow::Result;

pub use marks::{Calls, Marks, read_marks};

use super::{
    parsed::{Parsed, checked},
    stand_in,
};
use crate::command::check_command_with;
use plan::Plan;

/// Checks that [`instrument`] makes of `module` a command that every host can start.
///
/// # Errors
///
/// As for [`crate::check_command`], which would also refuse the imports that the timer supplies.
#[doc(hidden)]
pub fn check(module: &[u8]) -> Result<()> {
    let region = [(plan::BENCH, "start"), (plan::BENCH, "end")];
    check_command_with(module, &region, |name, signature| stand_in::body(name, signature).is_some())
}

/// Makes a WASI preview 1 command read the monotonic clock around `_start`, and at each call of
/// Sightglass's `bench.start` and `bench.end`, which it then no longer imports. It also counts its file
/// operations and sleeps, and gets the few functions of Emscripten's JavaScript that need no host.
///
/// A start section's function is called at the beginning of `_start` instead.
///
/// The result needs no further feature, but bulk memory for Emscripten's `memcpy`. It
/// imports `clock_time_get` and `fd_write`, and exports a
/// `memory`. Sections that describe the old code, such as DWARF, are dropped.
///
/// # Errors
///
/// `module` is not a valid command, or its memory cannot hold the arguments of those two calls.
pub fn instrument(module: &[u8]) -> Result<Vec<u8>> {
    let parsed = Parsed::new(module)?;
    checked(merge::merge(module, &parsed, &Plan::new(&parsed)?)?)
}

/// Whether `module` imports both `bench.start` and `bench.end`.
///
/// # Errors
///
/// `module` is malformed.
pub fn has_region(module: &[u8]) -> Result<bool> {
    let imports = crate::imports(module)?;
    Ok(["start", "end"].iter().all(|name| {
        imports
            .iter()
            .any(|import| import.is_function && import.module == plan::BENCH && import.name == *name)
    }))
}
