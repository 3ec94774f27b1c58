//! Giving several processes short turns on one core, so that they all meet the same machine.

use std::time::Duration;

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

pub(super) struct Entrant<'a> {
    process: Paused<'a>,
    share: Share,
    /// From 0 to 1, and drawn anew for each turn. In a fixed order, a row would always find the caches as the same
    /// other row left them.
    jitter: f64,
}

type Finish = Result<Reading, Failure>;

impl<'a> Entrant<'a> {
    pub(super) fn new(process: Paused<'a>, share: Share) -> Self {
        Self { process, share, jitter: 0.5 }
    }

    /// How far it will be at some point of its next turn, where 1 is its expected end.
    fn progress(&self) -> f64 {
        (self.process.ran() + self.share.turn.mul_f64(self.jitter)).as_nanos() as f64
            / self.share.expected_ns.max(1) as f64
    }

    fn take_turn(&mut self) -> Option<Finish> {
        self.process.take_turn(self.share.turn)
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
