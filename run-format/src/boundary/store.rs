//! From a process's answer to records.

use anyhow::{Context, Result, ensure};

use super::{
    Answer, BATCHED, CLOCK, Experiment, GUEST_TO_HOST, HOST_TO_GUEST, LATENCY, LINEAR_MEMORY, MEMCPY,
    MEMORY_GROWTH, PAYLOAD, PHASES, Phases, SEPARATE, Transfer, WAITING, experiments, jobs,
};
use crate::{Ending, Failure, Manifest, Metric, Record, Round, Sample, Samples, Status};

/// Counts the passes while a run's answers come in.
#[derive(Debug)]
pub struct Recorder {
    manifest: Manifest,
    /// By case, each with the number of its processes that have answered.
    experiments: Vec<(Experiment, u32)>,
    complete_passes: u32,
    pass_seconds: f64,
}

/// The records of one process.
struct Batch<'m> {
    manifest: &'m Manifest,
    case: usize,
    pass: u32,
    records: Vec<Record>,
}

impl Recorder {
    pub fn new(manifest: &Manifest) -> Self {
        let experiments = experiments(jobs(manifest)).into_iter().map(|experiment| (experiment, 0)).collect();
        Self { manifest: manifest.clone(), experiments, complete_passes: 0, pass_seconds: 0.0 }
    }

    /// The records for an answer to `experiment`, which took so many seconds.
    pub fn records(&mut self, experiment: Experiment, answer: &Answer, seconds: f64) -> Result<Vec<Record>> {
        check(answer)?;
        let case =
            self.experiments.iter().position(|&(known, _)| known == experiment).context("no such job")?;
        let mut batch =
            Batch { manifest: &self.manifest, case, pass: self.experiments[case].1, records: Vec::new() };
        batch.add(answer)?;
        self.experiments[case].1 += 1;
        self.pass_seconds += seconds;
        // Memory is measured once, after the last pass.
        let timed = self
            .experiments
            .iter()
            .filter(|(experiment, _)| !matches!(experiment, Experiment::Memory { .. }));
        if timed.map(|&(_, answered)| answered).min() > Some(self.complete_passes) {
            let seconds = std::mem::take(&mut self.pass_seconds);
            batch.records.push(Record::Pass { pass: self.complete_passes, seconds, other_load: None });
            self.complete_passes += 1;
        }
        Ok(batch.records)
    }
}

impl Batch<'_> {
    fn add(&mut self, answer: &Answer) -> Result<()> {
        let floor = self.manifest.reference_row();
        match answer {
            Answer::Transfer(transfer) => self.transfer(transfer, floor)?,
            Answer::EmptyCalls { cells } => {
                let rows = self.rows(cells.iter().map(|cell| (&cell.host, None)))?;
                self.rounds(HOST_TO_GUEST, &rows, cells.iter().map(|cell| cell.host_to_guest_ns.clone()));
                self.rounds(GUEST_TO_HOST, &rows, cells.iter().map(|cell| cell.guest_to_host_ns.clone()));
            }
            Answer::Batching { payload_bytes_each, cells, .. } => {
                let rows = self.rows(cells.iter().map(|cell| (&cell.host, Some(&cell.strategy))))?;
                self.rounds(SEPARATE, &rows, cells.iter().map(|cell| cell.separate_ns.clone()));
                self.rounds(BATCHED, &rows, cells.iter().map(|cell| cell.batched_ns.clone()));
                self.unpaired(PAYLOAD, vec![Sample::once(floor, *payload_bytes_each as f64)]);
            }
            Answer::Memory { payload_bytes, cells, .. } => {
                let rows = self.rows(cells.iter().map(|cell| (&cell.host, Some(&cell.strategy))))?;
                let sizes = rows.iter().zip(cells).flat_map(|(&row, cell)| {
                    cell.bytes.iter().map(move |&bytes| Sample::once(row, bytes as f64))
                });
                self.unpaired(LINEAR_MEMORY, sizes.collect());
                self.unpaired(PAYLOAD, vec![Sample::once(floor, *payload_bytes as f64)]);
            }
            Answer::Failure { reason, .. } => {
                let failure = Failure { status: Status::Failed, reason: reason.clone() };
                self.records.push(Record::Failure { row: floor, case: self.case, pass: self.pass, failure });
            }
            Answer::End => self.records.push(Record::End { ending: Ending::Planned }),
        }
        Ok(())
    }

    fn transfer(&mut self, transfer: &Transfer, floor: usize) -> Result<()> {
        let cells = &transfer.cells;
        let rows = self.rows(cells.iter().map(|cell| (&cell.host, Some(&cell.strategy))))?;
        self.rounds(Metric::TIME, &rows, cells.iter().map(|cell| cell.end_to_end_ns.clone()));
        for (phase, metric) in PHASES.into_iter().enumerate() {
            let of_phase = |&Phases { produce, encode, copy, call, decode, compute }: &Phases| {
                [produce, encode, copy, call, decode, compute][phase]
            };
            self.rounds(
                metric,
                &rows,
                cells.iter().map(|cell| cell.phases_ns.iter().map(of_phase).collect()),
            );
        }
        self.rounds(MEMCPY, &[floor], [transfer.memcpy_ns.clone()]);
        let mut latencies = Vec::new();
        for (&row, cell) in rows.iter().zip(cells) {
            for &(ns, count) in cell.latencies.iter().filter(|&&(_, count)| count > 0) {
                latencies.push(Sample {
                    row,
                    iterations: count.try_into()?,
                    total: ns as f64 * count as f64,
                });
            }
        }
        self.unpaired(LATENCY, latencies);
        let growths =
            rows.iter().zip(cells).map(|(&row, cell)| Sample::once(row, cell.memory_growth_bytes as f64));
        self.unpaired(MEMORY_GROWTH, growths.collect());
        self.unpaired(CLOCK, vec![Sample::once(floor, transfer.clock_ns)]);
        self.unpaired(WAITING, Vec::from_iter(transfer.waiting.map(|share| Sample::once(floor, share))));
        // Last, so that a reader can tell that the process's records are all there.
        self.unpaired(PAYLOAD, vec![Sample::once(floor, transfer.payload_bytes as f64)]);
        Ok(())
    }

    /// The row of each host and strategy. With no strategy, it is the host's first.
    fn rows<'a>(&self, routes: impl Iterator<Item = (&'a String, Option<&'a String>)>) -> Result<Vec<usize>> {
        let row = |(host, strategy): (&String, Option<&String>)| {
            let mut rows = self.manifest.rows.iter();
            let row =
                rows.position(|row| row.host == *host && strategy.is_none_or(|name| row.variant == *name));
            row.with_context(|| format!("the run has no row for {host}"))
        };
        routes.map(row).collect()
    }

    /// `figures` has a list for each row, with one figure for each round.
    fn rounds(&mut self, metric: Metric, rows: &[usize], figures: impl IntoIterator<Item = Vec<f64>>) {
        let figures = Vec::from_iter(figures);
        let count = figures.first().map_or(0, Vec::len) as u32;
        for index in 0..count {
            let values =
                rows.iter().zip(&figures).map(|(&row, figures)| Sample::once(row, figures[index as usize]));
            self.push(metric.clone(), Some(Round { index, count }), values.collect());
        }
    }

    fn unpaired(&mut self, metric: Metric, values: Vec<Sample>) {
        self.push(metric, None, values);
    }

    fn push(&mut self, metric: Metric, round: Option<Round>, values: Vec<Sample>) {
        self.records.push(Record::Samples(Samples {
            metric,
            case: Some(self.case),
            pass: self.pass,
            round,
            values,
        }));
    }
}

/// What the report relies on: every list of an answer has one figure for each round.
pub fn check(answer: &Answer) -> Result<()> {
    let (mut times, mut other_lengths): (Vec<&[f64]>, Vec<usize>) = (Vec::new(), Vec::new());
    match answer {
        Answer::Transfer(transfer) => {
            other_lengths.push(transfer.memcpy_ns.len());
            for cell in &transfer.cells {
                ensure!(cell.latencies.iter().any(|&(_, count)| count > 0), "a cell has no latency");
                times.push(&cell.end_to_end_ns);
                other_lengths.push(cell.phases_ns.len());
            }
        }
        Answer::EmptyCalls { cells } => {
            times.extend(cells.iter().flat_map(|cell| [&cell.host_to_guest_ns[..], &cell.guest_to_host_ns]));
        }
        Answer::Batching { cells, .. } => {
            times.extend(cells.iter().flat_map(|cell| [&cell.separate_ns[..], &cell.batched_ns]));
        }
        Answer::Memory { cells, .. } => {
            ensure!(cells.iter().all(|cell| cell.bytes.len() > 2), "a cell has too few sizes of memory");
        }
        Answer::Failure { .. } | Answer::End => {}
    }
    ensure!(times.iter().copied().flatten().all(|&ns| ns > 0.0), "a time is not above zero");
    let lengths: Vec<usize> = times.iter().map(|times| times.len()).chain(other_lengths).collect();
    ensure!(lengths.iter().all(|&rounds| rounds > 0 && rounds == lengths[0]), "its rounds do not pair up");
    Ok(())
}
