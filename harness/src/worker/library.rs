//! A library module's worker. Its calls may leave state behind, so each case gets a process of its own.

use std::time::Duration;

use run_format::{Failure, Status};
use wasm_artifacts::rewrite::driver::describe_results;

use super::{ProcessWorker, Timing, Worker};
use crate::Launch;

const NO_RESULT: &str = "no value, so only traps were caught; `memory.check` checks what a call writes";

pub(crate) struct LibraryWorker {
    launch: Launch,
    /// All of the driver's cases, which it knows by their indices.
    cases: Vec<String>,
    verify: bool,
    start_timeout: Duration,
    current: Option<Process>,
    /// Of the processes that have ended.
    peak_bytes: Option<u64>,
}

struct Process {
    worker: ProcessWorker,
    case: String,
    /// Those of its first two calls, which every host makes from the same state.
    results: Vec<String>,
}

impl LibraryWorker {
    pub(crate) fn new(launch: Launch, cases: Vec<String>, verify: bool, start_timeout: Duration) -> Self {
        Self { launch, cases, verify, start_timeout, current: None, peak_bytes: None }
    }

    fn process(&mut self, name: &str) -> Result<&mut Process, Failure> {
        let case = self.cases.iter().position(|case| case == name).expect("it is a case of ours").to_string();
        self.peak_bytes = self.peak_bytes();
        let process = match self.current.take().filter(|process| process.case == case) {
            Some(process) => process,
            None => {
                let worker = ProcessWorker::start(&self.launch, 0, self.start_timeout)?;
                Process { worker, case, results: Vec::new() }
            }
        };
        Ok(self.current.insert(process))
    }
}

impl Process {
    fn call(&mut self, timeout: Duration) -> Result<(Timing, String), Failure> {
        let (timing, output) = self.worker.check(&self.case, timeout)?;
        let result = describe_results(&output);
        self.results.extend((self.results.len() < 2).then(|| result.clone()));
        Ok((timing, result))
    }
}

impl Worker for LibraryWorker {
    /// It never gives the time of the first call, which may fill the library's tables.
    fn check(&mut self, case: &str, timeout: Duration) -> Result<(Timing, Vec<u8>), Failure> {
        let verify = self.verify;
        let process = self.process(case)?;
        if process.results.is_empty() {
            process.call(timeout)?;
        }
        let (timing, latest) = process.call(timeout)?;
        let output = match &process.results[..] {
            _ if !verify => String::new(),
            // Rows go on to make different numbers of calls, so no later result can be compared.
            [first, second] if first != second => {
                format!("{first} and then {second}; later calls are not checked")
            }
            [first, ..] if *first != latest => {
                let reason = format!(
                    "its first calls gave {first}, and a later one {latest}; if that is harmless, `--no-verify` \
                     turns the check off"
                );
                return Err(Failure { status: Status::WrongOutput, reason });
            }
            _ if latest.is_empty() => NO_RESULT.to_owned(),
            _ => latest,
        };
        Ok((timing, output.into_bytes()))
    }

    fn time(
        &mut self,
        case: &str,
        lead_in: u32,
        iterations: u32,
        timeout: Duration,
    ) -> Result<Timing, Failure> {
        let process = self.process(case)?;
        // A cold row is timed on its first call, whose result must still be kept.
        if process.results.is_empty() && (lead_in, iterations) == (0, 1) {
            return Ok(process.call(timeout)?.0);
        }
        process.worker.time(&process.case, lead_in, iterations, timeout)
    }

    fn peak_bytes(&self) -> Option<u64> {
        self.current.as_ref().and_then(|process| process.worker.peak_bytes()).max(self.peak_bytes)
    }
}
