//! How much of a row's slowdown is the assembly that it lacks, and how much is WebAssembly.

use run_format::Role;

use super::{
    Report,
    row::{RowReport, Slowdown},
    study::contrast,
};
use crate::{
    document::Table,
    formatting::{self, or_absent, table_of},
    samples::Samples,
};

pub(super) fn portable(rows: &[RowReport]) -> Option<&RowReport> {
    rows.iter().find(|row| row.role == Role::Portable && row.rank.is_some())
}

/// Gives each ranked WebAssembly row its time over `native-portable`'s.
pub(super) fn measure(rows: &mut [RowReport], parts: &[Samples]) {
    let Some(portable) = portable(rows) else { return };
    let over_portable = |row: &RowReport| {
        let ratio = || contrast::ratio(row, portable, &contrast::common_cases(&[row, portable]), parts);
        (row.is_wasm() && row.rank.is_some()).then(|| Slowdown::of(ratio()))
    };
    let ratios: Vec<_> = rows.iter().map(over_portable).collect();
    rows.iter_mut().zip(ratios).for_each(|(row, ratio)| row.over_portable = ratio);
}

impl Report {
    pub(super) fn gap_table(&self) -> Option<Table> {
        let lost_assembly = portable(&self.rows)?.overall.slowdown?;
        let lines = self.rows_by_rank().into_iter().filter_map(|row| {
            let own = row.over_portable?;
            Some(vec![
                row.label(),
                formatting::ratio(row.overall.slowdown?),
                formatting::ratio(lost_assembly),
                formatting::ratio(own.slowdown?),
                or_absent(own.ci, formatting::interval),
                formatting::rewrites(&row.rewrites),
            ])
        });
        table_of(["Row", "Slowdown", "Lost assembly", "WebAssembly", "95% interval", "Rewrites"], lines)
    }
}
