//! The names that stand for several hosts.

use catalog::InAll;
use wasm2c_host::Pipeline;

use super::Family;

#[derive(Debug, Clone, Copy)]
pub(super) enum Group {
    /// The published study's runtimes.
    All,
    Interpreters,
    /// The engines of Chrome, Safari and Firefox.
    Browsers,
}

impl Group {
    pub(super) const EVERY: [Self; 3] = [Self::All, Self::Interpreters, Self::Browsers];

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::EVERY.into_iter().find(|group| group.name() == name)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::All => catalog::ALL,
            Self::Interpreters => "interpreters",
            Self::Browsers => "browsers",
        }
    }

    /// A group shows each runtime at its best, so none has the cold modes. `all` has the tuned wasm2c only once,
    /// because our tuning is made for the default release of WABT.
    pub(super) fn releases_of(self, family: Family) -> InAll {
        match (self, family) {
            (_, Family::Engine(kind)) if kind.is_cold() => InAll::Never,
            (Self::All, Family::Wasm2c(Pipeline::Tuned)) => InAll::DefaultRelease,
            (Self::All, Family::Wasm2c(Pipeline::Stock)) => InAll::EveryRelease,
            (Self::All, Family::Engine(kind)) if kind.is_in_study() => InAll::EveryRelease,
            (Self::Interpreters, Family::Engine(kind)) if kind.is_interpreter() => InAll::EveryRelease,
            (Self::Browsers, Family::Engine(kind)) if kind.is_a_browsers() => InAll::EveryRelease,
            _ => InAll::Never,
        }
    }
}
