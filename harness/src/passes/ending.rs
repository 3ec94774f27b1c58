//! When a run has had enough passes.

use run_format::{Ending, Request};

/// An interval from fewer passes is too wide to say anything.
const FEWEST_PASSES: u32 = 3;
/// Fewer agree too often by chance for a run to stop on their word.
const FEWEST_TO_STOP_EARLY: u32 = 4;
const LONGEST_DEFAULT_SECONDS: f64 = 30.0 * 60.0;
/// A whole program gives few samples in a pass. So a run that is being filled goes on to this many passes, while they
/// fit in this time, which with the survey is about a minute.
const PROGRAM_PASSES: u32 = 10;
const PROGRAM_SECONDS: f64 = 46.0;
/// Unless it is given a budget, a gate measures for this long, or for as long as this many whole passes would take.
const GATE_SECONDS: f64 = 90.0;
const GATE_PASSES: f64 = 40.0;

/// Why the run should take no more passes of everything, if it should not.
pub(super) fn after(
    request: &Request,
    pass_seconds: &[f64],
    widest_interval: impl Fn() -> Option<f64>,
) -> Option<Ending> {
    let passes = pass_seconds.len() as u32;
    let spent: f64 = pass_seconds.iter().sum();
    let after_another = spent + spent / f64::from(passes);
    let is_within = |wanted: f64| widest_interval().is_some_and(|width| width <= wanted);
    if passes >= FEWEST_TO_STOP_EARLY && request.sufficient_precision.is_some_and(is_within) {
        return Some(Ending::PrecisionReached);
    }
    let wants_more = !request.workload.programs().is_empty()
        && passes < PROGRAM_PASSES
        && after_another <= PROGRAM_SECONDS;
    let has_time_to_fill = request.fill_seconds.is_some_and(|seconds| after_another <= seconds || wants_more);
    if passes >= request.passes && !has_time_to_fill {
        match request.precision {
            None => return Some(Ending::Planned),
            Some(wanted) if is_within(wanted) => return Some(Ending::PrecisionReached),
            Some(_) => {}
        }
    }
    (passes >= FEWEST_PASSES && after_another > budget_seconds(request)?).then_some(Ending::TimeBudgetSpent)
}

pub(super) fn budget_seconds(request: &Request) -> Option<f64> {
    request.time_budget_seconds.or(request.precision.map(|_| LONGEST_DEFAULT_SECONDS))
}

/// For all of a gated run's passes together.
pub(super) fn gate_budget_seconds(request: &Request, pass_seconds: &[f64]) -> f64 {
    let spent: f64 = pass_seconds.iter().sum();
    let by_default =
        (GATE_PASSES * spent / pass_seconds.len() as f64).clamp(GATE_SECONDS, LONGEST_DEFAULT_SECONDS);
    request.time_budget_seconds.unwrap_or(spent + by_default)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ending_after(
        passes: usize,
        precision: Option<f64>,
        budget: Option<f64>,
        width: f64,
    ) -> Option<Ending> {
        let request = Request { passes: 5, precision, time_budget_seconds: budget, ..Request::default() };
        after(&request, &vec![10.0; passes], || Some(width))
    }

    #[test]
    fn a_plain_run_ends_as_planned() {
        assert_eq!(ending_after(4, None, None, 0.5), None);
        assert_eq!(ending_after(5, None, None, 0.5), Some(Ending::Planned));
    }

    #[test]
    fn a_short_run_gets_the_passes_that_fill_its_time() {
        let request = Request { passes: 5, fill_seconds: Some(20.0), ..Request::default() };
        let ending_after = |passes, seconds| after(&request, &vec![seconds; passes], || None);
        assert_eq!([ending_after(9, 2.0), ending_after(10, 2.0)], [None, Some(Ending::Planned)]);
        assert_eq!([ending_after(4, 60.0), ending_after(5, 60.0)], [None, Some(Ending::Planned)]);
    }

    #[test]
    fn a_default_run_stops_once_it_is_precise_enough() {
        let request = Request {
            passes: 6,
            fill_seconds: Some(20.0),
            sufficient_precision: Some(0.01),
            ..Request::default()
        };
        let ending_after = |passes, width| after(&request, &vec![1.0; passes], || Some(width));
        assert_eq!([ending_after(3, 0.001), ending_after(4, 0.01)], [None, Some(Ending::PrecisionReached)]);
        assert_eq!([ending_after(19, 0.011), ending_after(20, 0.011)], [None, Some(Ending::Planned)]);
    }

    #[test]
    fn precision_adds_passes_but_never_ends_a_run_early() {
        assert_eq!(ending_after(4, Some(0.01), None, 0.001), None);
        assert_eq!(ending_after(9, Some(0.01), None, 0.02), None);
        assert_eq!(ending_after(9, Some(0.01), None, 0.01), Some(Ending::PrecisionReached));
    }

    #[test]
    fn the_budget_ends_a_run_but_not_before_three_passes() {
        assert_eq!(ending_after(2, None, Some(1.0), 0.5), None);
        assert_eq!(ending_after(3, None, Some(1.0), 0.5), Some(Ending::TimeBudgetSpent));
        assert_eq!(ending_after(8, Some(0.01), Some(95.0), 0.5), None);
        assert_eq!(ending_after(9, Some(0.01), Some(95.0), 0.5), Some(Ending::TimeBudgetSpent));
        assert_eq!(ending_after(180, Some(0.01), None, 0.5), Some(Ending::TimeBudgetSpent));
    }
}
