//! What each step of `wasm2c-tuned` is worth, where a run has the hosts that leave one out.

use run_format::Parent;

use super::{RISK, Report, distinct, row::RowReport, study::contrast};
use crate::{
    document::Table,
    estimate::Estimate,
    formatting::{self, or_absent, table_of},
    samples::Samples,
};

#[derive(Debug)]
pub(super) struct Share {
    step: String,
    variant: String,
    /// The time without the step over the time with it.
    ratio: Estimate,
}

pub(super) fn shares(rows: &[RowReport], parts: &[Samples]) -> Vec<Share> {
    let ranked = || rows.iter().filter(|row| row.rank.is_some());
    let shares = ranked().filter_map(|row| {
        let Parent { host, step } = row.parent.clone()?;
        let tuned = ranked().find(|tuned| {
            tuned.host == host
                && tuned.build == row.build
                && (&tuned.version, &tuned.variant) == (&row.version, &row.variant)
        })?;
        Some(Share {
            step,
            variant: row
                .build
                .as_ref()
                .map_or(row.variant.clone(), |build| format!("{}/{build}", row.variant)),
            ratio: contrast::ratio(row, tuned, &row.averaged, parts)?,
        })
    });
    shares.collect()
}

impl Report {
    pub(super) fn step_table(&self) -> Option<Table> {
        let variants = distinct(self.shares.iter().map(|share| share.variant.as_str()));
        let lines = formatting::grouped(self.shares.iter().map(|share| (&share.step, share)))
            .into_iter()
            .map(|(step, shares)| {
                let cells = variants.iter().flat_map(|variant| {
                    let ratio =
                        shares.iter().find(|share| share.variant == *variant).map(|share| share.ratio);
                    let interval = ratio.and_then(|ratio| ratio.interval(RISK));
                    [
                        or_absent(ratio.map(Estimate::value), formatting::ratio),
                        or_absent(interval, formatting::interval),
                    ]
                });
                [step.clone()].into_iter().chain(cells).collect()
            });
        table_of(
            ["Without"].into_iter().chain(variants.iter().flat_map(|&variant| [variant, "95% interval"])),
            lines,
        )
    }
}
