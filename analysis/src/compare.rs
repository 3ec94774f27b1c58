//! Whether B is faster or slower than A.

mod change;
mod drift;
mod gate;
mod matching;
mod mean;
mod program;
mod side;
mod sides;
mod summary;
mod tables;
mod warning;

use anyhow::{Result, ensure};
use run_format::{Protocol, Run, WorkloadSpec};
use serde::Serialize;

use crate::{
    JSON_VERSION,
    report::{distinct, warnings_about},
    verdict::SAME_WITHIN,
};
use change::{Estimates, RowChange};
use drift::Drift;
use gate::{Evidence, Gate};
pub use gate::{FollowUp, GateOutcome};
use matching::Matches;
use program::share_a_reference;
use side::Side;
use sides::Sides;
use warning::Warning;

/// The chance of any false alarm in a comparison is held under 5% by sharing it out (Bonferroni).
/// The overall verdicts get the most, because they are read first. Half a point is kept back,
/// because Welch's test is approximate with few processes.
const OVERALL_RISK: f64 = 0.035;
const PER_CASE_RISK: f64 = 0.01;

/// A run, or one row of it.
#[derive(Debug, Clone, Copy)]
pub struct Operand<'a> {
    pub run: &'a Run,
    /// A row's id, or a shortening that fits only one row.
    pub row: Option<&'a str>,
}

/// What is set side by side when the rows come from different runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Each row's time over its own run's reference.
    Slowdown,
    /// Nanoseconds.
    Time,
}

/// B against A. It serializes as the JSON of `compare`.
#[derive(Debug, Serialize)]
pub struct Comparison {
    format_version: u32,
    a: String,
    b: String,
    basis: Basis,
    /// Whether the rows shared their rounds.
    paired: bool,
    same_within: f64,
    rows: Vec<RowChange>,
    gate: Option<Gate>,
    warnings: Vec<Warning>,
    #[serde(skip)]
    evidence: Evidence,
}

impl Comparison {
    /// Compares matching rows. Without a `basis`, it takes slowdowns if both runs have the same reference.
    #[doc(hidden)]
    pub fn between(a: Operand, b: Operand, basis: Option<Basis>) -> Result<Self> {
        let [is_a_ffi, is_b_ffi] = [a, b].map(|side| side.run.manifest.protocol == Protocol::Boundary);
        ensure!(
            is_a_ffi == is_b_ffi,
            "one is a run of `ffi` and the other of `bench`; compare two of a kind"
        );
        let matches = matching::rows(a, b)?;
        let (side_a, side_b) = (Side::of(a.run), Side::of(b.run));
        let is_one_run = are_one_run(a.run, b.run);
        if is_one_run && matches.pairs.iter().all(|[a, b]| a != b) {
            return Ok(Self::of(&within_one_run(&side_a), &matches, false));
        }
        // A slowdown hides any change that the reference shares, and the reference's own is always 1.
        let has_slowdowns = share_a_reference(&a.run.manifest, &b.run.manifest)
            && !matches.is_only([side_a.samples.reference, side_b.samples.reference]);
        let basis = basis.unwrap_or(if has_slowdowns { Basis::Slowdown } else { Basis::Time });
        let drift = if is_one_run { Drift::Cancels } else { Drift::between(a.run, b.run, basis) };
        let sides = Sides { a: &side_a, b: &side_b, basis, paired: false, drift };
        Ok(Self::of(&sides, &matches, false))
    }

    /// Every later build of a run against its first, on each host, under the run's own gate if it has one.
    /// `None` unless the run has several builds.
    #[doc(hidden)]
    pub fn of_builds(run: &Run) -> Option<Self> {
        let matches = matching::builds(&run.manifest)?;
        let mut comparison = Self::of(&within_one_run(&Side::of(run)), &matches, true);
        if let WorkloadSpec::Programs(programs) = &run.manifest.request.workload
            && let Some(threshold) = programs.fail_if_slower
        {
            comparison.gate(threshold, programs.allow_removed);
        }
        Some(comparison)
    }

    /// What the run's own gate needs measured next. `None` if it has none, or if no pass could change its outcome.
    pub fn follow_up(run: &Run) -> Option<FollowUp> {
        let (threshold, matches) = (run.manifest.request.workload.gate()?, matching::builds(&run.manifest)?);
        let side = Side::of(run);
        let sides = within_one_run(&side);
        FollowUp::after(run, &Evidence::of(&sides, &matches, &estimates(&sides, &matches), true), threshold)
    }

    /// `can_measure` says that a gate on it would be the run's own.
    fn of(sides: &Sides, matches: &Matches, can_measure: bool) -> Self {
        let estimates = estimates(sides, matches);
        let evidence = Evidence::of(sides, matches, &estimates, can_measure);
        let case_counts = estimates.iter().map(Estimates::case_count).filter(|&cases| cases > 0);
        let overall_risk = OVERALL_RISK / case_counts.clone().count().max(1) as f64;
        let case_risk = PER_CASE_RISK / case_counts.sum::<usize>().max(1) as f64;
        let rows = estimates.into_iter().filter_map(|row| row.judge(overall_risk, case_risk)).collect();

        let mut warnings = if sides.paired {
            warning::within(&sides.a.samples, matches)
        } else if are_one_run(sides.a.run, sides.b.run) {
            vec![Warning::SameRun]
        } else {
            warning::between(sides, matches)
        };
        let inherited = [sides.a, sides.b].into_iter().flat_map(|side| warnings_about(&side.samples));
        warnings.extend(distinct(inherited).into_iter().map(Warning::AboutOneRun));
        let [a, b] = [sides.a, sides.b].map(|side| side.run.path.display().to_string());
        Self {
            format_version: JSON_VERSION,
            a,
            b,
            basis: sides.basis,
            paired: sides.paired,
            same_within: SAME_WITHIN,
            rows,
            gate: None,
            warnings,
            evidence,
        }
    }

    /// Judges B against a threshold, where 0.05 is 5% slower, and adds the outcome to every view. With
    /// `allow_removed`, it may pass although B lacks some of A's cases or rows.
    pub fn gate(&mut self, threshold: f64, allow_removed: bool) -> GateOutcome {
        self.gate.insert(Gate::new(&self.evidence, threshold, allow_removed)).outcome
    }

    /// `None` if there is no gate.
    #[doc(hidden)]
    pub fn gate_outcome(&self) -> Option<GateOutcome> {
        self.gate.as_ref().map(|gate| gate.outcome)
    }

    /// Why the gate did not pass; empty if it did, or if there is none.
    pub fn gate_reasons(&self) -> &[String] {
        self.gate.as_ref().map_or(&[], |gate| &gate.reasons)
    }

    /// What may make the verdicts misleading, each with its remedy.
    pub fn warnings(&self) -> Vec<String> {
        let of_gate = self.gate.iter().flat_map(|gate| gate.warnings.iter().cloned());
        of_gate.chain(self.warnings.iter().map(Warning::to_string)).collect()
    }
}

fn are_one_run(a: &Run, b: &Run) -> bool {
    a.manifest == b.manifest && a.records == b.records
}

fn within_one_run<'a>(side: &'a Side<'a>) -> Sides<'a> {
    Sides { a: side, b: side, basis: Basis::Time, paired: true, drift: Drift::Cancels }
}

fn estimates(sides: &Sides, matches: &Matches) -> Vec<Estimates> {
    matches.pairs.iter().map(|&rows| Estimates::new(sides, rows)).collect()
}
