//! Setting a row of one side against a row of the other.

use std::collections::BTreeMap;

use run_format::{LAYOUTS, Metric};

use super::{
    Basis,
    drift::Drift,
    mean::{Mean, Observation, means_of},
    side::Side,
};
use crate::estimate::Estimate;

pub(super) struct Sides<'a> {
    pub(super) a: &'a Side<'a>,
    pub(super) b: &'a Side<'a>,
    pub(super) basis: Basis,
    /// Whether the rows shared their rounds. A and B are then one run.
    pub(super) paired: bool,
    pub(super) drift: Drift,
}

/// What is set side by side. Each pair holds an index in A and an index in B.
#[derive(Clone)]
pub(super) struct Subject {
    pub(super) rows: [usize; 2],
    /// `None` for a worker's start-up, which belongs to no case.
    pub(super) cases: Option<[usize; 2]>,
    pub(super) metric: Metric,
}

/// The samples that a subject's ratio comes from.
pub(super) enum Observed {
    /// A and B in the same passes.
    Together { as_built: Vec<Observation>, laid_out: Vec<Observation> },
    /// In each run, the row over its reference or over 1.
    Apart([Vec<Observation>; 2]),
}

impl Sides<'_> {
    pub(super) fn observe(&self, Subject { rows, cases, metric }: &Subject) -> Observed {
        let case = |side: usize| cases.map(|cases| cases[side]);
        if self.paired {
            let [a, b] = rows.map(|row| self.a.times(metric, case(0), row));
            let (as_built, laid_out) =
                self.a.observations(&a, &b).into_iter().partition(|seen| seen.layout.is_none());
            return Observed::Together { as_built, laid_out };
        }
        Observed::Apart([(0, self.a), (1, self.b)].map(|(index, side)| {
            let own = side.times(metric, case(index), rows[index]);
            let base = match self.basis {
                Basis::Slowdown => side.times(&Metric::TIME, case(index), side.samples.reference),
                Basis::Time => BTreeMap::from_iter(own.keys().map(|&pass| (pass, 1.0))),
            };
            let mut observations = side.observations(&base, &own);
            observations.retain(|seen| seen.layout.is_none());
            observations
        }))
    }

    /// The geometric mean, over these subjects, of B's mean over A's.
    pub(super) fn ratio(&self, all: &[&Observed]) -> Option<Estimate> {
        let mean = |side: usize| {
            let means: Option<Vec<Mean>> =
                all.iter().map(|observed| Mean::ratio(observed.of_side(side))).collect();
            Mean::geometric(&means?)
        };
        let b = mean(1)?.estimate(self.b.stopping);
        if self.paired {
            return Some(b);
        }
        let a = mean(0)?.estimate(self.a.stopping);
        Some(Estimate::weighted_sum(&[(-1.0, a), (1.0, b)]).allowing_for(self.drift.range()))
    }
}

impl Observed {
    /// Whether every layout has been measured twice, as an interval needs. From then on, only the layouts count.
    pub(super) fn has_every_layout(&self) -> bool {
        let Self::Together { laid_out, .. } = self else { return false };
        (0..LAYOUTS).all(|layout| laid_out.iter().filter(|seen| seen.layout == Some(layout)).count() >= 2)
    }

    /// The observations that count for A (0) or for B (1).
    pub(super) fn of_side(&self, side: usize) -> &[Observation] {
        match self {
            Self::Together { laid_out, .. } if self.has_every_layout() => laid_out,
            Self::Together { as_built, .. } => as_built,
            Self::Apart(sides) => &sides[side],
        }
    }

    /// A's mean time and B's.
    pub(super) fn times(&self) -> [f64; 2] {
        match self {
            Self::Together { .. } => means_of(self.of_side(0)),
            Self::Apart(sides) => sides.each_ref().map(|observations| means_of(observations)[1]),
        }
    }
}
