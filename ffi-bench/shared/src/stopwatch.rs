//! Timing the phases of a call as it runs. The guest reaches the same stopwatch through an import.

use std::{array, cell::RefCell, time::Instant};

/// A part of a call. A lap names the phase that has just ended.
#[derive(Debug, Clone, Copy)]
pub enum Phase {
    Produce,
    Encode,
    Copy,
    /// Entering and leaving the guest, and its allocating and releasing.
    Call,
    Decode,
    Compute,
}

pub const PHASES: usize = 6;

impl Phase {
    /// Takes a lap on the host's side, if the call is traced.
    pub fn ends(self, is_traced: bool) {
        if is_traced {
            host_lap(self);
        }
    }
}

/// The side that asks for a lap. A lap from the guest costs one more call, across the boundary.
#[derive(Debug, Clone, Copy)]
enum Side {
    Host,
    Guest,
}

/// The time of each phase since [`start`], with the laps' own cost still in it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Laps {
    ns: [u64; PHASES],
    /// How many laps of each side began or ended a stretch of the phase.
    edges: [[u64; 2]; PHASES],
}

struct Stopwatch {
    last: (Instant, Side),
    laps: Laps,
}

thread_local! {
    static STOPWATCH: RefCell<Option<Stopwatch>> = const { RefCell::new(None) };
}

pub fn start() {
    STOPWATCH.set(Some(Stopwatch { laps: Laps::default(), last: (Instant::now(), Side::Host) }));
}

#[inline(never)]
fn host_lap(phase: Phase) {
    record(phase as usize, Side::Host);
}

/// The function that the guest imports to take a lap.
#[inline(never)]
pub extern "C" fn guest_lap(phase: u32) {
    record(phase as usize, Side::Guest);
}

fn record(phase: usize, side: Side) {
    let now = Instant::now();
    STOPWATCH.with_borrow_mut(|stopwatch| {
        if let Some(Stopwatch { last, laps }) = stopwatch.as_mut().filter(|_| phase < PHASES) {
            laps.ns[phase] += (now - last.0).as_nanos() as u64;
            laps.edges[phase][last.1 as usize] += 1;
            laps.edges[phase][side as usize] += 1;
            *last = (now, side);
        }
    });
}

pub fn stop() -> Laps {
    STOPWATCH.take().map(|stopwatch| stopwatch.laps).unwrap_or_default()
}

impl Laps {
    pub fn total_ns(&self) -> f64 {
        self.ns.iter().sum::<u64>() as f64
    }

    /// Each phase without the stopwatch's cost, given that of a host's lap and a guest's. A lap reads
    /// the clock midway, so the stretches before and after it each hold half of it.
    pub fn net_ns(&self, lap_ns: [f64; 2]) -> [f64; PHASES] {
        array::from_fn(|phase| {
            let cost: f64 = self.edges[phase].iter().zip(lap_ns).map(|(&edges, ns)| edges as f64 * ns).sum();
            self.ns[phase] as f64 - cost / 2.0
        })
    }
}
