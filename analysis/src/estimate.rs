//! A mean of logarithms with its uncertainty.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// An estimate of a ratio or a time, held as its logarithm.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Estimate {
    log: f64,
    /// Absent when it rests on one process, which says nothing about the next.
    error: Option<Error>,
}

#[derive(Debug, Clone, Copy)]
struct Error {
    variance: f64,
    degrees_of_freedom: f64,
}

impl Estimate {
    /// The mean of one logarithm per process.
    pub(crate) fn from_processes(logs: &[f64]) -> Self {
        let count = logs.len() as f64;
        let log = logs.iter().sum::<f64>() / count;
        let squares: f64 = logs.iter().map(|value| (value - log).powi(2)).sum();
        let error = (logs.len() > 1)
            .then(|| Error { variance: squares / (count - 1.0) / count, degrees_of_freedom: count - 1.0 });
        Self { log, error }
    }

    /// A weighted sum of independent estimates, with the Welch-Satterthwaite degrees of freedom.
    pub(crate) fn weighted_sum(terms: &[(f64, Self)]) -> Self {
        let log = terms.iter().map(|(weight, term)| weight * term.log).sum();
        let sums = terms.iter().try_fold((0.0, 0.0), |(variance, denominator), (weight, term)| {
            let error = term.error?;
            let share = weight * weight * error.variance;
            Some((variance + share, denominator + share * share / error.degrees_of_freedom))
        });
        // When few processes agree by chance, Welch's formula trusts the larger sample too much: 3
        // processes against 10 doubled the false alarms in simulation. Equal counts never pass this cap.
        let fewest =
            terms.iter().filter_map(|(_, term)| Some(term.error?.degrees_of_freedom)).reduce(f64::min);
        let error = sums.zip(fewest).map(|((variance, denominator), fewest)| {
            let welch = if denominator > 0.0 { variance * variance / denominator } else { fewest };
            Error { variance, degrees_of_freedom: welch.min(fewest * terms.len() as f64) }
        });
        Self { log, error }
    }

    pub(crate) fn value(self) -> f64 {
        self.log.exp()
    }

    /// Student's t interval, which misses the true value with probability `risk`.
    pub(crate) fn interval(self, risk: f64) -> Option<[f64; 2]> {
        let error = self.error?;
        let half_width = critical_t(error.degrees_of_freedom, risk)? * error.variance.sqrt();
        let interval = [(self.log - half_width).exp(), (self.log + half_width).exp()];
        interval[1].is_finite().then_some(interval)
    }
}

fn critical_t(degrees_of_freedom: f64, risk: f64) -> Option<f64> {
    Some(-StudentsT::new(0.0, 1.0, degrees_of_freedom).ok()?.inverse_cdf(risk / 2.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_students() {
        // Mean 3 and standard error sqrt(1/2); t for 4 degrees of freedom is 2.776445.
        let [low, high] = Estimate::from_processes(&[1.0, 2.0, 3.0, 4.0, 5.0]).interval(0.05).unwrap();
        assert!((low.ln() - 1.036757).abs() < 1e-5 && (high.ln() - 4.963243).abs() < 1e-5);
    }

    #[test]
    fn one_process_gives_no_interval_even_in_a_sum() {
        let (one, two) = (Estimate::from_processes(&[0.1]), Estimate::from_processes(&[0.1, 0.2]));
        assert_eq!(one.interval(0.05), None);
        assert_eq!(Estimate::weighted_sum(&[(0.5, one), (0.5, two)]).interval(0.05), None);
    }

    #[test]
    fn a_difference_has_welchs_degrees_of_freedom() {
        // The means have variances 1/3 and 4/3, so (5/3)^2 / ((1/9) / 2 + (16/9) / 2) = 50/17.
        let a = Estimate::from_processes(&[1.0, 2.0, 3.0]);
        let b = Estimate::from_processes(&[2.0, 4.0, 6.0]);
        let error = Estimate::weighted_sum(&[(-1.0, a), (1.0, b)]).error.unwrap();
        assert!((error.variance - 5.0 / 3.0).abs() < 1e-12);
        assert!((error.degrees_of_freedom - 50.0 / 17.0).abs() < 1e-12);
    }

    #[test]
    fn critical_values_hold_in_the_far_tail_that_many_cases_need() {
        for degrees_of_freedom in [1.0, 1.3, 2.0, 2.7, 4.0, 7.9, 30.0, 400.0] {
            let student = StudentsT::new(0.0, 1.0, degrees_of_freedom).unwrap();
            for risk in [0.05, 1e-3, 1e-5, 1e-7] {
                let tails = 2.0 * student.sf(critical_t(degrees_of_freedom, risk).unwrap());
                assert!((tails / risk - 1.0).abs() < 0.01, "{degrees_of_freedom} {risk}: {tails}");
            }
        }
    }
}
