//! One row's figures and status.

use std::collections::{BTreeMap, BTreeSet};

use run_format::{Execution, Failure, Metric, Module, Parent, Release, Role, Status};
use serde::Serialize;

use super::{
    RISK,
    costs::{Costs, Usage},
    noise::Spread,
    study::variant_order,
};
use crate::{
    caveat::{self, Caveat},
    estimate::Estimate,
    formatting,
    samples::Samples,
};

/// The cases that every row of a report is judged on.
pub(super) struct Scope<'a> {
    /// Those that a complete row has.
    planned: Vec<usize>,
    /// Those that the reference has so far. A ranked row has all of these.
    measured: BTreeSet<usize>,
    pub(super) families: Vec<(&'a str, Vec<usize>)>,
}

#[derive(Debug, Serialize)]
pub(super) struct RowReport {
    pub(super) id: String,
    pub(super) host: String,
    pub(super) version: String,
    pub(super) variant: String,
    pub(super) build: Option<String>,
    module: Option<Module>,
    pub(super) role: Role,
    pub(super) execution: Execution,
    #[serde(skip)]
    pub(super) parent: Option<Parent>,
    #[serde(skip)]
    pub(super) is_baseline: bool,
    pub(super) release: Option<Release>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) stands_for: Option<String>,
    pub(super) precompiled: bool,
    pub(super) rewrites: Vec<String>,
    pub(super) caveats: Vec<Caveat>,
    /// The caveats that bear on its slowdown.
    #[serde(skip)]
    pub(super) marks: Vec<Caveat>,
    /// Its folder, in a report of runs that hold different rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<String>,
    pub(super) status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reason: Option<String>,
    /// From 1, among the rows whose means are over the same cases. Interpreters are ranked among themselves.
    pub(super) rank: Option<usize>,
    #[serde(flatten)]
    pub(super) overall: Slowdown,
    /// Its time over `native-portable`'s, if both are ranked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) over_portable: Option<Slowdown>,
    /// The geometric mean of its cases' times.
    #[serde(skip)]
    pub(super) time: Option<Estimate>,
    /// How many cases the slowdown is over.
    pub(super) cases: usize,
    pub(super) failed_cases: Vec<String>,
    /// Those that the article's rules drop from the mean, though they ran.
    pub(super) zero_median_cases: Vec<String>,
    pub(super) families: BTreeMap<String, Slowdown>,
    pub(super) slice_spread: Option<Spread>,
    /// Only for a row that has every case, as the others' would be sums over less work.
    pub(super) costs: Option<Costs>,
    /// An interpreter's own code and data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) runtime_bytes: Option<u64>,
    pub(super) flags: Vec<String>,
    pub(super) tools: BTreeMap<String, String>,
    pub(super) module_sha256: String,
    pub(super) notes: Vec<String>,
    pub(super) per_case: BTreeMap<String, CaseReport>,
    #[serde(skip)]
    pub(super) has_failed: bool,
    #[serde(skip)]
    can_be_ranked: bool,
    /// Which of the report's parts it is from, and which of that part's rows it is.
    #[serde(skip)]
    pub(super) part: usize,
    #[serde(skip)]
    pub(super) index: usize,
    /// The cases that the slowdown is over, in order.
    #[serde(skip)]
    pub(super) averaged: Vec<usize>,
}

#[derive(Debug, Serialize)]
pub(super) struct CaseReport {
    pub(super) status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reason: Option<String>,
    /// The time of one iteration.
    pub(super) ns: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) operations_per_second: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) bytes_per_second: Option<f64>,
    #[serde(skip)]
    pub(super) time: Option<Estimate>,
    /// The median of every other metric that was measured for it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    metrics: BTreeMap<Metric, f64>,
    #[serde(flatten)]
    pub(super) figure: Slowdown,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct Slowdown {
    pub(super) slowdown: Option<f64>,
    pub(super) ci: Option<[f64; 2]>,
}

impl CaseReport {
    /// A benchmark that only some rows have still has a time on those.
    fn outside_the_mean(time: Estimate, reason: Option<String>) -> Self {
        Self {
            status: Status::Ok,
            reason,
            ns: Some(time.value()),
            operations_per_second: None,
            bytes_per_second: None,
            time: Some(time),
            metrics: BTreeMap::new(),
            figure: Slowdown::of(None),
        }
    }
}

impl Slowdown {
    pub(super) fn of(estimate: Option<Estimate>) -> Self {
        Self { slowdown: estimate.map(Estimate::value), ci: estimate.and_then(|mean| mean.interval(RISK)) }
    }
}

impl<'a> Scope<'a> {
    /// A shard alone answers for its own cases, but a merge answers for those of every shard.
    pub(super) fn new(parts: &[Samples<'a>], is_merge: bool) -> Self {
        let samples = &parts[0];
        let cases = &samples.manifest.cases;
        let planned = (0..cases.len())
            .filter(|&case| samples.left_out(case).is_none() && (is_merge || samples.has_shard_of(case)));
        let measured: BTreeSet<usize> =
            parts.iter().flat_map(|part| part.times(part.reference).cases()).collect();
        let families = measured.iter().filter_map(|&case| Some((cases[case].family.as_deref()?, case)));
        let mut families = formatting::grouped(families);
        families.sort_by_key(|(name, _)| name.to_lowercase());
        Self { planned: planned.collect(), measured, families }
    }
}

impl RowReport {
    /// Every row of every part, except the controls.
    pub(super) fn all(parts: &[Samples], scope: &Scope) -> Vec<Self> {
        let rows = parts.iter().enumerate().flat_map(|(part, samples)| {
            let shown = samples.manifest.rows.iter().enumerate().filter(|(_, row)| !row.is_control());
            let usage = Usage::of(samples);
            shown.map(move |(index, _)| {
                let mut row = Self::new(parts, scope, &usage, part, index);
                row.costs = row.can_be_ranked.then(|| usage.costs(samples, index, &row.averaged)).flatten();
                row
            })
        });
        rows.collect()
    }

    /// Its id, as a table of slowdowns shows it.
    pub(super) fn label(&self) -> String {
        caveat::marked(&self.id, &self.marks)
    }

    /// The caveats that bear on its compile and start-up times.
    pub(super) fn cost_marks(&self) -> Vec<Caveat> {
        self.caveats.iter().copied().filter(|&caveat| caveat == Caveat::LightlyOptimisedBuild).collect()
    }

    pub(super) fn is_wasm(&self) -> bool {
        self.execution != Execution::Native
    }

    pub(super) fn is_interpreter(&self) -> bool {
        self.execution == Execution::Interpreter
    }

    /// The host without its mode, where the catalog knows it.
    pub(super) fn runtime(&self) -> &str {
        self.release.as_ref().map_or(&self.host, |release| &release.runtime)
    }

    /// The host that names its line in the study's tables.
    pub(super) fn study_line(&self) -> &str {
        self.stands_for.as_deref().unwrap_or(&self.host)
    }

    pub(super) fn variant_order(&self) -> (usize, &str) {
        variant_order(&self.variant)
    }

    pub(super) fn has_module_of(&self, other: &Self) -> bool {
        !self.module_sha256.is_empty() && self.module_sha256 == other.module_sha256
    }

    fn new(parts: &[Samples], scope: &Scope, usage: &Usage, part: usize, index: usize) -> Self {
        let samples = &parts[part];
        let row = &samples.manifest.rows[index];
        let is_reference = index == samples.reference;
        let name = |case: usize| samples.manifest.cases[case].name.clone();
        let (ratios, times) = (samples.ratios(index, samples.reference), samples.times(index));
        let measured = ratios.cases();

        // A case that the reference failed is left out for the others, but stays the reference's own.
        // The fastest row is no authority, so beside it every failure shows. So does one of a fixed-time program.
        let shows_every_failure = is_reference || !samples.manifest.has_native();
        let is_own = |case: &usize| {
            scope.planned.binary_search(case).is_ok()
                || ((shows_every_failure
                    || samples.fixed_ns(*case).is_some()
                    || samples.absence(*case).is_some())
                    && samples.failure(index, *case).is_some())
        };
        let own = (0..samples.manifest.cases.len()).filter(|case| row.unavailable.is_none() && is_own(case));
        let mut per_case = BTreeMap::new();
        let mut failures = Vec::new();
        let mut zero_median_cases = Vec::new();
        for case in own {
            let ratio = ratios.mean(&[case]);
            let (status, reason) = match samples.failure(index, case) {
                Some(failure) => {
                    failures.push((name(case), failure));
                    (failure.status, Some(failure.reason.clone()))
                }
                None if samples.has_zero_median(index, case) => {
                    zero_median_cases.push(name(case));
                    (Status::Ok, Some("its median time is zero, here or on the reference".to_owned()))
                }
                None if ratio.is_none() => (Status::Incomplete, Some("not measured".to_owned())),
                None => (Status::Ok, None),
            };
            let time = ratio.and(times.mean(&[case]));
            let ns = time.map(Estimate::value);
            let work = samples.manifest.cases[case].throughput;
            let operations_per_second = work.zip(ns).map(|(work, ns)| f64::from(work.operations) * 1e9 / ns);
            let bytes_per_second =
                work.and_then(|work| Some(f64::from(work.bytes?) * operations_per_second?));
            let figure = Slowdown::of(ratio);
            per_case.insert(
                name(case),
                CaseReport {
                    status,
                    reason,
                    ns,
                    time,
                    operations_per_second,
                    bytes_per_second,
                    metrics: usage.medians(index, case),
                    figure,
                },
            );
        }

        let unmeasured = per_case.len() - measured.len() - failures.len() - zero_median_cases.len();
        let shortfall = row.unavailable.clone().or_else(|| shortfall(measured.len(), &failures, unmeasured));
        let status = shortfall.as_ref().map_or(Status::Ok, |shortfall| shortfall.status);
        for case in 0..samples.manifest.cases.len() {
            if let Some(time) = samples.time_outside_the_mean(index, case) {
                per_case.insert(name(case), CaseReport::outside_the_mean(time, samples.left_out(case)));
            }
        }
        // A host that miscomputes one case has no speed worth quoting.
        let averaged = if status == Status::WrongOutput { &[][..] } else { &measured };
        let families =
            scope.families.iter().filter(|_| !averaged.is_empty()).filter_map(|(name, cases)| {
                Some((name.to_string(), Slowdown::of(Some(ratios.mean(cases)?))))
            });
        Self {
            id: row.id.clone(),
            host: row.host.clone(),
            version: row.version.clone(),
            variant: row.variant.clone(),
            release: row.release.clone(),
            stands_for: row.stands_for.clone(),
            build: row.build.clone(),
            module: row.module.clone(),
            role: row.role,
            execution: row.execution,
            parent: row.parent.clone(),
            is_baseline: row.is_baseline,
            precompiled: row.execution.is_precompiled(),
            rewrites: row.rewrites.clone(),
            caveats: caveat::of(row),
            marks: caveat::of_slowdown(row, samples.manifest.protocol),
            run: (parts.len() > 1).then(|| samples.shards[0].run.path.display().to_string()),
            status,
            reason: shortfall.map(|shortfall| shortfall.reason),
            rank: None,
            overall: Slowdown::of(ratios.mean(averaged)),
            over_portable: None,
            time: times.mean(averaged),
            cases: averaged.len(),
            families: families.collect(),
            slice_spread: Spread::of(samples, index, averaged),
            costs: None,
            runtime_bytes: row.runtime_bytes,
            flags: row.flags.clone(),
            tools: row.tools.clone(),
            module_sha256: row.module_sha256.clone(),
            notes: row.notes.clone(),
            per_case,
            has_failed: is_fault(status)
                || failures.iter().any(|(_, failure)| is_fault(failure.status))
                || (is_reference && (row.unavailable.is_some() || !failures.is_empty())),
            can_be_ranked: (scope.measured.iter())
                .all(|&case| ratios.has(case) || samples.has_zero_median(index, case)),
            part,
            index,
            averaged: averaged.to_vec(),
            zero_median_cases,
            failed_cases: failures.into_iter().map(|(case, _)| case).collect(),
        }
    }
}

/// Ranks the rows that ran every measured case. A mean over fewer cases is another quantity.
pub(super) fn rank(rows: &mut [RowReport]) {
    let complete = rows.iter_mut().filter(|row| row.can_be_ranked);
    let mut ranked: Vec<_> = complete.filter_map(|row| Some((row.overall.slowdown?, row))).collect();
    ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let (interpreters, others): (Vec<_>, Vec<_>) =
        ranked.into_iter().partition(|(_, row)| row.is_interpreter());
    for (place, (_, row)) in (1..).zip(others).chain((1..).zip(interpreters)) {
        row.rank = Some(place);
    }
}

/// The status and reason of a row that is not `ok`.
fn shortfall(measured: usize, failures: &[(String, &Failure)], unmeasured: usize) -> Option<Failure> {
    let cases_that = |wanted: fn(Status) -> bool| -> Vec<&str> {
        failures.iter().filter(|(_, why)| wanted(why.status)).map(|(case, _)| case.as_str()).collect()
    };
    let wrong = cases_that(|status| status == Status::WrongOutput);
    if !wrong.is_empty() {
        let reason = format!("wrong output on {}", formatting::some_of(&wrong));
        return Some(Failure { status: Status::WrongOutput, reason });
    }
    if let ([(case, first), ..], 0) = (failures, measured + unmeasured) {
        let agree = failures.iter().all(|(_, failure)| failure.status == first.status);
        let reason = format!("no case ran; {case}: {}", first.reason);
        return Some(Failure { status: if agree { first.status } else { Status::Failed }, reason });
    }
    let mut causes = Vec::new();
    if !failures.is_empty() {
        let failed = formatting::some_of(&cases_that(|_| true));
        causes.push(format!("{} failed: {failed}", formatting::count(failures.len(), "case")));
    }
    if unmeasured > 0 {
        causes.push(format!("{} not measured", formatting::count(unmeasured, "case")));
    }
    if causes.is_empty() && measured == 0 {
        causes.push("no case has a time to compare".to_owned());
    }
    (!causes.is_empty()).then(|| Failure { status: Status::Incomplete, reason: causes.join("; ") })
}

fn is_fault(status: Status) -> bool {
    matches!(status, Status::WrongOutput | Status::Failed | Status::Timeout)
}
