//! The arithmetic that takes the clock's cost out of Criterion's batched loops.

#[path = "../guest/clock_cost.rs"]
mod clock_cost;

fn corrected(timed_ns: u64, empty_intervals: &[u64]) -> u64 {
    let mut cost = clock_cost::ClockCost::new();
    for &empty_ns in empty_intervals {
        cost.add(empty_ns);
    }
    cost.taken_from(timed_ns)
}

#[test]
fn an_interrupted_reading_is_not_taken_for_the_clocks_cost() {
    assert_eq!(corrected(1000, &[90, 4_000_000, 110]), 700);
    assert_eq!(corrected(1000, &[4_000_000, 90, 110]), 700);
}

#[test]
fn a_coarse_clock_costs_its_mean() {
    assert_eq!(corrected(3000, &[0, 1000, 0, 0]), 2000);
}

#[test]
fn each_interval_keeps_a_nanosecond() {
    assert_eq!(corrected(150, &[100, 100]), 2);
}
