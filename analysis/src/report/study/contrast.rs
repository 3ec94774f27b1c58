//! One row against another, whether or not they were measured together.

use crate::{estimate::Estimate, report::row::RowReport, samples::Samples};

/// The cases that are in the mean of every one of `rows`.
pub(in crate::report) fn common_cases(rows: &[&RowReport]) -> Vec<usize> {
    let mut cases = rows.first().map(|row| row.averaged.clone()).unwrap_or_default();
    cases.retain(|case| rows.iter().all(|row| row.averaged.binary_search(case).is_ok()));
    cases
}

pub(super) fn slowdown(row: &RowReport, cases: &[usize], parts: &[Samples]) -> Option<Estimate> {
    let samples = &parts[row.part];
    samples.ratios(row.index, samples.reference).mean(cases)
}

/// `row`'s time over `base`'s. Rows of different runs meet only through their slowdowns.
pub(in crate::report) fn ratio(
    row: &RowReport,
    base: &RowReport,
    cases: &[usize],
    parts: &[Samples],
) -> Option<Estimate> {
    if row.part == base.part {
        return parts[row.part].ratios(row.index, base.index).mean(cases);
    }
    Some(Estimate::weighted_sum(&[
        (1.0, slowdown(row, cases, parts)?),
        (-1.0, slowdown(base, cases, parts)?),
    ]))
}
