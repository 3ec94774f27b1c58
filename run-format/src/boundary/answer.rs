//! What one process of `ffi-bench` is asked, and what it answers.
//!
//! `ffi-bench` compiles this file too, so it may use nothing but serde.

use serde::{Deserialize, Serialize};

/// The work of one process.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub experiment: Experiment,
    /// Rounds go on for this long, and at least `fewest_rounds` are run.
    pub milliseconds: u64,
    pub fewest_rounds: u32,
    /// Seeds the shuffling of slices.
    pub seed: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Experiment {
    Transfer { tokens: u32 },
    EmptyCalls,
    Batching { calls: u32, tokens_each: u32 },
    Memory { tokens: u32, calls: u32 },
}

/// One process's results. Times are nanoseconds for one call, less the clock's own cost, and
/// a list of times has one for each round.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "kebab-case")]
pub enum Answer {
    Transfer(Transfer),
    EmptyCalls {
        cells: Vec<EmptyCalls>,
    },
    Batching {
        calls: u32,
        payload_bytes_each: u64,
        cells: Vec<Batching>,
    },
    Memory {
        calls: u32,
        payload_bytes: u64,
        cells: Vec<Memory>,
    },
    Failure {
        experiment: Experiment,
        reason: String,
    },
    /// Not from a process: the run is complete.
    End,
}

/// One host with one strategy. `ffi-bench routes` lists them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    pub host: String,
    pub strategy: String,
    /// The host has no boundary to cross.
    pub is_native: bool,
    /// It is a plain native call, which slowdowns are relative to.
    pub is_floor: bool,
}

/// Every host and strategy at one size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Transfer {
    pub tokens: u32,
    pub payload_bytes: u64,
    /// What was taken off each timed stretch for reading the clock.
    pub clock_ns: f64,
    /// The share of the rounds' time in which the process waited for its core, where Linux tells.
    pub waiting: Option<f64>,
    pub memcpy_ns: Vec<f64>,
    pub cells: Vec<Transferred>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Transferred {
    pub host: String,
    pub strategy: String,
    /// From calls in which no phase was timed.
    pub end_to_end_ns: Vec<f64>,
    /// From other calls. A phase that is shorter than the clock's jitter can be below zero.
    pub phases_ns: Vec<Phases>,
    /// Single calls, as pairs of a time and a count.
    pub latencies: Vec<(u64, u64)>,
    /// Linear memory after the last round, less that after the warm-up.
    pub memory_growth_bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Phases {
    pub produce: f64,
    pub encode: f64,
    pub copy: f64,
    pub call: f64,
    pub decode: f64,
    pub compute: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EmptyCalls {
    pub host: String,
    pub host_to_guest_ns: Vec<f64>,
    pub guest_to_host_ns: Vec<f64>,
}

/// The same sequences, sent one a call and all in one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Batching {
    pub host: String,
    pub strategy: String,
    /// All of the small calls together.
    pub separate_ns: Vec<f64>,
    pub batched_ns: Vec<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub host: String,
    pub strategy: String,
    /// Linear memory after the warm-up, and then at even steps up to the last call.
    pub bytes: Vec<u64>,
}
