//! A made-up run of two builds under a gate of 5%, measured in the passes that the gate asks for.

use analysis::{Comparison, FollowUp, GateOutcome};
use rand::{SeedableRng, rngs::StdRng};
use run_format::{
    CargoRecipe, Case, Ending, Execution, FORMAT_VERSION, Limits, Manifest, Metric, ProgramSpec, Programs,
    Protocol, Recipe, Record, Request, Role, Round, Row, Run, Sample, Samples, WorkloadSpec,
};

pub(crate) const BASE: usize = 0;
pub(crate) const HEAD: usize = 1;
pub(crate) const CONTROL: usize = 2;

pub(crate) struct Builds {
    pub(crate) run: Run,
    pub(crate) passes: u32,
    /// Stands for the time budget.
    pub(crate) most_passes: u32,
    /// Every process takes this long besides its execution.
    pub(crate) start_up_ms: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub(crate) row: usize,
    pub(crate) case: usize,
    pub(crate) pass: u32,
    pub(crate) layout: u32,
}

impl Builds {
    pub(crate) fn new(cases: usize) -> Self {
        let row = |build: &str, role| Row {
            id: format!("engine/{build}{}", if role == Role::Control { "~control" } else { "" }),
            host: "engine".to_owned(),
            build: Some(build.to_owned()),
            module_sha256: build.to_owned(),
            execution: Execution::AheadOfTime,
            role,
            ..Row::default()
        };
        let program = ProgramSpec {
            name: None,
            recipe: Recipe::Prebuilt { modules: Vec::new(), natives: Vec::new() },
            inputs: Default::default(),
            expected_stdout: None,
            expected_stderr: None,
            exit_status: 0,
        };
        let programs = Programs {
            working_folder: String::new(),
            programs: vec![program],
            limits: Limits { verify: true, timeout_seconds: 60.0, memory_limit_bytes: 1 << 30 },
            builds: Vec::new(),
            fail_if_slower: Some(0.05),
            allow_removed: false,
        };
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            wasmgap_version: String::new(),
            created: String::new(),
            protocol: Protocol::WholeProcess,
            request: Request { workload: WorkloadSpec::Programs(programs), passes: 3, ..Request::default() },
            machine: Default::default(),
            workload: Default::default(),
            cases: (0..cases).map(|case| Case { name: format!("case{case}"), ..Case::default() }).collect(),
            rows: vec![row("base", Role::Subject), row("head", Role::Subject), row("base", Role::Control)],
            reference: "engine/base".to_owned(),
        };
        let run = Run { path: "run".into(), manifest, records: Vec::new(), torn_line: None };
        Self { run, passes: 0, most_passes: 200, start_up_ms: 0.0 }
    }

    pub(crate) fn programs(&mut self) -> &mut Programs {
        let WorkloadSpec::Programs(programs) = &mut self.run.manifest.request.workload else {
            unreachable!()
        };
        programs
    }

    pub(crate) fn of_benchmarks(mut self) -> Self {
        self.run.manifest.protocol = Protocol::Paired;
        self.programs().programs[0].recipe =
            Recipe::Cargo(CargoRecipe { bench: Some("b".to_owned()), ..Default::default() });
        self
    }

    /// `execution_ms` gives the time of each process.
    pub(crate) fn measure(
        mut self,
        seed: u64,
        mut execution_ms: impl FnMut(Turn, &mut StdRng) -> f64,
    ) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let mut everything = FollowUp::default();
        for (index, case) in self.run.manifest.cases.iter().enumerate() {
            let rows = [BASE, HEAD, CONTROL].into_iter().filter(|row| !case.absent_from.contains(row));
            everything.rows.insert(index, rows.collect());
        }
        while self.passes < self.most_passes {
            let (pass, is_follow_up) = (self.passes, self.passes >= self.run.manifest.request.passes);
            let next = if is_follow_up { Comparison::follow_up(&self.run) } else { Some(everything.clone()) };
            let Some(FollowUp { layout, rows, .. }) = next else { break };
            let mut seconds = 0.0;
            for (case, rows) in rows {
                let turn = |row| Turn { row, case, pass, layout: layout.unwrap_or(0) };
                let times =
                    Vec::from_iter(rows.into_iter().map(|row| (row, execution_ms(turn(row), &mut random))));
                seconds += times.iter().map(|(_, ms)| (ms + self.start_up_ms) / 1e3).sum::<f64>();
                if self.start_up_ms > 0.0 {
                    self.store(Metric::EXECUTION_TIME, case, &times, 0.0);
                }
                self.store(Metric::TIME, case, &times, self.start_up_ms);
            }
            self.run.records.push(match is_follow_up {
                true => Record::FollowUp { pass, seconds, layout },
                false => Record::Pass { pass, seconds, other_load: None },
            });
            self.passes += 1;
        }
        self.run.records.push(Record::End { ending: Ending::GateSettled });
        self
    }

    fn store(&mut self, metric: Metric, case: usize, times: &[(usize, f64)], added_ms: f64) {
        let values = times.iter().map(|&(row, ms)| Sample::once(row, (ms + added_ms) * 1e6)).collect();
        let round = Some(Round { index: 0, count: 1 });
        self.run.records.push(Record::Samples(Samples {
            metric,
            case: Some(case),
            pass: self.passes,
            round,
            values,
        }));
    }

    pub(crate) fn comparison(&self) -> Comparison {
        Comparison::of_builds(&self.run).unwrap()
    }

    pub(crate) fn outcome(&self) -> GateOutcome {
        self.comparison().gate_outcome().unwrap()
    }

    #[track_caller]
    pub(crate) fn expect(&self, outcome: GateOutcome, reason: &str) {
        let reasons = self.comparison().gate_reasons().join("\n");
        assert!(self.outcome() == outcome && reasons.contains(reason), "{:?}: {reasons}", self.outcome());
    }
}
