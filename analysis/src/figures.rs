//! A run's times and ratios, for a report that another crate writes.

use run_format::{Failure, Run};

pub use crate::formatting::{count, interval, list, percent, ratio, time};
use crate::{
    report::{self, RISK},
    samples::Samples,
};

pub struct Figures<'a>(Samples<'a>);

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ratio {
    pub value: f64,
    /// Its 95% interval.
    pub ci: Option<[f64; 2]>,
}

impl<'a> Figures<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self(Samples::new(run, &[]))
    }

    /// The row that the run's slowdowns are relative to.
    pub fn reference(&self) -> usize {
        self.0.reference
    }

    pub fn time_ns(&self, row: usize, case: usize) -> Option<f64> {
        Some(self.0.times(row).mean(&[case])?.value())
    }

    /// The geometric mean, over these cases, of `row`'s time over `base`'s.
    pub fn ratio(&self, row: usize, base: usize, cases: &[usize]) -> Option<Ratio> {
        let mean = self.0.ratios(row, base).mean(cases)?;
        Some(Ratio { value: mean.value(), ci: mean.interval(RISK) })
    }

    pub fn failure(&self, row: usize, case: usize) -> Option<&Failure> {
        self.0.failure(row, case)
    }

    /// The doubts about the run's times, as `bench` words them.
    pub fn warnings(&self) -> Vec<String> {
        report::warnings_about(&self.0)
    }

    /// Why no row has a time for this case.
    pub fn left_out(&self, case: usize) -> Option<String> {
        self.0.left_out(case)
    }
}
