//! How long each row's worker takes to start and exit, measured after every pass.

use std::{path::Path, time::Duration};

use analysis::run::{Failure, Record};
use anyhow::Result;

use crate::{
    Launch,
    ledger::Ledger,
    passes::Protocol,
    stopwatch::{Setting, Stopwatch},
};

/// The fewest that a median can outvote one of.
const STARTS_PER_PASS: usize = 3;

pub(crate) struct WithStartUps<'a, P> {
    pub(crate) protocol: P,
    pub(crate) stopwatch: &'a Stopwatch,
    /// By row.
    pub(crate) launches: &'a [Vec<Result<Launch, Failure>>],
    pub(crate) patience: Duration,
}

impl<P: Protocol> Protocol for WithStartUps<'_, P> {
    fn seconds_for(&self, case: usize, ledger: &Ledger) -> f64 {
        self.protocol.seconds_for(case, ledger)
    }

    fn measure(&mut self, case: usize, ledger: &mut Ledger) -> Result<()> {
        self.protocol.measure(case, ledger)
    }

    fn end_pass(&mut self, ledger: &mut Ledger) -> Result<()> {
        self.protocol.end_pass(ledger)?;
        let setting = Setting {
            folder: Path::new("."),
            streams: [Path::new("/dev/null"); 3],
            mounts: &[],
            timeout: self.patience,
            memory_limit_bytes: u64::MAX,
        };
        let mut rows: Vec<usize> =
            ledger.live_cases().into_iter().flat_map(|case| ledger.live_rows(case)).collect();
        rows.sort_unstable();
        rows.dedup();
        rows.retain(|&row| !ledger.manifest().rows[row].control);
        for row in rows.repeat(STARTS_PER_PASS) {
            let reading =
                self.launches[row][0].clone().and_then(|launch| self.stopwatch.time(&launch, &setting));
            // A worker that cannot start has failed its cases already.
            if let Some(reading) = reading.ok().filter(|reading| reading.status.success()) {
                ledger.append(Record::StartUp { row, process: ledger.process(), ns: reading.ns })?;
            }
        }
        Ok(())
    }
}
