//! A session whose rows are sampled. Whole programs are sampled while they are timed. A worker's timed slices are too
//! short for that, so it gets longer ones afterwards.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::Result;
use run_format::{Failure, Run, Writer};
use toolbox::progress;

use super::Session;
use crate::{
    ledger::Ledger,
    os::recorder::Recorder,
    recording::{Recording, Sampling},
    worker::{Timing, Worker},
};

/// What one slice of every case takes together, within the limits for each.
const BUDGET_NS: f64 = 4e9;
const SHORTEST_SLICE_NS: f64 = 50e6;
const LONGEST_SLICE_NS: f64 = 400e6;
/// The first slices find the number of iterations, and bring a JIT to its top tier.
const WARM_UP_SLICES: u32 = 3;
/// More follow for as long as a JIT's other threads are still compiling.
const MOST_WARM_UP_SLICES: u32 = 60;
const WARM_UP_SLICE_NS: f64 = 25e6;
const TIMEOUT: Duration = Duration::from_secs(120);

impl Session {
    /// Samples each row once, and neither checks nor stores anything. The timed run will report any failure.
    pub fn sample_once(&self, sampling: Sampling) -> Result<()> {
        let Some(runner) = self.runner(Some(sampling)) else {
            return self.sample_workers(self.manifest.rows.len(), 1, sampling);
        };
        let mut status = progress::Status::default();
        for row in self.subjects(self.manifest.rows.len()) {
            for (case, name) in self.comparable_cases() {
                status.set(format!("sampling {name} on {}", self.manifest.rows[row].id));
                let _ = runner.run(row, case, &self.manifest.rows[row])?;
            }
        }
        Ok(())
    }

    /// Measures a new run into `folder`, and samples at least its first `rows`. To be quick, it has no control row.
    pub fn start_sampled(mut self, folder: &Path, rows: usize, sampling: Sampling) -> Result<Run> {
        self.manifest.rows.retain(|row| !row.is_control());
        let mut ledger = Ledger::new(Writer::create(folder, self.manifest.clone())?);
        progress::log(&format!("storing the run in {}", folder.display()));
        self.take_times(&mut ledger, Some(sampling))?;
        if self.runner(None).is_none() {
            self.sample_workers(rows, self.manifest.request.passes, sampling)?;
        }
        Ok(ledger.run().clone())
    }

    fn subjects(&self, rows: usize) -> impl Iterator<Item = usize> {
        let stored = &self.manifest.rows;
        (0..rows).filter(|&row| !stored[row].is_control() && stored[row].unavailable.is_none())
    }

    fn comparable_cases(&self) -> impl Iterator<Item = (usize, &str)> {
        let cases = self.manifest.cases.iter().enumerate().filter(|(_, case)| case.excluded.is_none());
        cases.map(|(index, case)| (index, case.name.as_str()))
    }

    fn sample_workers(&self, rows: usize, slices: u32, sampling: Sampling) -> Result<()> {
        let slice_ns =
            (BUDGET_NS / self.comparable_cases().count() as f64).clamp(SHORTEST_SLICE_NS, LONGEST_SLICE_NS);
        let mut status = progress::Status::default();
        for row in self.subjects(rows) {
            let (recorder, mut worker) = (Arc::new(Recorder::new(sampling.permission)), None);
            let start =
                || self.start_worker(row, self.launches.of(row, 0)?.recorded_by(Arc::clone(&recorder)));
            for (case, name) in self.comparable_cases() {
                status.set(format!("sampling {name} on {}", self.manifest.rows[row].id));
                // A worker that failed is dropped, and that case has no profile on this row.
                let Ok(mut current) = worker.take().map_or_else(start, Ok) else { break };
                if let Ok(recordings) = record(&mut *current, &recorder, name, slices, slice_ns) {
                    recordings.into_iter().try_for_each(|recording| (sampling.take)(row, case, recording))?;
                    worker = Some(current);
                }
            }
        }
        Ok(())
    }
}

fn record(
    worker: &mut dyn Worker,
    recorder: &Recorder,
    case: &str,
    slices: u32,
    slice_ns: f64,
) -> Result<Vec<Recording>, Failure> {
    let mut iteration_ns = worker.check(case, TIMEOUT)?.0.ns;
    let mut run_for = |ns: f64, iteration_ns: u64| {
        let iterations = (ns / iteration_ns.max(1) as f64).clamp(1.0, 1e8) as u32;
        recorder.take(0, None);
        let Timing { ns, iterations, .. } = worker.time(case, 0, iterations, TIMEOUT)?;
        Ok::<_, Failure>(Recording { iterations, ..recorder.take(ns, None) })
    };
    let mut is_compiling = false;
    for slice in 0..MOST_WARM_UP_SLICES {
        if iteration_ns as f64 > LONGEST_SLICE_NS || slice >= WARM_UP_SLICES && !is_compiling {
            break;
        }
        let Recording { ns, iterations, samples, .. } = run_for(WARM_UP_SLICE_NS, iteration_ns)?;
        iteration_ns = ns / u64::from(iterations);
        is_compiling = samples.iter().any(|sample| sample.thread != sample.process);
    }
    (0..slices).map(|_| run_for(slice_ns, iteration_ns)).collect()
}
