//! How each program's runs shared the machine.

use run_format::Record;
use serde::Serialize;

use crate::{formatting, samples::Samples};

#[derive(Debug, Clone, Serialize)]
pub(crate) struct CaseSchedule {
    case: String,
    /// None if the rows ran one after another.
    turn_seconds: Option<f64>,
    reason: Option<String>,
}

pub(crate) fn of_cases(samples: &Samples) -> Vec<CaseSchedule> {
    let records = samples.shards.iter().flat_map(|shard| &shard.run.records);
    let schedules = records.filter_map(|record| match record {
        Record::Schedule { case, turn_seconds, reason, .. } => Some(CaseSchedule {
            case: samples.manifest.cases[*case].name.clone(),
            turn_seconds: *turn_seconds,
            reason: reason.clone(),
        }),
        _ => None,
    });
    schedules.collect()
}

/// One for each distinct schedule.
pub(crate) fn notes(schedules: &[CaseSchedule]) -> Vec<String> {
    let sentences = schedules.iter().map(|schedule| {
        let how = match schedule.turn_seconds {
            Some(turn) => format!("were interleaved on one core, in turns of {} ms", (turn * 1e3).round()),
            None => "ran one after another".to_owned(),
        };
        let why = schedule.reason.as_ref().map(|reason| format!(", because {reason}")).unwrap_or_default();
        (format!("the rows {how}{why}"), schedule.case.clone())
    });
    let grouped = formatting::grouped(sentences).into_iter();
    grouped.map(|(sentence, cases)| format!("For {}, {sentence}.", formatting::list(&cases))).collect()
}
