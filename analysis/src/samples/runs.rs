//! Each timed run of a whole program, with what else was measured of that same run.

use std::collections::HashMap;

use run_format::{Metric, Record};

use super::{Samples, Timing};

/// What was measured of one run besides the time that ranks it.
#[derive(Clone, Copy, Default)]
pub(super) struct Readings {
    pub(super) execution_ns: Option<f64>,
    pub(super) cpu_ns: Option<f64>,
}

/// By case, row, and pass and round.
pub(super) struct Runs(HashMap<(usize, usize, (u32, u32)), Readings>);

impl Runs {
    /// A round's times are stored after its other samples. Pairing by that order also works for format 1, whose
    /// other samples name no round, and passes over those of a round that was interrupted and run again.
    pub(super) fn of(samples: &Samples) -> Self {
        let mut runs = HashMap::new();
        for (index, shard) in samples.shards.iter().enumerate() {
            let mut pending: HashMap<_, Readings> = HashMap::new();
            for record in &shard.run.records {
                let Record::Samples(taken) = record else { continue };
                let Some(case) = taken.case.filter(|&case| samples.cases[case].shard == Some(index)) else {
                    continue;
                };
                for sample in &taken.values {
                    let key = (case, sample.row, taken.pass);
                    let value = Some(sample.value());
                    if let Some((_, round)) = taken.timed_round() {
                        let readings = pending.remove(&key).unwrap_or_default();
                        runs.entry((case, sample.row, (taken.pass, round.index))).or_insert(readings);
                    } else if taken.metric == Metric::EXECUTION_TIME {
                        pending.entry(key).or_default().execution_ns = value;
                    } else if taken.metric == Metric::CPU_TIME {
                        pending.entry(key).or_default().cpu_ns = value;
                    }
                }
            }
        }
        Self(runs)
    }

    pub(super) fn readings(&self, case: usize, row: usize, timing: &Timing) -> Readings {
        self.0.get(&(case, row, timing.turn())).copied().unwrap_or_default()
    }
}
