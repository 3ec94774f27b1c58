//! Giving several processes short turns on one core, so that they all meet the same machine.

use std::{
    ops::RangeInclusive,
    path::Path,
    time::{Duration, Instant},
};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use run_format::Failure;

use crate::os::stopwatch::{Paused, Reading};

/// A process's claim on the core.
#[derive(Debug, Clone, Copy)]
pub(super) struct Share {
    pub(super) turn: Duration,
    /// A guess at the whole run's time.
    pub(super) expected_ns: u64,
}

/// A stretch between two turns of a process.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pause {
    length: Duration,
    /// How much the process had written to standard error by then.
    stderr_bytes: u64,
}

pub(super) struct Entrant<'a> {
    process: Paused<'a>,
    share: Share,
    stderr: &'a Path,
    pauses: Vec<Pause>,
    paused_at: Option<Instant>,
    /// From 0 to 1, and drawn anew for each turn. In a fixed order, a row would always find the caches as the same
    /// other row left them.
    jitter: f64,
}

type Finish = Result<(Reading, Vec<Pause>), Failure>;

impl<'a> Entrant<'a> {
    pub(super) fn new(process: Paused<'a>, share: Share, stderr: &'a Path) -> Self {
        Self { process, share, stderr, pauses: Vec::new(), paused_at: None, jitter: 0.5 }
    }

    /// How far it will be at some point of its next turn, where 1 is its expected end.
    fn progress(&self) -> f64 {
        (self.process.ran() + self.share.turn.mul_f64(self.jitter)).as_nanos() as f64
            / self.share.expected_ns.max(1) as f64
    }

    fn take_turn(&mut self) -> Option<Finish> {
        if let Some(paused_at) = self.paused_at {
            let stderr_bytes = self.stderr.metadata().map_or(0, |facts| facts.len());
            self.pauses.push(Pause { length: paused_at.elapsed(), stderr_bytes });
        }
        let result = self.process.take_turn(self.share.turn);
        self.paused_at = Some(Instant::now());
        Some(result?.map(|reading| (reading, std::mem::take(&mut self.pauses))))
    }
}

/// Runs them all to their end. The one that is furthest behind goes next, so that each is spread over the whole
/// round.
pub(super) fn run(entrants: Vec<Result<Entrant, Failure>>) -> Vec<Finish> {
    let (mut running, mut finished) = (Vec::new(), Vec::new());
    for (slot, entrant) in entrants.into_iter().enumerate() {
        match entrant {
            Ok(entrant) => running.push((slot, entrant)),
            Err(failure) => finished.push((slot, Err(failure))),
        }
    }
    // The entrants come in shuffled order, so one seed serves every round.
    let mut random = StdRng::seed_from_u64(0);
    while let Some(next) =
        (0..running.len()).min_by(|&a, &b| running[a].1.progress().total_cmp(&running[b].1.progress()))
    {
        running[next].1.jitter = random.random();
        if let Some(finish) = running[next].1.take_turn() {
            finished.push((running.remove(next).0, finish));
        }
    }
    finished.sort_by_key(|&(slot, _)| slot);
    finished.into_iter().map(|(_, finish)| finish).collect()
}

/// The CPU time within the module's `_start`. The guest's clock read `guest_ns` for that, pauses and all.
///
/// A pause fell within `_start` if standard error then ended `between_marks`. What the guest's clock did not see,
/// less the other pauses, is start-up.
pub(super) fn execution_ns(
    reading: &Reading,
    guest_ns: u64,
    pauses: &[Pause],
    between_marks: &RangeInclusive<u64>,
) -> Option<u64> {
    let outside = pauses.iter().filter(|pause| !between_marks.contains(&pause.stderr_bytes));
    let paused_ns = outside.map(|pause| pause.length).sum::<Duration>().as_nanos() as u64;
    let start_up_ns = reading.ns.checked_sub(guest_ns)?.checked_sub(paused_ns)?;
    reading.cpu_ns.checked_sub(start_up_ns)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_pause_counts_as_execution_or_as_start_up() {
        // 6 ms of start-up, 10 of execution and 1 of exit, with a pause of 100 ms after every 4 ms.
        let pauses =
            [0, 50, 70, 120].map(|stderr_bytes| Pause { length: Duration::from_millis(100), stderr_bytes });
        let reading = Reading {
            status: Default::default(),
            ns: 417_000_000,
            cpu_ns: 17_000_000,
            queued_ns: 0,
            peak_bytes: 0,
            read_from_disk: false,
        };
        assert_eq!(execution_ns(&reading, 210_000_000, &pauses, &(50..=70)), Some(10_000_000));
        // An engine that holds its output back gives no split, rather than a wrong one.
        assert_eq!(execution_ns(&reading, 210_000_000, &pauses, &(200..=200)), None);
    }
}
