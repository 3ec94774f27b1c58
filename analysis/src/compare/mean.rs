//! A ratio of arithmetic means, which is what a user feels over many runs: one slow run in six counts in full.

use std::collections::BTreeMap;

use crate::{estimate::Estimate, formatting, stopping::Stopping};

/// The times of two rows in one pass.
#[derive(Debug, Clone, Copy)]
pub(super) struct Observation {
    pub(super) pass: u32,
    /// Set if the pass was one of those that try each layout in turn.
    pub(super) layout: Option<u32>,
    pub(super) a: f64,
    pub(super) b: f64,
}

pub(super) struct Mean {
    log: f64,
    /// Each pass's share of the error in `log`. Passes are independent, but a pass's luck is shared by its cases.
    errors: BTreeMap<u32, f64>,
    degrees_of_freedom: usize,
}

impl Mean {
    /// B's mean over A's. Every layout weighs the same, and what differs between layouts is no error of measurement.
    /// The error is the usual one of a stratified ratio estimator (Cochran, Sampling Techniques, chapter 6).
    pub(super) fn ratio(observations: &[Observation]) -> Option<Self> {
        let layouts = formatting::grouped(observations.iter().map(|seen| (seen.layout, *seen)));
        let means = Vec::from_iter(layouts.iter().map(|(_, passes)| means_of(passes)));
        let [total_a, total_b] = [0, 1].map(|side| means.iter().map(|mean| mean[side]).sum::<f64>());
        let ratio = Some(total_b / total_a).filter(|ratio| ratio.is_normal() && *ratio > 0.0)?;

        let mut errors = BTreeMap::new();
        for ((_, passes), [mean_a, mean_b]) in layouts.iter().zip(means) {
            let count = passes.len() as f64;
            for seen in passes {
                let residual = (seen.b - mean_b) - ratio * (seen.a - mean_a);
                errors.insert(seen.pass, residual / total_b / (count * (count - 1.0)).max(1.0).sqrt());
            }
        }
        Some(Self { log: ratio.ln(), errors, degrees_of_freedom: observations.len() - layouts.len() })
    }

    /// Of several cases. `None` if there are none.
    pub(super) fn geometric(cases: &[Self]) -> Option<Self> {
        let degrees_of_freedom = cases.iter().map(|case| case.degrees_of_freedom).min()?;
        let (mut log, mut errors) = (0.0, BTreeMap::new());
        for case in cases {
            log += case.log / cases.len() as f64;
            for (&pass, error) in &case.errors {
                *errors.entry(pass).or_default() += error / cases.len() as f64;
            }
        }
        Some(Self { log, errors, degrees_of_freedom })
    }

    pub(super) fn estimate(&self, stopping: Stopping) -> Estimate {
        let variance = self.errors.values().map(|error| error * error).sum();
        Estimate::new(self.log, variance, self.degrees_of_freedom, stopping)
    }
}

/// A's mean and B's.
pub(super) fn means_of(observations: &[Observation]) -> [f64; 2] {
    let count = observations.len() as f64;
    [
        observations.iter().map(|seen| seen.a).sum::<f64>() / count,
        observations.iter().map(|seen| seen.b).sum::<f64>() / count,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn estimate(times: &[(Option<u32>, f64, f64)]) -> Estimate {
        let observations = (0..).zip(times).map(|(pass, &(layout, a, b))| Observation { pass, layout, a, b });
        Mean::ratio(&Vec::from_iter(observations)).unwrap().estimate(Stopping::Fixed)
    }

    #[test]
    fn one_slow_run_counts_in_full() {
        let times = [1.0, 1.0, 1.0, 1.0, 1.0, 7.0].map(|b| (None, 1.0, b));
        assert!((estimate(&times).value() - 2.0).abs() < 1e-12);
        // The standard error of B's mean is 1, which is half of that mean. t for 5 degrees of freedom is 2.570582.
        let [_, high] = estimate(&times).interval(0.05).unwrap();
        assert!(((high / 2.0).ln() - 0.5 * 2.570582).abs() < 1e-5);
    }

    #[test]
    fn layouts_weigh_alike_and_their_differences_are_not_noise() {
        let (unlucky_b, unlucky_a) = ((Some(0), 1.0, 2.0), (Some(1), 2.0, 1.0));
        let estimate = estimate(&[unlucky_b, unlucky_b, unlucky_b, unlucky_a, unlucky_a]);
        assert_eq!((estimate.value(), estimate.interval(0.05)), (1.0, Some([1.0, 1.0])));
    }
}
