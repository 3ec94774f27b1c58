//! Splitting a run's time into start-up and execution. The guest's clock runs on through pauses and through waits
//! for a core, and both must come out of what it read.

use std::ops::RangeInclusive;

use crate::os::stopwatch::Reading;

/// From the process's start to its end, on the clock.
pub(super) fn span_ns(reading: &Reading) -> u64 {
    let ends = reading.turns.first().zip(reading.turns.last());
    ends.map_or(0, |(first, last)| last.began_ns + last.length_ns - first.began_ns)
}

/// A part of the process's turns, less its share of their waits for a core.
pub(super) fn without_waits(reading: &Reading, part_ns: u64) -> u64 {
    let turns_ns: u64 = reading.turns.iter().map(|turn| turn.length_ns).sum();
    (part_ns as f64 * (reading.ns as f64 / turns_ns.max(1) as f64).min(1.0)).round() as u64
}

/// The time within the module's `_start`, for which the guest's clock read `guest_ns`.
///
/// A pause fell within `_start` if standard error then ended `between_marks`. What the guest's clock did not see,
/// less the other pauses, is start-up.
pub(super) fn execution_ns(
    reading: &Reading,
    guest_ns: u64,
    between_marks: &RangeInclusive<u64>,
) -> Option<u64> {
    if reading.turns.len() == 1 {
        return Some(without_waits(reading, guest_ns).min(reading.ns));
    }
    let mut start_up_ns = span_ns(reading).checked_sub(guest_ns)?;
    for [turn, next] in reading.turns.array_windows() {
        if !between_marks.contains(&turn.stderr_bytes) {
            start_up_ns =
                start_up_ns.checked_sub(next.began_ns.saturating_sub(turn.began_ns + turn.length_ns))?;
        }
    }
    reading.ns.checked_sub(without_waits(reading, start_up_ns))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::stopwatch::Turn;

    const MS: u64 = 1_000_000;

    /// 6 ms of start-up, 10 of execution and 1 of exit, with a pause of 100 ms after every 4 ms. Waiting for a core
    /// makes each turn `stretch` times as long.
    fn reading(stretch: u64) -> Reading {
        let turns = (0..).zip([(4, 0), (4, 50), (4, 70), (4, 120), (1, u64::MAX)]).map(
            |(index, (ms, stderr_bytes))| Turn {
                began_ns: index * (100 + 4 * stretch) * MS,
                length_ns: ms * stretch * MS,
                stderr_bytes,
            },
        );
        let (status, turns) = (Default::default(), turns.collect());
        Reading { status, ns: 17 * MS, cpu_ns: 17 * MS, peak_bytes: 0, read_from_disk: false, turns }
    }

    #[test]
    fn no_pause_or_wait_counts_as_execution_or_as_start_up() {
        assert_eq!(execution_ns(&reading(1), 210 * MS, &(50..=70)), Some(10 * MS));
        assert_eq!(execution_ns(&reading(3), 230 * MS, &(50..=70)), Some(10 * MS));
        // An engine that holds its output back gives no split, rather than a wrong one.
        assert_eq!(execution_ns(&reading(1), 210 * MS, &(200..=200)), None);
    }
}
