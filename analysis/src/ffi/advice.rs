//! Which strategy to use at each size, and what it saves.

use serde::Serialize;

use super::{JSON, row::Row};
use crate::{formatting::grouped, verdict::SAME_WITHIN};

/// One host at one size.
#[derive(Debug, Serialize)]
pub(super) struct Advice {
    pub(super) host: String,
    pub(super) payload_bytes: u64,
    /// The fastest strategy, and those that the run cannot tell from it. One name is a winner.
    pub(super) best: Vec<String>,
    /// Against the fastest of the others.
    pub(super) next: Option<Saving>,
    pub(super) json: Option<Saving>,
}

/// What the fastest strategy saves on each call.
#[derive(Debug, Serialize)]
pub(super) struct Saving {
    pub(super) against: String,
    pub(super) ns: f64,
    /// Of the slower strategy's time.
    pub(super) share: f64,
}

/// By host, and then by size.
pub(super) fn advise(rows: &[Row]) -> Vec<Advice> {
    let hosts = grouped(rows.iter().filter(|row| row.is_wasm()).map(|row| (&row.host, row)));
    let sizes =
        hosts.into_iter().flat_map(|(_, rows)| grouped(rows.into_iter().map(|row| (row.payload_bytes, row))));
    sizes.map(|(_, rows)| choose(&rows)).collect()
}

fn choose(rows: &[&Row]) -> Advice {
    let time = |row: &Row| row.end_to_end_ns.map_or(f64::INFINITY, |ns| ns.value);
    let mut ranking = rows.to_vec();
    ranking.sort_by(|a, b| time(a).total_cmp(&time(b)));
    let fastest = ranking[0];
    let savings = || ranking.iter().filter_map(|row| saving(fastest, row));
    let best = rows.iter().filter(|row| saving(fastest, row).is_none());
    Advice {
        host: fastest.host.clone(),
        payload_bytes: fastest.payload_bytes,
        best: best.map(|row| row.strategy.clone()).collect(),
        next: savings().next(),
        json: savings().find(|saving| saving.against == JSON),
    }
}

/// Only if `other` is slower beyond the noise, and by enough to matter.
fn saving(fastest: &Row, other: &Row) -> Option<Saving> {
    let ratio = other.end_to_end.over(&fastest.end_to_end)?;
    let ns = fastest.end_to_end_ns?.value * (ratio.value - 1.0);
    (ratio.ci?[0] > 1.0 && ratio.value > 1.0 + SAME_WITHIN).then(|| Saving {
        against: other.strategy.clone(),
        ns,
        share: 1.0 - 1.0 / ratio.value,
    })
}
