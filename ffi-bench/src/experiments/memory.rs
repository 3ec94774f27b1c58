//! The size of linear memory over many calls.

use anyhow::Result;
use ffi_shared::BatchSpec;

use crate::{
    answer::{Answer, Memory},
    hosts::Host,
    route::{BatchPair, Route},
};

const WARM_UP_CALLS: u32 = 4;
const STEPS: u32 = 10;

pub(super) fn run(hosts: &[Box<dyn Host>], tokens: u32, calls: u32) -> Result<Answer> {
    let spec = BatchSpec::of(tokens);
    let (batches, calls_in_step) = (BatchPair::new(spec), calls.div_ceil(STEPS));
    let routes = Route::all(hosts)?.into_iter().filter(|route| route.guest.linear_memory_bytes().is_some());
    let cells = routes.map(|mut route| {
        let steps = [WARM_UP_CALLS].into_iter().chain([calls_in_step; STEPS as usize]);
        let bytes = steps.map(|calls| {
            (0..calls).try_for_each(|_| route.send(&batches, false))?;
            Ok(route.memory_bytes())
        });
        let bytes = bytes.collect::<Result<_>>()?;
        Ok(Memory { host: route.host.to_owned(), strategy: route.strategy().to_owned(), bytes })
    });
    let cells = cells.collect::<Result<_>>()?;
    Ok(Answer::Memory { calls: calls_in_step * STEPS, payload_bytes: spec.payload_bytes(), cells })
}
