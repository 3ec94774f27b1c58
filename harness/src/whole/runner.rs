//! One run of one program on one row.

use std::{fs, path::Path, time::Duration};

use anyhow::Result;
use run_format::{Failure, Limits, Metric, Row};
use wasm_artifacts::rewrite::timer;

use super::{Stages, output::Output};
use crate::{
    Launch,
    host::one_line,
    meters,
    os::child::failed,
    os::stopwatch::{Conditions, Reading, Stopwatch},
    workload::{Case, RunSpec},
};

pub(crate) struct Runner<'a> {
    pub(crate) limits: Limits,
    pub(crate) cases: &'a [Case],
    /// By row, then by case.
    pub(crate) launches: &'a [Vec<Result<Launch, Failure>>],
    pub(crate) stages: &'a Stages,
    pub(crate) stopwatch: &'a Stopwatch,
}

pub(super) struct Outcome {
    /// The time that ranks the run.
    pub(super) ns: u64,
    pub(super) wall_ns: u64,
    pub(super) metrics: Vec<(Metric, u64)>,
    pub(super) output: Output,
    pub(super) read_from_disk: bool,
}

impl Runner<'_> {
    pub(super) fn run_spec(&self, case: usize) -> &RunSpec {
        &self.cases[case].run
    }

    /// The outer error is ours, and ends the whole run. The inner one is the row's.
    pub(super) fn run(&self, row: usize, case: usize, stored: &Row) -> Result<Result<Outcome, Failure>> {
        let (spec, stage) = (self.run_spec(case), self.stages.of(case));
        let is_native = stored.is_native();
        let [stdout, stderr] = self.stages.output_files();
        stage.restore()?;
        let conditions = Conditions {
            folder: stage.working_folder(),
            streams: [spec.stdin.as_deref().unwrap_or(Path::new("/dev/null")), &stdout, &stderr],
            mounts: if is_native { stage.mounts() } else { &[] },
            timeout: Duration::from_secs_f64(self.limits.timeout_seconds),
            memory_limit_bytes: self.limits.memory_limit_bytes,
        };
        let reading =
            self.launches[row][case].clone().and_then(|launch| self.stopwatch.time(&launch, &conditions));
        let reading = match reading {
            Ok(reading) => reading,
            Err(failure) => return Ok(Err(failure)),
        };
        Ok(outcome(reading, &fs::read(stdout)?, &fs::read(stderr)?, !is_native, spec.timed_region))
    }
}

fn outcome(
    reading: Reading,
    stdout: &[u8],
    stderr: &[u8],
    has_timer: bool,
    timed_region: bool,
) -> Result<Outcome, Failure> {
    let read = |stream| if has_timer { timer::read_marks(stream) } else { (stream, timer::Marks::default()) };
    let ((stdout, stdout_marks), (stderr, stderr_marks)) = (read(stdout), read(stderr));
    let marks = if stderr_marks.execution_ns.is_some() { stderr_marks } else { stdout_marks };
    // A guest that ended by itself left a mark, unless it closed both streams.
    let was_stopped = has_timer && marks.execution_ns.is_none() && !reading.status.success();
    let Some(exit_status) = reading.status.code().filter(|_| !was_stopped) else {
        let quoted = last_output(if stderr.is_empty() { stdout } else { stderr });
        return Err(failed(format!("it crashed or trapped, and ended with {}{quoted}", reading.status)));
    };
    if let Some(ns) = marks.execution_ns.filter(|&ns| ns > reading.ns) {
        return Err(failed(format!(
            "the guest's clock is wrong: it read {ns} ns while {} passed",
            reading.ns
        )));
    }
    let ns = if timed_region { marks.region_ns } else { Some(reading.ns) };
    let ns = ns.ok_or_else(|| {
        failed(format!("it ended with {} before it called bench.end{}", reading.status, last_output(stderr)))
    })?;
    Ok(Outcome {
        ns,
        wall_ns: reading.ns,
        metrics: meters::read(&reading, &marks),
        output: Output { exit_status, stdout: stdout.to_vec(), stderr: stderr.to_vec() },
        read_from_disk: reading.read_from_disk,
    })
}

fn last_output(stream: &[u8]) -> String {
    const MOST_BYTES: usize = 390;
    let quoted = one_line(&String::from_utf8_lossy(&stream[stream.len().saturating_sub(MOST_BYTES)..]));
    if quoted.is_empty() { quoted } else { format!(": {quoted}") }
}
