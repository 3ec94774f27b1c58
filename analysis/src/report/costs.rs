//! What a row costs in all: compiling, starting, running and memory.

use std::collections::HashMap;

use serde::Serialize;

use crate::{
    run::{Execution, Protocol, Record},
    samples::Samples,
    series::median,
};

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
    pub(super) run_ns_by_process: Option<Vec<f64>>,
    /// Of the times that rank the row.
    #[serde(skip)]
    pub(super) is_mostly_startup: bool,
}

/// The records about whole processes, from the passes that count.
#[derive(Default)]
pub(super) struct Usage<'a> {
    /// By row and case, each with its process.
    executions: HashMap<(usize, usize), Vec<(u32, &'a Execution)>>,
    /// By row, each with its process.
    start_ups: HashMap<usize, Vec<(u32, f64)>>,
    /// By row.
    worker_peaks: HashMap<usize, Vec<f64>>,
}

impl<'a> Usage<'a> {
    pub(super) fn of(samples: &Samples<'a>) -> Self {
        let mut usage = Self::default();
        for shard in &samples.shards {
            let processes = shard.processes();
            for record in &shard.run.records {
                match record {
                    Record::Execution { row, case, process, execution } if processes.contains(process) => {
                        usage.executions.entry((*row, *case)).or_default().push((*process, execution));
                    }
                    Record::StartUp { row, process, ns } if processes.contains(process) => {
                        usage.start_ups.entry(*row).or_default().push((*process, *ns as f64));
                    }
                    Record::Memory { row, process, peak_bytes } if processes.contains(process) => {
                        usage.worker_peaks.entry(*row).or_default().push(*peak_bytes as f64);
                    }
                    _ => {}
                }
            }
        }
        usage
    }

    /// The status with which the row's runs of the case ended, unless it is 0.
    pub(super) fn failing_status(&self, row: usize, case: usize) -> Option<i32> {
        self.runs(row, case).iter().map(|(_, run)| run.exit_status).find(|&status| status != 0)
    }

    /// `cases` are those that the row has.
    pub(super) fn costs(&self, samples: &Samples, row: usize, cases: &[usize]) -> Option<Costs> {
        let mut costs = match samples.manifest.protocol {
            Protocol::Paired => self.of_workers(samples, row, cases)?,
            Protocol::WholeProcess => self.of_processes(row, cases)?,
            Protocol::Article => return None,
        };
        let compilation = samples.manifest.rows[row].compilation;
        costs.compile_cpu_seconds = compilation.map(|compilation| compilation.cpu_seconds);
        costs.artifact_bytes = compilation.map(|compilation| compilation.artifact_bytes);
        costs.run_ns = mean(costs.run_ns_by_process.as_deref());
        Some(costs)
    }

    fn runs(&self, row: usize, case: usize) -> &[(u32, &'a Execution)] {
        self.executions.get(&(row, case)).map_or(&[], Vec::as_slice)
    }

    fn of_processes(&self, row: usize, cases: &[usize]) -> Option<Costs> {
        let total = |figure: fn(&Execution) -> Option<u64>| {
            sum(cases.iter().map(|&case| {
                let runs = self.runs(row, case).iter();
                let figures = runs.map(|&(process, run)| Some((process, figure(run)? as f64)));
                Some(medians(figures.collect::<Option<_>>()?))
            }))
        };
        let peak = |&case: &usize| {
            median(self.runs(row, case).iter().map(|(_, run)| run.peak_bytes as f64).collect()) as u64
        };
        let startup_ns = mean(total(|run| run.wall_ns.checked_sub(run.execution_ns?)).as_deref());
        let execution_ns = mean(total(|run| run.execution_ns).as_deref());
        Some(Costs {
            run_ns_by_process: Some(total(|run| Some(run.wall_ns))?),
            is_mostly_startup: startup_ns > execution_ns,
            startup_ns,
            execution_ns,
            peak_memory_bytes: cases.iter().map(peak).max(),
            ..Costs::default()
        })
    }

    fn of_workers(&self, samples: &Samples, row: usize, cases: &[usize]) -> Option<Costs> {
        let start_up = medians(self.start_ups.get(&row)?.clone());
        let times = samples.times(row);
        let execution = sum(cases.iter().map(|&case| times.by_process(case)))?;
        let stored = &samples.manifest.rows[row];
        // A JIT compiles during its warm-up, which no figure here holds.
        let is_whole = stored.precompiled || stored.variant == "native";
        Some(Costs {
            startup_ns: mean(Some(&start_up)),
            execution_ns: mean(Some(&execution)),
            run_ns_by_process: sum([Some(start_up), Some(execution)]).filter(|_| is_whole),
            peak_memory_bytes: self.worker_peaks.get(&row).map(|peaks| median(peaks.clone()) as u64),
            ..Costs::default()
        })
    }
}

/// Each process's median, in order of process.
fn medians(mut figures: Vec<(u32, f64)>) -> Vec<f64> {
    figures.sort_by_key(|&(process, _)| process);
    let by_process = figures.chunk_by(|a, b| a.0 == b.0);
    by_process.map(|runs| median(runs.iter().map(|&(_, figure)| figure).collect())).collect()
}

/// Process by process, for as many as every term has: shards can differ in their number.
fn sum(terms: impl IntoIterator<Item = Option<Vec<f64>>>) -> Option<Vec<f64>> {
    let terms: Vec<Vec<f64>> = terms.into_iter().collect::<Option<_>>()?;
    let processes = terms.iter().map(Vec::len).min().filter(|&count| count > 0)?;
    Some((0..processes).map(|process| terms.iter().map(|term| term[process]).sum()).collect())
}

fn mean(figures: Option<&[f64]>) -> Option<f64> {
    figures.map(|figures| figures.iter().sum::<f64>() / figures.len() as f64)
}
