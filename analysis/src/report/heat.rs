//! The tables that a page shades: a line for each case or family, and a column for each row.

use std::collections::BTreeSet;

use run_format::Status;

use super::{Report, row::RowReport, tables::with_rewrites};
use crate::{
    document::Table,
    formatting::{self, ABSENT, or_absent, table_of},
};

impl Report {
    pub(super) fn case_heat_map(&self) -> Option<Table> {
        let cases: BTreeSet<&String> = self.rows.iter().flat_map(|row| row.per_case.keys()).collect();
        self.heat_map("Case", cases.into_iter().map(|case| (case.clone(), case)), |row, case| {
            match row.per_case.get(case) {
                // A host that miscomputes one case has no speed worth quoting.
                Some(case) if case.status == Status::Ok && row.status == Status::WrongOutput => {
                    ABSENT.to_owned()
                }
                Some(case) if case.status == Status::Ok => or_absent(case.figure.slowdown, two_decimals),
                case => or_absent(case, |case| formatting::name(case.status)),
            }
        })
    }

    pub(super) fn family_heat_map(&self) -> Option<Table> {
        let families =
            self.families.iter().map(|family| (format!("{} ({})", family.name, family.cases), &family.name));
        self.heat_map("Family", families, |row, family| {
            or_absent(row.families.get(family).and_then(|figure| figure.slowdown), two_decimals)
        })
    }

    /// `lines` gives each line's name as shown, and as `cell` takes it.
    fn heat_map<'a>(
        &self,
        what: &str,
        lines: impl Iterator<Item = (String, &'a String)>,
        cell: impl Fn(&RowReport, &String) -> String,
    ) -> Option<Table> {
        let mut rows = self.rows_by_rank();
        rows.retain(|row| row.id != self.reference && row.per_case.values().any(|case| case.ns.is_some()));
        rows.first()?;
        let header = [what.to_owned()].into_iter().chain(rows.iter().map(|row| with_rewrites(row)));
        let lines = lines
            .map(|(shown, key)| [shown].into_iter().chain(rows.iter().map(|row| cell(row, key))).collect());
        table_of(header, lines)
    }
}

fn two_decimals(slowdown: f64) -> String {
    format!("{slowdown:.2}")
}
