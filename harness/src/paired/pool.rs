//! One worker for each row, started when first needed and again after a failure.

use std::collections::{BTreeMap, btree_map::Entry};

use anyhow::Result;
use run_format::Failure;

use crate::{ledger::Ledger, worker::Worker};

/// Starts the worker of a row.
pub(crate) type Start<'a> = &'a dyn Fn(usize) -> Result<Box<dyn Worker>, Failure>;

pub(super) struct WorkerPool<'a> {
    start: Start<'a>,
    workers: BTreeMap<usize, Box<dyn Worker>>,
}

impl<'a> WorkerPool<'a> {
    pub(super) fn new(start: Start<'a>) -> Self {
        Self { start, workers: BTreeMap::new() }
    }

    /// What `task` gets from the row's worker. A failure is recorded, and costs that one cell.
    pub(super) fn ask<T>(
        &mut self,
        row: usize,
        case: usize,
        ledger: &mut Ledger,
        task: impl FnOnce(&mut dyn Worker) -> Result<T, Failure>,
    ) -> Result<Option<T>> {
        let worker = match self.workers.entry(row) {
            Entry::Occupied(entry) => entry.into_mut(),
            // The second try tells a passing fault from a worker that cannot start.
            Entry::Vacant(entry) => match (self.start)(row).or_else(|_| (self.start)(row)) {
                Ok(worker) => entry.insert(worker),
                Err(failure) => return fail_every_case(row, &failure, ledger).map(|()| None),
            },
        };
        match task(worker.as_mut()) {
            Ok(answer) => Ok(Some(answer)),
            Err(failure) => {
                self.workers.remove(&row);
                ledger.fail(row, case, failure).map(|()| None)
            }
        }
    }

    /// Each row that has a worker, with the most memory that it has held.
    pub(super) fn peaks(&self) -> impl Iterator<Item = (usize, u64)> {
        self.workers.iter().filter_map(|(&row, worker)| Some((row, worker.peak_bytes()?)))
    }

    pub(super) fn stop(&mut self, row: usize) {
        self.workers.remove(&row);
    }

    pub(super) fn stop_all(&mut self) {
        self.workers.clear();
    }
}

/// Waiting for each case in turn on a worker that hangs at its start would take hours.
fn fail_every_case(row: usize, failure: &Failure, ledger: &mut Ledger) -> Result<()> {
    for case in ledger.live_cases() {
        if ledger.live_rows(case).contains(&row) {
            ledger.fail(row, case, failure.clone())?;
        }
    }
    Ok(())
}
