//! A report's charts. They show ranked rows only, as any other's mean is over other cases.

use std::collections::HashSet;

use run_format::{Execution, Protocol};

use super::{Report, distinct, gap, row::RowReport, study::Year};
use crate::{
    caveat::{self, Caveat},
    chart::{Axis, Bar, Chart, Group, Kind, Plot, Series},
    formatting,
};

/// A longer ranking gets a summary before it.
const MOST_ROWS_AT_A_GLANCE: usize = 14;

impl Report {
    pub(super) fn best_chart(&self) -> Option<Chart> {
        let (best, all) = (self.best_of_each_host(), self.ranked().count());
        let title = format!("Slowdown against {}: each host's best row", self.reference);
        let is_needed = all > MOST_ROWS_AT_A_GLANCE && best.len() < all;
        self.bars("best", title, with_interpreters_apart(best), |row| row.id.clone()).filter(|_| is_needed)
    }

    /// Each host's best row under the workload's name, without the releases of other years.
    pub(super) fn featured_chart(&self) -> Option<Chart> {
        let mut hosts = HashSet::new();
        let rows = self.ranked().filter(|row| row.id != self.reference && self.is_featured(row));
        let rows = rows.filter(|row| hosts.insert(&row.host)).collect();
        self.bars("featured", String::new(), vec![(Some(self.workload.name.clone()), rows)], |row| {
            row.id.clone()
        })
    }

    pub(super) fn ranking_chart(&self) -> Option<Chart> {
        let title = format!("Slowdown against {}", self.reference);
        self.bars("ranking", title, with_interpreters_apart(self.ranked().collect()), |row| row.id.clone())
    }

    pub(super) fn variant_chart(&self) -> Option<Chart> {
        let mut rows: Vec<&RowReport> = self.ranked().filter(|row| row.is_wasm()).collect();
        // In a sweep over the years, older releases would only repeat the story at length.
        rows.retain(|row| self.is_featured(row));
        let release = |row: &RowReport| row.id.rsplit_once('/').map(|(release, _)| release.to_owned());
        let mut groups = formatting::grouped(rows.into_iter().map(|row| (release(row), row)));
        groups.retain(|(_, rows)| rows.iter().any(|row| row.variant != rows[0].variant));
        groups.iter_mut().for_each(|(_, rows)| rows.sort_by_key(|row| row.variant_order()));
        self.bars("variants", "Slowdown by variant".to_owned(), groups, |row| row.variant.clone())
    }

    pub(super) fn trend_chart(&self) -> Option<Chart> {
        let rows = self.ranked().filter(|row| self.study.is_baseline_release(row));
        let mut groups = formatting::grouped(rows.map(|row| (Some(row.study_line().to_owned()), row)));
        groups.retain(|(_, rows)| rows.len() > 1);
        groups.iter_mut().for_each(|(_, rows)| rows.sort_by_key(|row| Year::of(row)));
        let name = |row: &RowReport| format!("{}: {}", Year::of(row), row.version);
        self.bars("trend", "Slowdown of the baseline variant, by year".to_owned(), groups, name)
    }

    pub(super) fn gap_chart(&self) -> Option<Chart> {
        let lost_assembly = gap::portable(&self.rows)?.overall.slowdown;
        let rows = self.best_of_each_host().into_iter().filter(|row| row.is_wasm()).collect();
        let title = "Lost assembly and WebAssembly: each host's best row".to_owned();
        let mut chart = self.bars("gap", title, vec![(None, rows)], |row| row.id.clone())?;
        if let Kind::Bars(groups) = &mut chart.kind {
            groups.iter_mut().flat_map(|group| &mut group.bars).for_each(|bar| bar.hollow_to = lost_assembly);
        }
        chart.notes.insert(
            0,
            "The hollow part is native-portable's slowdown. The solid part is the rest.".to_owned(),
        );
        Some(chart)
    }

    pub(super) fn compile_chart(&self) -> Option<Chart> {
        let point = |row: &RowReport| {
            let seconds = row.costs.as_ref()?.compile_cpu_seconds.filter(|&seconds| seconds > 0.0)?;
            Some((seconds * 1e9, row.overall.slowdown?))
        };
        let best = self.best_of_each_host().into_iter().filter(|row| row.is_wasm());
        let (timed, untimed): (Vec<_>, Vec<_>) = best.partition(|row| point(row).is_some());
        let series = (1..).zip(&timed).map(|(number, row)| Series {
            name: marked(row.id.clone(), row, &row.caveats),
            look: usize::from(row.execution == Execution::TranslatedToC),
            number: Some(number),
            points: Vec::from_iter(point(row)),
        });
        let points = || timed.iter().filter_map(|row| point(row));
        let plot = Plot {
            across: ("CPU time to compile", Axis::over(points().map(|(ns, _)| ns), formatting::round_time)),
            up: ("Slowdown", Axis::of_slowdowns(points().map(|(_, slowdown)| slowdown))),
            series: series.collect(),
        };
        let mut notes = vec![
            "A square goes through C, and a circle through the engine's own compiler. Log scales.".to_owned(),
        ];
        if !untimed.is_empty() {
            let hosts = formatting::list(untimed.iter().map(|row| &row.host));
            notes.push(format!("Not shown, for want of a compile step to time: {hosts}."));
        }
        notes.extend(caveat::legend(timed.iter().flat_map(|row| &row.caveats)));
        notes.extend(self.chart_notes(&timed));
        let title = "Speed against compile time: each host's best row".to_owned();
        (timed.len() > 1).then(|| Chart {
            name: "compile-time".to_owned(),
            title,
            notes,
            kind: Kind::Plot(plot),
        })
    }

    pub(super) fn ranked(&self) -> impl Iterator<Item = &RowReport> {
        self.rows_by_rank().into_iter().filter(|row| row.rank.is_some())
    }

    fn is_featured(&self, row: &RowReport) -> bool {
        row.release.is_none() || self.study.is_featured(row)
    }

    fn best_of_each_host(&self) -> Vec<&RowReport> {
        let mut hosts = HashSet::new();
        self.ranked().filter(|row| hosts.insert(&row.host)).collect()
    }

    fn bars(
        &self,
        name: &str,
        title: String,
        groups: Vec<(Option<String>, Vec<&RowReport>)>,
        name_of: impl Fn(&RowReport) -> String,
    ) -> Option<Chart> {
        let rows: Vec<&RowReport> = groups.iter().flat_map(|(_, rows)| rows).copied().collect();
        let whiskers = if rows.first().and(rows.last())?.overall.ci.is_some() {
            " Whiskers are 95% intervals."
        } else {
            ""
        };
        let notes = [format!("Shorter is faster. Log scale.{whiskers}")]
            .into_iter()
            .chain(caveat::legend(rows.iter().flat_map(|row| &row.marks)))
            .chain(self.chart_notes(&rows));
        let bar = |row: &RowReport| {
            let ci = row.overall.ci.filter(|_| row.id != self.reference);
            Some(Bar {
                name: marked(name_of(row), row, &row.marks),
                slowdown: row.overall.slowdown?,
                ci,
                hollow_to: None,
            })
        };
        let groups = groups
            .into_iter()
            .map(|(heading, rows)| Group { heading, bars: rows.into_iter().filter_map(bar).collect() });
        Some(Chart {
            name: name.to_owned(),
            title,
            notes: notes.collect(),
            kind: Kind::Bars(groups.collect()),
        })
    }

    /// A chart travels without its page, so it says what was measured.
    fn chart_notes(&self, rows: &[&RowReport]) -> Vec<String> {
        let mut facts =
            vec![format!("{} {}", self.workload.name, self.workload.version).trim_end().to_owned()];
        facts.extend(rows.iter().map(|row| row.cases).max().map(|cases| formatting::count(cases, "case")));
        facts.extend((!self.subset.is_empty()).then(|| format!("a subset ({})", self.subset.join("; "))));
        facts.extend((!self.finished).then(|| "unfinished".to_owned()));
        facts.extend((self.protocol == Protocol::Article).then(|| "by the article's protocol".to_owned()));
        facts.extend(distinct(self.runs.iter().map(|run| format!("on {}", run.machine.cpu))));
        let rewrites = distinct(rows.iter().flat_map(|row| &row.rewrites));
        let rewrites = (!rewrites.is_empty())
            .then(|| format!("† The module was rewritten: {}.", formatting::list(rewrites)));
        rewrites.into_iter().chain([format!("wasmgap: {}.", formatting::list(facts))]).collect()
    }
}

fn with_interpreters_apart(rows: Vec<&RowReport>) -> Vec<(Option<String>, Vec<&RowReport>)> {
    formatting::grouped(
        rows.into_iter().map(|row| (row.is_interpreter().then(|| "Interpreters".to_owned()), row)),
    )
}

fn marked(name: String, row: &RowReport, caveats: &[Caveat]) -> String {
    caveat::marked(&if row.rewrites.is_empty() { name } else { name + " †" }, caveats)
}
