//! The decision that CI acts on.

use serde::Serialize;

use super::{change::RowChange, warning::Warning};
use crate::{formatting, verdict::Verdict};

/// What a gate decided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GateOutcome {
    Passed,
    /// A row is slower by more than the threshold, or no longer works.
    Failed,
    /// The runs hold too little to decide on.
    Undecided,
}

#[derive(Debug, Serialize)]
pub(super) struct Gate {
    pub(super) threshold: f64,
    pub(super) outcome: GateOutcome,
    pub(super) reasons: Vec<String>,
    pub(super) warnings: Vec<Warning>,
}

impl Gate {
    pub(super) fn new(
        rows: &[RowChange],
        threshold: f64,
        is_about_references: bool,
        fixed_time: &[String],
    ) -> Self {
        let mut failures = Vec::new();
        let (mut too_wide, mut without_interval) = (Vec::new(), Vec::new());
        for row in rows {
            let id = &row.pair.b;
            let broken: Vec<&String> = row.pair.broken.keys().collect();
            if !broken.is_empty() {
                failures.push(format!("{id} no longer works on {}", formatting::some_of(&broken)));
            }
            match (row.overall.ratio, row.overall.ci) {
                (Some(ratio), _) if row.overall.verdict == Verdict::Slower && ratio > 1.0 + threshold => {
                    failures.push(format!("{id} is {} slower", formatting::percent(ratio - 1.0)));
                }
                (Some(_), Some([_, high])) if high > 1.0 + threshold => too_wide.push(id.clone()),
                (Some(_), None) => without_interval.push(id),
                _ => {}
            }
        }
        // Every run has a reference, so its match alone must not pass the rows that had none.
        let is_evidence = |row: &RowChange| {
            row.overall.ratio.is_some() && (is_about_references || !row.pair.are_references)
        };
        let (outcome, reasons) = if !failures.is_empty() {
            (GateOutcome::Failed, failures)
        } else if !fixed_time.is_empty() {
            let reason = format!(
                "{} runs for a fixed time, which hides any change; give it a fixed amount of work, or leave it \
                 out with --cases",
                formatting::some_of(fixed_time)
            );
            (GateOutcome::Undecided, vec![reason])
        } else if !rows.iter().any(is_evidence) {
            let reason = "no row could be compared; measure the same hosts and cases in both runs";
            (GateOutcome::Undecided, vec![reason.to_owned()])
        } else if !without_interval.is_empty() {
            let reason = format!(
                "there is no interval for {}; each run needs two complete processes, so finish it with \
                 `bench --resume`",
                formatting::some_of(&without_interval)
            );
            (GateOutcome::Undecided, vec![reason])
        } else {
            (GateOutcome::Passed, Vec::new())
        };
        let warning = (!too_wide.is_empty()).then_some(Warning::TooWide { rows: too_wide, threshold });
        Self { threshold, outcome, reasons, warnings: warning.into_iter().collect() }
    }
}
