//! How the rule that ended a run widens its intervals.
//!
//! Student's interval assumes that the number of processes was fixed beforehand. A run that looks at its figures after
//! each pass, and stops when it likes them, would otherwise be wrong more often than it claims.

use run_format::Request;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// Runs that stop when their intervals are narrow tend to stop when the processes agree by chance. The simulation
/// shows that taking this share of the risk makes up for that.
const RISK_SHARE_UNTIL_NARROW: f64 = 0.4;
/// The confidence sequence is valid for any value. It is narrowest for changes of about `1 / sqrt` of this many
/// standard deviations from the threshold, which a few quiet processes can show.
const PRIOR_PRECISION: f64 = 0.01;

/// In order of the width that each gives an interval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stopping {
    /// The figures had no say in the number of passes.
    #[default]
    Fixed,
    /// Their spread had.
    WhenNarrow,
    /// Their values had, as under a gate.
    WhenDecided,
}

impl Stopping {
    /// For the passes that rank the rows. A gate has no say in those.
    pub(crate) fn of_ranking(request: &Request) -> Self {
        match request.precision.or(request.sufficient_precision) {
            Some(_) => Self::WhenNarrow,
            None => Self::Fixed,
        }
    }

    /// How many standard errors an interval reaches, if it is to miss with probability `risk`. `None` if so few
    /// processes give no such interval.
    pub(crate) fn critical_value(self, degrees_of_freedom: f64, risk: f64) -> Option<f64> {
        match self {
            Self::Fixed => students_t(degrees_of_freedom, risk),
            Self::WhenNarrow => students_t(degrees_of_freedom, risk * RISK_SHARE_UNTIL_NARROW),
            Self::WhenDecided => confidence_sequence(degrees_of_freedom, risk),
        }
    }
}

fn students_t(degrees_of_freedom: f64, risk: f64) -> Option<f64> {
    Some(-StudentsT::new(0.0, 1.0, degrees_of_freedom).ok()?.inverse_cdf(risk / 2.0))
}

/// The risk is that of missing the truth at *any* look, however many there are. This is the t statistic at which the
/// likelihood ratio, mixed over a normal distribution of effect sizes, reaches `1 / risk`; Ville's inequality does
/// the rest (Lai, 1976; Wang and Ramdas, 2023).
fn confidence_sequence(degrees_of_freedom: f64, risk: f64) -> Option<f64> {
    let count = degrees_of_freedom + 1.0;
    let shrinkage = PRIOR_PRECISION / (PRIOR_PRECISION + count);
    let level = (risk * risk * shrinkage).powf(1.0 / count);
    (level > shrinkage).then(|| (degrees_of_freedom * (1.0 - level) / (level - shrinkage)).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_hold_in_the_far_tail_that_many_cases_need() {
        for degrees_of_freedom in [1.0, 1.3, 2.0, 2.7, 4.0, 7.9, 30.0, 400.0] {
            let student = StudentsT::new(0.0, 1.0, degrees_of_freedom).unwrap();
            for risk in [0.05, 1e-3, 1e-5, 1e-7] {
                let tails = 2.0 * student.sf(students_t(degrees_of_freedom, risk).unwrap());
                assert!((tails / risk - 1.0).abs() < 0.01, "{degrees_of_freedom} {risk}: {tails}");
            }
        }
    }

    #[test]
    fn at_the_critical_value_the_likelihood_ratio_is_the_inverse_of_the_risk() {
        for (count, risk) in [(3.0, 0.05), (10.0, 1e-4), (500.0, 0.05)] {
            let t = confidence_sequence(count - 1.0, risk).unwrap();
            // A sample with a standard deviation of 1 and this t statistic.
            let (sum, squares) = (t * f64::sqrt(count), count - 1.0 + t * t);
            let scaled = (count + PRIOR_PRECISION) * squares;
            let ratio = (PRIOR_PRECISION / (count + PRIOR_PRECISION)).sqrt()
                * (scaled / (scaled - sum * sum)).powf(count / 2.0);
            assert!((ratio * risk - 1.0).abs() < 1e-6, "{count}: {ratio}");
        }
        assert_eq!(confidence_sequence(1.0, 0.05), None);
    }
}
