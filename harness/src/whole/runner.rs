//! Running one program: on one row alone, or on several in turns.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use run_format::{Failure, Limits, Metric, Row};
use wasm_artifacts::rewrite::timer::Marks;

use super::{
    Stages,
    captured::Span,
    crash,
    files::Files,
    output::Output,
    split,
    turns::{self, Entrant, Share},
};
use crate::{
    launches::Launches,
    meters,
    os::child::failed,
    os::machine,
    os::recorder::Recorder,
    os::stopwatch::{Conditions, Reading, Stopwatch},
    recording::Sampling,
    workload::{Case, RunSpec},
};

/// Engines may refuse a higher one, and end with their own. The timer's mark has the guest's.
const HIGHEST_WASI_STATUS: u32 = 125;
/// The stopwatch takes its own wait for a core off the end of a run, and now and then that is one wait too many.
const CLOCK_SLACK_NS: u64 = 20_000_000;

pub(crate) struct Runner<'a> {
    pub(crate) limits: Limits,
    /// A guest then runs only what has worked natively.
    pub(crate) has_native: bool,
    pub(crate) cases: &'a [Case],
    pub(crate) launches: &'a Launches,
    pub(crate) stages: &'a Stages,
    pub(crate) stopwatch: &'a Stopwatch,
    pub(crate) sampling: Option<Sampling<'a>>,
}

pub(crate) struct Outcome {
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
    pub(crate) fn run(&self, row: usize, case: usize, stored: &Row) -> Result<Result<Outcome, Failure>> {
        let files = self.stages.output_files(0);
        self.stages.of(case).restore()?;
        let recorder = self.recorder();
        let conditions = self.conditions(case, stored, &files, recorder.as_ref());
        let launch = match self.launches.of(row, case) {
            Ok(launch) => launch,
            Err(failure) => return Ok(Err(failure)),
        };
        let reading = self.stopwatch.time(&launch, &conditions);
        self.stages.check_room(b"")?;
        let mut result = match reading {
            Ok(reading) => self.outcome(case, stored, reading, &files)?,
            Err(failure) => Err(failure),
        };
        if let Ok(outcome) = &mut result
            && self.limits.verify
        {
            let changes = self.stages.take_changes(case)?;
            outcome.output.files = Files { changes, is_partial: launch.keeps_files_in_memory };
        }
        self.recorded(result, row, case, recorder)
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
        let recorders = Vec::from_iter(shares.iter().map(|_| self.recorder()));
        let entrants = shares.iter().zip(&files).zip(&recorders).map(|((&(row, share), files), recorder)| {
            let launch = self.launches.of(row, case)?;
            let conditions = self.conditions(case, &rows[row], files, recorder.as_ref());
            let process = self.stopwatch.in_turns(&launch, conditions)?;
            Ok(Entrant::new(process, share))
        });
        let entrants = entrants.collect();
        let results = machine::on_measuring_core(|| turns::run(entrants)).into_iter().zip(shares).zip(&files);
        self.stages.check_room(b"")?;
        // Only a program that wrote nothing in its first runs is interleaved, and any of the rows may have written now.
        if self.limits.verify
            && let Some(path) = self.stages.take_changes(case)?.keys().next()
        {
            let reason = format!(
                "its output differs from run to run ({path:?} is changed in only some runs); `--no-verify` turns the \
                 check off"
            );
            return Ok(shares.iter().map(|_| Err(failed(reason.clone()))).collect());
        }
        let outcomes = results.zip(recorders).map(|(((result, &(row, _)), files), recorder)| match result {
            Ok(reading) => {
                self.recorded(self.outcome(case, &rows[row], reading, files)?, row, case, recorder)
            }
            Err(failure) => Ok(Err(failure)),
        });
        outcomes.collect()
    }

    fn recorder(&self) -> Option<Recorder> {
        self.sampling.map(|sampling| Recorder::new(sampling.permission))
    }

    /// Hands on the samples of a run that ended well.
    fn recorded(
        &self,
        result: Result<Outcome, Failure>,
        row: usize,
        case: usize,
        recorder: Option<Recorder>,
    ) -> Result<Result<Outcome, Failure>> {
        if let (Ok(Outcome { reading, .. }), Some(sampling), Some(recorder)) =
            (&result, self.sampling, recorder)
        {
            (sampling.take)(row, case, recorder.take(reading.ns, Some(reading.cpu_ns)))?;
        }
        Ok(result)
    }

    fn conditions<'a>(
        &'a self,
        case: usize,
        row: &Row,
        [stdout, stderr]: &'a [PathBuf; 2],
        recorder: Option<&'a Recorder>,
    ) -> Conditions<'a> {
        let stage = self.stages.of(case);
        Conditions {
            folder: stage.working_folder(),
            streams: [self.run_spec(case).stdin.as_deref().unwrap_or(Path::new("/dev/null")), stdout, stderr],
            mounts: if row.is_native() { stage.mounts() } else { &[] },
            timeout: Duration::from_secs_f64(self.limits.timeout_seconds),
            memory_limit_bytes: self.limits.memory_limit_bytes,
            recorder,
        }
    }

    fn outcome(
        &self,
        case: usize,
        row: &Row,
        reading: Reading,
        [stdout, stderr]: &[PathBuf; 2],
    ) -> Result<Result<Outcome, Failure>> {
        let (spec, has_timer) = (self.run_spec(case), !row.is_native());
        let read = |file: &Path| match has_timer {
            true => Span::of_guest(file),
            false => Ok((Span::whole(file)?, Marks::default())),
        };
        let ((stdout, stdout_marks), (stderr, stderr_marks)) = (read(stdout)?, read(stderr)?);
        let marks = if stderr_marks.execution_ns.is_some() { stderr_marks } else { stdout_marks };
        if !reading.status.success() {
            self.stages.check_room(&stderr.ends()?)?;
        }
        // A guest that ended by itself left a mark, unless it closed both streams.
        let was_stopped = has_timer && marks.execution_ns.is_none() && !reading.status.success();
        let Some(exit_status) = reading.status.code().filter(|_| !was_stopped) else {
            let streams = [&*stdout.ends()?, &*stderr.ends()?];
            return Ok(Err(crash::failure(reading.status, streams, has_timer && self.has_native)));
        };
        let between_marks = stderr.range.start..=stderr.range.end;
        let output = Output {
            // The system keeps the low byte, so `exit(-1)` gives 255.
            exit_status: if marks.exit_status > HIGHEST_WASI_STATUS {
                (marks.exit_status & 0xff) as i32
            } else {
                exit_status
            },
            stdout: self.stages.store.take(stdout)?,
            stderr: self.stages.store.take(stderr)?,
            files: Files::default(),
            ignores_stderr: !spec.checks_stderr(),
            could_not_seek: marks.stdin_was_no_file && spec.stdin.is_some(),
        };
        let span_ns = split::span_ns(&reading);
        if let Some(ns) = marks.execution_ns.filter(|&ns| ns > span_ns + CLOCK_SLACK_NS) {
            return Ok(Err(failed(format!(
                "the guest's clock is wrong: it read {ns} ns while {span_ns} passed"
            ))));
        }
        // Only the marks on standard error tell which pauses fell within `_start`.
        let can_split = reading.turns.len() == 1 || stderr_marks.execution_ns.is_some();
        let mut marks = marks;
        marks.region_ns = marks.region_ns.map(|ns| split::without_waits(&reading, ns));
        marks.execution_ns = marks
            .execution_ns
            .filter(|_| can_split)
            .and_then(|ns| split::execution_ns(&reading, ns, &between_marks));
        let ns = if spec.timed_region { marks.region_ns } else { Some(reading.ns) };
        let Some(ns) = ns else {
            let quoted = crash::last_output(&String::from_utf8_lossy(&output.stderr.span().ends()?));
            let reason = format!("it ended with {} before it called bench.end{quoted}", reading.status);
            return Ok(Err(failed(reason)));
        };
        Ok(Ok(Outcome { ns, metrics: meters::read(&reading, &marks), reading, output }))
    }
}
