//! What a run says: each row's slowdown, and how far to trust it.

mod answer;
mod break_even;
mod charts;
mod checking;
mod cost_tables;
mod costs;
mod gap;
mod heat;
mod noise;
mod overview;
mod parts;
mod plausibility;
mod prose;
mod rank_by;
mod rankings;
mod row;
mod shards;
pub(crate) mod slow_calls;
mod steps;
mod study;
mod tables;
mod times;
mod warning;
mod whole_process;

use std::{collections::BTreeSet, slice};

use anyhow::Result;
use run_format::{Ending, Machine, Protocol, Record, Request, Run, Workload, migration};
use serde::{Serialize, Serializer};

use crate::{
    JSON_VERSION, formatting,
    samples::{Progress, Samples},
    schedule::{self, CaseSchedule},
    secrets,
};
use break_even::BreakEven;
use noise::Control;
pub use rank_by::RankBy;
use row::{RowReport, Scope};
use shards::Selection;
pub use study::StudyView;
use study::{Study, article::Article};
use warning::Warning;

/// Every interval in a report is a 95% interval.
pub(crate) const RISK: f64 = 0.05;

/// The results of a run. It serializes as the JSON of `bench` and `report`.
#[derive(Debug, Serialize)]
pub struct Report {
    format_version: u32,
    run: String,
    protocol: Protocol,
    reference: String,
    /// There was no native program, so the reference is the row that proved fastest.
    relative_to_fastest: bool,
    ranked_by: RankBy,
    /// Which rows change places without their start-up, if any do.
    startup_note: Option<String>,
    /// The same run ranked by execution, or why it cannot be. `None` if its times hold no start-up.
    #[serde(skip)]
    by_execution: Option<Result<Box<Report>, String>>,
    /// Why the figures are not those of the whole workload.
    subset: Vec<String>,
    finished: bool,
    /// In the run's order; `rank` gives the ranking.
    rows: Vec<RowReport>,
    families: Vec<Family>,
    break_even: Vec<BreakEven>,
    left_out: Vec<LeftOut>,
    /// The noisiest, when the rows come from several runs.
    control: Option<Control>,
    study: Study,
    #[serde(skip)]
    shares: Vec<steps::Share>,
    /// What a reader must know about the rows taken together.
    notes: Vec<String>,
    /// For whole programs.
    schedules: Vec<CaseSchedule>,
    workload: Workload,
    /// The folders that the figures come from: several when runs were merged or joined.
    runs: Vec<Source>,
    missing_shards: Vec<u32>,
    warnings: Vec<Warning>,
}

/// The measured cases of one kind.
#[derive(Debug, Serialize)]
struct Family {
    name: String,
    cases: usize,
    #[serde(skip)]
    members: Vec<String>,
}

#[derive(Debug, Serialize)]
struct LeftOut {
    case: String,
    reason: String,
    /// Set if it is left out because it runs for this long on every row.
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed_time_ns: Option<f64>,
}

#[derive(Debug, Serialize)]
struct Source {
    path: String,
    created: String,
    wasmgap_version: String,
    machine: Machine,
    #[serde(serialize_with = "with_fields_of_format_1")]
    request: Request,
    /// Complete passes.
    processes: usize,
    ending: Option<Ending>,
}

impl Report {
    /// The results of one run, or of one shard alone.
    #[doc(hidden)]
    pub fn of_run(run: &Run) -> Self {
        Self::of(&[Selection::alone(run)])
    }

    /// The results of shards as one run. Refuses runs that are not shards of one plan.
    #[doc(hidden)]
    pub fn of_shards(runs: &[Run]) -> Result<Self> {
        Ok(Self::of(&[Selection::among(&Vec::from_iter(runs))?]))
    }

    /// The rows of several runs, each relative to its own run's reference. Shards are merged first.
    /// Refuses runs whose slowdowns are not comparable.
    #[doc(hidden)]
    pub fn of_sweep(runs: &[Run]) -> Result<Self> {
        Ok(Self::of(&parts::select(runs)?))
    }

    /// Whether the two runs' slowdowns are the same quantity, so that one report can hold both.
    #[doc(hidden)]
    pub fn can_hold_both(a: &Run, b: &Run) -> bool {
        parts::difference(&a.manifest, &b.manifest).is_none()
    }

    /// The JSON, which always has the study, and the article's figures if `study` asks for them.
    pub fn json(&self, study: StudyView) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            report: &'a Report,
            #[serde(skip_serializing_if = "Option::is_none")]
            article: Option<Article>,
        }
        Json { report: self, article: (study == StudyView::WithArticle).then(|| Article::beside(self)) }
    }

    /// How far the widest 95% interval reaches from its slowdown, as a fraction: 0.01 is ±1%.
    /// `None` until every row that has a slowdown has an interval.
    pub fn widest_interval(&self) -> Option<f64> {
        // More passes would give no slowdown either, so `--precision` must not wait for one.
        if self.has_only_fixed_times() {
            return Some(0.0);
        }
        let reaches = self.rows.iter().filter_map(|row| {
            // A row that is alone has a slowdown of exactly 1, and its time is the figure.
            if self.has_only_times() {
                let time = row.time?;
                return Some(time.interval(RISK).map(|[_, high]| high / time.value() - 1.0));
            }
            let slowdown = row.overall.slowdown?;
            Some(row.overall.ci.map(|[_, high]| high / slowdown - 1.0))
        });
        reaches.collect::<Option<Vec<f64>>>()?.into_iter().reduce(f64::max)
    }

    /// What may make the figures misleading, each with its remedy.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.iter().map(Warning::to_string).collect()
    }

    /// Whether some row gave wrong output, crashed or timed out, on any case.
    pub fn has_failed_row(&self) -> bool {
        self.rows.iter().any(|row| row.has_failed)
    }

    fn has_only_fixed_times(&self) -> bool {
        self.left_out.iter().any(|case| case.fixed_time_ns.is_some())
            && self.rows.iter().all(|row| row.overall.slowdown.is_none())
    }

    /// Each selection is one part of the report, with a reference of its own. There is at least one.
    fn of_parts(selections: &[Selection], mut parts: Vec<Samples>, ranked_by: RankBy) -> Self {
        parts::agree_on_cases(&mut parts);
        let scope = Scope::new(&parts, parts.len() > 1 || selections[0].is_merge);
        let (mut rows, repeats) = parts::without_repeats(RowReport::all(&parts, &scope), &parts);
        row::rank(&mut rows);
        slow_calls::judge(&mut rows, &parts);
        gap::measure(&mut rows, &parts);

        let controls: Vec<Option<Control>> = parts.iter().map(Control::of).collect();
        let noise =
            parts.iter().zip(&controls).flat_map(|(part, control)| noise::warnings(part, control.as_ref()));
        let warnings = (selections.iter().flat_map(Selection::warnings))
            .chain(repeats)
            .chain(parts::other_builds(&parts))
            .chain(noise)
            .chain(plausibility::warnings(&rows));
        let manifest = parts[0].manifest;
        let left_out = manifest.cases.iter().enumerate().filter_map(|(index, case)| {
            let fixed_time_ns = parts.iter().find_map(|part| part.fixed_ns(index));
            Some(LeftOut { case: case.name.clone(), reason: parts[0].left_out(index)?, fixed_time_ns })
        });
        let families = scope.families.iter().map(|(name, cases)| Family {
            name: name.to_string(),
            cases: cases.len(),
            members: cases.iter().map(|&case| manifest.cases[case].name.clone()).collect(),
        });
        let subsets =
            parts.iter().zip(selections).flat_map(|(part, selection)| subset(part, &selection.missing()));
        Self {
            format_version: JSON_VERSION,
            run: selections[0].first.path.display().to_string(),
            protocol: manifest.protocol,
            reference: manifest.rows[parts[0].reference].id.clone(),
            relative_to_fastest: !manifest.has_native(),
            ranked_by,
            startup_note: None,
            by_execution: None,
            break_even: break_even::all(&rows),
            subset: distinct(subsets),
            finished: parts.iter().all(Samples::is_finished),
            families: families.collect(),
            left_out: left_out.collect(),
            study: Study::new(&rows, &parts),
            shares: steps::shares(&rows, &parts),
            notes: [results(&parts), identical_variants(&rows)].concat(),
            schedules: parts.iter().flat_map(schedule::of_cases).collect(),
            workload: checking::described(&parts),
            runs: parts.iter().flat_map(|part| &part.shards).map(Source::of).collect(),
            missing_shards: distinct(selections.iter().flat_map(Selection::missing)),
            warnings: distinct(warnings),
            control: controls.into_iter().flatten().max_by(|a, b| a.median_error.total_cmp(&b.median_error)),
            rows,
        }
    }
}

impl Source {
    fn of(progress: &Progress) -> Self {
        let manifest = &progress.run.manifest;
        Self {
            path: progress.run.path.display().to_string(),
            created: manifest.created.clone(),
            wasmgap_version: manifest.wasmgap_version.clone(),
            machine: manifest.machine.clone(),
            request: secrets::without_values(&manifest.request),
            processes: progress.passes.len(),
            ending: progress.ending,
        }
    }
}

fn with_fields_of_format_1<S: Serializer>(request: &Request, serializer: S) -> Result<S::Ok, S::Error> {
    migration::downgrade_request(request).serialize(serializer)
}

/// The doubts about one run's own figures, for a comparison that uses them.
pub(crate) fn warnings_about(samples: &Samples) -> Vec<String> {
    let mut warnings = noise::warnings(samples, Control::of(samples).as_ref());
    let parts = slice::from_ref(samples);
    // Encoding a batch is rightly many times slower than a plain call.
    if samples.manifest.protocol != Protocol::Boundary {
        warnings.extend(plausibility::warnings(&RowReport::all(parts, &Scope::new(parts, false))));
    }
    warnings.iter().map(Warning::to_string).collect()
}

/// A note for each call of a library, by which a reader can tell whether it took the path that was meant.
fn results(parts: &[Samples]) -> Vec<String> {
    let runs = parts.iter().flat_map(|part| &part.shards).map(|shard| shard.run);
    let records = runs.flat_map(|run| run.records.iter().map(move |record| (run, record)));
    distinct(records.filter_map(|(run, record)| match record {
        Record::Result { case, text } => Some(format!("{} gives {text}.", run.manifest.cases[*case].name)),
        _ => None,
    }))
}

/// A note for each module that the rows run under more than one variant's name.
fn identical_variants(rows: &[RowReport]) -> Vec<String> {
    let built = rows.iter().filter(|row| row.is_wasm() && !row.module_sha256.is_empty());
    let by_module = formatting::grouped(built.map(|row| (&row.module_sha256, &row.variant)));
    let notes = by_module
        .into_iter()
        .map(|(_, variants)| BTreeSet::from_iter(variants))
        .filter(|names| names.len() > 1);
    let notes = notes.map(|variants| {
        format!(
            "These variants are the same module, byte for byte: {}. On one host, any difference between \
             them is noise.",
            formatting::list(variants)
        )
    });
    distinct(notes)
}

pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

fn subset(samples: &Samples, missing_shards: &[u32]) -> Vec<String> {
    let request = &samples.manifest.request;
    let mut causes = Vec::new();
    if request.quick {
        causes.push("the quick set".to_owned());
    }
    if !request.cases.is_empty() {
        causes.push(format!("cases matching {}", request.cases.join(",")));
    }
    if let Some(shard) = request.shard.filter(|_| !missing_shards.is_empty()) {
        let present = samples.shards.iter().filter_map(|shard| shard.run.manifest.request.shard);
        causes.push(format!(
            "shard {} of {}",
            formatting::list(present.map(|shard| shard.index)),
            shard.count
        ));
    }
    causes
}
