//! Taking a worker's wait for a core out of the time that its own clock gave.
//!
//! The kernel tells how long the worker ran and waited during a whole request. It does not tell whether a wait fell
//! within the timed part or around it, so the answer lies between two bounds, and the CPU time decides where.

use crate::os::usage::Usage;

/// The most that a worker is taken to wait outside its clock: for its turn after it is woken, and again to be frozen.
const MOST_WAIT_OUTSIDE_NS: f64 = 8e6;

/// `guest_ns` is by the guest's clock, and `timed_share` is the most of the request's work that it can have covered.
/// A sleep stays in, as it is neither running nor waiting for a core.
pub(super) fn without_waits(guest_ns: u64, timed_share: f64, Usage { run_ns, wait_ns }: Usage) -> u64 {
    let (guest, run, wait) = (guest_ns as f64, run_ns as f64, wait_ns as f64);
    // A long request may do untimed work that we do not know of, but its many waits fall evenly over all of it.
    let spread_evenly = guest * run / (run + (wait - MOST_WAIT_OUTSIDE_NS).max(0.0)).max(1.0);
    let estimate = (timed_share * run).min(spread_evenly);
    (estimate.round() as u64).clamp(guest_ns.saturating_sub(wait_ns), guest_ns)
}

/// The share of a slice's iterations that are timed.
pub(super) fn timed_share(iterations: u32, lead_in: u32) -> f64 {
    f64::from(iterations) / (f64::from(iterations) + f64::from(lead_in))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn milliseconds(guest: f64, timed_share: f64, run: f64, wait: f64) -> f64 {
        let [guest, run_ns, wait_ns] = [guest, run, wait].map(|milliseconds| (milliseconds * 1e6) as u64);
        without_waits(guest, timed_share, Usage { run_ns, wait_ns }) as f64 / 1e6
    }

    #[test]
    fn only_a_wait_within_the_clock_is_taken_out() {
        assert_eq!(milliseconds(2.0, 0.8, 2.6, 0.0), 2.0, "an idle machine");
        assert_eq!(milliseconds(2.0, 0.8, 2.6, 4.0), 2.0, "it waited before it began");
        assert_eq!(milliseconds(6.0, 0.8, 2.5, 4.0), 2.0, "it waited in the slice");
        assert_eq!(milliseconds(6.0, 0.8, 2.5, 7.0), 2.0, "it waited in both places");
        assert_eq!(milliseconds(200.0, 1.0, 100.0, 103.0), 100.0, "a long slice");
    }

    #[test]
    fn a_sleep_stays_in() {
        assert_eq!(milliseconds(10.0, 1.0, 1.0, 0.0), 10.0);
        assert_eq!(milliseconds(14.0, 1.0, 1.0, 4.0), 10.0);
    }

    #[test]
    fn untimed_work_is_not_charged_for_the_waits_of_a_long_request() {
        assert_eq!(milliseconds(200.0, 1.0, 400.0, 408.0), 100.0);
    }
}
