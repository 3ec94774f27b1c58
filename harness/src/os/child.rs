//! A child process that can be pinned and frozen, and never outlives us.

use std::{
    fs,
    io::{self, Read, Write},
    os::{fd::AsFd, unix::process::CommandExt},
    process::{self, ChildStderr, ChildStdin, ChildStdout, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use nix::{
    errno::Errno,
    poll::{PollFd, PollFlags, PollTimeout, poll},
    sched::{CpuSet, sched_setaffinity},
    sys::{
        prctl::set_pdeathsig,
        resource::{Resource, setrlimit},
        signal::{Signal, killpg},
        wait::{Id, WaitPidFlag, WaitStatus, waitid},
    },
    unistd::Pid,
};
use run_format::{Failure, Status};
use toolbox::Watchdog;

use super::{interrupt, machine, recorder::Recorder, usage::Usage};
use crate::{Launch, host::one_line};

const STDERR_KEPT: usize = 2048;
const STDERR_FLOOD: usize = 16 << 20;

/// Why a child's output stopped making sense.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum OutputFault {
    Closed,
    Late,
    Flood,
}

/// Where a child may run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cores {
    Measuring,
    /// On a hybrid CPU, a time would otherwise depend on the kind of core that the process happened to get.
    Performance,
    Any,
}

impl Cores {
    pub(super) fn list(self) -> Vec<usize> {
        match self {
            Self::Measuring => Vec::from_iter(machine::measuring_core()),
            Self::Performance => machine::performance_cores(),
            Self::Any => machine::allowed_cores(),
        }
    }
}

pub(crate) struct Child {
    process: process::Child,
    cores: Cores,
    watchdog: Option<Watchdog>,
    stdin: ChildStdin,
    stdout: ChildStdout,
    stderr: Option<ChildStderr>,
    unread: Vec<u8>,
    stderr_start: Vec<u8>,
    stderr_length: usize,
}

impl Child {
    /// Call this from a thread that outlives the child: the kernel kills the child with that thread.
    pub(crate) fn spawn(launch: &Launch, cores: Cores) -> Result<Self, Failure> {
        let spawn = |launch| {
            Self::try_spawn(launch, cores).map_err(|error| failed(format!("it cannot be started: {error}")))
        };
        let Some(recorder) = &launch.recorder else { return spawn(launch) };
        // The shell holds the program back until the recorder is there to see its files being mapped.
        let held_back =
            launch.through("/bin/sh".as_ref(), vec!["-c".into(), r#"read _ && exec "$0" "$@""#.into()]);
        let mut child = spawn(&held_back)?;
        child.record_with(recorder)?;
        child.send("go").map_err(|fault| child.explain(&fault, Duration::ZERO)).map(|()| child)
    }

    fn try_spawn(launch: &Launch, cores: Cores) -> io::Result<Self> {
        let mut command = launch.command();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut allowed = CpuSet::new();
        cores.list().into_iter().try_for_each(|core| allowed.set(core))?;
        // SAFETY: the closure makes only system calls, and allocates nothing.
        unsafe {
            command.pre_exec(move || {
                set_pdeathsig(Signal::SIGKILL)?;
                setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
                sched_setaffinity(Pid::from_raw(0), &allowed)?;
                Ok(())
            });
        }
        let _not_interrupted = interrupt::hold_off();
        let mut process = command.spawn()?;
        let watchdog = Watchdog::of_group(process.id()).inspect_err(|_| {
            let _ = process.kill().and_then(|()| process.wait());
        })?;
        let piped = "the stream was asked for above";
        Ok(Self {
            stdin: process.stdin.take().expect(piped),
            stdout: process.stdout.take().expect(piped),
            stderr: process.stderr.take(),
            process,
            cores,
            watchdog: Some(watchdog),
            unread: Vec::new(),
            stderr_start: Vec::new(),
            stderr_length: 0,
        })
    }

    /// Samples the programs that the child starts from now on.
    pub(crate) fn record_with(&self, recorder: &Recorder) -> Result<(), Failure> {
        recorder.attach(self.process.id(), self.cores).map_err(|error| {
            failed(format!(
                "it cannot be sampled ({error}); name fewer hosts, or raise kernel.perf_event_mlock_kb"
            ))
        })
    }

    /// Stops every thread, a JIT's background compilers too, and returns once they have stopped.
    pub(crate) fn freeze(&self) {
        if killpg(self.pid(), Signal::SIGSTOP).is_ok() {
            let _ = waitid(
                Id::Pid(self.pid()),
                WaitPidFlag::WSTOPPED | WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT,
            );
        }
    }

    /// Wakes the child with a line to read.
    pub(crate) fn send(&mut self, line: &str) -> Result<(), OutputFault> {
        let written = self.write_line(line);
        let _ = killpg(self.pid(), Signal::SIGCONT);
        written
    }

    /// Unlike [`Self::send`], this leaves a stopped process stopped.
    pub(crate) fn write_line(&mut self, line: &str) -> Result<(), OutputFault> {
        self.stderr_start.clear();
        self.stderr_length = 0;
        self.stdin.write_all(format!("{line}\n").as_bytes()).map_err(|_| OutputFault::Closed)
    }

    /// It is exact only while the child is frozen.
    pub(crate) fn usage(&self) -> Usage {
        Usage::of(self.pid())
    }

    /// The next line of standard output, without its end.
    pub(crate) fn read_line(&mut self, deadline: Instant) -> Result<String, OutputFault> {
        const LONGEST_LINE: usize = 4096;
        loop {
            if let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line = self.read_bytes(end + 1, deadline)?;
                return Ok(String::from_utf8_lossy(&line[..end]).into_owned());
            }
            if self.unread.len() > LONGEST_LINE {
                return Err(OutputFault::Flood);
            }
            self.wait_for_output(deadline)?;
        }
    }

    /// Discards standard output up to the end of the next `mark`.
    pub(crate) fn skip_past(&mut self, mark: &[u8], deadline: Instant) -> Result<(), OutputFault> {
        loop {
            if let Some(start) = self.unread.windows(mark.len()).position(|bytes| bytes == mark) {
                self.unread.drain(..start + mark.len());
                return Ok(());
            }
            // What is kept may be the start of a mark.
            let partial = (1..mark.len()).rev().find(|&length| self.unread.ends_with(&mark[..length]));
            self.unread.drain(..self.unread.len() - partial.unwrap_or(0));
            if Instant::now() >= deadline {
                return Err(OutputFault::Late);
            }
            self.wait_for_output(deadline)?;
        }
    }

    pub(crate) fn read_bytes(&mut self, length: usize, deadline: Instant) -> Result<Vec<u8>, OutputFault> {
        while self.unread.len() < length {
            self.wait_for_output(deadline)?;
        }
        Ok(self.unread.drain(..length).collect())
    }

    pub(crate) fn read_to_end(&mut self, deadline: Instant) -> Result<Vec<u8>, OutputFault> {
        const MOST_OUTPUT: usize = 1 << 20;
        match self.read_bytes(MOST_OUTPUT, deadline) {
            Ok(_) => Err(OutputFault::Flood),
            Err(OutputFault::Closed) => Ok(std::mem::take(&mut self.unread)),
            Err(fault) => Err(fault),
        }
    }

    /// The kernel's mark of its largest resident size. `wait4` gives the same mark, but never below
    /// our own size at the fork. None for a wrapper, whose own size would mislead.
    pub(crate) fn peak_bytes(&self) -> Option<u64> {
        let id = self.process.id();
        let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap_or_default();
        let status = fs::read_to_string(format!("/proc/{id}/status")).ok().filter(|_| children.is_empty())?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
        Some(kibibytes.trim().parse::<u64>().ok()? * 1024)
    }

    /// Whether the child wrote more than it was asked for.
    pub(crate) fn has_unread_output(&self) -> bool {
        !self.unread.is_empty()
    }

    pub(crate) fn explain(&mut self, fault: &OutputFault, timeout: Duration) -> Failure {
        match fault {
            OutputFault::Flood => failed("it flooded its output".to_owned()),
            OutputFault::Late => {
                Failure { status: Status::Timeout, reason: format!("no answer in {timeout:.0?}") }
            }
            OutputFault::Closed => {
                let (status, stderr) = self.ending();
                let ending = status
                    .map_or("it closed its output".to_owned(), |status| format!("it ended with {status}"));
                let words = one_line(&(stderr + &String::from_utf8_lossy(&self.unread)));
                failed(if words.is_empty() { ending } else { format!("{ending}: {words}") })
            }
        }
    }

    /// How a child that closed its output ended, and what it had to say.
    pub(crate) fn ending(&mut self) -> (Option<ExitStatus>, String) {
        let status = self.wait_briefly();
        while self.stderr_length < STDERR_FLOOD && self.ready_streams(Duration::ZERO).1 {
            self.read_stderr();
        }
        (status, String::from_utf8_lossy(&self.stderr_start).into_owned())
    }

    /// Leaves the child unreaped, so that its group's number cannot be reused before we kill it.
    fn wait_briefly(&self) -> Option<ExitStatus> {
        use std::os::unix::process::ExitStatusExt;
        for _ in 0..400 {
            match waitid(
                Id::Pid(self.pid()),
                WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT,
            ) {
                Ok(WaitStatus::Exited(_, code)) => return Some(ExitStatus::from_raw(code << 8)),
                Ok(WaitStatus::Signaled(_, signal, _)) => return Some(ExitStatus::from_raw(signal as i32)),
                _ => thread::sleep(Duration::from_millis(5)),
            }
        }
        None
    }

    fn wait_for_output(&mut self, deadline: Instant) -> Result<(), OutputFault> {
        let (stdout_ready, stderr_ready) =
            self.ready_streams(deadline.saturating_duration_since(Instant::now()));
        if stderr_ready {
            self.read_stderr();
        }
        if self.stderr_length > STDERR_FLOOD {
            return Err(OutputFault::Flood);
        }
        if !stdout_ready {
            return if Instant::now() < deadline { Ok(()) } else { Err(OutputFault::Late) };
        }
        let mut buffer = [0; 1 << 14];
        match self.stdout.read(&mut buffer) {
            Ok(0) | Err(_) => Err(OutputFault::Closed),
            Ok(length) => {
                self.unread.extend(&buffer[..length]);
                Ok(())
            }
        }
    }

    fn ready_streams(&self, timeout: Duration) -> (bool, bool) {
        let streams = [Some(self.stdout.as_fd()), self.stderr.as_ref().map(AsFd::as_fd)];
        let mut watched: Vec<_> =
            streams.into_iter().flatten().map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        while poll(&mut watched, PollTimeout::try_from(timeout).unwrap_or(PollTimeout::MAX))
            == Err(Errno::EINTR)
        {}
        let is_ready = |index: usize| watched.get(index).and_then(PollFd::any).unwrap_or(false);
        (is_ready(0), is_ready(1))
    }

    /// Keeps the start, because engines state the cause first and the backtrace after it.
    fn read_stderr(&mut self) {
        let mut buffer = [0; 1 << 14];
        match self.stderr.as_mut().map(|stderr| stderr.read(&mut buffer)) {
            Some(Ok(length @ 1..)) => {
                self.stderr_length += length;
                self.stderr_start.extend(buffer[..length].iter().take(STDERR_KEPT - self.stderr_start.len()));
            }
            _ => self.stderr = None,
        }
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.process.id() as i32)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = killpg(self.pid(), Signal::SIGKILL);
        // The watchdog goes first, because the group's number can be reused once the child is reaped.
        drop(self.watchdog.take());
        let _ = self.process.wait();
    }
}

pub(crate) fn failed(reason: String) -> Failure {
    Failure { status: Status::Failed, reason }
}
