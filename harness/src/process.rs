//! Running a short-lived program to its end.

use std::{
    process::ExitStatus,
    time::{Duration, Instant},
};

use run_format::{Failure, Status};

use crate::{
    Launch,
    os::child::{Child, Cores},
};

/// What a program left behind.
#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    /// Only its start.
    pub stderr: String,
}

/// Runs a program on any core. One that floods its output or outlasts `timeout` is killed.
pub fn run_to_end(launch: &Launch, timeout: Duration) -> Result<Finished, Failure> {
    let mut child = Child::spawn(launch, Cores::Any)?;
    let stdout =
        child.read_to_end(Instant::now() + timeout).map_err(|fault| child.explain(&fault, timeout))?;
    match child.ending() {
        (Some(status), stderr) => {
            Ok(Finished { status, stdout: String::from_utf8_lossy(&stdout).into_owned(), stderr })
        }
        (None, _) => {
            Err(Failure { status: Status::Failed, reason: "it closed its output but did not end".to_owned() })
        }
    }
}
