//! One host and strategy at one size.

use hdrhistogram::Histogram;
use run_format::{
    Role,
    boundary::{Phases, Transfer, Transferred},
};
use serde::Serialize;

use super::rounds::{Figure, Rounds};
use crate::formatting::grouped;

#[derive(Debug, Serialize)]
pub(super) struct Row {
    pub(super) host: String,
    pub(super) strategy: String,
    pub(super) payload_bytes: u64,
    pub(super) tokens: u32,
    pub(super) p50_ns: u64,
    pub(super) p90_ns: u64,
    pub(super) p99_ns: u64,
    /// How many single calls the percentiles rest on.
    pub(super) calls_timed: u64,
    pub(super) processes: usize,
    pub(super) memory_growth_bytes: u64,
    pub(super) end_to_end_ns: Option<Figure>,
    pub(super) bytes_per_second: Option<f64>,
    pub(super) phases_ns: Phases,
    /// All phases but producing and computing.
    pub(super) transfer_ns: f64,
    /// A plain copy of the payload, in the same rounds.
    pub(super) memcpy_ns: f64,
    pub(super) transfer_over_memcpy: Option<Figure>,
    pub(super) phases_over_end_to_end: Option<Figure>,
    /// Against the floor, which is a plain native call.
    pub(super) slowdown: Option<Figure>,
    pub(super) compute_slowdown: Option<Figure>,
    /// Transfer's part of the time above the floor, if the row is clearly slower than that.
    pub(super) boundary_share: Option<f64>,
    #[serde(skip)]
    pub(super) end_to_end: Rounds,
    #[serde(skip)]
    is_native: bool,
    #[serde(skip)]
    pub(super) is_floor: bool,
}

/// One cell in each process.
struct Processes<'a>(Vec<&'a Transferred>);

/// By size, and then in the order of measurement.
pub(super) fn rows<'a>(
    transfers: impl Iterator<Item = &'a Transfer>,
    stored: &[run_format::Row],
) -> Vec<Row> {
    let mut sizes = grouped(transfers.map(|transfer| (transfer.payload_bytes, transfer)));
    sizes.sort_by_key(|(payload_bytes, _)| *payload_bytes);
    sizes.iter().flat_map(|(_, processes)| rows_of_size(processes, stored)).collect()
}

fn rows_of_size(transfers: &[&Transfer], stored: &[run_format::Row]) -> Vec<Row> {
    let cells = transfers.iter().flat_map(|transfer| &transfer.cells);
    let mut cells = grouped(cells.map(|cell| ((cell.host.as_str(), cell.strategy.as_str()), cell)));
    // One that a process lacks could not be paired with the others.
    cells.retain(|(_, cells)| cells.len() == transfers.len());
    let stored = |key| stored.iter().find(|row| (row.host.as_str(), row.variant.as_str()) == key);
    let floor = cells.iter().find(|(key, _)| stored(*key).is_some_and(|row| row.role == Role::Reference));
    let floor = floor.map(|(_, cells)| Processes(cells.clone()));
    cells
        .into_iter()
        .filter_map(|(key, cells)| Some(Row::new(stored(key)?, transfers, &Processes(cells), floor.as_ref())))
        .collect()
}

impl Row {
    fn new(
        stored: &run_format::Row,
        transfers: &[&Transfer],
        cells: &Processes,
        floor: Option<&Processes>,
    ) -> Self {
        let (end_to_end, transfer, latencies) =
            (cells.end_to_end(), cells.phase(transfer_ns), cells.latencies());
        let memcpy: Rounds = transfers.iter().map(|transfer| transfer.memcpy_ns.clone()).collect();
        let Transfer { payload_bytes, tokens, .. } = *transfers[0];
        let phase = |pick: fn(&Phases) -> f64| cells.phase(pick).mean().max(0.0);
        let compute = |cells: &Processes| cells.phase(|phases| phases.compute);
        let slowdown = floor.and_then(|floor| end_to_end.over(&floor.end_to_end()));
        let is_slower = slowdown.and_then(|slowdown| slowdown.ci).is_some_and(|[low, _]| low > 1.0);
        Self {
            host: cells.0[0].host.clone(),
            strategy: cells.0[0].strategy.clone(),
            payload_bytes,
            tokens,
            p50_ns: percentile(&latencies, 50.0),
            p90_ns: percentile(&latencies, 90.0),
            p99_ns: percentile(&latencies, 99.0),
            calls_timed: latencies.len(),
            processes: transfers.len(),
            memory_growth_bytes: cells.0.iter().map(|cell| cell.memory_growth_bytes).max().unwrap_or(0),
            end_to_end_ns: end_to_end.figure(),
            bytes_per_second: end_to_end.figure().map(|ns| payload_bytes as f64 * 1e9 / ns.value),
            phases_ns: Phases {
                produce: phase(|phases| phases.produce),
                encode: phase(|phases| phases.encode),
                copy: phase(|phases| phases.copy),
                call: phase(|phases| phases.call),
                decode: phase(|phases| phases.decode),
                compute: phase(|phases| phases.compute),
            },
            transfer_ns: phase(transfer_ns),
            memcpy_ns: memcpy.mean().max(0.0),
            transfer_over_memcpy: transfer.over(&memcpy),
            phases_over_end_to_end: cells.phase(total_ns).over(&end_to_end),
            slowdown,
            compute_slowdown: floor.and_then(|floor| compute(cells).over(&compute(floor))),
            boundary_share: floor.filter(|_| is_slower).and_then(|floor| {
                let above_floor = |pick| cells.phase(pick).minus(&floor.phase(pick)).mean();
                let overhead = above_floor(total_ns as fn(&Phases) -> f64);
                (overhead > 0.0).then(|| above_floor(transfer_ns) / overhead)
            }),
            end_to_end,
            is_native: stored.is_native(),
            is_floor: stored.role == Role::Reference,
        }
    }

    pub(super) fn is_wasm(&self) -> bool {
        !self.is_native
    }
}

impl Processes<'_> {
    fn end_to_end(&self) -> Rounds {
        self.0.iter().map(|cell| cell.end_to_end_ns.clone()).collect()
    }

    fn phase(&self, pick: fn(&Phases) -> f64) -> Rounds {
        self.0.iter().map(|cell| cell.phases_ns.iter().map(pick).collect()).collect()
    }

    fn latencies(&self) -> Histogram<u64> {
        const HOUR_NS: u64 = 3_600_000_000_000;
        let mut histogram = Histogram::new_with_max(HOUR_NS, 3).expect("the bounds are valid");
        for &(ns, count) in self.0.iter().flat_map(|cell| &cell.latencies) {
            histogram.saturating_record_n(ns, count);
        }
        histogram
    }
}

fn percentile(latencies: &Histogram<u64>, percentile: f64) -> u64 {
    latencies.median_equivalent(latencies.value_at_percentile(percentile))
}

fn transfer_ns(phases: &Phases) -> f64 {
    phases.encode + phases.copy + phases.call + phases.decode
}

fn total_ns(phases: &Phases) -> f64 {
    phases.produce + transfer_ns(phases) + phases.compute
}
