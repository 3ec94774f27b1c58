//! The paired protocol: verified, warmed workers take short turns in shuffled rounds.

mod cell;
mod crew;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeMap;

use analysis::run::{Record, Slice};
use anyhow::Result;

use crate::{
    Case, Warmth,
    ledger::{Ledger, REFERENCE, Rounds},
    passes::Protocol,
};
use cell::{Cell, Survey};
use crew::Crew;
pub(crate) use crew::Start;

const MOST_ROUNDS: u32 = 4;
/// A case whose slices are long gets only as many rounds as fit in this, for the average row.
const ROUNDS_BUDGET_NS: f64 = 20e6;
/// For estimates only.
const TYPICAL_SLOWDOWN: f64 = 2.0;

pub(crate) struct Paired<'a> {
    crew: Crew<'a>,
    /// By row.
    warmths: Vec<Warmth>,
    /// By index in the manifest.
    surveys: BTreeMap<usize, Survey<'a>>,
}

impl<'a> Paired<'a> {
    /// Runs each case once on the reference, to learn how heavy it is and what work it does.
    pub(crate) fn survey(
        cases: &[&'a Case],
        warmths: Vec<Warmth>,
        start: Start<'a>,
        ledger: &mut Ledger,
    ) -> Result<Self> {
        let mut crew = Crew::new(start);
        let mut surveys = BTreeMap::new();
        for case in ledger.live_cases() {
            if let Some(survey) =
                crew.ask(REFERENCE, case, ledger, |worker| Survey::take(worker, cases[case]))?
            {
                surveys.insert(case, survey);
            }
        }
        crew.dismiss();
        Ok(Self { crew, warmths, surveys })
    }

    /// Warms and verifies every row. Returns early if the case proves not to be comparable.
    fn ready_cells(&mut self, case: usize, ledger: &mut Ledger) -> Result<Vec<(usize, Cell<'a>)>> {
        let survey = &self.surveys[&case];
        let mut cells = Vec::new();
        for row in ledger.live_rows(case) {
            let warmth = self.warmths[row];
            if let Some(cell) =
                self.crew.ask(row, case, ledger, |worker| Cell::warm_up(worker, survey.clone(), warmth))?
            {
                if !cell.has_settled() {
                    ledger.append(Record::Unsettled { row, case, process: ledger.process() })?;
                }
                cells.push((row, cell));
            }
            if !ledger.is_live(case) {
                break;
            }
        }
        Ok(cells)
    }

    fn round(
        &mut self,
        case: usize,
        cells: &mut Vec<(usize, Cell)>,
        ledger: &mut Ledger,
    ) -> Result<Vec<Slice>> {
        let mut slices = Vec::new();
        for (row, cell) in cells.iter_mut() {
            if self.warmths[*row] == Warmth::Cold {
                self.crew.dismiss_one(*row);
            }
            if let Some((iterations, ns)) = self.crew.ask(*row, case, ledger, |worker| cell.slice(worker))? {
                slices.push(Slice { row: *row, iterations, ns });
            }
        }
        cells.retain(|(row, _)| slices.iter().any(|slice| slice.row == *row));
        Ok(slices)
    }
}

impl Protocol for Paired<'_> {
    fn seconds_for(&self, case: usize, ledger: &Ledger) -> f64 {
        let survey = &self.surveys[&case];
        let slice_ns = survey.slice_ns(TYPICAL_SLOWDOWN);
        let slices = f64::from(rounds_for(slice_ns)) * 1.25 + survey.typical_warm_up_slices();
        slices * slice_ns * ledger.live_rows(case).len() as f64 / 1e9
    }

    fn measure(&mut self, case: usize, ledger: &mut Ledger) -> Result<()> {
        let mut cells = self.ready_cells(case, ledger)?;
        let mean_slice_ns = cells.iter().map(|(_, cell)| cell.slice_ns()).sum::<f64>() / cells.len() as f64;
        let rounds = ledger.rounds(case).unwrap_or(Rounds { done: 0, planned: rounds_for(mean_slice_ns) });
        let process = ledger.process();
        for round in rounds.done..rounds.planned {
            if !ledger.is_live(case) {
                break;
            }
            cells.sort_by_key(|(row, _)| *row);
            ledger.shuffle(&mut cells, case, round);
            let slices = self.round(case, &mut cells, ledger)?;
            if let Some((row, difference)) =
                cells.iter().find_map(|(row, cell)| Some((*row, cell.different_work()?)))
            {
                let reason =
                    format!("does different work on {}: {difference}", ledger.manifest().rows[row].id);
                return ledger.append(Record::Excluded { case, reason });
            }
            ledger.append(Record::Round { case, process, round, rounds: rounds.planned, slices })?;
        }
        Ok(())
    }

    fn end_pass(&mut self, ledger: &mut Ledger) -> Result<()> {
        // A cold row's last worker has run one case only.
        for (row, peak_bytes) in self.crew.peaks().filter(|&(row, _)| self.warmths[row] != Warmth::Cold) {
            ledger.append(Record::Memory { row, process: ledger.process(), peak_bytes })?;
        }
        self.crew.dismiss();
        Ok(())
    }
}

fn rounds_for(slice_ns: f64) -> u32 {
    ((ROUNDS_BUDGET_NS / slice_ns).round() as u32).clamp(1, MOST_ROUNDS)
}
