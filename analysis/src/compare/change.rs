//! The change in one pair of rows, and the verdicts on it.

use std::collections::{BTreeMap, HashMap};

use run_format::{Failure, Metric, Module, Status};
use serde::Serialize;

use super::{
    Basis,
    sides::{Observed, Sides, Subject},
};
use crate::{
    caveat::Caveat, estimate::Estimate, formatting, report::slow_calls, samples::Samples, verdict::Change,
};

#[derive(Debug, Serialize)]
pub(super) struct RowChange {
    #[serde(flatten)]
    pub(super) pair: Pair,
    #[serde(flatten)]
    pub(super) overall: Change,
    pub(super) cases: usize,
    pub(super) per_case: BTreeMap<String, Change>,
}

/// What is known about two rows without any statistics.
#[derive(Debug, Serialize)]
pub(super) struct Pair {
    pub(super) a: String,
    pub(super) b: String,
    pub(super) a_rewrites: Vec<String>,
    pub(super) b_rewrites: Vec<String>,
    /// Those that bear on the times compared.
    pub(super) a_caveats: Vec<Caveat>,
    pub(super) b_caveats: Vec<Caveat>,
    pub(super) a_build: Option<String>,
    pub(super) b_build: Option<String>,
    pub(super) a_module: Option<Module>,
    pub(super) b_module: Option<Module>,
    /// The geometric mean of the compared cases' mean times.
    pub(super) a_ns: Option<f64>,
    pub(super) b_ns: Option<f64>,
    /// By case, its time in A and in B.
    #[serde(skip)]
    pub(super) case_ns: BTreeMap<String, [Option<f64>; 2]>,
    #[serde(skip)]
    pub(super) variants: [String; 2],
    /// Why there is no ratio.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reason: Option<String>,
    /// The cases that worked in A and fail in B.
    pub(super) broken: BTreeMap<String, Failure>,
    #[serde(skip)]
    pub(super) are_references: bool,
}

/// A pair's ratios before their verdicts, which depend on how many ratios there are in all.
pub(super) struct Estimates {
    pub(super) pair: Pair,
    pub(super) rows: [usize; 2],
    /// Those that were compared, each with its index in A and in B.
    pub(super) cases: Vec<[usize; 2]>,
    pub(super) overall: Option<Estimate>,
    per_case: Vec<(String, Estimate)>,
    /// The references' slowdowns are 1 by definition, so they matter only when they break.
    pub(super) is_unit: bool,
}

impl Estimates {
    pub(super) fn new(sides: &Sides, rows: [usize; 2]) -> Self {
        let (a, b, basis) = (&sides.a.samples, &sides.b.samples, sides.basis);
        let [row_a, row_b] = rows;
        let in_b: HashMap<&str, usize> =
            b.manifest.cases.iter().enumerate().map(|(index, case)| (case.name.as_str(), index)).collect();
        let name = |case: usize| a.manifest.cases[case].name.clone();
        let worked = (0..a.manifest.cases.len())
            .filter(|&case| !sides.a.times(&Metric::TIME, Some(case), row_a).is_empty());
        let shared: Vec<[usize; 2]> =
            worked.filter_map(|case| Some([case, *in_b.get(name(case).as_str())?])).collect();
        let broken =
            shared.iter().filter_map(|&[in_a, in_b]| Some((name(in_a), b.failure(row_b, in_b)?.clone())));
        let mut broken: BTreeMap<String, Failure> = broken.collect();
        let obstacles = [obstacle(a, row_a), obstacle(b, row_b)];
        // New wrong output breaks the whole row, even on a case that A did not run.
        if obstacles[0].is_none() {
            broken.extend(wrong_outputs(b, row_b).map(|(case, failure)| (case.to_owned(), failure.clone())));
        }

        let are_references =
            rows == [a.reference, b.reference] && (basis == Basis::Slowdown || a.manifest.has_native());
        let is_unit = basis == Basis::Slowdown && are_references;
        let mut compared = Vec::new();
        for cases in shared {
            let observed = sides.observe(&Subject { rows, cases: Some(cases), metric: Metric::TIME });
            if let Some(ratio) = sides.ratio(&[&observed]) {
                compared.push((cases, observed, ratio));
            }
        }
        let reason = match obstacles {
            [Some(cause), _] => Some(format!("A {cause}")),
            [_, Some(cause)] => Some(format!("B {cause}")),
            _ if is_unit => Some("it is the reference, whose slowdown is always 1".to_owned()),
            _ => compared.is_empty().then(|| "no case has a time in both".to_owned()),
        };
        if reason.is_some() {
            compared.clear();
        }

        let all = Vec::from_iter(compared.iter().map(|(_, observed, _)| observed));
        let [a_ns, b_ns] = [0, 1].map(|side| mean_time(&all, side));
        let [a_caveats, b_caveats] = [slow_calls::marks(a, row_a), slow_calls::marks(b, row_b)];
        let (row_a, row_b) = (&a.manifest.rows[row_a], &b.manifest.rows[row_b]);
        Self {
            pair: Pair {
                a: row_a.id.clone(),
                b: row_b.id.clone(),
                a_rewrites: row_a.rewrites.clone(),
                b_rewrites: row_b.rewrites.clone(),
                a_caveats,
                b_caveats,
                a_build: row_a.build.clone(),
                b_build: row_b.build.clone(),
                a_module: row_a.module.clone(),
                b_module: row_b.module.clone(),
                a_ns,
                b_ns,
                case_ns: compared
                    .iter()
                    .map(|(cases, observed, _)| (name(cases[0]), observed.times().map(Some)))
                    .collect(),
                variants: [row_a, row_b].map(|row| row.variant.clone()),
                reason,
                broken,
                are_references,
            },
            rows,
            cases: compared.iter().map(|&(cases, ..)| cases).collect(),
            overall: sides.ratio(&all),
            per_case: compared.iter().map(|&(cases, _, ratio)| (name(cases[0]), ratio)).collect(),
            is_unit,
        }
    }

    pub(super) fn case_count(&self) -> usize {
        self.per_case.len()
    }

    pub(super) fn judge(self, overall_risk: f64, case_risk: f64) -> Option<RowChange> {
        let Self { pair, overall, per_case, is_unit, .. } = self;
        (!is_unit || !pair.broken.is_empty()).then(|| RowChange {
            pair,
            overall: Change::of(overall, overall_risk),
            cases: per_case.len(),
            per_case: per_case
                .into_iter()
                .map(|(name, ratio)| (name, Change::of(Some(ratio), case_risk)))
                .collect(),
        })
    }
}

/// The geometric mean over cases, on one side.
fn mean_time(cases: &[&Observed], side: usize) -> Option<f64> {
    let logs: f64 = cases.iter().map(|observed| observed.times()[side].ln()).sum();
    (!cases.is_empty()).then(|| (logs / cases.len() as f64).exp())
}

/// What keeps a row from having any speed, as the rest of a sentence about it.
fn obstacle(samples: &Samples, row: usize) -> Option<String> {
    if let Some(Failure { status, reason }) = &samples.manifest.rows[row].unavailable {
        return Some(format!("did not run ({}): {reason}", formatting::name(status)));
    }
    let wrong: Vec<&str> = wrong_outputs(samples, row).map(|(case, _)| case).collect();
    (!wrong.is_empty()).then(|| format!("gave wrong output on {}", formatting::some_of(&wrong)))
}

fn wrong_outputs<'a>(samples: &'a Samples, row: usize) -> impl Iterator<Item = (&'a str, &'a Failure)> {
    samples.manifest.cases.iter().enumerate().filter_map(move |(index, case)| {
        let failure = samples.failure(row, index).filter(|failure| failure.status == Status::WrongOutput)?;
        (row == samples.reference || samples.not_comparable(index).is_none())
            .then_some((case.name.as_str(), failure))
    })
}
