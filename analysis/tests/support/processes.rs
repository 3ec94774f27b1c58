//! Made-up runs of whole programs, stored as the harness stores them.

// Each test program uses its own part of this file. The manifest starts from the released types.
#![allow(dead_code, deprecated)]

use analysis::run::{Programs, Protocol};
use run_format::{Ending, Metric, Record, Round, Run, Sample, Samples};

use crate::plan::{Plan, Turn};

/// One run of a program, in milliseconds.
#[derive(Clone, Copy)]
pub(crate) struct Process {
    pub(crate) startup: f64,
    pub(crate) execution: f64,
    pub(crate) waiting: f64,
}

impl Process {
    pub(crate) fn busy(startup: f64, execution: f64) -> Self {
        Self { startup, execution, waiting: 0.0 }
    }
}

/// Five passes of two rounds, on native, its control and the rows `ids`.
pub(crate) fn measured(ids: &[&str], cases: usize, verify: bool, process: impl Fn(Turn) -> Process) -> Run {
    let mut plan = Plan::new(&Vec::from_iter(ids.iter().map(|&id| (id, 1.0))), cases);
    plan.manifest.protocol = Protocol::WholeProcess;
    plan.manifest.request.programs =
        Some(Programs { natives: vec!["app".to_owned()], verify, ..Programs::default() });
    let mut run = plan.run("run").upgrade().unwrap();
    for pass in 0..5 {
        for (case, index) in (0..cases).flat_map(|case| [(case, 0), (case, 1)]) {
            for metric in
                [Metric::WALL_TIME, Metric::CPU_TIME, Metric::EXECUTION_TIME, Metric::START_UP, Metric::TIME]
            {
                let values = run.manifest.rows.iter().enumerate().filter_map(|(row, stored)| {
                    let Process { startup, execution, waiting } =
                        process(Turn { row, case, process: pass, round: index });
                    let milliseconds = if metric == Metric::EXECUTION_TIME {
                        (!stored.is_native()).then_some(execution)?
                    } else if metric == Metric::START_UP {
                        (!stored.is_native()).then_some(startup)?
                    } else if metric == Metric::CPU_TIME {
                        startup + execution - waiting
                    } else {
                        startup + execution
                    };
                    Some(Sample::once(row, milliseconds * 1e6))
                });
                let (values, round) = (values.collect(), Some(Round { index, count: 2 }));
                run.records.push(Record::Samples(Samples { metric, case: Some(case), pass, round, values }));
            }
        }
        run.records.push(Record::Pass { pass, seconds: 1.0, other_load: Some(0.0) });
    }
    run.records.push(Record::End { ending: Ending::Planned });
    run
}

/// From 0 to 1, and different for neighbouring rows, passes and rounds.
pub(crate) fn jitter(turn: Turn) -> f64 {
    f64::from((turn.row as u32 * 3 + turn.process * 2 + turn.round) % 5) / 4.0
}
