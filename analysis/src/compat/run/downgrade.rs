//! A run of the current format in the types of format 1.

use anyhow::Result;
use run_format::{Metric, Record as Current, Samples, migration};
use serde_json::json;

use super::{Execution, FORMAT_VERSION, Record, Run, Slice};
use crate::compat::convert;

impl Run {
    #[doc(hidden)]
    pub fn downgrade(run: &run_format::Run) -> Result<Self> {
        let mut manifest = json!(run.manifest);
        manifest["format_version"] = json!(FORMAT_VERSION);
        manifest["request"] = migration::downgrade_request(&run.manifest.request);
        for (index, row) in run.manifest.rows.iter().enumerate() {
            manifest["rows"][index]["control"] = json!(row.is_control());
            manifest["rows"][index]["precompiled"] = json!(row.execution.is_precompiled());
        }
        for (index, case) in run.manifest.cases.iter().enumerate() {
            manifest["cases"][index]["work"] = json!(case.throughput);
        }
        let mut records = Vec::new();
        for record in &run.records {
            match *record {
                Current::Samples(ref samples) => add_samples(samples, &mut records),
                Current::Failure { row, case, pass, ref failure } => {
                    records.push(Record::Failure { row, case, process: pass, failure: convert(failure)? });
                }
                Current::Excluded { case, ref reason } => {
                    records.push(Record::Excluded { case, reason: reason.clone() })
                }
                Current::Unsettled { row, case, pass } => {
                    records.push(Record::Unsettled { row, case, process: pass })
                }
                Current::Exit { row, status, .. } => {
                    amend(&mut records, row, |execution| execution.exit_status = status)
                }
                Current::Schedule { .. }
                | Current::Result { .. }
                | Current::Yardstick { .. }
                | Current::FollowUp { .. }
                | Current::NoLayouts { .. } => {}
                Current::Pass { pass, seconds, other_load } => {
                    records.push(Record::Pass { process: pass, seconds, other_load })
                }
                Current::End { ending } => records.push(Record::End { ending: convert(&ending)? }),
            }
        }
        Ok(Self {
            path: run.path.clone(),
            manifest: serde_json::from_value(manifest)?,
            records,
            torn_line: run.torn_line,
        })
    }
}

/// A process's wall time is stored before its other metrics, so it opens the record that they fill.
fn add_samples(samples: &Samples, records: &mut Vec<Record>) {
    let (metric, process) = (&samples.metric, samples.pass);
    if let Some((case, round)) = samples.timed_round() {
        let slices = samples.values.iter().map(|sample| Slice {
            row: sample.row,
            iterations: sample.iterations,
            ns: sample.total as u64,
        });
        return records.push(Record::Round {
            case,
            process,
            round: round.index,
            rounds: round.count,
            slices: slices.collect(),
        });
    }
    for (row, value) in samples.values.iter().map(|sample| (sample.row, sample.total as u64)) {
        match samples.case {
            Some(case) if *metric == Metric::WALL_TIME => {
                let execution =
                    Execution { wall_ns: value, execution_ns: None, peak_bytes: 0, exit_status: 0 };
                records.push(Record::Execution { row, case, process, execution });
            }
            Some(_) if *metric == Metric::EXECUTION_TIME => {
                amend(records, row, |run| run.execution_ns = Some(value))
            }
            Some(_) if *metric == Metric::PEAK_MEMORY => amend(records, row, |run| run.peak_bytes = value),
            None if *metric == Metric::START_UP => records.push(Record::StartUp { row, process, ns: value }),
            None if *metric == Metric::PEAK_MEMORY => {
                records.push(Record::Memory { row, process, peak_bytes: value })
            }
            _ => {}
        }
    }
}

/// Changes the row's latest execution.
fn amend(records: &mut [Record], wanted: usize, change: impl FnOnce(&mut Execution)) {
    let latest = records.iter_mut().rev().find_map(|record| match record {
        Record::Execution { row, execution, .. } if *row == wanted => Some(execution),
        _ => None,
    });
    latest.map(change);
}
