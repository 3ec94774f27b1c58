//! The cost of calls themselves: empty ones, and many small ones against one large.

use run_format::boundary::{self, Answer};
use serde::Serialize;

use super::rounds::{Figure, Rounds};
use crate::formatting::grouped;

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

pub(super) fn empty_calls(answers: &[Answer]) -> Vec<EmptyCalls> {
    let cells = answers.iter().flat_map(|answer| match answer {
        Answer::EmptyCalls { cells } => cells.as_slice(),
        _ => &[],
    });
    let summarise = |(host, cells): (&String, Vec<&boundary::EmptyCalls>)| EmptyCalls {
        host: host.clone(),
        host_to_guest_ns: rounds(&cells, |cell| &cell.host_to_guest_ns).figure(),
        guest_to_host_ns: rounds(&cells, |cell| &cell.guest_to_host_ns).figure(),
    };
    grouped(cells.map(|cell| (&cell.host, cell))).into_iter().map(summarise).collect()
}

pub(super) fn batching(answers: &[Answer]) -> Vec<Batching> {
    let mut keyed = Vec::new();
    for answer in answers {
        if let Answer::Batching { calls, payload_bytes_each, cells } = answer {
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

fn rounds<T>(cells: &[&T], times: fn(&T) -> &Vec<f64>) -> Rounds {
    cells.iter().map(|cell| times(cell).clone()).collect()
}
