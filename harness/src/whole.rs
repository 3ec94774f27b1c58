//! The whole-process protocol: each time is one run of a program, in paired and shuffled rounds.

mod captured;
mod crash;
mod expected;
mod files;
mod output;
mod runner;
mod schedule;
mod split;
mod stage;
mod turns;

use std::collections::BTreeMap;

use anyhow::Result;
use run_format::{Failure, Record, Round, Sample, Samples, Status};
use toolbox::progress;

use crate::{
    ledger::{Ledger, Rounds},
    os::child::failed,
    passes::Protocol,
};
pub(crate) use captured::Span;
pub(crate) use crash::last_output;
use output::{Output, majority};
use runner::Outcome;
pub(crate) use runner::Runner;
use schedule::Interleaving;
pub(crate) use stage::Stages;

const MOST_ROUNDS: f64 = 9.0;
/// A short program gets as many rounds in a pass as fit in this, for the average row.
const ROUNDS_BUDGET_SECONDS: f64 = 0.3;
const CANNOT_SEEK: &str = "the program seeks in standard input or asks for its size, which this host does not support; \
                           have it open the file in a folder of --dir instead";

pub(crate) struct Whole<'a> {
    runner: Runner<'a>,
    /// By case.
    surveys: BTreeMap<usize, Survey>,
}

struct Survey {
    mean_seconds: f64,
    /// What every run must give, and the row that vouches for it. None if nothing is checked.
    truth: Option<(usize, Output)>,
    /// The rows' first runs all look like successes, so `--no-verify` would time no error.
    all_succeed: bool,
    /// None if the rows run one after another.
    interleaving: Option<Interleaving>,
}

impl<'a> Whole<'a> {
    /// Runs every program once on every row, untimed. That fills the file cache, and settles what is right
    /// and how the rows will share the machine.
    pub(crate) fn survey(runner: Runner<'a>, ledger: &mut Ledger) -> Result<Self> {
        let mut whole = Self { runner, surveys: BTreeMap::new() };
        let mut status = progress::Status::default();
        for case in ledger.live_cases() {
            let (mut outcomes, mut writes_files) = (Vec::new(), false);
            for row in ledger.live_rows(case) {
                let manifest = ledger.manifest();
                if ledger.is_live(case) && !manifest.rows[row].is_control() {
                    status.set(format!("trying {} on {}", manifest.cases[case].name, manifest.rows[row].id));
                    outcomes.extend(whole.run(row, case, ledger)?.map(|outcome| (row, outcome)));
                    writes_files |= whole.runner.stages.of(case).was_written();
                }
            }
            let readings = outcomes.iter().map(|(row, outcome)| (*row, outcome.reading.clone())).collect();
            let total_ns: u64 = outcomes.iter().map(|(_, outcome)| outcome.reading.ns).sum();
            let mean_seconds = total_ns as f64 / 1e9 / outcomes.len().max(1) as f64;
            let outputs = outcomes.into_iter().map(|(row, outcome)| (row, outcome.output)).collect();
            let outputs = whole.without_refused_seeks(case, outputs, ledger)?;
            let outputs = whole.without_errors(case, outputs, ledger)?;
            let all_succeed =
                outputs.iter().all(|(_, output)| !output.could_not_seek && output.resembles(&outputs[0].1));
            let truth = match whole.runner.limits.verify {
                true => whole.settle(case, outputs, all_succeed, ledger)?,
                false => None,
            };
            status.set(format!("trying {} in turns", ledger.manifest().cases[case].name));
            let alone =
                schedule::Alone { readings, writes_files, output: truth.as_ref().map(|(_, truth)| truth) };
            let interleaving = schedule::choose(&whole.runner, case, alone, ledger)?;
            whole.surveys.insert(case, Survey { mean_seconds, truth, all_succeed, interleaving });
        }
        Ok(whole)
    }

    /// A failure is recorded, and costs that one cell.
    fn run(&self, row: usize, case: usize, ledger: &mut Ledger) -> Result<Option<Outcome>> {
        match self.runner.run(row, case, &ledger.manifest().rows[row])? {
            Ok(outcome) => Ok(Some(outcome)),
            Err(failure) => ledger.fail(row, case, failure).map(|()| None),
        }
    }

    /// Fails the rows that could not seek in standard input, and took another path for it. That holds with
    /// `--no-verify` too, as their times would be an error's.
    fn without_refused_seeks(
        &self,
        case: usize,
        outputs: Vec<(usize, Output)>,
        ledger: &mut Ledger,
    ) -> Result<Vec<(usize, Output)>> {
        let able = outputs.iter().find(|(_, output)| !output.could_not_seek).cloned();
        let mut kept = Vec::new();
        for (row, output) in outputs {
            let has_given_up = match &able {
                _ if !output.could_not_seek => false,
                None => output.exit_status != 0,
                Some((_, theirs)) if output.difference_from(theirs).is_none() => false,
                // Other numbers prove nothing if they change in every run.
                Some((other, theirs)) => {
                    !output.resembles(theirs) || self.changed(*other, theirs, case, ledger)?.is_none()
                }
            };
            if has_given_up {
                ledger.fail(row, case, cannot_seek())?;
            } else {
                kept.push((row, output));
            }
        }
        Ok(kept)
    }

    /// Fails the case if every row printed only a complaint, and ended with a status that nobody declared. The rows
    /// would agree with each other, and be ranked by how fast they give up.
    fn without_errors(
        &self,
        case: usize,
        outputs: Vec<(usize, Output)>,
        ledger: &mut Ledger,
    ) -> Result<Vec<(usize, Output)>> {
        let declared = self.runner.run_spec(case).exit_status;
        let is_error = |output: &Output| {
            ![0, declared].contains(&output.exit_status)
                && output.stdout.is_empty()
                && !output.stderr.is_empty()
        };
        let Some((_, first)) = outputs.first().filter(|_| outputs.iter().all(|(_, output)| is_error(output)))
        else {
            return Ok(outputs);
        };
        let (status, quoted) =
            (first.exit_status, last_output(&String::from_utf8_lossy(&first.stderr.span().ends()?)));
        for row in ledger.live_rows(case) {
            let reason = format!(
                "it exits with status {status} and prints only an error{quoted}; check its arguments, --dir and \
                 --stdin, or declare that status with --exit-status {status}"
            );
            ledger.fail(row, case, failed(reason))?;
        }
        Ok(Vec::new())
    }

    /// Runs the row again, and gives its output and the difference if there is one.
    fn changed(
        &self,
        row: usize,
        earlier: &Output,
        case: usize,
        ledger: &Ledger,
    ) -> Result<Option<(Output, String)>> {
        let again = self.runner.run(row, case, &ledger.manifest().rows[row])?.ok();
        Ok(again
            .and_then(|Outcome { output, .. }| output.difference_from(earlier).map(|text| (output, text))))
    }

    /// Expected-output files decide first, then the native program, then the majority of hosts.
    fn settle(
        &self,
        case: usize,
        outputs: Vec<(usize, Output)>,
        all_succeed: bool,
        ledger: &mut Ledger,
    ) -> Result<Option<(usize, Output)>> {
        // The row that runs again should be one whose files can be seen.
        let first = outputs.iter().min_by_key(|(_, output)| output.files.is_partial);
        let Some((first, output)) = first else { return Ok(None) };
        if self.has_changed(*first, output, all_succeed, case, ledger)? {
            return Ok(None);
        }
        let mut candidates = Vec::new();
        for (row, output) in outputs {
            match output.difference_from_expected(self.runner.run_spec(case))? {
                Some(difference) => ledger.fail(row, case, wrong(&output, difference))?,
                None => candidates.push((row, output)),
            }
        }
        if !ledger.is_live(case) {
            return Ok(None);
        }
        let outputs: Vec<&Output> = candidates.iter().map(|(_, output)| output).collect();
        let winner = if ledger.manifest().has_native() { Some(0) } else { majority(&outputs) };
        for (row, output) in &candidates {
            let mut others =
                candidates.iter().enumerate().filter(|(index, _)| winner.is_none_or(|won| won == *index));
            let difference =
                others.find_map(|(_, (other, theirs))| Some((*other, output.difference_from(theirs)?)));
            if let Some((other, difference)) = difference {
                ledger.fail(*row, case, disagreement(output, &difference, other, all_succeed, ledger))?;
            }
        }
        // A tie on files alone leaves the rows whose files cannot be seen. Their later runs are still checked.
        let rows = ledger.live_rows(case);
        let winner = winner.or_else(|| candidates.iter().position(|(row, _)| rows.contains(row)));
        Ok(winner.map(|index| candidates.swap_remove(index)))
    }

    /// Runs the row again. If it now gives something else, no row can be verified, so all fail.
    fn has_changed(
        &self,
        row: usize,
        earlier: &Output,
        all_succeed: bool,
        case: usize,
        ledger: &mut Ledger,
    ) -> Result<bool> {
        let Some((output, difference)) = self.changed(row, earlier, case, ledger)? else { return Ok(false) };
        let remedy = if output.agrees_but_for_stderr(earlier) && !output.stdout.is_empty() {
            "; to check standard output alone, save it as NAME.stdout.expected or name it in `expected_stdout`"
        } else if all_succeed && output.resembles(earlier) {
            "; `--no-verify` turns the check off"
        } else {
            ""
        };
        for row in ledger.live_rows(case) {
            ledger.fail(
                row,
                case,
                failed(format!("its output differs from run to run ({difference}){remedy}")),
            )?;
        }
        Ok(true)
    }

    fn verified_run(&self, row: usize, case: usize, ledger: &mut Ledger) -> Result<Option<Outcome>> {
        let Some(outcome) = self.run(row, case, ledger)? else { return Ok(None) };
        self.verified(outcome, row, case, ledger)
    }

    fn verified(
        &self,
        outcome: Outcome,
        row: usize,
        case: usize,
        ledger: &mut Ledger,
    ) -> Result<Option<Outcome>> {
        let survey = &self.surveys[&case];
        let Some((witness, truth)) = &survey.truth else { return Ok(Some(outcome)) };
        let Some(difference) = outcome.output.difference_from(truth) else { return Ok(Some(outcome)) };
        let all_succeed = survey.all_succeed && outcome.output.resembles(truth);
        if !self.has_changed(*witness, truth, all_succeed, case, ledger)? {
            ledger.fail(
                row,
                case,
                disagreement(&outcome.output, &difference, *witness, all_succeed, ledger),
            )?;
        }
        Ok(None)
    }

    /// Some machines drop idle files from memory. A run that fetched them timed the disk, so the next counts.
    fn timed_run(&self, row: usize, case: usize, ledger: &mut Ledger) -> Result<Option<Outcome>> {
        match self.verified_run(row, case, ledger)? {
            Some(outcome) if outcome.reading.read_from_disk => self.verified_run(row, case, ledger),
            outcome => Ok(outcome),
        }
    }

    /// The outcomes of one round, less those of rows that failed.
    fn round(&mut self, rows: &[usize], case: usize, ledger: &mut Ledger) -> Result<Vec<(usize, Outcome)>> {
        let mut outcomes = Vec::new();
        let Some(interleaving) = self.surveys.get_mut(&case).and_then(|survey| survey.interleaving.as_mut())
        else {
            for &row in rows {
                if ledger.is_live(case) {
                    outcomes.extend(self.timed_run(row, case, ledger)?.map(|outcome| (row, outcome)));
                }
            }
            return Ok(outcomes);
        };
        let results = interleaving.round(&self.runner, rows, case, ledger.manifest())?;
        for (&row, result) in rows.iter().zip(results) {
            match result {
                _ if !ledger.is_live(case) => {}
                Ok(outcome) => {
                    outcomes.extend(self.verified(outcome, row, case, ledger)?.map(|outcome| (row, outcome)));
                }
                Err(failure) => ledger.fail(row, case, failure)?,
            }
        }
        Ok(outcomes)
    }
}

impl Survey {
    /// A gate looks at its figures after every pass, so there a pass is as short as can be.
    fn rounds(&self, ledger: &Ledger) -> u32 {
        if ledger.manifest().request.workload.gate().is_some() {
            return 1;
        }
        (ROUNDS_BUDGET_SECONDS / self.mean_seconds).round().clamp(1.0, MOST_ROUNDS) as u32
    }
}

impl Protocol for Whole<'_> {
    fn seconds_for(&self, case: usize, ledger: &Ledger) -> f64 {
        let survey = &self.surveys[&case];
        survey.mean_seconds * f64::from(survey.rounds(ledger)) * ledger.live_rows(case).len() as f64
    }

    fn measure(&mut self, case: usize, ledger: &mut Ledger) -> Result<()> {
        let rounds =
            ledger.rounds(case).unwrap_or(Rounds { done: 0, planned: self.surveys[&case].rounds(ledger) });
        for round in rounds.done..rounds.planned {
            let mut rows = ledger.live_rows(case);
            ledger.shuffle(&mut rows, case, round);
            let outcomes = self.round(&rows, case, ledger)?;
            if !ledger.is_live(case) {
                return Ok(());
            }
            store(case, Round { index: round, count: rounds.planned }, &outcomes, ledger)?;
        }
        Ok(())
    }
}

/// The times that rank the rows come last, since they mark the round as done.
fn store(case: usize, round: Round, outcomes: &[(usize, Outcome)], ledger: &mut Ledger) -> Result<()> {
    let (pass, mut by_metric) = (ledger.pass(), Vec::<Samples>::new());
    for (row, outcome) in outcomes {
        for (metric, value) in &outcome.metrics {
            let sample = Sample::once(*row, *value as f64);
            match by_metric.iter_mut().find(|samples| samples.metric == *metric) {
                Some(samples) => samples.values.push(sample),
                None => by_metric.push(Samples {
                    metric: metric.clone(),
                    case: Some(case),
                    pass,
                    round: Some(round),
                    values: vec![sample],
                }),
            }
        }
    }
    by_metric.into_iter().try_for_each(|samples| ledger.append(Record::Samples(samples)))?;
    for &(row, ref outcome) in outcomes.iter().filter(|(_, outcome)| outcome.output.exit_status != 0) {
        ledger.append(Record::Exit { row, case, pass, status: outcome.output.exit_status })?;
    }
    let times = outcomes.iter().map(|(row, outcome)| Sample::once(*row, outcome.ns as f64));
    ledger.add_round(case, round.index, round.count, times.collect())
}

fn cannot_seek() -> Failure {
    Failure { status: Status::Unsupported, reason: CANNOT_SEEK.to_owned() }
}

fn wrong(output: &Output, reason: String) -> Failure {
    if output.could_not_seek { cannot_seek() } else { Failure { status: Status::WrongOutput, reason } }
}

fn disagreement(
    output: &Output,
    difference: &str,
    other: usize,
    all_succeed: bool,
    ledger: &Ledger,
) -> Failure {
    let other = &ledger.manifest().rows[other].id;
    let remedy = if all_succeed { "; if that is harmless, `--no-verify` turns the check off" } else { "" };
    wrong(output, format!("against {other}, {difference}{remedy}"))
}
