//! From rounds to figures. Each process gives its median round, and the process is the unit of an interval.

use serde::Serialize;

use crate::{estimate::Estimate, series::median, stopping::Stopping};

/// Every interval is a 95% interval.
const RISK: f64 = 0.05;

/// A figure for each round of each process.
#[derive(Debug, Clone)]
pub(super) struct Rounds(Vec<Vec<f64>>);

/// A time or a ratio. One process gives no interval.
#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct Figure {
    pub(super) value: f64,
    pub(super) ci: Option<[f64; 2]>,
}

impl FromIterator<Vec<f64>> for Rounds {
    fn from_iter<I: IntoIterator<Item = Vec<f64>>>(processes: I) -> Self {
        Self(processes.into_iter().collect())
    }
}

impl Rounds {
    /// The geometric mean over processes, if all of them are above zero.
    pub(super) fn figure(&self) -> Option<Figure> {
        let logs: Vec<f64> = self.medians().map(f64::ln).collect();
        let is_usable = !logs.is_empty() && logs.iter().all(|log| log.is_finite());
        let estimate = is_usable.then(|| Estimate::from_processes(&logs, Stopping::Fixed))?;
        Some(Figure { value: estimate.value(), ci: estimate.interval(RISK) })
    }

    /// The mean over processes, for a time that may be too short to tell from zero.
    pub(super) fn mean(&self) -> f64 {
        self.medians().sum::<f64>() / self.0.len() as f64
    }

    /// The ratio is taken within each round, where the machine's drift cancels.
    pub(super) fn over(&self, base: &Self) -> Option<Figure> {
        self.paired(base, |time, base| time / base).figure()
    }

    pub(super) fn minus(&self, base: &Self) -> Self {
        self.paired(base, |time, base| time - base)
    }

    fn paired(&self, base: &Self, combine: fn(f64, f64) -> f64) -> Self {
        let processes = self.0.iter().zip(&base.0);
        processes.map(|(own, base)| own.iter().zip(base).map(|(&a, &b)| combine(a, b)).collect()).collect()
    }

    fn medians(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|rounds| median(rounds.clone()))
    }
}
