//! One line of `samples.jsonl`.

use serde::{Deserialize, Serialize};

/// Something that happened during a run. `process` counts passes from 0: each pass starts a fresh
/// worker for every row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Record {
    /// Round `round` (from 0) of the `rounds` that this case gets in this pass, in the order run.
    Round { case: usize, process: u32, round: u32, rounds: u32, slices: Vec<Slice> },
    /// A row gave no usable answer for a case. The cell has no time, whatever slices it has.
    Failure {
        row: usize,
        case: usize,
        process: u32,
        #[serde(flatten)]
        failure: Failure,
    },
    /// A case proved not to be comparable, and is left out for every row.
    Excluded { case: usize, reason: String },
    /// A worker's times were still moving when its warm-up ran out.
    Unsettled { row: usize, case: usize, process: u32 },
    /// One whole run of a program. A round holds the time that ranks it.
    Execution {
        row: usize,
        case: usize,
        process: u32,
        #[serde(flatten)]
        execution: Execution,
    },
    /// A worker that started, was asked nothing, and exited.
    StartUp { row: usize, process: u32, ns: u64 },
    /// The most memory that a worker held during a pass.
    Memory { row: usize, process: u32, peak_bytes: u64 },
    /// A pass is complete.
    Pass {
        process: u32,
        seconds: f64,
        /// The CPU time that other programs and the hypervisor took meanwhile, in cores.
        other_load: Option<f64>,
    },
    /// The run is complete.
    End { ending: Ending },
}

/// One row's turn in a round, stored as `[row, iterations, nanoseconds]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(usize, u32, u64)", into = "(usize, u32, u64)")]
pub struct Slice {
    pub row: usize,
    pub iterations: u32,
    /// The time of all the iterations together.
    pub ns: u64,
}

/// What a process cost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Execution {
    pub wall_ns: u64,
    /// Within a module's `_start`, by the guest's clock.
    pub execution_ns: Option<u64>,
    /// Resident.
    pub peak_bytes: u64,
    pub exit_status: i32,
}

/// Why a row or a cell has no time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub status: Status,
    pub reason: String,
}

/// The outcome of a row or a cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Ok,
    /// Some cases failed, or have not been measured.
    Incomplete,
    Unsupported,
    NotInstalled,
    WrongOutput,
    Failed,
    Timeout,
}

/// Why a run stopped adding processes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// It ran the planned number.
    Planned,
    /// Every interval was as narrow as `--precision` asked.
    PrecisionReached,
    /// `--time-budget` was spent first.
    TimeBudgetSpent,
}

impl From<(usize, u32, u64)> for Slice {
    fn from((row, iterations, ns): (usize, u32, u64)) -> Self {
        Self { row, iterations, ns }
    }
}

impl From<Slice> for (usize, u32, u64) {
    fn from(slice: Slice) -> Self {
        (slice.row, slice.iterations, slice.ns)
    }
}
