//! A user's benchmark executable as a worker. It differs from ours in four ways: it may print, it prepares each
//! benchmark when that is first asked for, it cannot go back to an earlier one, and it may cut a slice short.

use std::{
    num::NonZeroU32,
    time::{Duration, Instant},
};

use run_format::Failure;

use super::{Counts, Timing, Worker, process, waits};
use crate::{
    Launch,
    os::child::{Child, Cores, OutputFault, failed},
    workload::{BENCHMARK_MARK, Case},
};

pub(crate) struct BenchmarkWorker {
    launch: Launch,
    child: Child,
    /// Added to every timeout, for the benchmarks' own preparations.
    setup_timeout: Duration,
    has_answered: bool,
}

impl BenchmarkWorker {
    pub(crate) fn start(launch: &Launch, setup_timeout: Duration) -> Result<Self, Failure> {
        let mut child = Child::spawn(launch, Cores::Measuring)?;
        let timeout = crate::session::START_TIMEOUT + setup_timeout;
        marked_line(&mut child, timeout).map_err(|fault| child.explain(&fault, timeout))?;
        child.freeze();
        Ok(Self { launch: launch.clone(), child, setup_timeout, has_answered: false })
    }

    /// The benchmarks of this build, in its own order. After a failure, they are those that came before it.
    pub(crate) fn list(launch: &Launch, timeout: Duration) -> (Vec<Case>, Option<Failure>) {
        let mut child = match Child::spawn(launch, Cores::Any) {
            Ok(child) => child,
            Err(failure) => return (Vec::new(), Some(failure)),
        };
        // An executable without benchmarks ends without reading this.
        let _ = child.send("list");
        let mut cases = Vec::new();
        loop {
            match marked_line(&mut child, timeout) {
                Ok(line) => cases.extend(line.split_once('\t').map(|(name, unfit)| Case {
                    name: name.to_owned(),
                    excluded: (!unfit.is_empty()).then(|| unfit.to_owned()),
                    ..Case::default()
                })),
                Err(OutputFault::Closed) if child.ending().0.is_some_and(|status| status.success()) => {
                    return (cases, None);
                }
                Err(fault) => return (cases, Some(child.explain(&fault, timeout))),
            }
        }
    }

    fn ask(&mut self, request: &str, lead_in: u32, timeout: Duration) -> Result<Timing, Failure> {
        let before = self.child.usage();
        let (asked, allowed) = (Instant::now(), timeout + self.setup_timeout);
        let line = match self.child.send(request).and_then(|()| marked_line(&mut self.child, allowed)) {
            Ok(line) => line,
            Err(OutputFault::Closed) if self.child.ending().0.is_some_and(|status| status.success()) => {
                if !self.has_answered {
                    return Err(failed("this build has no benchmark of that name".to_owned()));
                }
                // The benchmark may have come earlier, if this build has them in another order.
                *self = Self::start(&self.launch, self.setup_timeout)?;
                return self.ask(request, lead_in, timeout);
            }
            Err(fault) => return Err(self.child.explain(&fault, allowed)),
        };
        let waited = asked.elapsed();
        self.child.freeze();
        self.has_answered = true;
        let (timing, span_ns) = parse_answer(&line).ok_or_else(|| process::nonsense(&line))?;
        process::check_not_longer(Duration::from_nanos(timing.ns), waited)?;
        // The timed parts are spread over the span, so they lose the same share of their time as it does.
        let share = waits::timed_share(timing.iterations, lead_in.min(timing.iterations));
        let own_ns = waits::without_waits(span_ns, share, self.child.usage() - before);
        let ns = timing.ns as f64 * own_ns as f64 / span_ns.max(1) as f64;
        Ok(Timing { ns: ns.ceil() as u64, ..timing })
    }
}

/// `ok NANOSECONDS ITERATIONS SPAN`, where the span also holds the untimed making of the iterations' inputs.
fn parse_answer(line: &str) -> Option<(Timing, u64)> {
    let ["ok", ns, iterations, span_ns] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
    let iterations = iterations.parse::<NonZeroU32>().ok()?.get();
    Some((Timing { ns: ns.parse().ok()?, iterations, counts: Counts::default() }, span_ns.parse().ok()?))
}

fn marked_line(child: &mut Child, timeout: Duration) -> Result<String, OutputFault> {
    let deadline = Instant::now() + timeout;
    child.skip_past(BENCHMARK_MARK.as_bytes(), deadline)?;
    child.read_line(deadline)
}

impl Worker for BenchmarkWorker {
    fn peak_bytes(&self) -> Option<u64> {
        self.child.peak_bytes()
    }

    /// A benchmark discards its results, so there is no output to check.
    fn check(&mut self, case: &str, timeout: Duration) -> Result<(Timing, Vec<u8>), Failure> {
        Ok((self.ask(&format!("check {case}"), 0, timeout)?, Vec::new()))
    }

    fn time(
        &mut self,
        case: &str,
        lead_in: u32,
        iterations: u32,
        timeout: Duration,
    ) -> Result<Timing, Failure> {
        self.ask(&format!("time {case} {iterations} {lead_in}"), lead_in, timeout)
    }
}
