//! A module that is added to a copy of the user's Criterion, so that wasmgap decides when a benchmark runs, and
//! for how many iterations.

mod worker;

use std::{any::type_name, time::Duration};

use crate::{
    measurement::{Measurement, WallTime},
    Bencher,
};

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
        measurement.to_f64(&bencher.value) as u64
    });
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
