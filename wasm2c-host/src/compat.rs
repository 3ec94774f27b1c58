//! The released names of the pipelines. These enums cannot gain a variant, so [`Pipeline`] has taken their place.

use crate::{Pipeline, TuningStep};

/// How wasm2c's output is made and compiled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tuning {
    /// As WABT's manual says.
    Stock,
    /// As fast as we can make it with the sandbox intact.
    Tuned,
    /// Tuned but for one step, to measure that step's share.
    Without(Step),
}

/// A step of the tuning. `docs/tuning.md` describes each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Raise,
    Segue,
    Streamline,
    Proofs,
    Loops,
    HugePages,
}

impl Tuning {
    pub const ALL: [Self; 2] = [Self::Stock, Self::Tuned];

    pub fn each_without_a_step() -> [Self; 6] {
        [Step::Raise, Step::Streamline, Step::Segue, Step::Proofs, Step::Loops, Step::HugePages]
            .map(Self::Without)
    }

    pub fn host_name(self) -> &'static str {
        Pipeline::from(self).host_name()
    }
}

impl From<Tuning> for Pipeline {
    fn from(tuning: Tuning) -> Self {
        match tuning {
            Tuning::Stock => Self::Stock,
            Tuning::Tuned => Self::Tuned,
            Tuning::Without(step) => Self::Without(match step {
                Step::Raise => TuningStep::Raise,
                Step::Segue => TuningStep::Segue,
                Step::Streamline => TuningStep::Streamline,
                Step::Proofs => TuningStep::Proofs,
                Step::Loops => TuningStep::Loops,
                Step::HugePages => TuningStep::HugePages,
            }),
        }
    }
}
