//! A long-lived process that runs cases on request.

mod process;
#[cfg(test)]
mod tests;

use std::time::Duration;

use analysis::run::Failure;

pub(crate) use process::ProcessWorker;

/// After a failure a worker is in an unknown state, and must be dropped.
pub(crate) trait Worker {
    /// Runs one iteration and returns what it printed.
    fn check(&mut self, case: &str, patience: Duration) -> Result<(Timing, Vec<u8>), Failure>;

    /// Runs `lead_in` iterations to refill the caches, then times `iterations` more.
    fn time(
        &mut self,
        case: &str,
        lead_in: u32,
        iterations: u32,
        patience: Duration,
    ) -> Result<Timing, Failure>;

    /// The most memory that it has held, if that is known.
    fn peak_bytes(&self) -> Option<u64> {
        None
    }
}

/// The time of some iterations, and what each of them did.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Timing {
    pub(crate) ns: u64,
    pub(crate) work: Work,
}

/// What the driver saw one iteration do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Work {
    pub(crate) asserts: u64,
    pub(crate) prints: u64,
    pub(crate) random_bytes: u64,
    pub(crate) allocated_bytes: u64,
}

impl Work {
    /// How this differs from the reference's work by more than a 32-bit target explains. Such a
    /// target has smaller structures, and skips the odd assert on sizes that it cannot express.
    pub(crate) fn differs_from(self, reference: Self) -> Option<String> {
        let is_far = |ours: u64, theirs: u64| ours.max(theirs) as f64 > ours.min(theirs) as f64 * 1.5;
        let (what, ours, theirs) = if self.random_bytes != reference.random_bytes {
            ("random bytes", self.random_bytes, reference.random_bytes)
        } else if is_far(self.asserts, reference.asserts) {
            ("asserts", self.asserts, reference.asserts)
        } else if is_far(self.allocated_bytes, reference.allocated_bytes) {
            ("bytes allocated", self.allocated_bytes, reference.allocated_bytes)
        } else {
            return None;
        };
        Some(format!("{ours} {what} against the reference's {theirs}"))
    }
}
