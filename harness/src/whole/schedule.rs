//! Whether a program's rows can be interleaved fairly.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use anyhow::Result;
use run_format::{Failure, Manifest, Record, Schedule};

use super::{
    output::Output,
    runner::{Outcome, Runner},
    turns::Share,
};
use crate::{
    ledger::Ledger,
    os::{memory, stopwatch::Reading},
};

/// Shorter turns are more precise, but each begins by refilling the caches, which costs some rows more than others.
#[derive(Debug, Clone, Copy)]
struct Tolerance {
    shortest_turn: Duration,
    /// The share of a row's time that refills should stay within.
    refills: f64,
}

const FOR_RANKING: Tolerance = Tolerance { shortest_turn: Duration::from_millis(32), refills: 0.01 };
/// Builds on one host pay alike for a turn, and their differences are small.
const FOR_BUILDS: Tolerance = Tolerance { shortest_turn: Duration::from_millis(4), refills: 0.02 };
/// With longer turns, the rows might as well run one after another.
const LONGEST_TURN: Duration = Duration::from_millis(128);
/// The trial sets these against each other, to see what a refill costs.
const TRIAL_TURNS: [Duration; 2] = [Duration::from_millis(4), Duration::from_millis(16)];
/// A shorter run is mostly start-up, which one core would slow unevenly.
const SHORTEST_RUN: Duration = Duration::from_millis(20);
/// A paused run sleeps for free, and its threads share one core. So its CPU time must be this close to its time alone.
const CLOCK_TOLERANCE: f64 = 0.03;
/// A busy machine or a cold file can make any one run wait.
const ATTEMPTS: usize = 3;
/// A program that stops by the clock gets a third of the core at most in the trial, and uses no more.
const LEAST_WORK: f64 = 0.6;

/// What the survey saw with each row running by itself.
pub(super) struct Alone<'a> {
    /// By row.
    pub(super) readings: BTreeMap<usize, Reading>,
    pub(super) writes_files: bool,
    /// What every run must give, if that is checked.
    pub(super) output: Option<&'a Output>,
}

pub(super) struct Interleaving {
    turn: Duration,
    /// By row, its latest time.
    expected_ns: BTreeMap<usize, u64>,
}

/// The fields of [`Record::Schedule`].
#[derive(Debug, Default, PartialEq)]
struct Choice {
    turn: Option<Duration>,
    reason: Option<String>,
    is_fixed_time: bool,
}

impl Interleaving {
    fn share(&self, row: usize, manifest: &Manifest) -> (usize, Share) {
        // The survey does not run the control, which copies the reference.
        let known = self.expected_ns.get(&row).or_else(|| self.expected_ns.get(&manifest.reference_row()));
        let expected_ns = known.or(self.expected_ns.values().next()).copied().unwrap_or_default();
        (row, Share { turn: self.turn, expected_ns })
    }

    /// A result for each of `rows`.
    pub(super) fn round(
        &mut self,
        runner: &Runner,
        rows: &[usize],
        case: usize,
        manifest: &Manifest,
    ) -> Result<Vec<Result<Outcome, Failure>>> {
        let shares = Vec::from_iter(rows.iter().map(|&row| self.share(row, manifest)));
        let results = runner.interleave(&shares, case, &manifest.rows)?;
        let times =
            rows.iter().zip(&results).filter_map(|(&row, result)| Some((row, result.as_ref().ok()?.ns)));
        self.expected_ns.extend(times);
        Ok(results)
    }
}

/// Records the choice. A resumed run keeps the one that it began with.
pub(super) fn choose(
    runner: &Runner,
    case: usize,
    mut alone: Alone,
    ledger: &mut Ledger,
) -> Result<Option<Interleaving>> {
    let rows = ledger.live_rows(case);
    alone.readings.retain(|row, _| rows.contains(row));
    if !ledger.is_live(case) || alone.readings.is_empty() {
        return Ok(None);
    }
    let expected_ns = alone.readings.iter().map(|(&row, reading)| (row, reading.cpu_ns)).collect();
    let interleaving = Interleaving { turn: FOR_RANKING.shortest_turn, expected_ns };
    let stored = ledger.run().records.iter().find_map(|record| match *record {
        Record::Schedule { case: of, turn_seconds, .. } if of == case => Some(turn_seconds),
        _ => None,
    });
    let turn = match stored {
        Some(turn_seconds) => turn_seconds.map(Duration::from_secs_f64),
        None => {
            let survey = Survey { runner, case, manifest: ledger.manifest(), alone: &alone };
            let Choice { turn, reason, is_fixed_time } = survey.choice(&interleaving)?;
            let turn_seconds = turn.map(|turn| turn.as_secs_f64());
            ledger.append(Record::Schedule { case, turn_seconds, reason, is_fixed_time })?;
            turn
        }
    };
    Ok(turn.map(|turn| Interleaving { turn, ..interleaving }))
}

struct Survey<'a> {
    runner: &'a Runner<'a>,
    case: usize,
    manifest: &'a Manifest,
    alone: &'a Alone<'a>,
}

fn sequential(reason: impl Into<String>) -> Choice {
    Choice { reason: Some(reason.into()), ..Choice::default() }
}

impl Survey<'_> {
    fn choice(&self, interleaving: &Interleaving) -> Result<Choice> {
        let forced_turn = match self.manifest.request.schedule {
            Schedule::Sequential => return Ok(sequential("that was asked for")),
            Schedule::Interleaved { turn_seconds } => {
                Some(turn_seconds.map_or(interleaving.turn, Duration::from_secs_f64))
            }
            Schedule::Auto => None,
        };
        if let Some(reason) = self.impossibility() {
            return Ok(sequential(reason));
        }
        let doubt = match self.unfairness()? {
            Some(reason) if forced_turn.is_none() => return Ok(sequential(reason)),
            doubt => doubt,
        };
        Ok(match (self.trial(interleaving)?, forced_turn) {
            (Err(refusal), _) => refusal,
            (Ok(refill), None) => {
                for_refill(refill, if self.has_builds() { FOR_BUILDS } else { FOR_RANKING })
            }
            (Ok(_), turn) => {
                let reason = doubt.map(|doubt| format!("that was asked for, though {doubt}"));
                Choice { turn, reason, ..Choice::default() }
            }
        })
    }

    /// What no flag can overrule.
    fn impossibility(&self) -> Option<&'static str> {
        let peaks = self.alone.readings.values().map(|reading| reading.peak_bytes);
        // The control is alive too, and the trial has an extra copy.
        let together = peaks.clone().sum::<u64>() + 2 * peaks.max().unwrap_or_default();
        if self.runner.run_spec(self.case).timed_region {
            Some("it is timed by its own clock, which would count the pauses")
        } else if self.alone.writes_files {
            Some("it writes files, which the rows would share")
        } else if memory::available_bytes().is_some_and(|available| together > available / 2) {
            Some("all rows together would take more than half of the free memory")
        } else {
            None
        }
    }

    fn unfairness(&self) -> Result<Option<String>> {
        if self.alone.readings.values().any(|reading| u128::from(reading.ns) < SHORTEST_RUN.as_nanos()) {
            return Ok(Some(format!("a run takes less than {SHORTEST_RUN:?}")));
        }
        let busy_cores = |reading: &Reading| reading.cpu_ns as f64 / reading.ns.max(1) as f64;
        let is_off = |cores: f64| (cores - 1.0).abs() > CLOCK_TOLERANCE;
        for (&row, reading) in &self.alone.readings {
            let (stored, mut cores) = (&self.manifest.rows[row], busy_cores(reading));
            for _ in 1..ATTEMPTS {
                if is_off(cores)
                    && let Ok(outcome) = self.runner.run(row, self.case, stored)?
                {
                    cores = busy_cores(&outcome.reading);
                }
            }
            if is_off(cores) {
                return Ok(Some(match cores > 1.0 {
                    true => format!("on {} its threads keep {cores:.2} cores busy", stored.id),
                    false => format!(
                        "on {} it sleeps or waits {:.0}% of the time",
                        stored.id,
                        (1.0 - cores) * 100.0
                    ),
                }));
            }
        }
        Ok(None)
    }

    fn has_builds(&self) -> bool {
        self.alone.readings.keys().any(|&row| self.manifest.rows[row].build.is_some())
    }

    /// One untimed round of the fastest row in both of the trial's turns, and of the slowest in short ones. If turns may
    /// stay short, every host is tried in both. Gives the dearest refill, or the choice for a program that cannot be paused.
    fn trial(&self, interleaving: &Interleaving) -> Result<Result<Duration, Choice>> {
        let mut by_time = Vec::from_iter(self.alone.readings.keys().copied());
        by_time.sort_by_key(|row| self.alone.readings[row].cpu_ns);
        let (fastest, slowest) = (by_time[0], by_time[by_time.len() - 1]);
        let mut hosts = BTreeSet::new();
        by_time.retain(|&row| {
            (row == fastest || self.has_builds()) && hosts.insert(&self.manifest.rows[row].host)
        });
        let mut entrants =
            Vec::from_iter(by_time.iter().flat_map(|&row| TRIAL_TURNS.map(|turn| (row, turn))));
        if by_time.len() == 1 {
            entrants.push((slowest, TRIAL_TURNS[0]));
        }
        let shares = Vec::from_iter(
            (entrants.into_iter())
                .map(|(row, turn)| (row, Share { turn, ..interleaving.share(row, self.manifest).1 })),
        );

        let results = self.runner.interleave(&shares, self.case, &self.manifest.rows)?;
        let is_right = |outcome: &Outcome| {
            self.alone.output.is_none_or(|right| outcome.output.difference_from(right).is_none())
        };
        let times = results.into_iter().map(|result| Some(result.ok().filter(is_right)?.ns));
        let Some(times) = times.collect::<Option<Vec<u64>>>() else {
            return Ok(Err(sequential("it fails, or gives other output, when it is paused")));
        };

        let in_turns = times[0] as f64;
        let did_less_than = |alone: &Reading| in_turns < LEAST_WORK * alone.cpu_ns as f64;
        // The machine alone can halve one run's speed, so a second must agree.
        if did_less_than(&self.alone.readings[&fastest])
            && let Ok(again) = self.runner.run(fastest, self.case, &self.manifest.rows[fastest])?
            && did_less_than(&again.reading)
        {
            return Ok(Err(Choice {
                is_fixed_time: true,
                ..sequential("it does less work when it is paused")
            }));
        }
        Ok(Ok(times.chunks_exact(2).map(|pair| refill([pair[0], pair[1]])).max().unwrap_or_default()))
    }
}

/// What each turn loses, from one program's times in the trial's turns.
fn refill(ns: [u64; 2]) -> Duration {
    let turns = [0, 1].map(|index| ns[index] as f64 / TRIAL_TURNS[index].as_nanos() as f64);
    let lost_ns = ns[0].saturating_sub(ns[1]) as f64 / (turns[0] - turns[1]).max(1.0);
    Duration::from_secs_f64(lost_ns / 1e9)
}

fn for_refill(refill: Duration, tolerance: Tolerance) -> Choice {
    let turn = Duration::from_millis(refill.div_f64(tolerance.refills).as_millis() as u64)
        .max(tolerance.shortest_turn);
    if turn <= LONGEST_TURN {
        return Choice { turn: Some(turn), ..Choice::default() };
    }
    sequential(format!("they fight over the cache, and each turn loses {refill:.1?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_grow_until_refills_add_little() {
        // 90 ms of work in turns of 4 and 16 ms, each of which loses 0.4 ms.
        let lost = refill([100_000_000, 92_307_692]);
        assert_eq!(lost.as_micros(), 400);
        assert_eq!(refill([90, 100]), Duration::ZERO);
        let milliseconds = |lost, tolerance| for_refill(lost, tolerance).turn.unwrap().as_millis();
        assert_eq!([FOR_BUILDS, FOR_RANKING].map(|tolerance| milliseconds(lost, tolerance)), [20, 40]);
        assert_eq!(
            [FOR_BUILDS, FOR_RANKING].map(|tolerance| milliseconds(Duration::ZERO, tolerance)),
            [4, 32]
        );
        let dear = for_refill(Duration::from_millis(3), FOR_BUILDS);
        assert_eq!(dear, sequential("they fight over the cache, and each turn loses 3.0ms"));
    }
}
