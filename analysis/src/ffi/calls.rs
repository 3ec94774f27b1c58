//! The cost of calls themselves: empty ones, and many small ones against one large.

use serde::Serialize;

use super::{
    Record, record,
    rounds::{Figure, Rounds},
};
use crate::words::grouped;

#[derive(Debug, Serialize)]
pub(super) struct EmptyCalls {
    pub(super) host: String,
    pub(super) host_to_guest_ns: Option<Figure>,
    pub(super) guest_to_host_ns: Option<Figure>,
}

#[derive(Debug, Serialize)]
pub(super) struct Batching {
    pub(super) host: String,
    pub(super) strategy: String,
    pub(super) calls: u32,
    pub(super) payload_bytes_each: u64,
    pub(super) separate_ns: Option<Figure>,
    pub(super) batched_ns: Option<Figure>,
    pub(super) separate_over_batched: Option<Figure>,
}

pub(super) fn empty_calls(records: &[Record]) -> Vec<EmptyCalls> {
    let cells = records.iter().flat_map(|record| match record {
        Record::EmptyCalls { cells } => cells.as_slice(),
        _ => &[],
    });
    let summarise = |(host, cells): (&String, Vec<&record::EmptyCalls>)| EmptyCalls {
        host: host.clone(),
        host_to_guest_ns: rounds(&cells, |cell| &cell.host_to_guest_ns).figure(),
        guest_to_host_ns: rounds(&cells, |cell| &cell.guest_to_host_ns).figure(),
    };
    grouped(cells.map(|cell| (&cell.host, cell))).into_iter().map(summarise).collect()
}

pub(super) fn batching(records: &[Record]) -> Vec<Batching> {
    let mut keyed = Vec::new();
    for record in records {
        if let Record::Batching { calls, payload_bytes_each, cells } = record {
            keyed.extend(
                cells.iter().map(|cell| ((&cell.host, &cell.strategy, *calls, *payload_bytes_each), cell)),
            );
        }
    }
    let summaries = grouped(keyed).into_iter().map(|((host, strategy, calls, payload_bytes_each), cells)| {
        let separate = rounds(&cells, |cell| &cell.separate_ns);
        let batched = rounds(&cells, |cell| &cell.batched_ns);
        Batching {
            host: host.clone(),
            strategy: strategy.clone(),
            calls,
            payload_bytes_each,
            separate_ns: separate.figure(),
            batched_ns: batched.figure(),
            separate_over_batched: separate.over(&batched),
        }
    });
    summaries.collect()
}

fn rounds<Cell>(cells: &[&Cell], times: fn(&Cell) -> &Vec<f64>) -> Rounds {
    cells.iter().map(|cell| times(cell).clone()).collect()
}
