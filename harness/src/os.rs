//! All that is particular to Linux: processes, signals, cores, clocks, and facts from `/proc` and `/sys`.

pub(crate) mod child;
pub(crate) mod copy;
pub mod interrupt;
pub mod machine;
pub(crate) mod memory;
pub(crate) mod recorder;
pub(crate) mod stopwatch;
pub(crate) mod usage;
