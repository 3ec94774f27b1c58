//! Many small calls, against one call with the same sequences.

use anyhow::Result;
use ffi_shared::BatchSpec;

use crate::{
    answer::{Answer, Batching, Job},
    clock::{Clock, median},
    hosts::Host,
    rounds,
    route::{BatchPair, Route},
};

pub(super) fn run(job: &Job, hosts: &[Box<dyn Host>], calls: u32, tokens_each: u32) -> Result<Answer> {
    let clock = Clock::calibrate();
    let small = BatchSpec { batch_size: 1, max_seq_len: tokens_each.max(1), seed: 0 };
    let ways: [Vec<BatchPair>; 2] = [
        (0..calls).map(|seed| BatchPair::new(BatchSpec { seed, ..small })).collect(),
        vec![BatchPair::new(BatchSpec { batch_size: calls, ..small })],
    ];
    let send =
        |route: &mut Route, way: usize| ways[way].iter().try_for_each(|batches| route.send(batches, false));

    let mut routes = Route::all(hosts)?;
    let mut slices = Vec::new();
    for (index, route) in routes.iter_mut().enumerate() {
        for way in 0..ways.len() {
            slices.push((index, way, clock.warm_up(|| send(route, way))?));
        }
    }
    let mut times = vec![[Vec::new(), Vec::new()]; routes.len()];
    rounds::run(job, slices, |(index, way, pace)| {
        times[index][way].push(median(clock.slice(pace, || send(&mut routes[index], way))?));
        Ok(())
    })?;
    let cells = routes.iter().zip(times).map(|(route, [separate_ns, batched_ns])| Batching {
        host: route.host.to_owned(),
        strategy: route.strategy().to_owned(),
        separate_ns,
        batched_ns,
    });
    Ok(Answer::Batching { calls, payload_bytes_each: small.payload_bytes(), cells: cells.collect() })
}
