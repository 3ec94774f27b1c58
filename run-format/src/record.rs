//! One line of `samples.jsonl`.

use serde::{Deserialize, Serialize};

use crate::Metric;

/// How many layouts of their code two builds are measured under, before a gate fails one. Layout 0 is as built.
pub const LAYOUTS: u32 = 4;

/// Something that happened during a run. Passes count from 0, and each starts fresh processes for every row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Record {
    Samples(Samples),
    /// A row gave no usable answer for a case. It has no time for that case, whatever samples it has.
    Failure {
        row: usize,
        case: usize,
        pass: u32,
        #[serde(flatten)]
        failure: Failure,
    },
    /// A case proved not to be comparable, and is left out for every row.
    Excluded {
        case: usize,
        reason: String,
    },
    /// What a library's call gave on the rows that agreed, for a person to read.
    Result {
        case: usize,
        text: String,
    },
    /// A worker's times were still moving when its warm-up ran out.
    Unsettled {
        row: usize,
        case: usize,
        pass: u32,
    },
    /// A program ended with a status other than 0, and was timed all the same.
    Exit {
        row: usize,
        case: usize,
        pass: u32,
        status: i32,
    },
    /// How a whole program's runs share the machine, as the survey settled it.
    Schedule {
        case: usize,
        /// Set if they are interleaved.
        turn_seconds: Option<f64>,
        /// Why they are not, or what speaks against it where a flag forced it.
        reason: Option<String>,
        /// It did less work when it was paused, so the clock ends it and not its work.
        is_fixed_time: bool,
    },
    /// The CPU time of each of a few fixed loops, which shows how fast the machine was at that moment.
    Yardstick {
        pass: u32,
        ns: Vec<u64>,
    },
    /// A pass is complete.
    Pass {
        pass: u32,
        seconds: f64,
        /// The CPU time that other programs and the hypervisor took meanwhile, in cores.
        other_load: Option<f64>,
    },
    /// A pass is complete that measured only what the gate had not decided. Only comparisons use its samples.
    FollowUp {
        pass: u32,
        seconds: f64,
        /// Set if it was one of the passes that try each layout in turn.
        layout: Option<u32>,
    },
    /// A row's code cannot be laid out anew, so the gate judges it as it was built.
    NoLayouts {
        row: usize,
        reason: String,
    },
    /// The run is complete.
    End {
        ending: Ending,
    },
}

/// Measurements of one metric, in the order in which they were taken.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    pub metric: Metric,
    /// `None` for a measurement of a worker, which runs every case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case: Option<usize>,
    pub pass: u32,
    /// Set where the rows took turns, so that their values can be paired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<Round>,
    pub values: Vec<Sample>,
}

/// Round `index`, from 0, of the `count` that a case gets in a pass. Stored as `[index, count]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(u32, u32)", into = "(u32, u32)")]
pub struct Round {
    pub index: u32,
    pub count: u32,
}

/// Stored as `[row, iterations, total]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "(usize, u32, f64)", into = "(usize, u32, f64)")]
pub struct Sample {
    pub row: usize,
    pub iterations: u32,
    /// Of all the iterations together.
    pub total: f64,
}

impl Record {
    /// One round of the times that rank the rows.
    pub fn round(case: usize, pass: u32, round: Round, values: Vec<Sample>) -> Self {
        Self::Samples(Samples { metric: Metric::TIME, case: Some(case), pass, round: Some(round), values })
    }

    /// A measurement that is paired with no other.
    pub fn single(metric: Metric, row: usize, case: Option<usize>, pass: u32, value: f64) -> Self {
        Self::Samples(Samples { metric, case, pass, round: None, values: vec![Sample::once(row, value)] })
    }
}

impl Samples {
    /// The case and the round, if these are times that rank the rows.
    pub fn timed_round(&self) -> Option<(usize, Round)> {
        self.case.zip(self.round).filter(|_| self.metric == Metric::TIME)
    }
}

impl Sample {
    pub fn once(row: usize, total: f64) -> Self {
        Self { row, iterations: 1, total }
    }

    /// Of one iteration.
    pub fn value(&self) -> f64 {
        self.total / f64::from(self.iterations)
    }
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

/// Why a run stopped adding passes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// It ran the planned number.
    Planned,
    /// Every interval was as narrow as was asked for.
    PrecisionReached,
    /// The time budget was spent first.
    TimeBudgetSpent,
    /// More passes could not change the gate's outcome.
    GateSettled,
}

impl From<(u32, u32)> for Round {
    fn from((index, count): (u32, u32)) -> Self {
        Self { index, count }
    }
}

impl From<Round> for (u32, u32) {
    fn from(round: Round) -> Self {
        (round.index, round.count)
    }
}

impl From<(usize, u32, f64)> for Sample {
    fn from((row, iterations, total): (usize, u32, f64)) -> Self {
        Self { row, iterations, total }
    }
}

impl From<Sample> for (usize, u32, f64) {
    fn from(sample: Sample) -> Self {
        (sample.row, sample.iterations, sample.total)
    }
}
