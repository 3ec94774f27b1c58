//! The tables that rank the rows. Interpreters have one of their own, as they are chosen for more than speed.

use super::{Report, row::RowReport};
use crate::{
    document::{Document, Table},
    formatting::{self, or_absent},
};

const SPEED_COLUMNS: [&str; 2] = ["Slowdown", "95% interval"];
const COST_COLUMNS: [&str; 3] = ["Start-up", "Peak memory", "Runtime size"];

impl Report {
    /// The rows from fastest to slowest, then those that have no rank. Interpreters follow the others.
    pub fn ranking(&self) -> Table {
        table(&self.rows_by_rank(), &SPEED_COLUMNS, |row| self.slowdown_cells(row).to_vec())
    }

    /// Adds the ranking of the rows that run machine code, and that of the interpreters, if there are any of each.
    #[doc(hidden)]
    pub fn add_rankings(&self, document: &mut Document) {
        let (interpreters, others): (Vec<_>, Vec<_>) =
            self.rows_by_rank().into_iter().partition(|row| row.is_interpreter());
        let speed_columns = if self.relative_to_fastest { self.time_columns() } else { &SPEED_COLUMNS };
        if !others.is_empty() {
            document.table(table(&others, speed_columns, |row| self.speed_cells(row)));
        }
        if !interpreters.is_empty() {
            document.note(
                "Interpreters are ranked among themselves. A runtime's size is the code and data of its whole \
                 program, with any compiler that is built into it. Start-up leaves out what was compiled \
                 beforehand, which the whole cost shows.",
            );
            let cells = |row: &RowReport| [self.speed_cells(row), cost_cells(row)].concat();
            document.table(table(&interpreters, &[speed_columns, &COST_COLUMNS].concat(), cells));
        }
    }

    fn speed_cells(&self, row: &RowReport) -> Vec<String> {
        if self.relative_to_fastest {
            self.time_cells(row.time.filter(|_| row.rank.is_some()), self.slowdown_cells(row))
        } else {
            self.slowdown_cells(row).to_vec()
        }
    }
}

fn cost_cells(row: &RowReport) -> Vec<String> {
    let costs = row.costs.as_ref();
    vec![
        or_absent(costs.and_then(|costs| costs.startup_ns), formatting::time),
        or_absent(costs.and_then(|costs| costs.peak_memory_bytes), formatting::size),
        or_absent(row.runtime_bytes, formatting::size),
    ]
}

/// A ranking with the columns `names`, which `figures` fills for a row.
fn table(rows: &[&RowReport], names: &[&str], figures: impl Fn(&RowReport) -> Vec<String>) -> Table {
    let mut table = Table::new([&["Rank", "Row"], names, &["Cases", "Rewrites", "Status"]].concat());
    for row in rows {
        let start = [or_absent(row.rank, |rank| rank.to_string()), row.label()];
        let end = [row.cases.to_string(), formatting::rewrites(&row.rewrites), formatting::name(row.status)];
        table.row(start.into_iter().chain(figures(row)).chain(end));
    }
    table
}
