//! The figures of the published study's three tables, from a report's rows.

pub(super) mod article;
mod best;
pub(super) mod contrast;
mod tables;
mod trend;

use std::{
    collections::{BTreeSet, HashSet},
    fmt,
};

use run_format::Status;
use serde::Serialize;

use super::row::{RowReport, Slowdown};
use crate::{caveat::Caveat, formatting, samples::Samples};
use best::Best;
use trend::Trend;

/// How much of the study a report shows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum StudyView {
    /// Its tables, if the report holds more than one year of some runtime.
    #[default]
    IfSeveralYears,
    /// Its tables.
    Tables,
    /// Its tables, with the article's own figures beside ours.
    WithArticle,
}

#[derive(Debug, Serialize)]
pub(super) struct Study {
    /// The columns of the first two tables.
    years: Vec<Year>,
    /// The year of the ranking and of the third table: the latest that is dated, if any is.
    featured_year: Option<Year>,
    hosts: Vec<Line>,
    /// The tables' rows that are not `ok`.
    failures: Vec<Figure>,
    /// The ids of the wasm rows that the tables do not hold.
    apart: Vec<String>,
    /// The line, year and variant of each release that ran a rewritten module, which the tables do not hold.
    #[serde(skip)]
    rewritten: HashSet<(String, Year, String)>,
}

/// One host's line in each table.
#[derive(Debug, Serialize)]
struct Line {
    host: String,
    runtime: String,
    baseline: Vec<Figure>,
    trend: Option<Trend>,
    best: Vec<Best>,
    variants: Vec<Figure>,
}

/// A row as a cell of a table.
#[derive(Debug, Serialize)]
struct Figure {
    row: String,
    year: Year,
    version: String,
    variant: String,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(flatten)]
    overall: Slowdown,
    cases: usize,
    failed_cases: Vec<String>,
    /// Those that bear on the slowdown.
    caveats: Vec<Caveat>,
}

/// In JSON, a number or `"newest"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(untagged)]
pub(super) enum Year {
    Dated(u32),
    #[serde(serialize_with = "serialize_newest")]
    Newest,
}

impl Study {
    pub(super) fn new(rows: &[RowReport], parts: &[Samples]) -> Self {
        // The study is of libsodium's tests alone.
        let held = held_rows(if parts[0].manifest.request.workload.is_the_studys() { rows } else { &[] });
        let years: BTreeSet<Year> = held.iter().map(|row| Year::of(row)).collect();
        let featured_year = years.iter().rfind(|&&year| year != Year::Newest).or(years.last()).copied();
        let by_host = formatting::grouped(held.iter().map(|&row| (row.study_line(), row)));
        let mut hosts: Vec<Line> =
            by_host.iter().map(|(_, rows)| Line::new(rows, featured_year, parts)).collect();
        for &year in &years {
            best::rank(hosts.iter_mut().flat_map(|line| &mut line.best), year);
        }
        let held_ids: HashSet<&String> = held.iter().map(|row| &row.id).collect();
        let apart = rows.iter().filter(|row| row.is_wasm() && !held_ids.contains(&row.id));
        let rewritten = rows.iter().filter(|row| row.release.is_some() && has_other_code(row));
        Self {
            rewritten: rewritten
                .map(|row| (row.study_line().to_owned(), Year::of(row), row.variant.clone()))
                .collect(),
            years: years.into_iter().collect(),
            featured_year,
            hosts,
            failures: held.iter().filter(|row| row.status != Status::Ok).map(|row| Figure::of(row)).collect(),
            apart: apart.map(|row| row.id.clone()).collect(),
        }
    }

    pub(super) fn is_shown(&self, view: StudyView) -> bool {
        let years =
            self.hosts.iter().flat_map(|line| line.best.iter().map(|best| (&line.runtime, best.figure.year)));
        let years = formatting::grouped(years);
        view != StudyView::IfSeveralYears
            || years.iter().any(|(_, years)| years.iter().any(|&year| year != years[0]))
    }

    pub(super) fn is_featured(&self, row: &RowReport) -> bool {
        self.featured_year.is_none_or(|year| year == Year::of(row))
    }

    pub(super) fn is_baseline_release(&self, row: &RowReport) -> bool {
        self.hosts.iter().flat_map(|line| &line.baseline).any(|figure| figure.row == row.id)
    }

    /// The names of the columns that the study adds to the CSV.
    pub(super) fn csv_header(view: StudyView) -> &'static [&'static str] {
        match view {
            StudyView::IfSeveralYears => &[],
            StudyView::Tables => &["runtime", "year"],
            StudyView::WithArticle => {
                &["runtime", "year", "article_version", "article_status", "article_slowdown"]
            }
        }
    }

    /// Those columns for a row's overall line. A row that stands apart leaves them empty.
    pub(super) fn csv_cells(&self, row: &RowReport, view: StudyView) -> Vec<String> {
        if !row.is_wasm() || self.apart.contains(&row.id) {
            return Vec::new();
        }
        let mut cells = vec![row.runtime().to_owned(), Year::of(row).to_string()];
        if let Some(published) = article::figure(row.runtime(), Year::of(row), &row.variant) {
            cells.extend([
                published.version.clone(),
                formatting::name(published.status),
                formatting::exact(published.slowdown),
            ]);
        }
        cells.truncate(Self::csv_header(view).len());
        cells
    }
}

impl Line {
    /// `rows` are one host's, in order of year and variant.
    fn new(rows: &[&RowReport], featured_year: Option<Year>, parts: &[Samples]) -> Self {
        let baseline: Vec<&RowReport> = rows.iter().copied().filter(|row| row.is_baseline).collect();
        let releases = rows.chunk_by(|a, b| Year::of(a) == Year::of(b));
        let featured = rows.iter().filter(|row| Some(Year::of(row)) == featured_year);
        Self {
            host: rows[0].study_line().to_owned(),
            runtime: rows[0].runtime().to_owned(),
            trend: Trend::of(&baseline, parts),
            baseline: baseline.into_iter().map(Figure::of).collect(),
            best: releases.map(|variants| Best::among(variants, parts)).collect(),
            variants: featured.map(|row| Figure::of(row)).collect(),
        }
    }
}

impl Figure {
    fn of(row: &RowReport) -> Self {
        Self {
            row: row.id.clone(),
            year: Year::of(row),
            version: row.version.clone(),
            variant: row.variant.clone(),
            status: row.status,
            reason: row.reason.clone(),
            overall: row.overall,
            cases: row.cases,
            failed_cases: row.failed_cases.clone(),
            caveats: row.marks.clone(),
        }
    }
}

impl Year {
    pub(super) fn of(row: &RowReport) -> Self {
        row.release.as_ref().and_then(|release| release.year).map_or(Self::Newest, Self::Dated)
    }
}

impl fmt::Display for Year {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dated(year) => year.fmt(f),
            Self::Newest => f.write_str("newest"),
        }
    }
}

fn serialize_newest<S: serde::Serializer>(serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&Year::Newest)
}

/// The releases as their makers ship them, one row to a cell, in order of host, year and variant.
fn held_rows(rows: &[RowReport]) -> Vec<&RowReport> {
    fn cell(row: &RowReport) -> (&str, Year, (usize, &str)) {
        (row.study_line(), Year::of(row), row.variant_order())
    }
    let mut held: Vec<&RowReport> =
        rows.iter().filter(|row| row.is_wasm() && row.release.is_some() && !has_other_code(row)).collect();
    // A build to which the user gave a year takes all of that year, so that no line mixes two releases in one.
    let claims: Vec<&RowReport> = (held.iter().copied())
        .filter(|row| row.stands_for.is_some() && row.status != Status::NotInstalled)
        .collect();
    held.retain(|row| {
        let has_same_place =
            |claim: &&&RowReport| (claim.study_line(), Year::of(claim)) == (row.study_line(), Year::of(row));
        let first_claim = claims.iter().find(has_same_place);
        first_claim.is_none_or(|claim| (&claim.host, &claim.version) == (&row.host, &row.version))
    });
    held.sort_by_key(|row| (cell(row), row.status == Status::NotInstalled));
    held.dedup_by_key(|row| cell(row));
    held
}

/// `data-file` only hands the module's data to the linker, to shorten the build. Any other rewrite changes its code.
fn has_other_code(row: &RowReport) -> bool {
    row.rewrites.iter().any(|rewrite| rewrite != "data-file")
}

/// From the fewest features to the most.
pub(super) fn variant_order(variant: &str) -> (usize, &str) {
    (variant.matches('+').count(), variant)
}
