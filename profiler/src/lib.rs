//! From raw samples to call stacks with names. These types only join our own crates.
#![doc(hidden)]

mod address_space;
mod binary;
mod labels;
mod machine_code;
mod names;
mod stacks;

use std::collections::BTreeMap;

use harness::recording::Recording;
use run_format::profile::Profile;

use address_space::Binaries;
pub use labels::{Labels, with_indices};
use stacks::Collector;

/// Gathers the recordings of a run into one profile for each row and case.
pub struct Profiler<'a> {
    labels: &'a Labels,
    binaries: Binaries,
    collectors: BTreeMap<(usize, usize), Collector>,
}

impl<'a> Profiler<'a> {
    pub fn new(labels: &'a Labels) -> Self {
        Self { labels, binaries: Binaries::default(), collectors: BTreeMap::new() }
    }

    pub fn add(&mut self, row: usize, case: usize, is_native: bool, recording: &Recording) {
        let collector = self.collectors.entry((row, case)).or_insert_with(|| Collector::new(row, case));
        collector.add(recording, (!is_native).then_some(self.labels), &mut self.binaries);
    }

    /// The profiles of the recordings since the last call.
    pub fn take(&mut self) -> Vec<Profile> {
        std::mem::take(&mut self.collectors).into_values().map(Collector::finish).collect()
    }
}
