//! The time and peak memory of one whole process, through `stopwatch/stopwatch.c`.

use std::{
    ffi::OsString,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::ExitStatus,
    time::{Duration, Instant},
};

use anyhow::Result;
use run_format::{Failure, Status};
use toolbox::{Cache, Key, Zig};

use crate::{
    Launch,
    host::one_line,
    os::child::{Child, Cores, failed},
    os::machine,
    os::recorder::Recorder,
};

const SOURCES: [(&str, &str); 3] = [
    ("stopwatch.c", include_str!("../../stopwatch/stopwatch.c")),
    ("usage.h", include_str!("../../stopwatch/usage.h")),
    ("yardstick.c", include_str!("../../stopwatch/yardstick.c")),
];
/// A program that prints without end must not fill the disk.
const MOST_OUTPUT_BYTES: u64 = 1 << 30;
/// For the stopwatch itself, beyond the program's limit.
const GRACE: Duration = Duration::from_secs(30);

/// The folder of its programs.
pub(crate) struct Stopwatch(PathBuf);

/// Where a process runs, and within what limits.
#[derive(Clone, Copy)]
pub(crate) struct Conditions<'a> {
    pub(crate) folder: &'a Path,
    /// Standard input, output and error.
    pub(crate) streams: [&'a Path; 3],
    /// Copies of folders, each with the place where the process sees it.
    pub(crate) mounts: &'a [(PathBuf, PathBuf)],
    pub(crate) timeout: Duration,
    pub(crate) memory_limit_bytes: u64,
    pub(crate) recorder: Option<&'a Recorder>,
}

/// A process that runs only during the turns that it is given. Dropping this kills it.
pub(crate) struct Paused<'a> {
    child: Child,
    conditions: Conditions<'a>,
    turns: Vec<Turn>,
    ran: Duration,
}

/// A stretch in which a process could run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Turn {
    /// By the machine's monotonic clock.
    pub(crate) began_ns: u64,
    pub(crate) length_ns: u64,
    /// How much the process had written to standard error when it was paused.
    pub(crate) stderr_bytes: u64,
}

#[derive(Debug, Clone)]
pub(crate) struct Reading {
    pub(crate) status: ExitStatus,
    /// The time for which it ran or slept. Neither its pauses nor its waits for a core are in this.
    pub(crate) ns: u64,
    /// In the program and in the kernel for it, over all its threads.
    pub(crate) cpu_ns: u64,
    pub(crate) peak_bytes: u64,
    pub(crate) read_from_disk: bool,
    /// A process that was never paused has one.
    pub(crate) turns: Vec<Turn>,
}

impl Stopwatch {
    pub(crate) fn build(cache: &Cache) -> Result<Self> {
        let zig = Zig::install(cache)?;
        let sources = SOURCES.map(|(_, text)| text);
        let inputs = Key::default().all(sources).with(zig.version()).with(machine::cpu_fingerprint());
        let folder = cache.build("our stopwatch", "whole processes", &inputs, |folder| {
            toolbox::write_files(&SOURCES, folder)?;
            for name in ["stopwatch", "yardstick"] {
                let mut command = zig.command("cc", folder);
                command.args(["-O2", "-g0", &format!("{name}.c"), "-o", name]);
                toolbox::run(command)?;
            }
            Ok(())
        })?;
        Ok(Self(folder))
    }

    /// The process may use every performance core, as it would for its user.
    pub(crate) fn time(&self, launch: &Launch, conditions: &Conditions) -> Result<Reading, Failure> {
        let mut process = self.spawn(launch, *conditions, Cores::Performance)?;
        process.take_turn(Duration::ZERO).expect("a turn without a limit lasts until the process ends")
    }

    /// The process starts with its first turn, and keeps to the measuring core.
    pub(crate) fn in_turns<'a>(
        &self,
        launch: &Launch,
        conditions: Conditions<'a>,
    ) -> Result<Paused<'a>, Failure> {
        self.spawn(launch, conditions, Cores::Measuring)
    }

    /// The times of the loops in `yardstick.c`, on the measuring core.
    pub(crate) fn yardstick(&self) -> Option<Vec<u64>> {
        let mut child = Child::spawn(&Launch::new(self.0.join("yardstick")), Cores::Measuring).ok()?;
        let line = child.read_line(Instant::now() + GRACE).ok()?;
        line.split_whitespace().map(|number| number.parse().ok()).collect()
    }

    fn spawn<'a>(
        &self,
        launch: &Launch,
        conditions: Conditions<'a>,
        cores: Cores,
    ) -> Result<Paused<'a>, Failure> {
        let mut arguments: Vec<OsString> =
            [conditions.folder].into_iter().chain(conditions.streams).map(Into::into).collect();
        let numbers = [
            u64::try_from(conditions.timeout.as_millis()).unwrap_or(u64::MAX),
            conditions.memory_limit_bytes,
            MOST_OUTPUT_BYTES,
            conditions.mounts.len() as u64,
        ];
        arguments.extend(numbers.map(|number| number.to_string().into()));
        arguments.extend(conditions.mounts.iter().flat_map(|(copy, place)| [copy.into(), place.into()]));
        let launch = if conditions.recorder.is_some() { &launch.clone().sampled() } else { launch };
        let child = Child::spawn(&launch.through(&self.0.join("stopwatch"), arguments), cores)?;
        if let Some(recorder) = conditions.recorder {
            child.record_with(recorder)?;
        }
        Ok(Paused { child, conditions, turns: Vec::new(), ran: Duration::ZERO })
    }
}

impl Paused<'_> {
    /// Lets the process and its children use this much CPU time, or all that they want if it is zero. Gives the
    /// result once the process has ended or broken a limit.
    pub(crate) fn take_turn(&mut self, length: Duration) -> Option<Result<Reading, Failure>> {
        // A stopwatch that could not set up has already answered, and gone.
        let _ = self.child.write_line(&length.as_nanos().to_string());
        let patience = self.conditions.timeout + GRACE;
        let answer = match self.child.read_line(Instant::now() + patience) {
            Ok(answer) => answer,
            Err(fault) => return Some(Err(self.child.explain(&fault, patience))),
        };
        let (word, rest) = answer.split_once(' ').unwrap_or((&answer, ""));
        let numbers: Vec<u64> = rest.split(' ').filter_map(|number| number.parse().ok()).collect();
        match (word, numbers.as_slice()) {
            ("paused", &[began_ns, length_ns, own_ns, stderr_bytes]) => {
                self.turns.push(Turn { began_ns, length_ns, stderr_bytes });
                self.ran += Duration::from_nanos(own_ns);
                None
            }
            ("ended", &[began_ns, length_ns, own_ns, status, cpu_ns, peak_bytes, disk_reads]) => {
                self.turns.push(Turn { began_ns, length_ns, stderr_bytes: u64::MAX });
                Some(Ok(Reading {
                    status: ExitStatus::from_raw(status as i32),
                    ns: self.ran.as_nanos() as u64 + own_ns,
                    cpu_ns,
                    peak_bytes,
                    read_from_disk: disk_reads > 0,
                    turns: std::mem::take(&mut self.turns),
                }))
            }
            _ => Some(Err(failure(word, rest, &self.conditions))),
        }
    }

    /// The time that it has run or slept so far.
    pub(crate) fn ran(&self) -> Duration {
        self.ran
    }
}

/// For an answer that is no reading.
fn failure(word: &str, rest: &str, conditions: &Conditions) -> Failure {
    match word {
        "time" => Failure {
            status: Status::Timeout,
            reason: format!(
                "it was still running after {}; --timeout raises that limit",
                humantime::format_duration(conditions.timeout)
            ),
        },
        "memory" => failed(format!(
            "it held more than {} MB of memory; --memory-limit raises that limit",
            conditions.memory_limit_bytes / 1_000_000
        )),
        "output" => failed("it wrote more than 1 GiB of output; make it print less".to_owned()),
        "mount" => failed(format!(
            "the native program cannot be shown a copy of a folder at an absolute path ({}); give --dir \
             and the arguments as relative paths",
            one_line(rest)
        )),
        _ => failed(format!("it cannot be started: {}", one_line(rest))),
    }
}
