//! One size of batch through every host and strategy: end to end, by phase, and against `memcpy`.

use std::{array, hint::black_box};

use anyhow::{Result, ensure};
use ffi_shared::{
    Batch, BatchSpec,
    stopwatch::{self, PHASES, Phase},
};
use hdrhistogram::Histogram;

use crate::{
    answer::{Answer, Job, Phases, Transfer, Transferred},
    clock::{Clock, Pace, median},
    hosts::Host,
    rounds,
    route::{BatchPair, Route},
};

const SIGNIFICANT_DIGITS: u8 = 2;

#[derive(Clone, Copy)]
enum Slice {
    EndToEnd(usize),
    Phases(usize),
    Memcpy,
}

pub(super) fn run(job: &Job, hosts: &[Box<dyn Host>], tokens: u32) -> Result<Answer> {
    let (clock, spec) = (Clock::calibrate(), BatchSpec::of(tokens));
    let batches = BatchPair::new(spec);
    let cells = Route::all(hosts)?.into_iter().map(|route| Measured::warm_up(route, batches, clock));
    let mut cells = cells.collect::<Result<Vec<_>>>()?;
    let mut memcpy = Memcpy { batches, calls: 0, source: Batch::default(), target: Batch::default() };
    let memcpy_pace = clock.warm_up(|| memcpy.call(false))?;
    let mut memcpy_ns = Vec::new();

    let slices = (0..cells.len()).flat_map(|cell| [Slice::EndToEnd(cell), Slice::Phases(cell)]);
    let waiting = rounds::run(job, slices.chain([Slice::Memcpy]).collect(), |slice| match slice {
        Slice::EndToEnd(cell) => cells[cell].time_end_to_end(clock),
        Slice::Phases(cell) => cells[cell].time_phases(),
        Slice::Memcpy => trace(memcpy_pace, [host_lap_ns()?, 0.0], || memcpy.call(true))
            .map(|phases| memcpy_ns.push(phases.copy)),
    })?;
    Ok(Answer::Transfer(Transfer {
        tokens: spec.tokens() as u32,
        payload_bytes: spec.payload_bytes(),
        clock_ns: clock.cost_ns,
        waiting,
        memcpy_ns,
        cells: cells.into_iter().map(Measured::finish).collect(),
    }))
}

struct Measured {
    route: Route,
    batches: BatchPair,
    pace: Pace,
    warm_memory_bytes: u64,
    end_to_end_ns: Vec<f64>,
    phases_ns: Vec<Phases>,
    latencies: Histogram<u64>,
}

impl Measured {
    fn warm_up(mut route: Route, batches: BatchPair, clock: Clock) -> Result<Self> {
        let pace = clock.warm_up(|| route.send(&batches, false))?;
        Ok(Self {
            warm_memory_bytes: route.memory_bytes(),
            route,
            batches,
            pace,
            end_to_end_ns: Vec::new(),
            phases_ns: Vec::new(),
            latencies: Histogram::new(SIGNIFICANT_DIGITS)?,
        })
    }

    fn time_end_to_end(&mut self, clock: Clock) -> Result<()> {
        let mut call = || self.route.send(&self.batches, false);
        let groups = clock.slice(self.pace, &mut call)?;
        // A group's mean would hide the tail, so short calls are timed again, one by one.
        let singles = match self.pace.calls_in_group {
            1 => groups.clone(),
            calls => {
                let groups = (calls * self.pace.groups).min(1000);
                clock.slice(Pace { lead_in: 0, groups, calls_in_group: 1 }, call)?
            }
        };
        singles.iter().try_for_each(|ns| self.latencies.record(ns.round().max(1.0) as u64))?;
        self.end_to_end_ns.push(median(groups));
        Ok(())
    }

    fn time_phases(&mut self) -> Result<()> {
        let lap_ns = [host_lap_ns()?, lap_ns(|laps| self.route.guest.call_host(laps, true))?];
        self.phases_ns.push(trace(self.pace, lap_ns, || self.route.send(&self.batches, true))?);
        Ok(())
    }

    fn finish(self) -> Transferred {
        let bucket = |value| self.latencies.median_equivalent(value);
        let latencies = self.latencies.iter_recorded();
        Transferred {
            host: self.route.host.to_owned(),
            strategy: self.route.strategy().to_owned(),
            latencies: latencies
                .map(|step| (bucket(step.value_iterated_to()), step.count_at_value()))
                .collect(),
            memory_growth_bytes: self.route.memory_bytes() - self.warm_memory_bytes,
            end_to_end_ns: self.end_to_end_ns,
            phases_ns: self.phases_ns,
        }
    }
}

/// A slice of calls that take laps.
fn trace(pace: Pace, lap_ns: [f64; 2], mut call: impl FnMut() -> Result<()>) -> Result<Phases> {
    (0..pace.lead_in).try_for_each(|_| call())?;
    let groups = (0..pace.groups).map(|_| {
        stopwatch::start();
        (0..pace.calls_in_group).try_for_each(|_| call())?;
        Ok(stopwatch::stop().net_ns(lap_ns).map(|ns| ns / f64::from(pace.calls_in_group)))
    });
    let groups: Vec<[f64; PHASES]> = groups.collect::<Result<_>>()?;
    let [produce, encode, copy, call, decode, compute] =
        array::from_fn(|phase| median(groups.iter().map(|group| group[phase]).collect()));
    Ok(Phases { produce, encode, copy, call, decode, compute })
}

fn host_lap_ns() -> Result<f64> {
    lap_ns(|laps| {
        (0..laps).for_each(|_| Phase::Call.ends(true));
        Ok(())
    })
}

/// The cost of one lap, from laps with nothing between them.
fn lap_ns(mut take_laps: impl FnMut(u32) -> Result<()>) -> Result<f64> {
    const LAPS: u32 = 200;
    let tries = (0..5).map(|_| {
        stopwatch::start();
        take_laps(LAPS)?;
        Ok(stopwatch::stop().total_ns() / f64::from(LAPS))
    });
    tries.collect::<Result<_>>().map(median)
}

/// A plain copy between two host buffers. It stands between the same producing and computing as a
/// strategy's copy, so that it finds the caches in the same state.
struct Memcpy {
    batches: BatchPair,
    calls: usize,
    source: Batch,
    target: Batch,
}

impl Memcpy {
    fn call(&mut self, is_traced: bool) -> Result<()> {
        self.calls += 1;
        let (spec, expected) = self.batches.turn(self.calls);
        self.source.produce(spec);
        Phase::Produce.ends(is_traced);
        black_box(&mut self.target).copy_from(&self.source);
        Phase::Copy.ends(is_traced);
        ensure!(self.target.score() == expected, "a plain copy changed the batch");
        Phase::Compute.ends(is_traced);
        Ok(())
    }
}
