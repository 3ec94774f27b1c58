//! The paired protocol: verified, warmed workers take short turns in shuffled rounds.

mod pool;
#[cfg(test)]
pub(crate) mod tests;
mod vote;
mod warm_worker;

use std::collections::BTreeMap;

use anyhow::Result;
use run_format::{Manifest, Metric, Record, Sample};

use crate::{
    Warmth,
    ledger::{Ledger, REFERENCE, Rounds},
    passes::Protocol,
    workload::{Case, Counter},
};
pub(crate) use pool::Start;
use pool::WorkerPool;
use warm_worker::{Survey, WarmWorker};

const MOST_ROUNDS: u32 = 4;
/// A case whose slices are long gets only as many rounds as fit in this, for the average row.
const ROUNDS_BUDGET_NS: f64 = 20e6;
/// For estimates only.
const TYPICAL_SLOWDOWN: f64 = 2.0;
const TYPICAL_INTERPRETER_SLOWDOWN: f64 = 100.0;
/// An interpreter's slices can be far longer than the other rows'. It takes part in only the rounds that fit in this.
const INTERPRETER_ROUNDS_BUDGET_NS: f64 = 100e6;

pub(crate) struct Paired<'a> {
    pool: WorkerPool<'a>,
    /// By row.
    warmths: Vec<Warmth>,
    /// By index in the manifest.
    surveys: BTreeMap<usize, Survey<'a>>,
}

impl<'a> Paired<'a> {
    /// Runs each case once on the reference, or on every row if there is none, to learn how heavy it is and what work it does.
    pub(crate) fn survey(
        cases: &'a [Case],
        counters: &'a [Counter],
        warmths: Vec<Warmth>,
        start: Start<'a>,
        ledger: &mut Ledger,
    ) -> Result<Self> {
        let mut pool = WorkerPool::new(start);
        let mut surveys = BTreeMap::new();
        for case in ledger.live_cases() {
            let survey = match ledger.has_reference(case) {
                true => {
                    pool.ask(REFERENCE, case, ledger, |worker| Survey::take(worker, &cases[case], counters))?
                }
                false => vote::survey(&mut pool, case, &cases[case], counters, ledger)?,
            };
            surveys.extend(survey.map(|survey| (case, survey)));
        }
        pool.stop_all();
        Ok(Self { pool, warmths, surveys })
    }

    /// Warms and verifies every row. Returns early if the case proves not to be comparable.
    fn warm_up_rows(&mut self, case: usize, ledger: &mut Ledger) -> Result<Vec<(usize, WarmWorker<'a>)>> {
        let survey = &self.surveys[&case];
        let (mut warmed, is_gated) = (Vec::new(), is_gated(ledger));
        for row in ledger.live_rows(case) {
            let (warmth, interprets) = (self.warmths[row], is_interpreter(row, ledger));
            if let Some(warm) = self.pool.ask(row, case, ledger, |worker| {
                WarmWorker::warm_up(worker, survey.clone(), warmth, interprets, is_gated)
            })? {
                if !warm.has_settled() {
                    ledger.append(Record::Unsettled { row, case, pass: ledger.pass() })?;
                }
                warmed.push((row, warm));
            }
            if !ledger.is_live(case) {
                break;
            }
        }
        Ok(warmed)
    }

    fn round(
        &mut self,
        case: usize,
        round: u32,
        warmed: &mut Vec<(usize, WarmWorker)>,
        ledger: &mut Ledger,
    ) -> Result<Vec<Sample>> {
        warmed.retain(|(row, warm)| {
            !is_interpreter(*row, ledger) || round < interpreter_rounds(warm.slice_ns())
        });
        let mut slices = Vec::new();
        for group in groups(warmed, ledger.manifest()) {
            let pieces = group.iter().map(|(_, warm)| warm.most_pieces()).min().filter(|_| group.len() > 1);
            slices.extend(self.alternate(group, pieces.unwrap_or(1), case, ledger)?);
        }
        warmed.retain(|(row, _)| slices.iter().any(|slice| slice.row == *row));
        Ok(slices)
    }

    /// A slice of each row that does not fail, taken in pieces by turns.
    fn alternate(
        &mut self,
        mut group: Group,
        pieces: u32,
        case: usize,
        ledger: &mut Ledger,
    ) -> Result<Vec<Sample>> {
        let mut slices =
            Vec::from_iter(group.iter().map(|&&mut (row, _)| Sample { row, iterations: 0, total: 0.0 }));
        for piece in 0..pieces {
            for (row, warm) in group.iter_mut().map(|entry| &mut **entry) {
                let Some(at) = slices.iter().position(|slice| slice.row == *row) else { continue };
                if self.warmths[*row] == Warmth::Cold {
                    self.pool.stop(*row);
                }
                match self.pool.ask(*row, case, ledger, |worker| warm.piece(worker, piece, pieces))? {
                    Some((iterations, ns)) => {
                        slices[at].iterations += iterations;
                        slices[at].total += ns as f64;
                    }
                    None => drop(slices.remove(at)),
                }
            }
        }
        Ok(slices)
    }
}

impl Protocol for Paired<'_> {
    fn seconds_for(&self, case: usize, ledger: &Ledger) -> f64 {
        let survey = &self.surveys[&case];
        let row_ns = |row: usize| {
            if is_interpreter(row, ledger) {
                let slice_ns = survey.slice_ns(TYPICAL_INTERPRETER_SLOWDOWN);
                return (f64::from(interpreter_rounds(slice_ns)) + survey.typical_warm_up_slices().min(1.0))
                    * slice_ns;
            }
            let slice_ns = survey.slice_ns(TYPICAL_SLOWDOWN);
            (f64::from(rounds_for(slice_ns, ledger)) * 1.25 + survey.typical_warm_up_slices()) * slice_ns
        };
        ledger.live_rows(case).into_iter().map(row_ns).sum::<f64>() / 1e9
    }

    fn measure(&mut self, case: usize, ledger: &mut Ledger) -> Result<()> {
        let mut warmed = self.warm_up_rows(case, ledger)?;
        // Interpreters must not cost the other rows their rounds, so they count only if there are no others.
        let has_others = warmed.iter().any(|(row, _)| !is_interpreter(*row, ledger));
        let counted = warmed.iter().filter(|(row, _)| !has_others || !is_interpreter(*row, ledger));
        let slices_ns: Vec<f64> = counted.map(|(_, warm)| warm.slice_ns()).collect();
        let mean_slice_ns = slices_ns.iter().sum::<f64>() / slices_ns.len() as f64;
        let rounds =
            ledger.rounds(case).unwrap_or(Rounds { done: 0, planned: rounds_for(mean_slice_ns, ledger) });
        for round in rounds.done..rounds.planned {
            if !ledger.is_live(case) {
                break;
            }
            warmed.sort_by_key(|(row, _)| *row);
            ledger.shuffle(&mut warmed, case, round);
            let slices = self.round(case, round, &mut warmed, ledger)?;
            if let Some((row, difference)) =
                warmed.iter().find_map(|(row, warm)| Some((*row, warm.different_work()?)))
            {
                let reason =
                    format!("does different work on {}: {difference}", ledger.manifest().rows[row].id);
                return ledger.append(Record::Excluded { case, reason });
            }
            ledger.add_round(case, round, rounds.planned, slices)?;
        }
        Ok(())
    }

    fn end_pass(&mut self, ledger: &mut Ledger) -> Result<()> {
        // A cold row's last worker has run one case only.
        for (row, peak_bytes) in self.pool.peaks().filter(|&(row, _)| self.warmths[row] != Warmth::Cold) {
            ledger.append(Record::single(
                Metric::PEAK_MEMORY,
                row,
                None,
                ledger.pass(),
                peak_bytes as f64,
            ))?;
        }
        self.pool.stop_all();
        Ok(())
    }
}

type Group<'w, 'a> = Vec<&'w mut (usize, WarmWorker<'a>)>;

/// The builds on one host and variant form a group, as it is their small differences that are compared. Any other row
/// is a group by itself. The order is that of each group's first row.
fn groups<'w, 'a>(warmed: &'w mut [(usize, WarmWorker<'a>)], manifest: &Manifest) -> Vec<Group<'w, 'a>> {
    let place = |row: usize| {
        let row = &manifest.rows[row];
        row.build.as_ref().map(|_| (&row.host, &row.version, &row.variant))
    };
    let mut groups: Vec<Group> = Vec::new();
    for entry in warmed {
        match groups.iter_mut().find(|group| place(entry.0).is_some() && place(group[0].0) == place(entry.0))
        {
            Some(group) => group.push(entry),
            None => groups.push(vec![entry]),
        }
    }
    groups
}

/// A gate learns more from a fresh process than from another round, and looks at its figures after every pass.
fn rounds_for(slice_ns: f64, ledger: &Ledger) -> u32 {
    ((ROUNDS_BUDGET_NS / slice_ns).round() as u32).clamp(1, if is_gated(ledger) { 1 } else { MOST_ROUNDS })
}

fn is_gated(ledger: &Ledger) -> bool {
    ledger.manifest().request.workload.gate().is_some()
}

fn interpreter_rounds(slice_ns: f64) -> u32 {
    ((INTERPRETER_ROUNDS_BUDGET_NS / slice_ns) as u32).clamp(1, MOST_ROUNDS)
}

fn is_interpreter(row: usize, ledger: &Ledger) -> bool {
    ledger.manifest().rows[row].is_interpreter()
}
