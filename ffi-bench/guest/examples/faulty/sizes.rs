//! The sizes of allocation that make the faulty guest trap.

pub(crate) const READS_OUTSIDE_MEMORY: usize = 1_000_001;
pub(crate) const ABORTS: usize = 1_000_003;
pub(crate) const RECURSES: usize = 1_000_005;
