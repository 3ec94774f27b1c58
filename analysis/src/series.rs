//! From slices to one figure per case and process, and from those to estimates.

use std::collections::BTreeMap;

use statrs::statistics::{Data, OrderStatistics};

use crate::{estimate::Estimate, stopping::Stopping};

/// With fewer rounds than this, a median cannot outvote one disturbed slice.
const ROUNDS_FOR_A_MEDIAN: usize = 3;
/// How many standard deviations from the other processes a figure may lie before it is pulled in.
const OUTLIER_LIMIT: f64 = 3.0;
/// The median distance between two draws from a standard normal distribution.
const NORMAL_MEDIAN_DISTANCE: f64 = 0.9539;

/// One row's log times or log ratios, by case.
pub(crate) struct Series {
    cells: Vec<Option<CaseSeries>>,
    stopping: Stopping,
}

/// One case's figure in each process.
pub(crate) struct CaseSeries {
    /// Cases of one shard share their processes; other shards are independent.
    shard: usize,
    by_pass: Vec<f64>,
    has_few_rounds: bool,
}

impl CaseSeries {
    /// Takes each process's median over its rounds. A case that some process lacks has no cell.
    pub(crate) fn new(shard: usize, rounds_by_pass: Vec<Vec<f64>>) -> Option<Self> {
        let fewest_rounds = rounds_by_pass.iter().map(Vec::len).min().filter(|&rounds| rounds > 0)?;
        let by_pass = rounds_by_pass.into_iter().map(median).collect();
        Some(Self { shard, by_pass, has_few_rounds: fewest_rounds < ROUNDS_FOR_A_MEDIAN })
    }

    /// A figure that already sums up every process. It gives no interval.
    pub(crate) fn pooled(shard: usize, log: f64) -> Self {
        Self { shard, by_pass: vec![log], has_few_rounds: false }
    }

    /// The distance from each process's figure to the next one's, the last being next to the first.
    fn distances(&self) -> impl Iterator<Item = f64> {
        let next = self.by_pass.iter().cycle().skip(1);
        self.by_pass.iter().zip(next).map(|(this, next)| (this - next).abs())
    }
}

impl Series {
    pub(crate) fn new(mut cells: Vec<Option<CaseSeries>>, stopping: Stopping) -> Self {
        winsorize(cells.iter_mut().flatten().filter(|cell| cell.has_few_rounds).collect());
        Self { cells, stopping }
    }

    pub(crate) fn has(&self, case: usize) -> bool {
        self.cells[case].is_some()
    }

    /// The case's time or ratio in each process.
    pub(crate) fn by_pass(&self, case: usize) -> Option<Vec<f64>> {
        Some(self.cells[case].as_ref()?.by_pass.iter().map(|log| log.exp()).collect())
    }

    /// The cases that have a figure.
    pub(crate) fn cases(&self) -> Vec<usize> {
        (0..self.cells.len()).filter(|&case| self.has(case)).collect()
    }

    /// The geometric mean over exactly these cases, if the row has them all.
    ///
    /// Cases are averaged within a process first, because one process's luck is shared by its cases:
    /// only the outermost level of repetition gives independent samples (Kalibera and Jones, 2013).
    pub(crate) fn mean(&self, cases: &[usize]) -> Option<Estimate> {
        let mut sums_by_shard: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
        for &case in cases {
            let cell = self.cells[case].as_ref()?;
            let sums = sums_by_shard.entry(cell.shard).or_insert_with(|| vec![0.0; cell.by_pass.len()]);
            sums.iter_mut().zip(&cell.by_pass).for_each(|(sum, log)| *sum += log);
        }
        let weight = 1.0 / cases.len() as f64;
        let terms: Vec<_> = sums_by_shard
            .values()
            .map(|sums| (weight, Estimate::from_processes(sums, self.stopping)))
            .collect();
        (!terms.is_empty()).then(|| Estimate::weighted_sum(&terms))
    }
}

/// Pulls gross outliers in towards their case's median (Winsorizing; Tukey, 1962). They are kept at
/// the limit, not dropped, so that they still widen the interval.
fn winsorize(cells: Vec<&mut CaseSeries>) {
    // A few processes can agree closely by chance, so the row's other cases set a floor.
    let usual_distance = median(cells.iter().flat_map(|cell| cell.distances()).collect());
    for cell in cells {
        let distance = median(cell.distances().collect()).max(usual_distance);
        let limit = OUTLIER_LIMIT * distance / NORMAL_MEDIAN_DISTANCE;
        let centre = median(cell.by_pass.clone());
        cell.by_pass.iter_mut().for_each(|log| *log = log.clamp(centre - limit, centre + limit));
    }
}

/// NaN for no values.
pub(crate) fn median(values: Vec<f64>) -> f64 {
    Data::new(values).median()
}
