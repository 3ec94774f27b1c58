//! A release's fastest variant, and the ranking of those.

use serde::Serialize;

use super::{Figure, Year, contrast};
use crate::{
    estimate::Estimate,
    report::{RISK, row::RowReport},
    samples::Samples,
};

#[derive(Debug, Serialize)]
pub(super) struct Best {
    #[serde(flatten)]
    pub(super) figure: Figure,
    /// From 1, among the hosts of one year.
    pub(super) rank: Option<usize>,
    /// The other variants that are this very module.
    pub(super) same_module: Vec<String>,
    /// The variants that are other modules, and that this one is not shown to beat.
    pub(super) close_to: Vec<String>,
    #[serde(skip)]
    is_complete: bool,
}

impl Best {
    /// `variants` are one release's rows, from the fewest features to the most.
    pub(super) fn among(variants: &[&RowReport], parts: &[Samples]) -> Self {
        let candidates = candidates(variants);
        let cases = contrast::common_cases(&candidates);
        let scored = candidates.iter().filter_map(|&row| {
            let on_common_cases = || contrast::slowdown(row, &cases, parts).map(Estimate::value);
            Some((row, if row.rank.is_some() { row.overall.slowdown } else { on_common_cases() }?))
        });
        let fastest = scored.min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(row, _)| row);
        let best = fastest.or(candidates.first().copied()).unwrap_or(variants[0]);

        let others = |rows: &[&RowReport], is_wanted: &dyn Fn(&RowReport) -> bool| {
            let wanted = rows.iter().filter(|row| row.id != best.id && is_wanted(row));
            wanted.map(|row| row.variant.clone()).collect()
        };
        let is_close = |row: &RowReport| {
            let interval = contrast::ratio(row, best, &cases, parts).and_then(|ratio| ratio.interval(RISK));
            interval.is_none_or(|[low, _]| low <= 1.0)
        };
        Self {
            figure: Figure::of(best),
            rank: None,
            same_module: others(variants, &|row| row.has_module_of(best)),
            close_to: others(&candidates, &is_close),
            is_complete: best.rank.is_some(),
        }
    }
}

/// Ranks one year's releases, except those whose means are over other cases.
pub(super) fn rank<'a>(all: impl Iterator<Item = &'a mut Best>, year: Year) {
    let complete = all.filter(|best| best.figure.year == year && best.is_complete);
    let mut ranked: Vec<_> =
        complete.filter_map(|best| Some((best.figure.overall.slowdown?, best))).collect();
    ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    (1..).zip(ranked).for_each(|(place, (_, best))| best.rank = Some(place));
}

/// The complete rows or, failing those, the incomplete ones; and of each module only the first,
/// because the lower of two measurements of one module is luck.
fn candidates<'a>(variants: &[&'a RowReport]) -> Vec<&'a RowReport> {
    let any_is_complete = variants.iter().any(|row| row.rank.is_some());
    let mut candidates: Vec<&RowReport> = Vec::new();
    for &row in variants {
        let qualifies = if any_is_complete { row.rank.is_some() } else { row.overall.slowdown.is_some() };
        if qualifies && !candidates.iter().any(|earlier| earlier.has_module_of(row)) {
            candidates.push(row);
        }
    }
    candidates
}
