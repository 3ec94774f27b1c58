//! What a row costs in all: compiling, starting, running and memory.

use std::collections::{BTreeMap, HashMap};

use run_format::{Metric, Protocol, Record};
use serde::Serialize;

use crate::{samples::Samples, series::median, stopping::Stopping};

/// Times are for one run of every case. A figure that was not measured is absent.
#[derive(Debug, Clone, Default, Serialize)]
pub(super) struct Costs {
    pub(super) compile_cpu_seconds: Option<f64>,
    pub(super) artifact_bytes: Option<u64>,
    /// All of a process's time that is not execution, so its exit too.
    pub(super) startup_ns: Option<f64>,
    pub(super) execution_ns: Option<f64>,
    pub(super) run_ns: Option<f64>,
    pub(super) peak_memory_bytes: Option<u64>,
    #[serde(skip)]
    pub(super) run_ns_by_pass: Option<Vec<f64>>,
    #[serde(skip)]
    pub(super) stopping: Stopping,
    /// Of the times that rank the row.
    #[serde(skip)]
    pub(super) is_mostly_startup: bool,
}

/// Each value comes after its pass.
type ByMetric<'a> = BTreeMap<&'a Metric, Vec<(u32, f64)>>;

/// Every sample but the times that rank the rows, from the passes that count.
#[derive(Default)]
pub(super) struct Usage<'a> {
    /// By row and case.
    values: HashMap<(usize, Option<usize>), ByMetric<'a>>,
    /// By row and case, the first exit status other than 0.
    statuses: HashMap<(usize, usize), i32>,
}

impl<'a> Usage<'a> {
    pub(super) fn of(samples: &Samples<'a>) -> Self {
        let mut usage = Self::default();
        for shard in &samples.shards {
            let passes = shard.counted_passes();
            for record in &shard.run.records {
                match record {
                    Record::Samples(taken)
                        if taken.metric != Metric::TIME && passes.contains(&taken.pass) =>
                    {
                        for sample in &taken.values {
                            let by_metric = usage.values.entry((sample.row, taken.case)).or_default();
                            by_metric.entry(&taken.metric).or_default().push((taken.pass, sample.value()));
                        }
                    }
                    Record::Exit { row, case, pass, status } if passes.contains(pass) => {
                        usage.statuses.entry((*row, *case)).or_insert(*status);
                    }
                    _ => {}
                }
            }
        }
        usage
    }

    /// The status with which the row's runs of the case ended, unless it is 0.
    pub(super) fn failing_status(&self, row: usize, case: usize) -> Option<i32> {
        self.statuses.get(&(row, case)).copied()
    }

    /// The median of each metric that was measured for this row and case.
    pub(super) fn medians(&self, row: usize, case: usize) -> BTreeMap<Metric, f64> {
        let by_metric = self.values.get(&(row, Some(case))).into_iter().flatten();
        by_metric.map(|(&metric, values)| (metric.clone(), overall_median(values))).collect()
    }

    /// `cases` are those that the row has.
    pub(super) fn costs(&self, samples: &Samples, row: usize, cases: &[usize]) -> Option<Costs> {
        let mut costs = match samples.manifest.protocol {
            Protocol::Paired => self.of_workers(samples, row, cases)?,
            Protocol::WholeProcess => self.of_processes(row, cases)?,
            Protocol::Article | Protocol::Boundary => return None,
        };
        costs.stopping = Stopping::of_ranking(&samples.manifest.request);
        let compilation = samples.manifest.rows[row].compilation_of(cases);
        costs.compile_cpu_seconds = compilation.map(|compilation| compilation.cpu_seconds);
        costs.artifact_bytes = compilation.map(|compilation| compilation.artifact_bytes);
        costs.run_ns = mean(costs.run_ns_by_pass.as_deref());
        Some(costs)
    }

    fn values(&self, row: usize, case: Option<usize>, metric: &Metric) -> Option<&[(u32, f64)]> {
        Some(self.values.get(&(row, case))?.get(metric)?)
    }

    fn of_processes(&self, row: usize, cases: &[usize]) -> Option<Costs> {
        let total = |metric: Metric| {
            sum(cases.iter().map(|&case| {
                let (values, runs) = (
                    self.values(row, Some(case), &metric)?,
                    self.values(row, Some(case), &Metric::WALL_TIME)?,
                );
                // A run that left no timer's mark has no split into start-up and execution.
                (values.len() >= runs.len()).then(|| medians(values.to_vec()))
            }))
        };
        let peak = |&case: &usize| {
            self.values(row, Some(case), &Metric::PEAK_MEMORY).map(|peaks| overall_median(peaks) as u64)
        };
        let startup_ns = mean(total(Metric::START_UP).as_deref());
        let execution_ns = mean(total(Metric::EXECUTION_TIME).as_deref());
        Some(Costs {
            run_ns_by_pass: Some(total(Metric::WALL_TIME)?),
            is_mostly_startup: startup_ns > execution_ns,
            startup_ns,
            execution_ns,
            peak_memory_bytes: cases.iter().filter_map(peak).max(),
            ..Costs::default()
        })
    }

    fn of_workers(&self, samples: &Samples, row: usize, cases: &[usize]) -> Option<Costs> {
        let start_up = medians(self.values(row, None, &Metric::START_UP)?.to_vec());
        let times = samples.times(row);
        let execution = sum(cases.iter().map(|&case| times.by_pass(case)))?;
        let stored = &samples.manifest.rows[row];
        // A JIT compiles during its warm-up, which no figure here holds.
        let is_whole = stored.execution.is_precompiled() || stored.is_native() || stored.is_interpreter();
        Some(Costs {
            startup_ns: mean(Some(&start_up)),
            execution_ns: mean(Some(&execution)),
            run_ns_by_pass: sum([Some(start_up), Some(execution)]).filter(|_| is_whole),
            peak_memory_bytes: self
                .values(row, None, &Metric::PEAK_MEMORY)
                .map(|peaks| overall_median(peaks) as u64),
            ..Costs::default()
        })
    }
}

fn overall_median(values: &[(u32, f64)]) -> f64 {
    median(values.iter().map(|&(_, value)| value).collect())
}

/// Each pass's median, in order.
fn medians(mut figures: Vec<(u32, f64)>) -> Vec<f64> {
    figures.sort_by_key(|&(pass, _)| pass);
    let by_pass = figures.chunk_by(|a, b| a.0 == b.0);
    by_pass.map(|runs| median(runs.iter().map(|&(_, figure)| figure).collect())).collect()
}

/// Pass by pass, for as many as every term has: shards can differ in their number.
fn sum(terms: impl IntoIterator<Item = Option<Vec<f64>>>) -> Option<Vec<f64>> {
    let terms: Vec<Vec<f64>> = terms.into_iter().collect::<Option<_>>()?;
    let passes = terms.iter().map(Vec::len).min().filter(|&count| count > 0)?;
    Some((0..passes).map(|pass| terms.iter().map(|term| term[pass]).sum()).collect())
}

fn mean(figures: Option<&[f64]>) -> Option<f64> {
    figures.map(|figures| figures.iter().sum::<f64>() / figures.len() as f64)
}
