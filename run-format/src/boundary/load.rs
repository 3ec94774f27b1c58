//! From records back to each process's answer, which is the unit that `ffi`'s report works on.

use super::{
    Answer, BATCHED, Batching, CLOCK, EmptyCalls, Experiment, GUEST_TO_HOST, HOST_TO_GUEST, LATENCY,
    LINEAR_MEMORY, MEMCPY, MEMORY_GROWTH, Memory, PAYLOAD, PHASES, Phases, SEPARATE, Transfer, Transferred,
    WAITING, check, experiments, jobs,
};
use crate::{Metric, Record, Row, Run, Sample, Samples};

/// The samples of one process.
struct Process<'r> {
    rows: &'r [Row],
    samples: Vec<&'r Samples>,
}

/// In the order of the run. A process whose records were cut short is left out.
pub fn answers(run: &Run) -> Vec<Answer> {
    let experiments = experiments(jobs(&run.manifest));
    let process = |record: &Record| match record {
        Record::Samples(samples) => Some((samples.case?, samples.pass)),
        _ => None,
    };
    let answers =
        run.records.chunk_by(|a, b| process(a).is_some() && process(a) == process(b)).filter_map(|records| {
            match &records[0] {
                Record::Failure { case, failure, .. } => Some(Answer::Failure {
                    experiment: *experiments.get(*case)?,
                    reason: failure.reason.clone(),
                }),
                Record::End { .. } => Some(Answer::End),
                first => {
                    let samples = records.iter().filter_map(|record| match record {
                        Record::Samples(samples) => Some(samples),
                        _ => None,
                    });
                    Process { rows: &run.manifest.rows, samples: samples.collect() }
                        .answer(*experiments.get(process(first)?.0)?)
                }
            }
        });
    answers.filter(|answer| check(answer).is_ok()).collect()
}

impl Process<'_> {
    fn answer(&self, experiment: Experiment) -> Option<Answer> {
        let payload_bytes = self.fact(&PAYLOAD).map(|bytes| bytes as u64);
        Some(match experiment {
            Experiment::Transfer { tokens } => Answer::Transfer(Transfer {
                tokens,
                payload_bytes: payload_bytes?,
                clock_ns: self.fact(&CLOCK)?,
                waiting: self.fact(&WAITING),
                memcpy_ns: self.of(&MEMCPY).map(Sample::value).collect(),
                cells: self.cells(&Metric::TIME, |index, row| self.transferred(index, row)),
            }),
            Experiment::EmptyCalls => Answer::EmptyCalls {
                cells: self.cells(&HOST_TO_GUEST, |index, row| EmptyCalls {
                    host: row.host.clone(),
                    host_to_guest_ns: self.values(&HOST_TO_GUEST, index),
                    guest_to_host_ns: self.values(&GUEST_TO_HOST, index),
                }),
            },
            Experiment::Batching { calls, .. } => Answer::Batching {
                calls,
                payload_bytes_each: payload_bytes?,
                cells: self.cells(&SEPARATE, |index, row| Batching {
                    host: row.host.clone(),
                    strategy: row.variant.clone(),
                    separate_ns: self.values(&SEPARATE, index),
                    batched_ns: self.values(&BATCHED, index),
                }),
            },
            Experiment::Memory { calls, .. } => Answer::Memory {
                calls,
                payload_bytes: payload_bytes?,
                cells: self.cells(&LINEAR_MEMORY, |index, row| Memory {
                    host: row.host.clone(),
                    strategy: row.variant.clone(),
                    bytes: self.values(&LINEAR_MEMORY, index).into_iter().map(|bytes| bytes as u64).collect(),
                }),
            },
        })
    }

    fn transferred(&self, index: usize, row: &Row) -> Transferred {
        let phases = PHASES.map(|metric| self.values(&metric, index));
        let rounds = 0..phases.iter().map(Vec::len).min().unwrap_or(0);
        let phases_ns = rounds.map(|round| {
            let [produce, encode, copy, call, decode, compute] = phases.each_ref().map(|times| times[round]);
            Phases { produce, encode, copy, call, decode, compute }
        });
        let latencies = Vec::from_iter(self.of(&LATENCY).filter(|sample| sample.row == index).copied());
        Transferred {
            host: row.host.clone(),
            strategy: row.variant.clone(),
            end_to_end_ns: self.values(&Metric::TIME, index),
            phases_ns: phases_ns.collect(),
            latencies: latencies
                .iter()
                .map(|sample| (sample.value().round() as u64, sample.iterations.into()))
                .collect(),
            memory_growth_bytes: self.values(&MEMORY_GROWTH, index).first().map_or(0, |&bytes| bytes as u64),
        }
    }

    /// One for each row that has the metric, in the order in which they were stored.
    fn cells<T>(&self, metric: &Metric, cell: impl Fn(usize, &Row) -> T) -> Vec<T> {
        let mut rows = Vec::new();
        for sample in self.of(metric) {
            rows.extend(Some(sample.row).filter(|row| !rows.contains(row)));
        }
        rows.into_iter().map(|index| cell(index, &self.rows[index])).collect()
    }

    fn fact(&self, metric: &Metric) -> Option<f64> {
        self.of(metric).next().map(Sample::value)
    }

    fn values(&self, metric: &Metric, row: usize) -> Vec<f64> {
        self.of(metric).filter(|sample| sample.row == row).map(Sample::value).collect()
    }

    fn of(&self, metric: &Metric) -> impl Iterator<Item = &Sample> {
        self.samples
            .iter()
            .filter(move |samples| samples.metric == *metric)
            .flat_map(|samples| &samples.values)
    }
}
