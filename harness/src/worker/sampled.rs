//! Sampling workers. A timed slice is too short for that, so each row gets longer ones from a worker of its own.

use std::time::Duration;

use anyhow::Result;
use run_format::Failure;
use toolbox::progress::Status;

use super::{ProcessWorker, Worker};
use crate::{
    Launch,
    os::recorder::Recorder,
    recording::{Recording, Sampling},
};

/// What all slices of a row take together, within the limits for one.
const BUDGET_NS: f64 = 10e9;
const SHORTEST_SLICE_NS: f64 = 50e6;
const LONGEST_SLICE_NS: f64 = 400e6;
/// The first slices find the number of iterations, and bring a JIT to its top tier.
const WARM_UP_SLICES: u32 = 3;
const WARM_UP_SLICE_NS: f64 = 25e6;
const TIMEOUT: Duration = Duration::from_secs(120);

/// `cases` are indices with names. A row that fails gets no further recordings; timing it reports the failure.
pub(crate) fn sample_workers(
    launches: &[(usize, &Launch)],
    cases: &[(usize, &str)],
    counters: usize,
    slices: u32,
    sampling: Sampling,
) -> Result<()> {
    let slice_ns = (BUDGET_NS / cases.len() as f64 / 3.0).clamp(SHORTEST_SLICE_NS, LONGEST_SLICE_NS);
    let mut status = Status::default();
    for &(row, launch) in launches {
        let recorder = Recorder::new(sampling.permission);
        let Ok(mut worker) = ProcessWorker::start_recorded(launch, counters, TIMEOUT, &recorder) else {
            continue;
        };
        for &(case, name) in cases {
            status.set(format!("sampling {name}"));
            let Ok(recordings) = record(&mut worker, &recorder, name, slices, slice_ns) else { break };
            recordings.into_iter().try_for_each(|recording| (sampling.take)(row, case, recording))?;
        }
    }
    Ok(())
}

/// A recording's time is that of one iteration.
fn record(
    worker: &mut dyn Worker,
    recorder: &Recorder,
    case: &str,
    slices: u32,
    slice_ns: f64,
) -> Result<Vec<Recording>, Failure> {
    let mut run_for = |ns: f64, iteration_ns: u64| {
        let iterations = (ns / iteration_ns.max(1) as f64).clamp(1.0, 1e7) as u32;
        let iteration_ns = worker.time(case, 0, iterations, TIMEOUT)?.ns / u64::from(iterations);
        Ok::<_, Failure>(recorder.take(iteration_ns, None))
    };
    let mut iteration_ns = u64::MAX;
    for _ in 0..WARM_UP_SLICES {
        iteration_ns = run_for(WARM_UP_SLICE_NS, iteration_ns)?.ns;
        if iteration_ns as f64 > LONGEST_SLICE_NS {
            break;
        }
    }
    (0..slices).map(|_| run_for(slice_ns, iteration_ns)).collect()
}
