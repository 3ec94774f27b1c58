//! Running one program: on one row alone, or on several in turns.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use run_format::{Failure, Limits, Metric, Row};
use wasm_artifacts::rewrite::timer;

use super::{
    Stages, crash,
    output::Output,
    turns::{self, Entrant, Pause, Share},
};
use crate::{
    Launch, meters,
    os::child::failed,
    os::machine,
    os::stopwatch::{Conditions, Reading, Stopwatch},
    workload::{Case, RunSpec},
};

/// Engines may refuse a higher one, and end with their own. The timer's mark has the guest's.
const HIGHEST_WASI_STATUS: u32 = 125;

pub(crate) struct Runner<'a> {
    pub(crate) limits: Limits,
    /// A guest then runs only what has worked natively.
    pub(crate) has_native: bool,
    pub(crate) cases: &'a [Case],
    /// By row, then by case.
    pub(crate) launches: &'a [Vec<Result<Launch, Failure>>],
    pub(crate) stages: &'a Stages,
    pub(crate) stopwatch: &'a Stopwatch,
}

pub(super) struct Outcome {
    /// The time that ranks the run.
    pub(super) ns: u64,
    pub(super) reading: Reading,
    pub(super) metrics: Vec<(Metric, u64)>,
    pub(super) output: Output,
}

impl Runner<'_> {
    pub(super) fn run_spec(&self, case: usize) -> &RunSpec {
        &self.cases[case].run
    }

    /// The outer error is ours, and ends the whole run. The inner one is the row's.
    pub(super) fn run(&self, row: usize, case: usize, stored: &Row) -> Result<Result<Outcome, Failure>> {
        let files = self.stages.output_files(0);
        self.stages.of(case).restore()?;
        let conditions = self.conditions(case, stored, &files);
        match self.launches[row][case].clone().and_then(|launch| self.stopwatch.time(&launch, &conditions)) {
            Ok(reading) => self.outcome(case, stored, reading, None, &files),
            Err(failure) => Ok(Err(failure)),
        }
    }

    /// Runs them all at once, in turns. `rows` are the run's. Errors are as for [`Self::run`].
    pub(super) fn interleave(
        &self,
        shares: &[(usize, Share)],
        case: usize,
        rows: &[Row],
    ) -> Result<Vec<Result<Outcome, Failure>>> {
        let files = Vec::from_iter((0..shares.len()).map(|slot| self.stages.output_files(slot)));
        self.stages.of(case).restore()?;
        let entrants = shares.iter().zip(&files).map(|(&(row, share), files)| {
            let launch = self.launches[row][case].as_ref().map_err(Failure::clone)?;
            let process = self.stopwatch.in_turns(launch, self.conditions(case, &rows[row], files))?;
            Ok(Entrant::new(process, share, &files[1]))
        });
        let entrants = entrants.collect();
        let results = machine::on_measuring_core(|| turns::run(entrants)).into_iter().zip(shares).zip(&files);
        let outcomes = results.map(|((result, &(row, _)), files)| match result {
            Ok((reading, pauses)) => self.outcome(case, &rows[row], reading, Some(&pauses), files),
            Err(failure) => Ok(Err(failure)),
        });
        outcomes.collect()
    }

    fn conditions<'a>(
        &'a self,
        case: usize,
        row: &Row,
        [stdout, stderr]: &'a [PathBuf; 2],
    ) -> Conditions<'a> {
        let stage = self.stages.of(case);
        Conditions {
            folder: stage.working_folder(),
            streams: [self.run_spec(case).stdin.as_deref().unwrap_or(Path::new("/dev/null")), stdout, stderr],
            mounts: if row.is_native() { stage.mounts() } else { &[] },
            timeout: Duration::from_secs_f64(self.limits.timeout_seconds),
            memory_limit_bytes: self.limits.memory_limit_bytes,
        }
    }

    fn outcome(
        &self,
        case: usize,
        row: &Row,
        reading: Reading,
        pauses: Option<&[Pause]>,
        [stdout, stderr]: &[PathBuf; 2],
    ) -> Result<Result<Outcome, Failure>> {
        let streams = [&*fs::read(stdout)?, &*fs::read(stderr)?];
        Ok(outcome(reading, pauses, streams, !row.is_native(), self.has_native, self.run_spec(case)))
    }
}

/// `pauses` are set if the run was interleaved.
fn outcome(
    mut reading: Reading,
    pauses: Option<&[Pause]>,
    streams: [&[u8]; 2],
    has_timer: bool,
    has_native: bool,
    spec: &RunSpec,
) -> Result<Outcome, Failure> {
    let read = |stream| if has_timer { timer::read_marks(stream) } else { (stream, timer::Marks::default()) };
    let [(stdout, stdout_marks), (stderr, stderr_marks)] = streams.map(read);
    let mut marks = if stderr_marks.execution_ns.is_some() { stderr_marks } else { stdout_marks };
    // A guest that ended by itself left a mark, unless it closed both streams.
    let was_stopped = has_timer && marks.execution_ns.is_none() && !reading.status.success();
    let Some(exit_status) = reading.status.code().filter(|_| !was_stopped) else {
        return Err(crash::failure(reading.status, [stdout, stderr], has_timer && has_native));
    };
    let output = Output {
        // The system keeps the low byte, so `exit(-1)` gives 255.
        exit_status: if marks.exit_status > HIGHEST_WASI_STATUS {
            (marks.exit_status & 0xff) as i32
        } else {
            exit_status
        },
        stdout: stdout.to_vec(),
        stderr: stderr.to_vec(),
        ignores_stderr: !spec.checks_stderr(),
        could_not_seek: marks.stdin_was_no_file && spec.stdin.is_some(),
    };
    if let Some(ns) = marks.execution_ns.filter(|&ns| ns > reading.ns) {
        return Err(failed(format!(
            "the guest's clock is wrong: it read {ns} ns while {} passed",
            reading.ns
        )));
    }
    if let Some(pauses) = pauses {
        let start = (stderr.as_ptr().addr() - streams[1].as_ptr().addr()) as u64;
        let between_marks = start..=start + stderr.len() as u64;
        marks = timer::Marks::default();
        marks.execution_ns = stderr_marks
            .execution_ns
            .and_then(|ns| turns::execution_ns(&reading, ns, pauses, &between_marks));
        reading.ns = reading.cpu_ns;
    }
    let ns = if spec.timed_region { marks.region_ns } else { Some(reading.ns) };
    let ns = ns.ok_or_else(|| {
        let quoted = crash::last_output(&String::from_utf8_lossy(stderr));
        failed(format!("it ended with {} before it called bench.end{quoted}", reading.status))
    })?;
    Ok(Outcome { ns, reading, metrics: meters::read(&reading, &marks), output })
}
