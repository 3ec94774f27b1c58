//! How times and sizes are written.

use super::rounds::Figure;
pub(super) use crate::formatting::time;
use crate::formatting::{self, scaled};

/// A KB is 1024 bytes.
pub(super) fn size(bytes: u64) -> String {
    formatting::without_zero_decimals(&scaled(bytes as f64, 1024.0, &["B", "KB", "MB", "GB"]))
}

pub(super) fn ratio(ratio: Figure) -> String {
    with_interval(formatting::ratio(ratio.value), ratio.ci.map(formatting::interval))
}

pub(super) fn time_with_interval(ns: Figure) -> String {
    with_interval(time(ns.value), ns.ci.map(|ci| ci.map(time).join(" to ")))
}

fn with_interval(value: String, interval: Option<String>) -> String {
    interval.map_or(value.clone(), |interval| format!("{value} ({interval})"))
}
