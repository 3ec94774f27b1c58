//! What a sample measures.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Serialize};

/// A name that ends in its unit. A reader keeps the samples of a metric that it does not know.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Metric(Cow<'static, str>);

impl Metric {
    /// The time that ranks a row.
    pub const TIME: Self = Self::named("time_ns");
    /// Of a whole process, on the clock, less its pauses and its waits for a core.
    pub const WALL_TIME: Self = Self::named("wall_ns");
    /// Of a whole process, in the program and in the kernel for it.
    pub const CPU_TIME: Self = Self::named("cpu_ns");
    /// Within a module's `_start`, by the guest's clock.
    pub const EXECUTION_TIME: Self = Self::named("execution_ns");
    /// All of a process's time that is not execution, so its exit too.
    pub const START_UP: Self = Self::named("startup_ns");
    /// The most resident memory that a process held.
    pub const PEAK_MEMORY: Self = Self::named("peak_bytes");
    /// How many operations a module made on files and folders, but not on its standard streams.
    pub const FILE_CALLS: Self = Self::named("file_calls");
    /// How often a module slept.
    pub const SLEEP_CALLS: Self = Self::named("sleep_calls");
    /// The same two, between `bench.start` and `bench.end`.
    pub const REGION_FILE_CALLS: Self = Self::named("region_file_calls");
    pub const REGION_SLEEP_CALLS: Self = Self::named("region_sleep_calls");

    pub const fn named(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
