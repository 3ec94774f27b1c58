//! Format 1 of `bench`.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::upgrade_request;
use crate::{
    Caveat, Ending, Execution, Failure, Manifest, Metric, Parent, Record, Role, Round, Run, Sample, check,
    files,
};

/// A line of its samples. It called a pass a process.
#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum BenchRecord {
    Round {
        case: usize,
        process: u32,
        round: u32,
        rounds: u32,
        slices: Vec<(usize, u32, u64)>,
    },
    Failure {
        row: usize,
        case: usize,
        process: u32,
        #[serde(flatten)]
        failure: Failure,
    },
    Excluded {
        case: usize,
        reason: String,
    },
    Unsettled {
        row: usize,
        case: usize,
        process: u32,
    },
    Execution {
        row: usize,
        case: usize,
        process: u32,
        wall_ns: u64,
        execution_ns: Option<u64>,
        peak_bytes: u64,
        exit_status: i32,
    },
    StartUp {
        row: usize,
        process: u32,
        ns: u64,
    },
    Memory {
        row: usize,
        process: u32,
        peak_bytes: u64,
    },
    Pass {
        process: u32,
        seconds: f64,
        other_load: Option<f64>,
    },
    End {
        ending: Ending,
    },
}

pub(super) fn open(folder: &Path, manifest: Value) -> Result<Run> {
    let manifest = upgrade_manifest(manifest).with_context(|| files::damaged_manifest(folder))?;
    let mut records = Vec::new();
    let lines = files::for_each_line(folder, |record: BenchRecord| {
        let first = records.len();
        records.extend(record.upgrade());
        records[first..].iter().try_for_each(|record| check::record(record, &manifest))
    })?;
    Ok(Run { path: folder.to_owned(), manifest, records, torn_line: lines.torn_line })
}

pub fn upgrade_manifest(mut manifest: Value) -> Result<Manifest> {
    let fields = manifest.as_object_mut().context("it is not an object")?;
    let field = |name: &str| fields.get(name).cloned().with_context(|| format!("missing field `{name}`"));
    let request = upgrade_request(field("request")?, serde_json::from_value(field("protocol")?)?)?;
    let reference = field("reference").map(|id| request.workload.has_native().then_some(id))?;
    manifest["request"] = json!(request);
    for row in manifest["rows"].as_array_mut().into_iter().flatten().filter(|row| row.is_object()) {
        upgrade_row(row, reference.as_ref())?;
    }
    for case in manifest["cases"].as_array_mut().into_iter().flatten().filter(|case| case.is_object()) {
        case["throughput"] = case["work"].take();
        case["timed_region"] = json!(case["timed_region"] == true);
    }
    let manifest = serde_json::from_value(manifest)?;
    check::manifest(&manifest).map(|()| manifest)
}

fn upgrade_row(row: &mut Value, reference: Option<&Value>) -> Result<()> {
    let host = row["host"].as_str().unwrap_or_default().to_owned();
    let role = match () {
        () if row["control"] == true => Role::Control,
        () if Some(&row["id"]) == reference => Role::Reference,
        () if host == "native-portable" => Role::Portable,
        () => Role::Subject,
    };
    let step = host.strip_prefix("wasm2c-no-");
    let execution = match () {
        () if row["variant"] == "native" => Execution::Native,
        () if !row["unavailable"].is_null() && row["precompiled"] != true => Execution::Unknown,
        () if row["precompiled"] != true => Execution::Jit,
        () if step.is_some() || ["wasm2c", "wasm2c-tuned"].contains(&host.as_str()) => {
            Execution::TranslatedToC
        }
        () => Execution::AheadOfTime,
    };
    row["role"] = json!(role);
    row["execution"] = json!(execution);
    row["parent"] = json!(step.map(|step| Parent { host: "wasm2c-tuned".to_owned(), step: step.to_owned() }));
    row["is_baseline"] = json!(row["variant"] == "baseline");
    row["caveats"] = json!(Caveat::among(&Vec::deserialize(&row["notes"])?));
    Ok(())
}

impl BenchRecord {
    pub fn upgrade(self) -> Vec<Record> {
        vec![match self {
            Self::Round { case, process, round, rounds, slices } => {
                let values = slices.into_iter().map(|(row, iterations, ns)| Sample {
                    row,
                    iterations,
                    total: ns as f64,
                });
                Record::round(case, process, Round { index: round, count: rounds }, values.collect())
            }
            Self::Failure { row, case, process, failure } => {
                Record::Failure { row, case, pass: process, failure }
            }
            Self::Excluded { case, reason } => Record::Excluded { case, reason },
            Self::Unsettled { row, case, process } => Record::Unsettled { row, case, pass: process },
            Self::Execution {
                row,
                case,
                process: pass,
                wall_ns,
                execution_ns,
                peak_bytes,
                exit_status: status,
            } => {
                let figures = [
                    (Metric::WALL_TIME, Some(wall_ns)),
                    (Metric::EXECUTION_TIME, execution_ns),
                    (Metric::START_UP, execution_ns.and_then(|ns| wall_ns.checked_sub(ns))),
                    (Metric::PEAK_MEMORY, Some(peak_bytes)),
                ];
                let single = |(metric, value): (_, Option<u64>)| {
                    Some(Record::single(metric, row, Some(case), pass, value? as f64))
                };
                let exit = (status != 0).then_some(Record::Exit { row, case, pass, status });
                return figures.into_iter().filter_map(single).chain(exit).collect();
            }
            Self::StartUp { row, process, ns } => {
                Record::single(Metric::START_UP, row, None, process, ns as f64)
            }
            Self::Memory { row, process, peak_bytes } => {
                Record::single(Metric::PEAK_MEMORY, row, None, process, peak_bytes as f64)
            }
            Self::Pass { process, seconds, other_load } => {
                Record::Pass { pass: process, seconds, other_load }
            }
            Self::End { ending } => Record::End { ending },
        }]
    }
}
