//! A long-lived process that runs cases on request.

mod benchmarks;
mod library;
mod process;
#[cfg(test)]
mod tests;
mod waits;

use std::time::Duration;

use run_format::Failure;

use crate::workload::Counter;
pub(crate) use benchmarks::BenchmarkWorker;
pub(crate) use library::LibraryWorker;
pub(crate) use process::ProcessWorker;

/// After a failure a worker is in an unknown state, and must be dropped.
pub(crate) trait Worker {
    /// Runs one iteration and returns what it printed.
    fn check(&mut self, case: &str, timeout: Duration) -> Result<(Timing, Vec<u8>), Failure>;

    /// Runs `lead_in` iterations to refill the caches, then times `iterations` more. A benchmark whose inputs are slow
    /// to make may run fewer.
    fn time(
        &mut self,
        case: &str,
        lead_in: u32,
        iterations: u32,
        timeout: Duration,
    ) -> Result<Timing, Failure>;

    /// The most memory that it has held, if that is known.
    fn peak_bytes(&self) -> Option<u64> {
        None
    }
}

/// The time of some iterations, and what each of them did.
#[derive(Debug, Clone)]
pub(crate) struct Timing {
    pub(crate) ns: u64,
    /// How many really ran, which is at least 1.
    pub(crate) iterations: u32,
    pub(crate) counts: Counts,
}

impl Timing {
    pub(crate) fn iteration_ns(&self) -> f64 {
        self.ns as f64 / f64::from(self.iterations)
    }
}

/// What one iteration did, with a count for each of the workload's [`Counter`]s.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Counts(pub(crate) Vec<u64>);

impl Counts {
    /// How these differ from the reference's by more than the workload tolerates.
    pub(crate) fn difference_from(&self, reference: &Self, counters: &[Counter]) -> Option<String> {
        let mut all = counters.iter().zip(self.0.iter().zip(&reference.0));
        let (counter, (ours, theirs)) = all.find(|&(counter, (&ours, &theirs))| {
            counter.tolerance.is_finite()
                && ours.max(theirs) as f64 > ours.min(theirs) as f64 * counter.tolerance
        })?;
        Some(format!("{ours} {} against the reference's {theirs}", counter.name))
    }

    /// The most that a verified iteration takes over a timed one.
    pub(crate) fn verifying_ns(&self, counters: &[Counter]) -> f64 {
        counters.iter().zip(&self.0).map(|(counter, &count)| counter.verifying_ns * count as f64).sum()
    }
}
