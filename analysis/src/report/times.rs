//! The tables of a run without a native program. Its slowdowns only set rows against each other, so times come first.

use std::collections::BTreeSet;

use super::{RISK, Report};
use crate::{
    document::Table,
    estimate::Estimate,
    formatting::{self, ABSENT, or_absent, table_of},
};

impl Report {
    /// Whether its one row could be set only against itself.
    pub(super) fn has_only_times(&self) -> bool {
        self.relative_to_fastest && self.rows.iter().filter(|row| row.cases > 0).count() == 1
    }

    pub(super) fn times_by_case(&self) -> Option<Table> {
        let (rows, mut lines) = (self.rows_by_rank(), Vec::new());
        for name in BTreeSet::from_iter(rows.iter().flat_map(|row| row.per_case.keys())) {
            for (row, case) in rows.iter().filter_map(|row| Some((row, row.per_case.get(name)?))) {
                let slowdown = match row.id == self.reference {
                    true => [ABSENT, "reference"].map(str::to_owned),
                    false => [
                        or_absent(case.figure.slowdown, formatting::ratio),
                        or_absent(case.figure.ci, formatting::interval),
                    ],
                };
                let end = vec![formatting::rewrites(&row.rewrites), formatting::name(case.status)];
                lines.push(
                    [vec![name.clone(), row.label()], self.time_cells(case.time, slowdown), end].concat(),
                );
            }
        }
        table_of([&["Case", "Row"], self.time_columns(), &["Rewrites", "Status"]].concat(), lines.into_iter())
    }

    pub(super) fn time_columns(&self) -> &'static [&'static str] {
        if self.has_only_times() { &["Time", "95% interval"] } else { &["Time", "Slowdown", "95% interval"] }
    }

    pub(super) fn time_cells(&self, time: Option<Estimate>, slowdown: [String; 2]) -> Vec<String> {
        let mut cells = vec![or_absent(time.map(Estimate::value), formatting::time)];
        if self.has_only_times() {
            let interval = time.and_then(|time| time.interval(RISK));
            cells.push(or_absent(interval, |ends| ends.map(formatting::time).join(" to ")));
        } else {
            cells.extend(slowdown);
        }
        cells
    }
}
