//! A report's verdict, and its ranking as the first screen shows it.

use std::collections::HashSet;

use run_format::{Execution, Role, Status};

use super::{RISK, RankBy, Report, rank_by::is_clearly_faster, row::RowReport};
use crate::{
    Comparison,
    answer::{Answer, Bar},
    caveat, formatting,
};

const THROUGH_C: &str = "wasm2c: translated to C; -tuned adds our optimisations, and -trained a profile.";
/// By the variant's full name.
const VARIANTS: [(&str, &str); 4] = [
    ("baseline", "baseline: the compiler's default features."),
    ("lime1", "lime1: the Lime1 feature set."),
    ("lime1+simd128", "simd: with 128-bit SIMD."),
    ("lime1+simd128+wide_arithmetic", "wide: with SIMD and wide arithmetic."),
];

impl Report {
    #[doc(hidden)]
    pub fn answer(&self) -> Answer {
        self.answer_with(|_| None)
    }

    /// For a run of several builds, whose question is how they differ.
    #[doc(hidden)]
    pub fn answer_on_builds(&self, builds: &Comparison) -> Answer {
        let answer = self.answer_with(|row| builds.change_of(&row.id));
        let warnings = builds.gate_reasons().iter().cloned().chain(answer.warnings).chain(builds.warnings());
        Answer {
            verdict: builds.verdict_line(),
            key: answer.key + " The last column compares a build with the first.",
            warnings: super::distinct(warnings),
            ..answer
        }
    }

    fn answer_with(&self, remark: impl Fn(&RowReport) -> Option<String>) -> Answer {
        let mut hosts = HashSet::new();
        let bars = self.ranked().filter_map(|row| {
            Some(Bar {
                heading: row.is_interpreter().then(|| "Interpreters, on a scale of their own:".to_owned()),
                name: row.label(),
                figure: [Some(self.figure(row)?), remark(row)]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join("  "),
                length: row.overall.slowdown?,
                is_minor: !hosts.insert((&row.host, &row.build)),
                terms: terms(row),
            })
        });
        let bars = Vec::from_iter(bars);
        let key = if bars.is_empty() { String::new() } else { self.key() };
        Answer { verdict: self.verdict(), bars, key, warnings: self.doubts(), next: Vec::new() }
    }

    fn verdict(&self) -> String {
        let mut rows = Vec::from_iter(
            self.ranked().filter(|row| row.is_wasm()).filter_map(|row| Some((row, row.overall.slowdown?))),
        );
        rows.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        let scope = self.scope();
        let Some(&(first, slowdown)) = rows.first() else {
            return format!("{scope}, there is no figure for WebAssembly.");
        };
        let takes = match first.time.filter(|_| self.relative_to_fastest) {
            Some(time) if first.cases > 1 => format!("takes {} in the mean", formatting::time(time.value())),
            Some(time) => format!("takes {}", formatting::time(time.value())),
            None => format!("takes {slowdown:.2} times as long as {}", self.reference),
        };
        let [_, .., last] = rows[..] else { return format!("{scope}, {} {takes}.", first.label()) };
        let other_runtime = rows.iter().find(|(row, _)| !share_a_runtime(row, first));
        let (who, (second, slowdown)) =
            other_runtime.map_or(("The slowest row", last), |&next| ("The next runtime", next));
        let is_close = first.overall.ci.and(second.overall.ci).is_some() && !is_clearly_faster(first, second);
        format!(
            "{scope}, the fastest WebAssembly is {}, which {takes}. {who}, {}, takes {slowdown:.2} times as long as {}{}.",
            first.label(),
            second.label(),
            if self.relative_to_fastest { "that" } else { &self.reference },
            if is_close { ", which is too close to tell them apart" } else { "" },
        )
    }

    /// What the verdict holds for.
    fn scope(&self) -> String {
        let mut limits = self.subset.clone();
        limits.extend((self.ranked_by == RankBy::Execution).then(|| "without start-up".to_owned()));
        limits.extend((!self.finished).then(|| "so far".to_owned()));
        let limits = if limits.is_empty() { String::new() } else { format!(" ({})", limits.join("; ")) };
        format!("On {}{limits}", self.workload.name)
    }

    fn figure(&self, row: &RowReport) -> Option<String> {
        // Rounded up, so that it never looks narrower than it is.
        let reach = |value: f64, ci: Option<[f64; 2]>| {
            ci.map(|[_, high]| format!(" ±{:.1}%", ((high / value - 1.0) * 1e3).ceil() / 10.0))
                .unwrap_or_default()
        };
        let time = row.time.filter(|_| self.relative_to_fastest);
        if self.has_only_times() {
            return time
                .map(|time| formatting::time(time.value()) + &reach(time.value(), time.interval(RISK)));
        }
        let slowdown = row.overall.slowdown?;
        let time = time.map(|time| format!("{:>7}  ", formatting::time(time.value()))).unwrap_or_default();
        let ci = row.overall.ci.filter(|_| row.id != self.reference);
        Some(format!("{time}{slowdown:.2}×{}", reach(slowdown, ci)))
    }

    fn key(&self) -> String {
        let cases = self.ranked().map(|row| row.cases).max().unwrap_or(0);
        let mut key = match (self.has_only_times(), self.relative_to_fastest) {
            (true, _) => "The figure is the time".to_owned(),
            (false, true) => "With no native program, × is a row's time over the fastest row's".to_owned(),
            (false, false) => format!("× is a row's time over {}'s", self.reference),
        };
        if cases > 1 {
            key += &format!(", as a geometric mean of {cases} cases");
        }
        if self.ranked().any(|row| row.overall.ci.is_some()) {
            key += ", and ± its 95% interval";
        }
        key + "."
    }

    /// Rows that went wrong, doubts about the figures, and then what is merely missing from the ranking.
    fn doubts(&self) -> Vec<String> {
        let is_absent = |row: &RowReport| matches!(row.status, Status::Unsupported | Status::NotInstalled);
        let reason =
            |row: &RowReport| Some(format!("{}: {}", formatting::name(row.status), row.reason.as_ref()?));
        let mut doubts = self.by_rows(|row| Vec::from_iter(reason(row).filter(|_| !is_absent(row))));
        doubts.extend(self.warnings());
        doubts.extend(self.startup_note.clone().filter(|_| self.ranked_by == RankBy::Process));
        let absent = Vec::from_iter(self.rows.iter().filter(|row| is_absent(row)));
        match absent[..] {
            [] => {}
            [row] => doubts.extend(reason(row).map(|reason| format!("{}: {reason}", row.id))),
            _ => doubts
                .push(format!("{} rows are unsupported or not installed; --full says why", absent.len())),
        }
        doubts
    }
}

/// Our tunings of wasm2c are no releases of it, so they have only their way of executing in common.
fn share_a_runtime(a: &RowReport, b: &RowReport) -> bool {
    a.runtime() == b.runtime() || [a, b].iter().all(|row| row.execution == Execution::TranslatedToC)
}

fn terms(row: &RowReport) -> Vec<String> {
    let mut terms = Vec::new();
    if row.role == Role::Portable {
        terms.push(format!("{}: native without assembly and intrinsics.", row.host));
    }
    if row.execution == Execution::TranslatedToC {
        terms.push(THROUGH_C.to_owned());
    }
    terms
        .extend(VARIANTS.iter().filter(|(name, _)| *name == row.variant).map(|(_, term)| (*term).to_owned()));
    terms.extend(caveat::legend(&row.marks));
    terms
}
