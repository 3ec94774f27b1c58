//! One worker on one case: warming it up, verifying it, and taking its slices.

use std::{
    borrow::Cow,
    rc::Rc,
    time::{Duration, Instant},
};

use run_format::{Failure, Status};

use crate::{
    Warmth,
    difference::first_difference,
    worker::{Counts, Timing, Worker},
    workload::{Case, Counter},
};

/// Long enough to dwarf the reading of a clock, short enough for a round to see one machine state.
const SLICE_NS: f64 = 2e6;
/// A machine's speed changes within milliseconds. Builds that alternate this often meet the same speeds.
const SHORTEST_PIECE_NS: f64 = 0.25e6;
/// Within an iteration this long, caches and predictors warm up by themselves.
const HEAVY_NS: f64 = 15e6;
/// What an interpreter does only once, such as translating a function, is lost in an iteration this long.
const LONG_INTERPRETED_NS: f64 = 1e9;
/// Timeouts, in multiples of the reference's time. Each is far beyond the slowest engine of its kind, so that only a
/// hang runs into it.
const SLOWDOWN_LIMIT: u32 = 300;
const INTERPRETER_SLOWDOWN_LIMIT: u32 = 10_000;
const MOST_ITERATIONS: f64 = 1e6;
const MOST_WARM_UP_SLICES: u32 = 20;
/// A JIT can hold one speed for a while before its next tier arrives.
const TIERING_STEADY_SLICES: u32 = 4;
/// A slice that beats the best so far by less than this shows that the times have settled.
const SETTLED_GAIN: f64 = 0.03;

/// What one iteration on the reference showed.
#[derive(Debug, Clone)]
pub(super) struct Survey<'a> {
    case: &'a Case,
    counters: &'a [Counter],
    output: Rc<[u8]>,
    timing: Timing,
}

impl<'a> Survey<'a> {
    pub(super) fn take(
        worker: &mut dyn Worker,
        case: &'a Case,
        counters: &'a [Counter],
    ) -> Result<Self, Failure> {
        let (timing, output) = worker.check(&case.name, Duration::from_secs(60))?;
        check_output(&output, case.expected_output.as_ref().unwrap_or(&output))?;
        Ok(Self { case, counters, output: output.into(), timing })
    }

    /// One short iteration reads mostly the clock's own time, so this takes the mean of many.
    pub(super) fn refined(mut self, worker: &mut dyn Worker) -> Result<Self, Failure> {
        let iterations = (SLICE_NS / self.timing.ns.max(1) as f64).min(MOST_ITERATIONS) as u32;
        if iterations > 1 {
            let timing = worker.time(&self.case.name, 0, iterations, self.timeout(SLOWDOWN_LIMIT))?;
            self.timing.ns = timing.iteration_ns().ceil() as u64;
        }
        Ok(self)
    }

    pub(super) fn ns(&self) -> u64 {
        self.timing.ns
    }

    pub(super) fn output(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.output)
    }

    /// The length of a slice on a row that is `slowdown` times slower than the reference.
    pub(super) fn slice_ns(&self, slowdown: f64) -> f64 {
        SLICE_NS.max(self.timing.ns as f64 * slowdown)
    }

    pub(super) fn typical_warm_up_slices(&self) -> f64 {
        if self.times_the_verified_iteration() { 0.0 } else { 3.5 }
    }

    fn times_the_verified_iteration(&self) -> bool {
        self.timing.ns as f64 > HEAVY_NS && self.is_cheap_to_verify()
    }

    fn is_cheap_to_verify(&self) -> bool {
        self.timing.counts.verifying_ns(self.counters) < self.timing.ns as f64 * 0.005
    }

    fn timeout(&self, slowdown_limit: u32) -> Duration {
        Duration::from_secs(10) + Duration::from_nanos(self.timing.ns) * slowdown_limit
    }
}

/// A worker's state for one case, once it is ready to be timed.
#[derive(Debug)]
pub(super) struct WarmWorker<'a> {
    survey: Survey<'a>,
    warmth: Warmth,
    timeout: Duration,
    iteration_ns: f64,
    /// What a request takes besides its iterations, such as a benchmark's setup.
    overhead_ns: f64,
    /// A verified iteration that was long enough to serve as the first slice.
    first_slice: Option<Timing>,
    has_settled: bool,
    /// What the last verified iteration did.
    counts: Counts,
}

impl<'a> WarmWorker<'a> {
    pub(super) fn warm_up(
        worker: &mut dyn Worker,
        survey: Survey<'a>,
        warmth: Warmth,
        is_interpreter: bool,
        is_gated: bool,
    ) -> Result<Self, Failure> {
        let Timing { ns, counts, .. } = survey.timing.clone();
        let timeout =
            survey.timeout(if is_interpreter { INTERPRETER_SLOWDOWN_LIMIT } else { SLOWDOWN_LIMIT });
        let mut warm = Self {
            survey,
            warmth,
            timeout,
            iteration_ns: ns as f64,
            overhead_ns: f64::INFINITY,
            first_slice: None,
            has_settled: true,
            counts,
        };
        if warmth == Warmth::Cold
            || warmth == Warmth::Precompiled && warm.survey.times_the_verified_iteration()
        {
            return Ok(warm);
        }
        let first = warm.verify(worker)?;
        warm.iteration_ns = first.ns as f64;
        if is_interpreter && warm.iteration_ns > LONG_INTERPRETED_NS && warm.survey.is_cheap_to_verify() {
            return Ok(Self { first_slice: Some(first), ..warm });
        }
        if warm.survey.times_the_verified_iteration() {
            return Ok(warm);
        }
        if warm.iteration_ns <= HEAVY_NS || warmth == Warmth::Tiering {
            warm.has_settled = warm.settle(worker, is_gated && warmth == Warmth::Precompiled)?;
            // Warm code may be other code, so it is the warm worker that must be right.
            warm.verify(worker)?;
        }
        Ok(warm)
    }

    pub(super) fn has_settled(&self) -> bool {
        self.has_settled
    }

    pub(super) fn slice_ns(&self) -> f64 {
        self.iteration_ns * f64::from(self.iterations())
    }

    pub(super) fn different_work(&self) -> Option<String> {
        self.counts.difference_from(&self.survey.timing.counts, self.survey.counters)
    }

    /// Into how many pieces a slice can be cut before the requests cost more than the iterations.
    pub(super) fn most_pieces(&self) -> u32 {
        ((SLICE_NS / self.overhead_ns.max(SHORTEST_PIECE_NS)) as u32).clamp(1, self.iterations())
    }

    /// The iterations of one of a slice's `pieces`, and their time.
    pub(super) fn piece(
        &mut self,
        worker: &mut dyn Worker,
        piece: u32,
        pieces: u32,
    ) -> Result<(u32, u64), Failure> {
        let timing = if let Some(first) = self.first_slice.take() {
            first
        } else if self.warmth == Warmth::Cold {
            let first = worker.time(&self.survey.case.name, 0, 1, self.timeout)?;
            self.verify(worker)?;
            self.same_work(first)?
        } else if self.survey.times_the_verified_iteration() {
            self.verify(worker)?
        } else {
            // The other rows' turns have emptied the caches, which matters less to a long iteration.
            let iterations = self.iterations() / pieces;
            let lead_in = match piece {
                0 if self.iteration_ns < SLICE_NS => self.iterations().div_ceil(4),
                _ => iterations / 4,
            };
            self.time(worker, lead_in, iterations)?
        };
        if timing.ns == 0 {
            return Err(Failure {
                status: Status::Failed,
                reason: "the guest's clock did not advance".to_owned(),
            });
        }
        Ok((timing.iterations, timing.ns))
    }

    /// A gate needs many processes, and compiled code has only caches to warm. So there the slices are brief.
    fn settle(&mut self, worker: &mut dyn Worker, is_brief: bool) -> Result<bool, Failure> {
        let mut steady = 0;
        for slice in 0..MOST_WARM_UP_SLICES {
            let asked = Instant::now();
            let timing = self.time(worker, 0, self.iterations().div_ceil(if is_brief { 4 } else { 1 }))?;
            self.overhead_ns = self.overhead_ns.min(asked.elapsed().as_nanos() as f64 - timing.ns as f64);
            let ns = timing.iteration_ns();
            let has_gained = ns < self.iteration_ns * (1.0 - SETTLED_GAIN);
            self.iteration_ns = self.iteration_ns.min(ns);
            steady = if has_gained { 0 } else { steady + 1 };
            let is_slow_to_settle = self.warmth == Warmth::Tiering && self.iteration_ns <= HEAVY_NS;
            if slice > 0 && steady >= if is_slow_to_settle { TIERING_STEADY_SLICES } else { 1 } {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn iterations(&self) -> u32 {
        // A coarse clock can read zero, which must not ask for hours of work.
        let floor_ns = self.survey.timing.ns as f64 / 100.0;
        (SLICE_NS / self.iteration_ns.max(floor_ns)).round().clamp(1.0, MOST_ITERATIONS) as u32
    }

    fn verify(&mut self, worker: &mut dyn Worker) -> Result<Timing, Failure> {
        let (timing, output) = worker.check(&self.survey.case.name, self.timeout)?;
        check_output(&output, &self.survey.output)?;
        self.counts = timing.counts.clone();
        Ok(timing)
    }

    fn time(&self, worker: &mut dyn Worker, lead_in: u32, iterations: u32) -> Result<Timing, Failure> {
        self.same_work(worker.time(&self.survey.case.name, lead_in, iterations, self.timeout)?)
    }

    /// Timed iterations format no output, but one that prints a complaint still shows in the counts.
    fn same_work(&self, timing: Timing) -> Result<Timing, Failure> {
        if timing.counts != self.counts {
            let reason = "a timed iteration did other work than the verified one".to_owned();
            return Err(Failure { status: Status::WrongOutput, reason });
        }
        Ok(timing)
    }
}

fn check_output(output: &[u8], expected: &[u8]) -> Result<(), Failure> {
    first_difference("the output", output, expected)
        .map_or(Ok(()), |reason| Err(Failure { status: Status::WrongOutput, reason }))
}
