//! The time and peak memory of one whole process, through `stopwatch/stopwatch.c`.

use std::{
    ffi::OsString,
    fs,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::ExitStatus,
    thread,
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

const SOURCE: &str = include_str!("../../stopwatch/stopwatch.c");
/// We read both streams into memory.
const MOST_OUTPUT_BYTES: u64 = 1 << 30;
/// For the stopwatch itself, beyond the program's limit.
const GRACE: Duration = Duration::from_secs(30);

pub(crate) struct Stopwatch(PathBuf);

/// Where a process runs, and within what limits.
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
    ran: Duration,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) status: ExitStatus,
    pub(crate) ns: u64,
    /// In the program and in the kernel for it, over all its threads.
    pub(crate) cpu_ns: u64,
    /// How long its main thread was ready to run while other programs had the cores.
    pub(crate) queued_ns: u64,
    pub(crate) peak_bytes: u64,
    pub(crate) read_from_disk: bool,
}

impl Stopwatch {
    pub(crate) fn build(cache: &Cache) -> Result<Self> {
        let zig = Zig::install(cache)?;
        let inputs = Key::default().with(SOURCE).with(zig.version()).with(machine::cpu_fingerprint());
        let folder = cache.build("our stopwatch", "whole processes", &inputs, |folder| {
            fs::write(folder.join("stopwatch.c"), SOURCE)?;
            let mut command = zig.command("cc", folder);
            command.args(["-O2", "-g0", "stopwatch.c", "-o", "stopwatch"]);
            toolbox::run(command).map(drop)
        })?;
        Ok(Self(folder.join("stopwatch")))
    }

    /// The process may use every core, as it would for its user.
    pub(crate) fn time(&self, launch: &Launch, conditions: &Conditions) -> Result<Reading, Failure> {
        let mut child = self.spawn(launch, conditions, conditions.timeout, Cores::Any)?;
        // One that could not set up has already answered, and gone.
        let _ = child.send("go");
        answer(&mut child, conditions.timeout + GRACE, conditions)
    }

    /// The process starts with its first turn, and keeps to the measuring core.
    pub(crate) fn in_turns<'a>(
        &self,
        launch: &Launch,
        conditions: Conditions<'a>,
    ) -> Result<Paused<'a>, Failure> {
        // The stopwatch's clock runs on while it is stopped, so the time limit is kept here.
        let child = self.spawn(launch, &conditions, Duration::MAX, Cores::Measuring)?;
        Ok(Paused { child, conditions, ran: Duration::ZERO })
    }

    fn spawn(
        &self,
        launch: &Launch,
        conditions: &Conditions,
        timeout: Duration,
        cores: Cores,
    ) -> Result<Child, Failure> {
        let mut arguments: Vec<OsString> =
            [conditions.folder].into_iter().chain(conditions.streams).map(Into::into).collect();
        let numbers = [
            u64::try_from(timeout.as_millis()).unwrap_or(u64::MAX),
            conditions.memory_limit_bytes,
            MOST_OUTPUT_BYTES,
            conditions.mounts.len() as u64,
        ];
        arguments.extend(numbers.map(|number| number.to_string().into()));
        arguments.extend(conditions.mounts.iter().flat_map(|(copy, place)| [copy.into(), place.into()]));
        let launch = if conditions.recorder.is_some() { &launch.clone().sampled() } else { launch };
        let child = Child::spawn(&launch.through(&self.0, arguments), cores)?;
        conditions.recorder.map_or(Ok(()), |recorder| child.record_with(recorder)).map(|()| child)
    }
}

impl Paused<'_> {
    /// Lets the process and its children run for `length`. Gives the result once it has ended or broken a limit.
    pub(crate) fn take_turn(&mut self, length: Duration) -> Option<Result<Reading, Failure>> {
        let started = Instant::now();
        if self.ran.is_zero() {
            let _ = self.child.send("go");
        }
        self.child.thaw();
        thread::sleep(length);
        self.child.freeze();
        self.ran += started.elapsed();
        if self.child.has_answered() {
            self.child.thaw();
            return Some(answer(&mut self.child, GRACE, &self.conditions));
        }
        (self.ran >= self.conditions.timeout).then(|| Err(timed_out(self.conditions.timeout)))
    }

    /// The sum of its turns.
    pub(crate) fn ran(&self) -> Duration {
        self.ran
    }
}

fn answer(child: &mut Child, timeout: Duration, conditions: &Conditions) -> Result<Reading, Failure> {
    let line = child.read_line(Instant::now() + timeout);
    read(&line.map_err(|fault| child.explain(&fault, timeout))?, conditions)
}

fn timed_out(timeout: Duration) -> Failure {
    let timeout = humantime::format_duration(timeout);
    Failure {
        status: Status::Timeout,
        reason: format!("it was still running after {timeout}; --timeout raises that limit"),
    }
}

fn read(answer: &str, conditions: &Conditions) -> Result<Reading, Failure> {
    let (word, rest) = answer.split_once(' ').unwrap_or((answer, ""));
    let numbers: Vec<u64> = rest.split(' ').filter_map(|number| number.parse().ok()).collect();
    match (word, numbers.as_slice()) {
        ("ended", &[status, ns, cpu_ns, queued_ns, peak_bytes, disk_reads]) => Ok(Reading {
            status: ExitStatus::from_raw(status as i32),
            ns,
            cpu_ns,
            queued_ns,
            peak_bytes,
            read_from_disk: disk_reads > 0,
        }),
        ("time", _) => Err(timed_out(conditions.timeout)),
        ("memory", _) => Err(failed(format!(
            "it held more than {} MB of memory; --memory-limit raises that limit",
            conditions.memory_limit_bytes / 1_000_000
        ))),
        ("output", _) => Err(failed("it wrote more than 1 GiB of output; make it print less".to_owned())),
        ("mount", _) => Err(failed(format!(
            "the native program cannot be shown a copy of a folder at an absolute path ({}); give --dir \
             and the arguments as relative paths",
            one_line(rest)
        ))),
        _ => Err(failed(format!("it cannot be started: {}", one_line(rest)))),
    }
}
