//! Recognising a program that stops by the clock, and so takes the same time however fast its code is.
//!
//! Equal times alone prove nothing, as some code is as fast in WebAssembly as natively. So there must also be a
//! sign that the clock, and not the work, set them.

use std::collections::BTreeSet;

use run_format::{Execution, Protocol, Record, Row, WorkloadSpec};

use super::{Samples, runs::Runs};
use crate::{formatting, series::median};

/// A native program's time includes starting and ending its process, which a module's execution does not.
/// That is about a millisecond, and a tick of the scheduler more on a busy machine.
const NATIVE_STARTUP_NS: f64 = 5e6;
/// Below this, the allowance for a native start-up would hide a real difference.
const SHORTEST_NS: f64 = 50e6;
const FEWEST_RUNS: usize = 3;
/// The leading digits of the durations that people choose.
const ROUND_NUMBERS: [f64; 11] = [1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];
/// A program that is on a CPU for less than this share of its time is waiting.
const WAITING_SHARE: f64 = 0.1;

/// Both are fractions.
struct Tolerance {
    /// How far a row's median may lie above the shortest run of any row.
    agreement: f64,
    /// How far the shortest run may lie above a round number: the program finishes its last batch of work.
    overshoot: f64,
}

/// A program that fills a time usually prints how much it got done, and so cannot be verified.
const UNVERIFIED: Tolerance = Tolerance { agreement: 0.02, overshoot: 0.005 };
/// The same output on every run suggests the same work, so it takes more to show otherwise.
const VERIFIED: Tolerance = Tolerance { agreement: 0.01, overshoot: 0.002 };

/// One row's runs of one program, without the engine's start-up.
struct RowTimes<'a> {
    row: &'a Row,
    shortest_ns: f64,
    median_ns: f64,
    cpu_ns: Option<f64>,
}

impl Samples<'_> {
    /// Leaves such programs out of every figure, so that no ranking or gate rests on them.
    pub(super) fn leave_out_fixed_times(&mut self) {
        if self.manifest.protocol != Protocol::WholeProcess {
            return;
        }
        let runs = Runs::of(self);
        for case in 0..self.cases.len() {
            let rows = self.row_times(case, &runs);
            let fixed_ns = rows.and_then(|rows| match self.is_fixed_when_paused(case) {
                Some(true) => rows.iter().map(|times| times.shortest_ns).reduce(f64::min),
                Some(false) => None,
                None => fixed_ns(&rows, self.is_verified()),
            });
            if let Some(ns) = fixed_ns {
                let time = formatting::round_time(ns);
                self.leave_out(
                    case,
                    format!("it runs for a fixed time of {time}, so its slowdown means nothing"),
                );
                self.cases[case].fixed_ns = Some(ns);
            }
        }
    }

    /// What the survey's trial of interleaving showed, which is firmer than any pattern in the times.
    fn is_fixed_when_paused(&self, case: usize) -> Option<bool> {
        self.shards.iter().flat_map(|shard| &shard.run.records).find_map(|record| match *record {
            Record::Schedule { case: of, turn_seconds, is_fixed_time, .. } if of == case => {
                (is_fixed_time || turn_seconds.is_some()).then_some(is_fixed_time)
            }
            _ => None,
        })
    }

    /// The time for which the case runs on every row, if the clock ends it.
    pub(crate) fn fixed_ns(&self, case: usize) -> Option<f64> {
        self.cases[case].fixed_ns
    }

    /// Whether outputs were checked.
    pub(crate) fn is_verified(&self) -> bool {
        !matches!(&self.manifest.request.workload, WorkloadSpec::Programs(programs) if !programs.limits.verify)
    }

    /// Of the rows that ran the case. `None` while one has too few runs to judge by.
    fn row_times(&self, case: usize, runs: &Runs) -> Option<Vec<RowTimes<'_>>> {
        let is_region = self.manifest.cases[case].timed_region;
        let rows =
            self.manifest.rows.iter().enumerate().filter(|(row, _)| !self.timings(*row, case).is_empty());
        let times = rows.map(|(index, row)| {
            let timings = self.timings(index, case);
            let times = timings.iter().map(|timing| {
                let execution_ns = runs.readings(case, index, timing).execution_ns.filter(|_| !is_region);
                execution_ns.unwrap_or(timing.log_ns.exp())
            });
            let times: Vec<f64> = times.collect();
            let cpu: Option<Vec<f64>> =
                timings.iter().map(|timing| runs.readings(case, index, timing).cpu_ns).collect();
            (times.len() >= FEWEST_RUNS).then(|| RowTimes {
                row,
                shortest_ns: times.iter().copied().fold(f64::INFINITY, f64::min),
                median_ns: median(times),
                cpu_ns: cpu.map(median),
            })
        });
        times.collect()
    }
}

fn fixed_ns(rows: &[RowTimes], is_verified: bool) -> Option<f64> {
    let tolerance = if is_verified { VERIFIED } else { UNVERIFIED };
    // A deadline is a floor: no run ends before it, and most end just after. Noise in real work goes both ways.
    let floor_ns =
        rows.iter().map(|times| times.shortest_ns).reduce(f64::min).filter(|&ns| ns >= SHORTEST_NS)?;
    let agrees = |times: &RowTimes| {
        let startup_ns = if times.row.is_native() { NATIVE_STARTUP_NS } else { 0.0 };
        times.median_ns <= floor_ns * (1.0 + tolerance.agreement) + startup_ns
    };
    if !rows.iter().all(agrees) {
        return None;
    }
    let is_waiting = rows.iter().any(|times| times.cpu_ns.is_some_and(|ns| ns < WAITING_SHARE * floor_ns));
    let executes_by = |ways: &[Execution]| rows.iter().any(|times| ways.contains(&times.row.execution));
    let interpreter_keeps_up = executes_by(&[Execution::Interpreter])
        && executes_by(&[
            Execution::Native,
            Execution::AheadOfTime,
            Execution::TranslatedToC,
            Execution::Jit,
        ]);
    // One host agrees with itself on any quiet machine, and some programs take a round time by chance.
    let hosts: BTreeSet<&String> =
        rows.iter().filter(|times| !times.row.is_control()).map(|times| &times.row.host).collect();
    let deadline_ns =
        round_number_below(floor_ns, tolerance.overshoot).filter(|_| !is_verified || hosts.len() > 1);
    deadline_ns.or((is_waiting || interpreter_keeps_up).then_some(floor_ns))
}

fn round_number_below(ns: f64, overshoot: f64) -> Option<f64> {
    let decade = 10_f64.powf(ns.log10().floor());
    ROUND_NUMBERS
        .iter()
        .map(|digits| digits * decade)
        .find(|&round| round <= ns && ns <= round * (1.0 + overshoot))
}
