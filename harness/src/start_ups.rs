//! How long each row's worker takes to start and exit, measured after every pass.

use std::{collections::BTreeSet, path::Path, time::Duration};

use anyhow::Result;
use run_format::{Metric, Record};

use crate::{
    launches::Launches,
    ledger::Ledger,
    os::stopwatch::{Conditions, Stopwatch},
    passes::Protocol,
};

/// With three, the median ignores one outlier.
const STARTS_PER_PASS: usize = 3;

pub(crate) struct WithStartUps<'a, P> {
    pub(crate) protocol: P,
    pub(crate) stopwatch: &'a Stopwatch,
    pub(crate) launches: &'a Launches,
    pub(crate) folder: &'a Path,
    pub(crate) timeout: Duration,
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
        let conditions = Conditions {
            recorder: None,
            folder: self.folder,
            streams: [Path::new("/dev/null"); 3],
            mounts: &[],
            timeout: self.timeout,
            memory_limit_bytes: u64::MAX,
        };
        let mut rows = rows_to_start(ledger).repeat(STARTS_PER_PASS);
        ledger.shuffle(&mut rows, 0, 0);
        for row in rows {
            let reading =
                self.launches.of(row, 0).and_then(|launch| self.stopwatch.time(&launch, &conditions));
            // A worker that cannot start has failed its cases already.
            if let Some(reading) = reading.ok().filter(|reading| reading.status.success()) {
                ledger.append(Record::single(
                    Metric::START_UP,
                    row,
                    None,
                    ledger.pass(),
                    reading.ns as f64,
                ))?;
            }
        }
        Ok(())
    }
}

fn rows_to_start(ledger: &Ledger) -> Vec<usize> {
    if let Some(follow_up) = ledger.follow_up() {
        return Vec::from_iter(follow_up.start_ups.iter().copied());
    }
    let live = BTreeSet::from_iter(ledger.live_cases().into_iter().flat_map(|case| ledger.live_rows(case)));
    live.into_iter().filter(|&row| !ledger.manifest().rows[row].is_control()).collect()
}
