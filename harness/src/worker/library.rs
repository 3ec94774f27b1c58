//! A library module's worker. Its calls may leave state behind, so each case gets a process of its own.

use std::time::{Duration, Instant};

use run_format::{Failure, Status};
use wasm_artifacts::rewrite::driver::describe_results;

use super::{ProcessWorker, Timing, Worker};
use crate::{Launch, Warmth};

const NO_RESULT: &str = "no value, so only traps were caught; `memory.check` checks what a call writes";
/// A library's heap may grow for many calls before it is reused.
const WARM_UP: Duration = Duration::from_millis(30);
/// A JIT goes on compiling what runs only now and then, such as a garbage collector, long after a slice seems steady.
const JIT_WARM_UP: Duration = Duration::from_millis(800);
/// Each request enters the driver's loop anew, which lets a JIT replace it.
const WARM_UP_SLICE_NS: u64 = 5_000_000;

pub(crate) struct LibraryWorker {
    launch: Launch,
    warmth: Warmth,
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
    pub(crate) fn new(
        launch: Launch,
        warmth: Warmth,
        cases: Vec<String>,
        verify: bool,
        start_timeout: Duration,
    ) -> Self {
        Self { launch, warmth, cases, verify, start_timeout, current: None, peak_bytes: None }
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

    /// Makes the first call, and goes on until `length` has passed.
    fn warm_up(&mut self, length: Duration, timeout: Duration) -> Result<(), Failure> {
        let began = Instant::now();
        self.call(timeout)?;
        let mut iterations: u32 = 1;
        while began.elapsed() < length {
            let Timing { ns, .. } = match self.results.len() {
                1 => self.call(timeout)?.0,
                _ => self.worker.time(&self.case, 0, iterations, timeout)?,
            };
            iterations = if ns < WARM_UP_SLICE_NS / 2 { iterations.saturating_mul(2) } else { iterations };
        }
        Ok(())
    }
}

impl Worker for LibraryWorker {
    /// It never gives the time of the first call, which may fill the library's tables.
    fn check(&mut self, case: &str, timeout: Duration) -> Result<(Timing, Vec<u8>), Failure> {
        let verify = self.verify;
        let warm_up = match self.warmth {
            Warmth::Precompiled => WARM_UP,
            Warmth::Tiering => JIT_WARM_UP,
            Warmth::Cold => Duration::ZERO,
        };
        let process = self.process(case)?;
        if process.results.is_empty() {
            process.warm_up(warm_up, timeout)?;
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
