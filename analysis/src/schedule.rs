//! How each program's runs shared the machine, and what that means for their times.

use std::collections::HashMap;

use run_format::{Metric, Record, Run};
use serde::Serialize;

use crate::{formatting, samples::Samples, series::median};

/// By case, what turns an interleaved time into that of the program running alone. It is the same for every
/// row, so no ratio depends on it.
pub(crate) struct Scales(HashMap<usize, f64>);

#[derive(Debug, Clone, Serialize)]
pub(crate) struct CaseSchedule {
    case: String,
    /// None if the rows ran one after another.
    turn_seconds: Option<f64>,
    reason: Option<String>,
}

impl Scales {
    /// The median, over the runs alone, of each one's time over that of its row's next interleaved run.
    pub(crate) fn of(run: &Run) -> Self {
        let (mut alone, mut ratios) = (HashMap::new(), HashMap::<usize, Vec<f64>>::new());
        for samples in run.samples() {
            let Some(case) = samples.case else { continue };
            if samples.metric == Metric::TIME_ALONE {
                alone.extend(samples.values.iter().map(|sample| ((case, sample.row), sample.value())));
            } else if samples.metric == Metric::TIME && !alone.is_empty() {
                let pairs = samples
                    .values
                    .iter()
                    .filter_map(|sample| Some(alone.remove(&(case, sample.row))? / sample.value()));
                for ratio in pairs.filter(|ratio| ratio.is_normal()) {
                    ratios.entry(case).or_default().push(ratio);
                }
            }
        }
        Self(ratios.into_iter().map(|(case, ratios)| (case, median(ratios))).collect())
    }

    pub(crate) fn get(&self, metric: &Metric, case: Option<usize>) -> f64 {
        const OF_TURNS: [Metric; 5] =
            [Metric::TIME, Metric::WALL_TIME, Metric::CPU_TIME, Metric::EXECUTION_TIME, Metric::START_UP];
        case.and_then(|case| self.0.get(&case)).filter(|_| OF_TURNS.contains(metric)).copied().unwrap_or(1.0)
    }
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
