//! The requests and answers that pass between us and a worker, as `docs/method.md` gives them.

use std::time::{Duration, Instant};

use run_format::{Failure, Status};

use super::{Counts, Timing, Worker, waits};
use crate::{
    Launch,
    host::one_line,
    os::child::{Child, Cores, OutputFault, failed},
};

const MOST_OUTPUT: u64 = 64 << 20;

/// A worker that is frozen except while it answers a request.
pub(crate) struct ProcessWorker {
    child: Child,
    /// How many counts follow the time in an answer.
    counters: usize,
    /// Answers in a row whose time was far too short for how long they took to arrive.
    slow_clock_streak: u32,
}

impl ProcessWorker {
    pub(crate) fn start(launch: &Launch, counters: usize, timeout: Duration) -> Result<Self, Failure> {
        let child = Child::spawn(launch, Cores::Measuring)?;
        let mut worker = Self { child, counters, slow_clock_streak: 0 };
        let greeting = worker.child.read_line(Instant::now() + timeout);
        match greeting.map_err(|fault| worker.child.explain(&fault, timeout))?.as_str() {
            "ready" => worker.child.freeze(),
            other => return Err(nonsense(other)),
        }
        Ok(worker)
    }

    fn ask(
        &mut self,
        request: &str,
        timed_share: f64,
        timeout: Duration,
    ) -> Result<(Timing, Vec<u8>), Failure> {
        let before = self.child.usage();
        let asked = Instant::now();
        let deadline = asked + timeout;
        let line = self.child.send(request).and_then(|()| self.child.read_line(deadline));
        let line = line.map_err(|fault| self.child.explain(&fault, timeout))?;
        let waited = asked.elapsed();
        let (timing, output_length) = parse_answer(&line, self.counters)?;
        let output = self.child.read_bytes(output_length, deadline);
        let output = output.map_err(|fault| self.child.explain(&fault, timeout))?;
        self.child.freeze();
        if self.child.has_unread_output() {
            return Err(self.child.explain(&OutputFault::Flood, timeout));
        }
        self.check_clock(Duration::from_nanos(timing.ns), waited)?;
        let ns = waits::without_waits(timing.ns, timed_share, self.child.usage() - before);
        Ok((Timing { ns, ..timing }, output))
    }

    /// An engine supplies the guest's clock, so we hold it against our own.
    fn check_clock(&mut self, claimed: Duration, waited: Duration) -> Result<(), Failure> {
        check_not_longer(claimed, waited)?;
        // One late answer is the scheduler's doing; several in a row are the clock's.
        let too_short = waited > Duration::from_millis(100) && claimed < waited / 20;
        self.slow_clock_streak = if too_short { self.slow_clock_streak + 1 } else { 0 };
        if self.slow_clock_streak >= 3 { Err(wrong_clock(claimed, waited)) } else { Ok(()) }
    }
}

pub(super) fn check_not_longer(claimed: Duration, waited: Duration) -> Result<(), Failure> {
    let too_long = claimed > waited.mul_f64(1.02) + Duration::from_micros(200);
    if too_long { Err(wrong_clock(claimed, waited)) } else { Ok(()) }
}

fn wrong_clock(claimed: Duration, waited: Duration) -> Failure {
    failed(format!("the guest's clock is wrong: it read {claimed:.1?} while {waited:.1?} passed"))
}

impl Worker for ProcessWorker {
    fn peak_bytes(&self) -> Option<u64> {
        self.child.peak_bytes()
    }

    fn check(&mut self, case: &str, timeout: Duration) -> Result<(Timing, Vec<u8>), Failure> {
        self.ask(&format!("check {case}"), 1.0, timeout)
    }

    fn time(
        &mut self,
        case: &str,
        lead_in: u32,
        iterations: u32,
        timeout: Duration,
    ) -> Result<Timing, Failure> {
        let request = format!("time {case} {iterations} {lead_in}");
        let (timing, _) = self.ask(&request, waits::timed_share(iterations, lead_in), timeout)?;
        Ok(Timing { iterations, ..timing })
    }
}

fn parse_answer(line: &str, counters: usize) -> Result<(Timing, usize), Failure> {
    if let Some(reason) = line.strip_prefix("wrong ") {
        return Err(Failure { status: Status::WrongOutput, reason: one_line(reason) });
    }
    let fields = line.strip_prefix("ok ").ok_or_else(|| nonsense(line))?.split(' ');
    match fields.map(str::parse).collect::<Result<Vec<u64>, _>>().as_deref() {
        Ok(&[ns, ref counts @ .., output_length @ ..=MOST_OUTPUT]) if counts.len() == counters => {
            Ok((Timing { ns, iterations: 1, counts: Counts(counts.to_vec()) }, output_length as usize))
        }
        _ => Err(nonsense(line)),
    }
}

pub(super) fn nonsense(line: &str) -> Failure {
    failed(format!("the worker answered nonsense: {:?}", line.chars().take(120).collect::<String>()))
}
