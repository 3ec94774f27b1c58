//! A mean of logarithms with its uncertainty.

use crate::stopping::Stopping;

/// An estimate of a ratio or a time, held as its logarithm.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Estimate {
    log: f64,
    /// Absent when nothing bounds it, as when it rests on one process.
    error: Option<Error>,
}

#[derive(Debug, Clone, Copy)]
struct Error {
    variance: f64,
    degrees_of_freedom: f64,
    stopping: Stopping,
    /// How far it may be off for a reason that more processes would not cure. It is added to each side of the interval.
    bias: f64,
}

impl Estimate {
    /// It has no interval without a degree of freedom.
    pub(crate) fn new(log: f64, variance: f64, degrees_of_freedom: usize, stopping: Stopping) -> Self {
        let error = Error { variance, degrees_of_freedom: degrees_of_freedom as f64, stopping, bias: 0.0 };
        Self { log, error: (degrees_of_freedom > 0).then_some(error) }
    }

    /// The mean of one logarithm per process.
    pub(crate) fn from_processes(logs: &[f64], stopping: Stopping) -> Self {
        let count = logs.len() as f64;
        let log = logs.iter().sum::<f64>() / count;
        let squares: f64 = logs.iter().map(|value| (value - log).powi(2)).sum();
        Self::new(log, squares / (count - 1.0) / count, logs.len().saturating_sub(1), stopping)
    }

    /// A weighted sum of independent estimates, with the Welch-Satterthwaite degrees of freedom.
    pub(crate) fn weighted_sum(terms: &[(f64, Self)]) -> Self {
        let log = terms.iter().map(|(weight, term)| weight * term.log).sum();
        let (mut variance, mut denominator, mut bias) = (0.0, 0.0, 0.0);
        let (mut fewest, mut stopping) = (f64::INFINITY, Stopping::Fixed);
        for (weight, term) in terms {
            let Some(error) = term.error else { return Self { log, error: None } };
            let share = weight * weight * error.variance;
            variance += share;
            denominator += share * share / error.degrees_of_freedom;
            bias += weight.abs() * error.bias;
            fewest = fewest.min(error.degrees_of_freedom);
            stopping = stopping.max(error.stopping);
        }
        let welch = if denominator > 0.0 { variance * variance / denominator } else { fewest };
        // When few processes agree by chance, Welch's formula trusts the larger sample too much: 3
        // processes against 10 doubled the false alarms in simulation. Equal counts never pass this cap.
        let degrees_of_freedom = welch.min(fewest * terms.len() as f64);
        Self { log, error: Some(Error { variance, degrees_of_freedom, stopping, bias }) }
    }

    /// The same value, which may be off by any factor within `range`. Nothing bounds it if that is unknown.
    pub(crate) fn allowing_for(self, range: Option<[f64; 2]>) -> Self {
        let error = self.error.zip(range).map(|(error, [low, high])| Error {
            bias: error.bias + low.ln().abs().max(high.ln().abs()),
            ..error
        });
        Self { error, ..self }
    }

    pub(crate) fn value(self) -> f64 {
        self.log.exp()
    }

    /// The interval that misses the true value with probability `risk`.
    pub(crate) fn interval(self, risk: f64) -> Option<[f64; 2]> {
        let Error { variance, degrees_of_freedom, stopping, bias } = self.error?;
        let half_width = stopping.critical_value(degrees_of_freedom, risk)? * variance.sqrt() + bias;
        let interval = [(self.log - half_width).exp(), (self.log + half_width).exp()];
        interval[1].is_finite().then_some(interval)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(logs: &[f64]) -> Estimate {
        Estimate::from_processes(logs, Stopping::Fixed)
    }

    #[test]
    fn the_interval_is_students() {
        // Mean 3 and standard error sqrt(1/2); t for 4 degrees of freedom is 2.776445.
        let [low, high] = of(&[1.0, 2.0, 3.0, 4.0, 5.0]).interval(0.05).unwrap();
        assert!((low.ln() - 1.036757).abs() < 1e-5 && (high.ln() - 4.963243).abs() < 1e-5);
    }

    #[test]
    fn one_process_gives_no_interval_even_in_a_sum() {
        let (one, two) = (of(&[0.1]), of(&[0.1, 0.2]));
        assert_eq!(one.interval(0.05), None);
        assert_eq!(Estimate::weighted_sum(&[(0.5, one), (0.5, two)]).interval(0.05), None);
    }

    #[test]
    fn a_difference_has_welchs_degrees_of_freedom() {
        // The means have variances 1/3 and 4/3, so (5/3)^2 / ((1/9) / 2 + (16/9) / 2) = 50/17.
        let a = of(&[1.0, 2.0, 3.0]);
        let b = of(&[2.0, 4.0, 6.0]);
        let error = Estimate::weighted_sum(&[(-1.0, a), (1.0, b)]).error.unwrap();
        assert!((error.variance - 5.0 / 3.0).abs() < 1e-12);
        assert!((error.degrees_of_freedom - 50.0 / 17.0).abs() < 1e-12);
    }

    #[test]
    fn an_allowance_widens_both_sides_by_its_further_end() {
        let exact = of(&[0.0, 0.0]);
        let [low, high] = exact.allowing_for(Some([0.8, 1.1])).interval(0.05).unwrap();
        assert!((low - 0.8).abs() < 1e-12 && (high - 1.25).abs() < 1e-12);
        assert_eq!(exact.allowing_for(None).interval(0.05), None);
    }
}
