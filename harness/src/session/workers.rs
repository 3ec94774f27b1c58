//! Starting and timing the workers of a session, whatever their kind.

use std::{path::Path, time::Duration};

use anyhow::Result;
use run_format::Failure;

use super::Session;
use crate::{
    Launch,
    ledger::Ledger,
    paired::Paired,
    passes,
    start_ups::WithStartUps,
    worker::{BenchmarkWorker, LibraryWorker, ProcessWorker, Worker},
    workload::{Counter, Kind},
};

/// A JIT compiles the whole module on one core before it greets us.
pub(crate) const START_TIMEOUT: Duration = Duration::from_secs(120);

impl Session {
    /// `launch` is that of `row`.
    pub(super) fn start_worker(&self, row: usize, launch: Launch) -> Result<Box<dyn Worker>, Failure> {
        Ok(match &self.kind {
            Kind::Library { cases, verify } => {
                Box::new(LibraryWorker::new(launch, self.warmths[row], cases.clone(), *verify, START_TIMEOUT))
            }
            Kind::Benchmarks { working_folder, setup_timeout } => {
                Box::new(BenchmarkWorker::start(&launch.in_folder(working_folder), *setup_timeout)?)
            }
            _ => Box::new(ProcessWorker::start(&launch, self.counters().len(), START_TIMEOUT)?),
        })
    }

    pub(super) fn take_paired_times(&self, ledger: &mut Ledger) -> Result<()> {
        let Self { cases, launches, stopwatch, .. } = self;
        let start = |row: usize| self.start_worker(row, launches.of(row, 0)?);
        let protocol = Paired::survey(cases, self.counters(), self.warmths.clone(), &start, ledger)?;
        let folder = match &self.kind {
            Kind::Benchmarks { working_folder, .. } => working_folder,
            _ => Path::new("."),
        };
        passes::run(
            &mut WithStartUps { protocol, stopwatch, launches, folder, timeout: START_TIMEOUT },
            self,
            ledger,
        )
    }

    fn counters(&self) -> &'static [Counter] {
        if let Kind::Worker(counters) = self.kind { counters } else { &[] }
    }
}
