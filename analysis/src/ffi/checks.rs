//! Whether the strategies are as cheap as they should be, and whether the phases can be trusted.

use run_format::boundary::PUBLISHED_TOKENS;
use serde::Serialize;

use super::{RAW_POINTER, ZERO_COPY, row::Row, units};
use crate::formatting::{self, grouped};

const MEGABYTE_TOKENS: u32 = 1 << 17;
const MOST_OVER_MEMCPY: f64 = 1.3;
const PHASES_WITHIN: f64 = 0.1;
/// A large batch pushes the call's own code and data out of the caches, which costs a little. Any
/// work on each byte would cost a good part of a copy.
const MOST_RISE_OVER_MEMCPY: f64 = 0.02;

#[derive(Debug, Serialize)]
pub(super) struct Check {
    pub(super) check: &'static str,
    pub(super) host: String,
    pub(super) holds: bool,
    pub(super) found: String,
}

/// Whether it holds, and the figures. Nothing, if the run lacks what it needs.
type Finding = Option<(bool, String)>;
type Test = fn(&[&Row]) -> Finding;

const CHECKS: [(&str, Test); 4] = [
    ("at 1 MB, raw-pointer's transfer is at most 1.3 times memcpy", raw_pointer_is_a_copy),
    ("zero-copy's transfer rises with size by under 2% of memcpy", zero_copy_is_flat),
    ("from 2048 tokens, phases add up to within 10% of end to end", phases_add_up),
    ("no strategy grows memory after its warm-up", memory_is_flat),
];

pub(super) fn check(rows: &[Row]) -> Vec<Check> {
    let hosts = grouped(rows.iter().filter(|row| row.is_wasm()).map(|row| (&row.host, row)));
    let checks = CHECKS.into_iter().flat_map(|(check, test)| {
        hosts.iter().filter_map(move |(host, rows)| {
            test(rows).map(|(holds, found)| Check { check, host: host.to_string(), holds, found })
        })
    });
    checks.collect()
}

fn raw_pointer_is_a_copy(rows: &[&Row]) -> Finding {
    let row = rows.iter().find(|row| row.strategy == RAW_POINTER && row.tokens == MEGABYTE_TOKENS)?;
    let ratio = row.transfer_over_memcpy?;
    Some((ratio.value <= MOST_OVER_MEMCPY, units::ratio(ratio)))
}

fn zero_copy_is_flat(rows: &[&Row]) -> Finding {
    let rows: Vec<_> = rows.iter().filter(|row| row.strategy == ZERO_COPY).collect();
    let (smallest, largest) = (rows.first()?, rows.last().filter(|row| row.tokens >= MEGABYTE_TOKENS)?);
    let share = (largest.transfer_ns - smallest.transfer_ns) / largest.memcpy_ns;
    let at = |row: &Row| format!("{} at {}", units::time(row.transfer_ns), units::size(row.payload_bytes));
    Some((
        share < MOST_RISE_OVER_MEMCPY,
        format!("{}, {}: {}", at(smallest), at(largest), formatting::percent(share)),
    ))
}

fn phases_add_up(rows: &[&Row]) -> Finding {
    let rows = rows.iter().filter(|row| row.tokens >= PUBLISHED_TOKENS);
    let ratios = rows.map(|row| (row, row.phases_over_end_to_end.map_or(0.0, |ratio| ratio.value)));
    let (row, ratio) = ratios.max_by(|a, b| (a.1 - 1.0).abs().total_cmp(&(b.1 - 1.0).abs()))?;
    let found = format!(
        "at worst {}, {} at {}",
        formatting::ratio(ratio),
        row.strategy,
        units::size(row.payload_bytes)
    );
    Some(((ratio - 1.0).abs() <= PHASES_WITHIN, found))
}

fn memory_is_flat(rows: &[&Row]) -> Finding {
    let row = rows.iter().max_by_key(|row| row.memory_growth_bytes)?;
    Some(match row.memory_growth_bytes {
        0 => (true, "0 bytes".to_owned()),
        bytes => (false, format!("{bytes} bytes, {} at {}", row.strategy, units::size(row.payload_bytes))),
    })
}
