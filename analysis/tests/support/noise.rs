//! A seeded model of a machine that does not hold still.

#[path = "normal.rs"]
mod normal;

use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::plan::{NATIVE, Plan};
use normal::normal;

/// Standard deviations of log time, except where a field says otherwise.
#[derive(Clone, Copy)]
pub(crate) struct Noise {
    /// The step of the machine's speed from one round to the next.
    pub(crate) drift: f64,
    /// One process's luck, shared by all its cases.
    pub(crate) process: f64,
    /// One process's luck with one case.
    pub(crate) cell: f64,
    pub(crate) slice: f64,
    /// The chance that a slice is interrupted, which makes it 1.1 to 3 times as long.
    pub(crate) outliers: f64,
}

impl Noise {
    pub(crate) const TYPICAL: Self =
        Self { drift: 0.02, process: 0.01, cell: 0.01, slice: 0.02, outliers: 0.05 };

    pub(crate) fn measure(self, plan: Plan, processes: u32, seed: u64) -> Plan {
        let mut random = StdRng::seed_from_u64(seed);
        let mut speed = 0.3 * normal(&mut random);
        let mut luck = vec![(0.0, 0.0); plan.slowdowns.len()];
        let mut current = vec![None; luck.len()];
        plan.measured_with(processes, |turn| {
            let (of_process, of_cell) = &mut luck[turn.row];
            if current[turn.row].replace(turn.process) != Some(turn.process) {
                *of_process = self.process * normal(&mut random);
            }
            if turn.round == 0 {
                *of_cell = self.cell * normal(&mut random);
            }
            if turn.row == NATIVE {
                speed = 0.999 * speed + self.drift * normal(&mut random);
            }
            let delay = if random.random_bool(self.outliers) {
                0.1 + 1.9 * random.random::<f64>().powi(3)
            } else {
                0.0
            };
            (speed + *of_process + *of_cell + self.slice * normal(&mut random)).exp() * (1.0 + delay)
        })
    }
}
