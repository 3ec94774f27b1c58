//! What reading the clock adds to a time that is the sum of many short intervals. An empty interval is timed after each
//! of them, so both kinds meet the machine in the same state.

/// An empty interval that is so much longer than the shortest was interrupted. The margin allows for a coarse clock.
const INTERRUPTED_FACTOR: u64 = 4;
const INTERRUPTED_MARGIN_NS: u64 = 2000;

pub(crate) struct ClockCost {
    intervals: u64,
    /// The count and the sum of the empty intervals that were not interrupted.
    samples: u64,
    sampled_ns: u64,
    shortest_ns: u64,
}

impl ClockCost {
    pub(crate) const fn new() -> Self {
        Self { intervals: 0, samples: 0, sampled_ns: 0, shortest_ns: u64::MAX }
    }

    /// Counts one timed interval, with the length of the empty one that followed it.
    pub(crate) fn add(&mut self, empty_ns: u64) {
        self.intervals += 1;
        // This one shows that all before it were interrupted.
        if is_interrupted(self.shortest_ns, empty_ns) {
            self.samples = 0;
            self.sampled_ns = 0;
        }
        self.shortest_ns = self.shortest_ns.min(empty_ns);
        if !is_interrupted(empty_ns, self.shortest_ns) {
            self.samples += 1;
            self.sampled_ns += empty_ns;
        }
    }

    /// The sum of the timed intervals, less the clock's share. Each keeps at least a nanosecond, since work that is lost
    /// in the clock's noise still took some time.
    pub(crate) fn taken_from(&self, timed_ns: u64) -> u64 {
        let cost_ns =
            u128::from(self.sampled_ns) * u128::from(self.intervals) / u128::from(self.samples.max(1));
        timed_ns.saturating_sub(cost_ns as u64).max(self.intervals)
    }
}

fn is_interrupted(empty_ns: u64, shortest_ns: u64) -> bool {
    empty_ns > shortest_ns.saturating_mul(INTERRUPTED_FACTOR).saturating_add(INTERRUPTED_MARGIN_NS)
}
