//! One run of one program on one row.

use std::{fs, path::Path, time::Duration};

use analysis::run::{self, Execution, Failure, Programs};
use anyhow::Result;
use wasm_artifacts::rewrite::timer;

use super::{Stages, output::Output};
use crate::{
    Case, Launch, Script,
    child::failed,
    host::one_line,
    stopwatch::{Reading, Setting, Stopwatch},
};

pub(crate) struct Runner<'a> {
    pub(crate) programs: &'a Programs,
    pub(crate) cases: &'a [&'a Case],
    /// By row, then by case.
    pub(crate) launches: &'a [Vec<Result<Launch, Failure>>],
    pub(crate) stages: &'a Stages,
    pub(crate) stopwatch: &'a Stopwatch,
}

pub(super) struct Outcome {
    /// The time that ranks the run.
    pub(super) ns: u64,
    pub(super) execution: Execution,
    pub(super) output: Output,
    pub(super) read_from_disk: bool,
}

impl Runner<'_> {
    pub(super) fn script(&self, case: usize) -> &Script {
        &self.cases[case].script
    }

    /// The outer error is ours, and ends the whole run. The inner one is the row's.
    pub(super) fn run(&self, row: usize, case: usize, stored: &run::Row) -> Result<Result<Outcome, Failure>> {
        let (script, stage) = (self.script(case), self.stages.of(case));
        let is_native = stored.variant == "native";
        let [stdout, stderr] = self.stages.output_files();
        stage.restore()?;
        let setting = Setting {
            folder: stage.working_folder(),
            streams: [script.stdin.as_deref().unwrap_or(Path::new("/dev/null")), &stdout, &stderr],
            mounts: if is_native { stage.mounts() } else { &[] },
            timeout: Duration::from_secs_f64(self.programs.timeout_seconds),
            memory_limit_bytes: self.programs.memory_limit_bytes,
        };
        let reading =
            self.launches[row][case].clone().and_then(|launch| self.stopwatch.time(&launch, &setting));
        let reading = match reading {
            Ok(reading) => reading,
            Err(failure) => return Ok(Err(failure)),
        };
        Ok(outcome(reading, &fs::read(stdout)?, &fs::read(stderr)?, !is_native, script.timed_region))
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
        let words = last_words(if stderr.is_empty() { stdout } else { stderr });
        return Err(failed(format!("it crashed or trapped, and ended with {}{words}", reading.status)));
    };
    if let Some(ns) = marks.execution_ns.filter(|&ns| ns > reading.ns) {
        return Err(failed(format!(
            "the guest's clock is wrong: it read {ns} ns while {} passed",
            reading.ns
        )));
    }
    let ns = if timed_region { marks.region_ns } else { Some(reading.ns) };
    let ns = ns.ok_or_else(|| {
        failed(format!("it ended with {} before it called bench.end{}", reading.status, last_words(stderr)))
    })?;
    let execution = Execution {
        wall_ns: reading.ns,
        execution_ns: marks.execution_ns,
        peak_bytes: reading.peak_bytes,
        exit_status,
    };
    Ok(Outcome {
        ns,
        execution,
        output: Output { exit_status, stdout: stdout.to_vec(), stderr: stderr.to_vec() },
        read_from_disk: reading.read_from_disk,
    })
}

fn last_words(stream: &[u8]) -> String {
    const MOST_BYTES: usize = 390;
    let words = one_line(&String::from_utf8_lossy(&stream[stream.len().saturating_sub(MOST_BYTES)..]));
    if words.is_empty() { words } else { format!(": {words}") }
}
