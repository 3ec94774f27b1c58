//! A module that is added to a copy of the user's Criterion, so that wasmgap decides when a benchmark runs, and
//! for how many iterations.

mod clock_cost;
mod worker;

use std::{any::type_name, sync::Mutex, time::Duration};

use self::clock_cost::ClockCost;
use crate::{
    measurement::{Measurement, WallTime},
    Bencher,
};

/// Of the timing loop that ran last.
static CLOCK_COST: Mutex<ClockCost> = Mutex::new(ClockCost::new());

/// Takes the place of Criterion's warm-up, sampling and analysis.
pub(crate) fn benchmark<M: Measurement, I: ?Sized>(
    name: &str,
    measurement: &M,
    input: &I,
    mut function: impl FnMut(&mut Bencher<'_, M>, &I),
) {
    let is_timed = type_name::<M>() == type_name::<WallTime>();
    if !worker::enter(name, if is_timed { None } else { Some("it measures something other than time") }) {
        return;
    }
    worker::serve(&mut |iters| {
        let mut bencher = Bencher {
            iterated: false,
            iters,
            value: measurement.zero(),
            measurement,
            elapsed_time: Duration::ZERO,
        };
        function(&mut bencher, crate::black_box(input));
        bencher.assert_iterated();
        CLOCK_COST.lock().unwrap().taken_from(measurement.to_f64(&bencher.value) as u64)
    });
}

/// Each of Criterion's timing loops calls this first.
pub(crate) fn start_loop() {
    *CLOCK_COST.lock().unwrap() = ClockCost::new();
}

/// Stops the clock once a batch's `output` exists, and then times an empty interval. It is inlined, so that both
/// intervals read the clock in the same way.
#[inline(always)]
pub(crate) fn end_batch<M: Measurement, O>(measurement: &M, start: M::Intermediate, output: &O) -> M::Value {
    std::hint::black_box(output);
    let timed = measurement.end(start);
    let empty = measurement.end(measurement.start());
    CLOCK_COST.lock().unwrap().add(measurement.to_f64(&empty) as u64);
    timed
}

impl<M: Measurement> Bencher<'_, M> {
    /// Answers every request from within one call, so that what comes before it is done only once. The other
    /// timing loops are Criterion's own.
    pub fn iter<O, R: FnMut() -> O>(&mut self, mut routine: R) {
        self.iterated = true;
        worker::serve_loop(move || {
            crate::black_box(routine());
        });
    }
}
