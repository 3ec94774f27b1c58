//! From two profiles to the causes of the gap between them. These types only join our own crates.
#![doc(hidden)]

mod answer;
mod breakdown;
mod causes;
mod document;
mod matching;
mod omissions;
mod pairs;
mod remedies;
mod routines;
mod sample;
mod speedscope;
mod summary;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::BTreeMap;

use analysis::figures::{Figures, Ratio};
use run_format::{
    Manifest, Run, Status,
    profile::{Cause, Language, Profile, Profiles, SampledRun},
};
use serde::Serialize;

use breakdown::Breakdown;
pub use speedscope::speedscope;
use summary::{Finding, Summary};

/// How far apart single runs of two equally fast programs may be.
const SINGLE_RUN_UNCERTAINTY: f64 = 0.1;
/// With more of its samples in code that has no name, a profile would mislead.
const MOST_NAMELESS: f64 = 0.25;
/// The most that a worker's samples may add up to, over the time that it measured.
const MOST_UNTIMED: f64 = 1.2;

/// The results of `explain`. It serializes as that verb's JSON.
#[derive(Debug, Serialize)]
pub struct Explanation {
    format_version: u32,
    run: String,
    workload: run_format::Workload,
    sees_kernel: bool,
    rows: Vec<RowExplanation>,
    warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
struct RowExplanation {
    id: String,
    host: String,
    /// The row whose times stand as `native_ns`.
    reference: String,
    status: Status,
    /// Why it has no profile.
    reason: Option<String>,
    #[serde(flatten)]
    summary: Summary,
    /// Empty if there is only one.
    per_case: BTreeMap<String, Summary>,
    #[serde(skip)]
    language: Language,
}

/// A cause that a first look at a row suggests.
#[derive(Debug, Clone, Copy)]
pub struct Suspect {
    pub row: usize,
    pub cause: Cause,
    pub gap_share: f64,
}

struct Inputs<'a> {
    manifest: &'a Manifest,
    profiles: &'a Profiles,
    /// `None` for a first look, which has only the times of its sampled runs.
    figures: Option<Figures<'a>>,
}

/// By row, and then the largest first. They decide which remedies are worth a row of their own.
pub fn suspects(manifest: &Manifest, profiles: &Profiles) -> Vec<Suspect> {
    let inputs = Inputs { manifest, profiles, figures: None };
    let of_row = |(row, reference)| {
        let findings = inputs.row(row, reference).summary.findings.into_iter();
        findings.map(move |Finding { cause, gap_share, .. }| Suspect { row, cause, gap_share })
    };
    inputs.pairs().into_iter().flat_map(of_row).collect()
}

impl Explanation {
    pub fn of(run: &Run, profiles: &Profiles) -> Self {
        let manifest = &run.manifest;
        let inputs = Inputs { manifest, profiles, figures: Some(Figures::of(run)) };
        let mut explanation = Self {
            format_version: 1,
            run: run.path.display().to_string(),
            workload: manifest.workload.clone(),
            sees_kernel: profiles.sees_kernel,
            rows: inputs.pairs().into_iter().map(|(row, reference)| inputs.row(row, reference)).collect(),
            warnings: inputs.omissions(),
        };
        explanation.warnings.extend(explanation.doubts());
        explanation.warnings.extend(inputs.figures.iter().flat_map(Figures::warnings));
        explanation
    }

    /// What may make the figures misleading, each with its remedy.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether every row that was asked for has a profile.
    pub fn is_complete(&self) -> bool {
        !self.rows.is_empty() && self.rows.iter().all(|row| row.status == Status::Ok)
    }
}

impl Inputs<'_> {
    fn row(&self, row: usize, reference: usize) -> RowExplanation {
        let Manifest { rows, cases, .. } = self.manifest;
        let language = self
            .profiles
            .profiles
            .iter()
            .find_map(|profile| profile.module.as_ref().filter(|_| profile.row == row));
        let language = language.map(|module| module.language).unwrap_or_default();
        let breakdowns = BTreeMap::from_iter(
            (0..cases.len()).filter_map(|case| Some((case, self.breakdown(row, reference, case)?))),
        );
        let summary = |cases: &[usize]| {
            let mut summary = Summary::new(
                &Vec::from_iter(cases.iter().map(|case| &breakdowns[case])),
                self.ratio(row, reference, cases)?,
            );
            summary.findings.iter_mut().for_each(|finding| self.add_remedy(finding, row, cases, language));
            Some(summary)
        };
        let all = Vec::from_iter(breakdowns.keys().copied());
        let per_case = all
            .iter()
            .filter(|_| all.len() > 1)
            .filter_map(|&case| Some((cases[case].name.clone(), summary(&[case])?)));
        let (status, reason) = match self.failure(row) {
            Some((status, reason)) => (status, Some(reason)),
            None if all.is_empty() => (Status::Unsupported, Some(self.why_no_profile(row, reference))),
            None => (Status::Ok, None),
        };
        RowExplanation {
            id: rows[row].id.clone(),
            host: rows[row].host.clone(),
            reference: rows[reference].id.clone(),
            status,
            reason,
            summary: summary(&all).unwrap_or_default(),
            per_case: per_case.collect(),
            language,
        }
    }

    fn breakdown(&self, row: usize, reference: usize, case: usize) -> Option<Breakdown> {
        let named = |row: usize| {
            self.profile(row, case)
                .filter(|profile| names_its_code(profile) || self.manifest.rows[row].is_native())
        };
        let profiles = Some([named(reference)?, named(row)?])
            .filter(|both| !both.iter().any(|one| has_untimed_work(one)))?;
        let ratio = self.ratio(row, reference, &[case])?;
        let reference_ns = match &self.figures {
            Some(figures) => figures.time_ns(reference, case).filter(|_| figures.left_out(case).is_none())?,
            None => first_time(profiles[0])?,
        };
        let uncertainty = ratio.ci.map_or(SINGLE_RUN_UNCERTAINTY, |[_, high]| high / ratio.value - 1.0);
        Some(Breakdown::new(profiles, [reference_ns, reference_ns * ratio.value], uncertainty))
    }

    fn ratio(&self, row: usize, base: usize, cases: &[usize]) -> Option<Ratio> {
        if let Some(figures) = &self.figures {
            return figures.ratio(row, base, cases);
        }
        let time = |row, case| first_time(self.profile(row, case)?);
        let logs = cases.iter().map(|&case| Some((time(row, case)? / time(base, case)?).ln()));
        let value = (logs.sum::<Option<f64>>()? / cases.len() as f64).exp();
        value.is_normal().then_some(Ratio { value, ci: None })
    }

    fn failure(&self, row: usize) -> Option<(Status, String)> {
        let figures = self.figures.as_ref()?;
        let failure = (0..self.manifest.cases.len()).find_map(|case| figures.failure(row, case))?;
        Some((failure.status, failure.reason.clone()))
    }

    fn why_no_profile(&self, row: usize, reference: usize) -> String {
        let is_nameless = |&row: &usize| {
            let mut own = self.profiles.profiles.iter().filter(|profile| profile.row == row).peekable();
            !self.manifest.rows[row].is_native()
                && own.peek().is_some()
                && own.any(|profile| !names_its_code(profile))
        };
        match [row, reference].into_iter().find(is_nameless) {
            Some(row) if self.manifest.rows[row].is_interpreter() => format!(
                "{} is an interpreter, so a profile shows its own code and none of the module's functions; use wasmtime \
                 or a wasm2c host",
                self.manifest.rows[row].id
            ),
            Some(row) => format!(
                "{} did not name the module's hot code. If the program ends within a few milliseconds, give it more work; \
                 otherwise use wasmtime or a wasm2c host",
                self.manifest.rows[row].id
            ),
            None => format!("it has no case that {} ran too", self.manifest.rows[reference].id),
        }
    }

    fn add_remedy(&self, finding: &mut Finding, row: usize, cases: &[usize], language: Language) {
        remedies::remedy(finding.cause, language).clone_into(&mut finding.remedy);
        let trials =
            self.profiles.trials.iter().filter(|trial| (trial.row, trial.cause) == (row, finding.cause));
        let measured = trials.map(|trial| (trial, self.ratio(trial.with_remedy, row, cases)));
        let time = |ratio: &Option<Ratio>| ratio.map_or(f64::INFINITY, |ratio| ratio.value);
        if let Some((trial, ratio)) = measured.min_by(|a, b| time(&a.1).total_cmp(&time(&b.1))) {
            finding.tried = Some(trial.change.clone());
            finding.measured_ratio = ratio.map(|ratio| ratio.value);
            finding.measured_ci = ratio.and_then(|ratio| ratio.ci);
            finding.not_measured =
                self.failure(trial.with_remedy).map(|(_, reason)| reason).filter(|_| ratio.is_none());
        }
    }
}

/// Whether a host named the module's code. A JIT can name some of it, and leave out what it optimised last.
fn names_its_code(profile: &Profile) -> bool {
    let (mut all, mut nameless) = (0.0, 0.0);
    for (stack, count) in profile.runs.iter().flat_map(|run| &run.stacks) {
        all += f64::from(*count);
        nameless += if breakdown::is_nameless(stack, profile) { f64::from(*count) } else { 0.0 };
    }
    profile.module.is_some() && nameless <= MOST_NAMELESS * all
}

fn first_time(profile: &Profile) -> Option<f64> {
    Some(profile.runs.first()?.iteration_ns())
}

/// Whether a worker ran for much longer than it timed, as with Criterion's `iter_batched`. Samples cannot tell the two
/// apart.
fn has_untimed_work(profile: &Profile) -> bool {
    let slices = profile.runs.iter().filter(|run| run.cpu_ns.is_none());
    let sampled_ns =
        |run: &SampledRun| run.stacks.iter().map(|&(_, count)| u64::from(count) * run.sample_ns).sum::<u64>();
    let (sampled, timed) =
        slices.fold((0, 0), |(sampled, timed), run| (sampled + sampled_ns(run), timed + run.ns));
    sampled as f64 > MOST_UNTIMED * timed as f64
}
