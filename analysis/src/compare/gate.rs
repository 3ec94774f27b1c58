//! The decision that CI acts on. It passes only what was shown to be within the threshold.

mod evidence;
mod follow_up;
mod judgement;
mod obstacles;
mod reasons;

use serde::Serialize;

use crate::formatting;
pub(super) use evidence::Evidence;
use evidence::{LayoutEffect, Layouts, Quantity};
pub use follow_up::FollowUp;
use judgement::{Judged, Judgement, Standing};

/// What a gate decided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GateOutcome {
    Passed,
    /// A row or a case is shown to be slower by more than the threshold, or no longer works.
    Failed,
    /// The runs hold too little to decide on.
    Undecided,
}

#[derive(Debug, Serialize)]
pub(super) struct Gate {
    pub(super) threshold: f64,
    pub(super) outcome: GateOutcome,
    pub(super) reasons: Vec<String>,
    /// Where layout matters, and by how much.
    pub(super) warnings: Vec<String>,
    checks: Vec<CheckReport>,
    /// For a gate that passed: how near it came to not passing.
    #[serde(skip)]
    pub(super) margin: Option<String>,
}

#[derive(Debug, Serialize)]
struct CheckReport {
    row: String,
    case: Option<String>,
    quantity: Quantity,
    standing: Standing,
    ratio: f64,
    ci: Option<[f64; 2]>,
    processes: usize,
    layouts: Option<LayoutEffect>,
}

impl Gate {
    pub(super) fn new(evidence: &Evidence, threshold: f64, allow_removed: bool) -> Self {
        let judgement = Judgement::new(evidence, threshold);
        let doubts = judgement.doubts(allow_removed);
        let (outcome, reasons) = if judgement.has_failed() {
            (GateOutcome::Failed, judgement.failures())
        } else if doubts.is_empty() {
            (GateOutcome::Passed, Vec::new())
        } else {
            (GateOutcome::Undecided, doubts)
        };
        Self {
            threshold,
            outcome,
            reasons,
            warnings: judgement.notes_on_layout(),
            checks: judgement.checks.iter().map(CheckReport::of).collect(),
            margin: margin(&judgement).filter(|_| outcome == GateOutcome::Passed),
        }
    }
}

fn margin(judgement: &Judgement) -> Option<String> {
    let bounds = judgement.checks.iter().filter(|judged| judged.check.quantity == Quantity::Time);
    let bounds = bounds.filter_map(|judged| Some((judged.ci?[1], judged.check)));
    let (high, check) = bounds.max_by(|(a, _), (b, _)| a.total_cmp(b))?;
    Some(format!(
        "Every case on every row is shown to be within the threshold. The highest bound is {}, for {} {}.",
        formatting::signed_change(formatting::rounded_outwards([high; 2])[1]),
        check.row,
        check.subject()
    ))
}

impl CheckReport {
    fn of(&Judged { check, standing, ci, .. }: &Judged) -> Self {
        Self {
            row: check.row.clone(),
            case: check.case.as_ref().map(|(_, name)| name.clone()),
            quantity: check.quantity,
            standing,
            ratio: check.ratio.value(),
            ci,
            processes: check.processes,
            layouts: if let Layouts::Measured(effect) = check.layouts { Some(effect) } else { None },
        }
    }
}
