//! Whether B is faster or slower than A.

mod change;
mod gate;
mod matching;
mod program;
mod summary;
mod tables;
mod warning;

use anyhow::{Result, ensure};
use run_format::{Protocol, Run, WorkloadSpec};
use serde::Serialize;

use crate::{
    JSON_VERSION,
    report::{distinct, warnings_about},
    samples::Samples,
    verdict::SAME_WITHIN,
};
use change::{Estimates, RowChange};
use gate::Gate;
pub use gate::GateOutcome;
use matching::Matches;
use program::share_a_reference;
use warning::Warning;

/// The chance of any false alarm in a comparison is held under 5% by sharing it out (Bonferroni).
/// The overall verdicts get the most, because the gate rests on them. Half a point is kept back,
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
    /// Whether the references are all that was asked about.
    #[serde(skip)]
    is_about_references: bool,
    /// The programs that run for a fixed time on either side, and so could not be judged.
    #[serde(skip)]
    fixed_time: Vec<String>,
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
        Ok(Self::of(a, b, &matching::rows(a, b)?, basis))
    }

    /// Every later build of a run against its first, on each host, under the run's own gate if it has one.
    /// `None` unless the run has several builds.
    #[doc(hidden)]
    pub fn of_builds(run: &Run) -> Option<Self> {
        let side = Operand { run, row: None };
        let mut comparison = Self::of(side, side, &matching::builds(&run.manifest)?, None);
        if let WorkloadSpec::Programs(programs) = &run.manifest.request.workload
            && let Some(threshold) = programs.fail_if_slower
        {
            comparison.gate(threshold);
        }
        Some(comparison)
    }

    fn of(a: Operand, b: Operand, matches: &Matches, basis: Option<Basis>) -> Self {
        let samples = [a, b].map(|side| Samples::new(side.run, &[]));
        let is_one_run = a.run.manifest == b.run.manifest && a.run.records == b.run.records;
        let paired = is_one_run && matches.pairs.iter().all(|[a, b]| a != b);
        let references = samples.each_ref().map(|samples| samples.reference);
        let is_about_references =
            matches.pairs == [references] && matches.unmatched.iter().all(Vec::is_empty);
        let basis = match basis {
            _ if paired => Basis::Time,
            Some(basis) => basis,
            // A slowdown hides any change that the reference shares, and the reference's own is always 1.
            None if !share_a_reference(&a.run.manifest, &b.run.manifest) || is_about_references => {
                Basis::Time
            }
            None => Basis::Slowdown,
        };

        let estimates: Vec<Estimates> =
            matches.pairs.iter().map(|&rows| Estimates::new(&samples, rows, basis, paired)).collect();
        let case_counts = estimates.iter().map(Estimates::case_count).filter(|&cases| cases > 0);
        let overall_risk = OVERALL_RISK / case_counts.clone().count().max(1) as f64;
        let case_risk = PER_CASE_RISK / case_counts.sum::<usize>().max(1) as f64;
        let rows = estimates.into_iter().filter_map(|row| row.judge(overall_risk, case_risk)).collect();

        let mut warnings = match (is_one_run, paired) {
            (true, true) => warning::within(&samples[0], matches),
            (true, false) => vec![Warning::SameRun],
            (false, _) => warning::between(&samples, matches, basis),
        };
        let mut inherited = warnings_about(&samples[0]);
        let only_b: Vec<_> =
            warnings_about(&samples[1]).into_iter().filter(|text| !inherited.contains(text)).collect();
        inherited.extend(only_b);
        warnings.extend(inherited.into_iter().map(Warning::AboutOneRun));
        let fixed_time = samples.iter().flat_map(|samples| {
            let cases = samples.manifest.cases.iter().enumerate();
            cases.filter(|&(case, _)| samples.fixed_ns(case).is_some()).map(|(_, case)| case.name.clone())
        });
        let fixed_time = distinct(fixed_time);
        let [a, b] = [a, b].map(|side| side.run.path.display().to_string());
        let same_within = SAME_WITHIN;
        Self {
            format_version: JSON_VERSION,
            a,
            b,
            basis,
            paired,
            same_within,
            rows,
            gate: None,
            is_about_references,
            fixed_time,
            warnings,
        }
    }

    /// Judges B against a threshold, where 0.05 is 5% slower, and adds the outcome to every view.
    pub fn gate(&mut self, threshold: f64) -> GateOutcome {
        self.gate.insert(Gate::new(&self.rows, threshold, self.is_about_references, &self.fixed_time)).outcome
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
        let of_gate = self.gate.iter().flat_map(|gate| &gate.warnings);
        self.warnings.iter().chain(of_gate).map(Warning::to_string).collect()
    }
}
