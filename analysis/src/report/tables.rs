//! A report's tables. Each one that names a row also shows the row's rewrites and marks.

use std::collections::BTreeSet;

use run_format::Status;

use super::{
    Report, StudyView,
    row::{RowReport, Slowdown},
    study::Study,
};
use crate::{
    caveat,
    document::Table,
    formatting::{self, ABSENT, exact, or_absent, table_of},
};

impl Report {
    pub(super) fn slowdown_cells(&self, row: &RowReport) -> [String; 2] {
        // A mean over other cases stays out of this column, where it would be read as a place.
        let figure = if row.rank.is_some() { row.overall } else { Slowdown::of(None) };
        let interval = match figure.slowdown {
            Some(_) if row.id == self.reference => "reference".to_owned(),
            _ => or_absent(figure.ci, formatting::interval),
        };
        [or_absent(figure.slowdown, formatting::ratio), interval]
    }

    /// One flat table: a line for each row, then one for each of its families and cases.
    pub fn csv(&self, study: StudyView) -> Table {
        let columns = "id,host,version,variant,rewrites,scope,name,status,rank,slowdown,ci_low,ci_high,\
                       cases,ns,reason,subset,operations_per_second,bytes_per_second,compile_cpu_seconds,\
                       artifact_bytes,startup_ns,execution_ns,run_ns,peak_memory_bytes";
        let study_columns = Study::csv_header(study);
        // Interpreters have ranks of their own, so a table that holds any must tell them from the other rows.
        let has_interpreters = self.rows.iter().any(RowReport::is_interpreter);
        let interpreter_columns = if has_interpreters { &["execution", "runtime_bytes"][..] } else { &[] };
        let mut table =
            Table::new(columns.split(',').chain([study_columns, interpreter_columns, &["caveats"]].concat()));
        for row in self.rows_by_rank() {
            let mut add = |scope: &str, name: &str, line: Line| {
                let cells = [
                    row.id.clone(),
                    row.host.clone(),
                    row.version.clone(),
                    row.variant.clone(),
                    row.rewrites.join(" "),
                    scope.to_owned(),
                    name.to_owned(),
                    formatting::name(line.status),
                    exact(line.rank),
                    exact(line.figure.slowdown),
                    exact(line.figure.ci.map(|[low, _]| low)),
                    exact(line.figure.ci.map(|[_, high]| high)),
                    exact(line.cases),
                    exact(line.ns),
                    exact(line.reason),
                    self.subset.join("; "),
                ];
                let case = row.per_case.get(name).filter(|_| scope == "case");
                let costs = row.costs.clone().filter(|_| scope == "overall").unwrap_or_default();
                let cells = cells.into_iter().chain([
                    exact(case.and_then(|case| case.operations_per_second)),
                    exact(case.and_then(|case| case.bytes_per_second)),
                    exact(costs.compile_cpu_seconds),
                    exact(costs.artifact_bytes),
                    exact(costs.startup_ns),
                    exact(costs.execution_ns),
                    exact(costs.run_ns),
                    exact(costs.peak_memory_bytes),
                ]);
                let mut of_study =
                    if scope == "overall" { self.study.csv_cells(row, study) } else { Vec::new() };
                of_study.resize(study_columns.len(), String::new());
                let runtime_bytes = row.runtime_bytes.filter(|_| scope == "overall");
                let of_interpreters = [formatting::name(row.execution), exact(runtime_bytes)];
                let of_interpreters = of_interpreters.into_iter().filter(|_| has_interpreters);
                table.row(cells.chain(of_study).chain(of_interpreters).chain([caveat::names(&row.caveats)]));
            };
            let (status, reason) = (row.status, row.reason.as_deref());
            let overall = Line {
                status,
                reason,
                rank: row.rank,
                figure: row.overall,
                cases: Some(row.cases),
                ns: None,
            };
            add("overall", "", overall);
            for family in &self.families {
                if let Some(&figure) = row.families.get(&family.name) {
                    let cases = Some(family.cases);
                    add("family", &family.name, Line { figure, cases, rank: None, ..overall });
                }
            }
            for (name, case) in &row.per_case {
                let (status, reason) = (case.status, case.reason.as_deref());
                let (figure, ns) = (case.figure, case.ns);
                add("case", name, Line { status, reason, rank: None, figure, cases: None, ns });
            }
        }
        table
    }

    pub(super) fn rows_by_rank(&self) -> Vec<&RowReport> {
        let mut rows: Vec<&RowReport> = self.rows.iter().collect();
        rows.sort_by_key(|row| (row.is_interpreter(), row.rank.is_none(), row.rank, row.status));
        rows
    }

    /// The rows that have a mean over only some cases, beside the fastest ranked host on those cases.
    pub(super) fn incomplete_table(&self) -> Option<Table> {
        let rows = self.rows_by_rank();
        let is_host = |row: &&&RowReport| row.rank.is_some() && row.is_wasm();
        let leader = rows.iter().find(is_host);
        let mut header =
            ["Row", "Own cases", "Slowdown on them", "95% interval", "Rewrites"].map(String::from).to_vec();
        header.extend(leader.map(|leader| format!("{} on them", with_rewrites(leader))));
        let lines = rows.iter().filter(|row| row.rank.is_none()).filter_map(|row| {
            Some(vec![
                row.label(),
                row.cases.to_string(),
                formatting::ratio(row.overall.slowdown?),
                or_absent(row.overall.ci, formatting::interval),
                formatting::rewrites(&row.rewrites),
                or_absent(leader.and_then(|leader| mean_on_cases_of(leader, row)), formatting::ratio),
            ])
        });
        table_of(header, lines)
    }

    pub(super) fn family_table(&self) -> Option<Table> {
        let names = self.families.iter().map(|family| format!("{} ({})", family.name, family.cases));
        let header = ["Row".to_owned()].into_iter().chain(names).chain(["Rewrites".to_owned()]);
        let rows = self.rows_by_rank().into_iter();
        let lines = rows.filter(|row| row.id != self.reference && !row.families.is_empty()).map(|row| {
            let figures = self.families.iter().map(|family| {
                let slowdown = row.families.get(&family.name).and_then(|figure| figure.slowdown);
                or_absent(slowdown, |slowdown| format!("{slowdown:.2}"))
            });
            [row.label()].into_iter().chain(figures).chain([formatting::rewrites(&row.rewrites)]).collect()
        });
        table_of(header, lines)
    }

    pub(super) fn spread_table(&self) -> Option<Table> {
        let lines = self.rows_by_rank().into_iter().filter_map(|row| {
            let spread = row.slice_spread.as_ref()?;
            let mut cells = vec![row.label(), spread.slices.to_string()];
            cells.extend([spread.p10, spread.p90, spread.p99, spread.max].map(formatting::ratio));
            cells.push(formatting::rewrites(&row.rewrites));
            Some(cells)
        });
        table_of(["Row", "Slices", "p10", "p90", "p99", "Slowest", "Rewrites"], lines)
    }

    /// Case by case, so that the rows to compare are next to each other.
    pub(super) fn case_table(&self) -> Option<Table> {
        let rows = self.rows_by_rank();
        let names: BTreeSet<&String> = rows.iter().flat_map(|row| row.per_case.keys()).collect();
        let cells = names.into_iter().flat_map(|name| rows.iter().map(move |row| (name, row)));
        let lines = cells.filter_map(|(name, row)| {
            let case = row.per_case.get(name)?;
            let is_reference = row.id == self.reference;
            Some(vec![
                name.clone(),
                row.label(),
                or_absent(case.ns, |ns| format!("{:.3}", ns / 1e3)),
                or_absent(case.figure.slowdown, formatting::ratio),
                if is_reference {
                    ABSENT.to_owned()
                } else {
                    or_absent(case.figure.ci, formatting::interval)
                },
                formatting::rewrites(&row.rewrites),
                formatting::name(case.status),
            ])
        });
        table_of(["Case", "Row", "Microseconds", "Slowdown", "95% interval", "Rewrites", "Status"], lines)
    }

    /// Cases that failed on one row for one reason share a line.
    pub(super) fn failure_table(&self) -> Option<Table> {
        let lines = self.rows_by_rank().into_iter().flat_map(|row| {
            let failures = row.failed_cases.iter().filter_map(|name| {
                let case = row.per_case.get(name)?;
                Some(((formatting::name(case.status), exact(case.reason.as_ref())), name))
            });
            formatting::grouped(failures).into_iter().map(|((status, reason), cases)| {
                vec![
                    row.label(),
                    formatting::rewrites(&row.rewrites),
                    status,
                    formatting::list(cases),
                    reason,
                ]
            })
        });
        table_of(["Row", "Rewrites", "Status", "Cases", "Reason"], lines)
    }
}

/// What differs between the CSV lines of one row.
#[derive(Clone, Copy)]
struct Line<'a> {
    status: Status,
    reason: Option<&'a str>,
    rank: Option<usize>,
    figure: Slowdown,
    cases: Option<usize>,
    ns: Option<f64>,
}

pub(super) fn with_rewrites(row: &RowReport) -> String {
    if row.rewrites.is_empty() {
        row.label()
    } else {
        format!("{} ({})", row.label(), row.rewrites.join(", "))
    }
}

/// `row`'s geometric mean over the cases that `other` has.
fn mean_on_cases_of(row: &RowReport, other: &RowReport) -> Option<f64> {
    let cases = other.per_case.iter().filter(|(_, case)| case.figure.slowdown.is_some());
    let logs = cases.map(|(name, _)| Some(row.per_case.get(name)?.figure.slowdown?.ln()));
    Some((logs.sum::<Option<f64>>()? / other.cases as f64).exp())
}
