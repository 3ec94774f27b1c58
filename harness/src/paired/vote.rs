//! Settling what a case must give where no native program says so.

use anyhow::Result;
use run_format::{Failure, Record, Status};

use super::{pool::WorkerPool, warm_worker::Survey};
use crate::{
    consensus::largest_group,
    ledger::Ledger,
    workload::{Case, Counter},
};

/// The survey of the fastest row in the largest group that agrees. Other rows fail, and in a tie all do.
pub(super) fn survey<'a>(
    pool: &mut WorkerPool,
    index: usize,
    case: &'a Case,
    counters: &'a [Counter],
    ledger: &mut Ledger,
) -> Result<Option<Survey<'a>>> {
    let mut answers = Vec::new();
    for row in ledger.live_rows(index) {
        let survey =
            pool.ask(row, index, ledger, |worker| Survey::take(worker, case, counters)?.refined(worker))?;
        answers.extend(survey.map(|survey| (row, survey)));
    }
    let manifest = ledger.manifest().clone();
    let of = |row: usize| answers.iter().find(|answer| answer.0 == row).map(|(_, survey)| survey.output());
    let (controls, voters): (Vec<_>, Vec<_>) =
        answers.iter().partition(|(row, _)| manifest.rows[*row].is_control());
    // The control would give its original a second vote. It shows instead whether the result is always the same.
    let varies =
        controls.iter().any(|(_, copy)| of(manifest.reference_row()).is_some_and(|own| own != copy.output()));
    let leaders = largest_group(&voters, |(_, one), (_, other)| one.output() == other.output());
    let winner = leaders.iter().min_by_key(|(_, survey)| survey.ns()).filter(|_| !varies);

    for (row, survey) in &answers {
        let mut rivals = answers.iter().filter(|other| winner.is_none_or(|winner| winner.0 == other.0));
        if let Some((rival, theirs)) = rivals.find(|(_, other)| other.output() != survey.output()) {
            let rival = if varies { "another run" } else { &manifest.rows[*rival].id };
            let reason = format!(
                "it gives {}, and {rival} gives {}; if that is harmless, `--no-verify` turns the check off",
                survey.output(),
                theirs.output()
            );
            ledger.fail(*row, index, Failure { status: Status::WrongOutput, reason })?;
        }
    }
    let Some((_, survey)) = winner else { return Ok(None) };
    let record = Record::Result { case: index, text: survey.output().into_owned() };
    if !survey.output().is_empty() && !ledger.run().records.contains(&record) {
        ledger.append(record)?;
    }
    Ok(Some(survey.clone()))
}
