//! One strategy into one instance of the guest, with every answer checked.

use anyhow::{Context, Result, ensure};
use ffi_shared::{
    BatchSpec, Guest, Link,
    strategies::{self, Sender},
};

use crate::hosts::Host;

/// Two batches of one shape, with native's answers. They take turns, so that a strategy which left the
/// last call's data in place would give a wrong answer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BatchPair([(BatchSpec, u64); 2]);

impl BatchPair {
    pub(crate) fn new(spec: BatchSpec) -> Self {
        const FAR_APART: u32 = 1 << 20;
        Self([spec, BatchSpec { seed: spec.seed + FAR_APART, ..spec }].map(|spec| (spec, spec.answer())))
    }

    pub(crate) fn turn(&self, turn: usize) -> (BatchSpec, u64) {
        self.0[turn % self.0.len()]
    }
}

pub(crate) struct Route {
    pub(crate) host: &'static str,
    pub(crate) guest: Box<dyn Guest>,
    strategy: usize,
    sender: Box<dyn Sender>,
    calls: usize,
}

impl Route {
    /// Every strategy on every host. Each has its own instance, so that memory growth has one cause.
    pub(crate) fn all(hosts: &[Box<dyn Host>]) -> Result<Vec<Self>> {
        let pairs = hosts.iter().flat_map(|host| (0..strategies::ALL.len()).map(move |index| (host, index)));
        let routes = pairs.map(|(host, strategy)| {
            let sender = (strategies::ALL[strategy].new_sender)();
            Ok(Self { host: host.name(), guest: host.instantiate()?, strategy, sender, calls: 0 })
        });
        routes.collect()
    }

    pub(crate) fn strategy(&self) -> &'static str {
        strategies::ALL[self.strategy].name
    }

    pub(crate) fn send(&mut self, batches: &BatchPair, is_traced: bool) -> Result<()> {
        self.calls += 1;
        let (spec, expected) = batches.turn(self.calls);
        let mut link = Link { guest: &mut *self.guest, strategy: self.strategy as u32, is_traced };
        let checked = self.sender.send(&mut link, spec).and_then(|answer| {
            ensure!(answer == expected, "the guest answered {answer}, and native {expected}");
            Ok(())
        });
        checked.with_context(|| format!("{} on {}", self.strategy(), self.host))
    }

    pub(crate) fn memory_bytes(&self) -> u64 {
        self.guest.linear_memory_bytes().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::Native;

    #[test]
    fn an_answer_that_is_not_natives_is_an_error() {
        let spec = BatchSpec::of(512);
        let other = BatchSpec { seed: 1, ..spec };
        for mut route in Route::all(&[Box::new(Native)]).unwrap() {
            route.send(&BatchPair::new(spec), false).unwrap();
            let error = route.send(&BatchPair([(other, spec.answer()); 2]), false).unwrap_err();
            assert!(format!("{error:#}").contains(&format!("and native {}", spec.answer())), "{error:#}");
        }
    }
}
