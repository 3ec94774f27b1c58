//! Keeping all that a failed build said, as an error quotes only a part of it.

use std::fs;

use anyhow::{Error, anyhow};
use toolbox::{Cache, FailedTool};

/// The error, ending with the path of the tool's whole output.
pub(crate) fn with_log(error: Error, cache: &Cache) -> Error {
    let Some(said) = error.downcast_ref().map(FailedTool::output) else { return error };
    let folder = cache.scratch("projects").join("logs");
    let log = folder.join(format!("{:.16}.log", toolbox::sha256(said.as_bytes())));
    match fs::create_dir_all(&folder).and_then(|()| fs::write(&log, said)) {
        Ok(()) => anyhow!("{error:#}\nthe full log is {}", log.display()),
        // The compiler's error matters more than ours.
        Err(_) => error,
    }
}
