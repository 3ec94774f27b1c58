//! Made-up runs with known answers, for this crate's tests and for those of the command line.

// Each test program uses its own part of this file.
#![allow(dead_code)]

use std::path::Path;

use analysis::run::{
    Case, Ending, FORMAT_VERSION, Failure, Machine, Manifest, Protocol, Record, Request, Row, Run, Shard,
    Slice, Status, Workload, Writer,
};

/// The indices of the rows that every plan has. Those given to `Plan::new` follow.
pub(crate) const NATIVE: usize = 0;
pub(crate) const CONTROL: usize = 1;

/// A run before it is written.
#[derive(Clone)]
pub(crate) struct Plan {
    pub(crate) manifest: Manifest,
    pub(crate) records: Vec<Record>,
    /// The true slowdown of each row.
    pub(crate) slowdowns: Vec<f64>,
    /// How many rounds each case gets in a pass.
    pub(crate) rounds: Vec<u32>,
}

/// Where a slice is in a run.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub(crate) row: usize,
    pub(crate) case: usize,
    pub(crate) process: u32,
    pub(crate) round: u32,
}

impl Plan {
    /// `rows` are ids with their true slowdowns. The cases are `case0`, `case1` and so on.
    pub(crate) fn new(rows: &[(&str, f64)], cases: usize) -> Self {
        let all = || [("native", 1.0), ("control", 1.0)].into_iter().chain(rows.iter().copied());
        let case = |index: usize| Case {
            name: format!("case{index}"),
            family: Some(["AEAD", "hashes"][index % 2].to_owned()),
            ..Case::default()
        };
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            wasmgap_version: "0.1.0".to_owned(),
            created: "2026-01-01T00:00:00Z".to_owned(),
            protocol: Protocol::Paired,
            request: Request::default(),
            machine: Machine {
                cpu: "Test CPU".to_owned(),
                arch: "x86_64".to_owned(),
                cores: 2,
                os: "Test OS".to_owned(),
                ..Machine::default()
            },
            workload: Workload {
                name: "made-up".to_owned(),
                version: "1".to_owned(),
                source_sha256: "aa".to_owned(),
                notes: Vec::new(),
            },
            cases: (0..cases).map(case).collect(),
            rows: all().map(|(id, _)| row(id)).collect(),
            reference: "native".to_owned(),
        };
        let slowdowns = all().map(|(_, slowdown)| slowdown).collect();
        Self { manifest, records: Vec::new(), slowdowns, rounds: vec![3; cases] }
    }

    /// Deals the cases out to `count` shards, and becomes shard `index`.
    pub(crate) fn shard(mut self, index: u32, count: u32) -> Self {
        self.manifest.request.shard = Some(Shard { index, count });
        for (case, shard) in self.manifest.cases.iter_mut().zip((1..=count).cycle()) {
            case.shard = Some(shard);
        }
        self
    }

    /// Runs to the end. In turn, each row's processes are 0.2% slow, exact and 0.2% fast.
    pub(crate) fn measured(self, processes: u32) -> Self {
        self.measured_with(processes, |turn| match turn.row {
            NATIVE => 1.0,
            row => 1.002_f64.powi(1 - (turn.process as i32 + row as i32) % 3),
        })
    }

    /// Runs to the end, with each slice's true time multiplied by `disturbance`.
    pub(crate) fn measured_with(mut self, processes: u32, mut disturbance: impl FnMut(Turn) -> f64) -> Self {
        let Manifest { rows, cases, request, .. } = &self.manifest;
        let shard = request.shard.map(|shard| shard.index);
        let is_run = |case: &usize| cases[*case].excluded.is_none() && cases[*case].shard == shard;
        for process in 0..processes {
            for case in (0..cases.len()).filter(is_run) {
                let rounds = self.rounds[case];
                for round in 0..rounds {
                    let slices = (0..rows.len()).filter(|&row| rows[row].unavailable.is_none()).map(|row| {
                        let iterations = 10 + row as u32 % 7;
                        let true_ns = 1e5 * (case + 1) as f64 * self.slowdowns[row] * f64::from(iterations);
                        let ns = true_ns * disturbance(Turn { row, case, process, round });
                        Slice { row, iterations, ns: ns.round() as u64 }
                    });
                    self.records.push(Record::Round {
                        case,
                        process,
                        round,
                        rounds,
                        slices: slices.collect(),
                    });
                }
            }
            self.records.push(Record::Pass { process, seconds: 1.0, other_load: Some(0.0) });
        }
        self.records.push(Record::End { ending: Ending::Planned });
        self
    }

    pub(crate) fn failing(mut self, row: usize, case: usize, status: Status) -> Self {
        let failure = Failure { status, reason: "it broke".to_owned() };
        self.records.insert(0, Record::Failure { row, case, process: 0, failure });
        self
    }

    pub(crate) fn without(mut self, row: usize, status: Status) -> Self {
        self.manifest.rows[row].unavailable = Some(Failure { status, reason: "it cannot start".to_owned() });
        self
    }

    /// Stops just before the first round of `case` in `process`.
    pub(crate) fn interrupted(mut self, process: u32, case: usize) -> Self {
        let next = self.records.iter().position(
            |record| matches!(record, Record::Round { process: p, case: c, .. } if (*p, *c) == (process, case)),
        );
        self.records.truncate(next.unwrap());
        self
    }

    pub(crate) fn write(&self, folder: &Path) {
        let mut writer = Writer::create(folder, self.manifest.clone()).unwrap();
        self.records.iter().for_each(|record| writer.append(record.clone()).unwrap());
    }

    /// The run as it would be read back from a folder called `name`.
    pub(crate) fn run(self, name: &str) -> Run {
        // Only a folder gives a `Run`, and thousands of simulated ones should not each wait for the disk.
        static BLANK: std::sync::LazyLock<Run> = std::sync::LazyLock::new(|| {
            let folder = tempfile::tempdir().unwrap();
            Plan::new(&[], 0).write(folder.path());
            Run::open(folder.path()).unwrap()
        });
        let mut run = BLANK.clone();
        (run.path, run.manifest, run.records) = (name.into(), self.manifest, self.records);
        run
    }
}

fn row(id: &str) -> Row {
    let name = id.split('~').next().unwrap();
    let (name, variant) = name.split_once('/').unwrap_or((name, "native"));
    let (host, version) = name.split_once('@').unwrap_or((name, ""));
    Row {
        id: id.to_owned(),
        host: host.to_owned(),
        version: version.to_owned(),
        variant: variant.to_owned(),
        control: id == "control",
        module_sha256: format!("hash of {variant}"),
        ..Row::default()
    }
}
