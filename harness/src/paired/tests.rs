//! Scheduling, with fake workers that read no clock.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    fs,
    path::Path,
    rc::Rc,
    time::Duration,
};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use run_format::{self as run, Failure, Manifest, Record, Request, Run, Status, Writer};

use super::Paired;
use crate::{
    Warmth,
    ledger::Ledger,
    passes,
    worker::{Counts, Timing, Worker},
    workload::{Case, Counter},
};

const CASES: [&str; 3] = ["light", "other", "heavy"];
const ROWS: usize = 3;
const PASSES: u32 = 3;

/// Given the row, the case and how many requests this worker has had for the case.
type Behaviour = fn(usize, &str, u32) -> Result<Answer, Failure>;

/// The row, the case and the request's verb.
type Asked = (usize, String, &'static str);

#[derive(Default)]
struct Answer {
    output: &'static str,
    asserts: u64,
    extra_ns: u64,
    most_iterations: Option<u32>,
}

struct Fake {
    row: usize,
    behaviour: Behaviour,
    asked: Vec<String>,
    log: Rc<RefCell<Vec<Asked>>>,
}

impl Fake {
    fn answer(
        &mut self,
        verb: &'static str,
        case: &str,
        iterations: u32,
    ) -> Result<(Timing, Vec<u8>), Failure> {
        let answer =
            (self.behaviour)(self.row, case, self.asked.iter().filter(|name| *name == case).count() as u32)?;
        self.asked.push(case.to_owned());
        self.log.borrow_mut().push((self.row, case.to_owned(), verb));
        let iterations = iterations.min(answer.most_iterations.unwrap_or(u32::MAX));
        let native_ns = if case == "heavy" { 100_000_000 } else { 10_000 };
        let ns = (native_ns * (self.row as u64 + 1) + answer.extra_ns) * u64::from(iterations);
        Ok((Timing { ns, iterations, counts: Counts(vec![answer.asserts]) }, answer.output.into()))
    }
}

impl Worker for Fake {
    fn check(&mut self, case: &str, _: Duration) -> Result<(Timing, Vec<u8>), Failure> {
        self.answer("check", case, 1)
    }

    fn time(&mut self, case: &str, _: u32, iterations: u32, _: Duration) -> Result<Timing, Failure> {
        Ok(self.answer("time", case, iterations)?.0)
    }
}

struct Bare;

impl passes::Rig for Bare {
    fn yardstick(&self) -> Option<Vec<u64>> {
        None
    }

    fn lay_out(&self, _: &analysis::FollowUp) -> Vec<(usize, String)> {
        Vec::new()
    }
}

struct Outcome {
    run: Run,
    starts: u32,
    log: Vec<Asked>,
}

impl Outcome {
    fn rounds(&self) -> impl Iterator<Item = ((usize, u32, u32), &Vec<run::Sample>)> {
        self.run.samples().filter_map(|samples| {
            let (case, round) = samples.timed_round()?;
            Some(((case, samples.pass, round.index), &samples.values))
        })
    }

    fn failures(&self) -> Vec<(usize, usize, Status)> {
        let failure = |record: &Record| match record {
            Record::Failure { row, case, failure, .. } => Some((*row, *case, failure.status)),
            _ => None,
        };
        self.run.records.iter().filter_map(failure).collect()
    }
}

pub(crate) fn manifest() -> Manifest {
    let role = |row| if row == 0 { run::Role::Reference } else { run::Role::Subject };
    let row = |row| run::Row { id: format!("row{row}"), role: role(row), ..run::Row::default() };
    Manifest {
        format_version: run::FORMAT_VERSION,
        wasmgap_version: String::new(),
        created: "2026-01-01T00:00:00Z".into(),
        protocol: run::Protocol::Paired,
        request: Request { passes: PASSES, ..Request::default() },
        machine: run::Machine::default(),
        workload: run::Workload::default(),
        cases: CASES.map(|name| run::Case { name: name.into(), ..run::Case::default() }).into(),
        rows: (0..ROWS).map(row).collect(),
        reference: "row0".into(),
    }
}

fn measure_into(writer: Writer, last_row: Warmth, behaviour: Behaviour) -> Outcome {
    let (log, starts) = (Rc::default(), Cell::new(0));
    let start = |row| {
        starts.set(starts.get() + 1);
        behaviour(row, "start", 0)?;
        Ok(Box::new(Fake { row, behaviour, asked: Vec::new(), log: Rc::clone(&log) }) as Box<dyn Worker>)
    };
    let cases =
        CASES.map(|name| Case { name: name.into(), expected_output: Some(Vec::new()), ..Case::default() });
    let mut ledger = Ledger::new(writer);
    let mut protocol = Paired::survey(
        &cases,
        &[Counter { name: "asserts", tolerance: 1.5, verifying_ns: 0.0 }],
        vec![Warmth::Precompiled, Warmth::Precompiled, last_row],
        &start,
        &mut ledger,
    )
    .unwrap();
    passes::run(&mut protocol, &Bare, &mut ledger).unwrap();
    Outcome { run: ledger.run().clone(), starts: starts.get(), log: log.take() }
}

fn measure(behaviour: Behaviour) -> Outcome {
    measure_with(Warmth::Precompiled, behaviour)
}

fn measure_with(last_row: Warmth, behaviour: Behaviour) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    measure_into(Writer::create(folder.path(), manifest()).unwrap(), last_row, behaviour)
}

fn healthy(_: usize, _: &str, _: u32) -> Result<Answer, Failure> {
    Ok(Answer::default())
}

fn crash() -> Result<Answer, Failure> {
    Err(Failure { status: Status::Failed, reason: "crash".into() })
}

#[test]
fn every_round_gives_every_row_one_slice_in_a_shuffled_order() {
    let outcome = measure(healthy);
    let orders: BTreeSet<Vec<usize>> =
        outcome.rounds().map(|(_, slices)| slices.iter().map(|slice| slice.row).collect()).collect();
    assert_eq!(orders.len(), 6);
    assert!(orders.iter().all(|order| BTreeSet::from_iter(order).len() == ROWS));
    assert_eq!(outcome.starts, 1 + PASSES * ROWS as u32, "the survey, then fresh workers for each pass");
}

#[test]
fn builds_on_one_host_take_their_slices_by_short_turns() {
    let (folder, mut manifest) = (tempfile::tempdir().unwrap(), manifest());
    manifest.rows[1].build = Some("base".into());
    manifest.rows[2].build = Some("head".into());
    let outcome =
        measure_into(Writer::create(folder.path(), manifest).unwrap(), Warmth::Precompiled, healthy);
    let timed = outcome.log.iter().filter(|(_, case, verb)| case == "light" && *verb == "time");
    let rows = String::from_iter(timed.map(|(row, ..)| row.to_string()));
    assert!(rows.contains(&"12".repeat(8)), "{rows}");
    // A slice is still one sample, with the iterations and the time of all its pieces.
    let light = outcome.rounds().filter(|((case, ..), _)| *case == 0).flat_map(|(_, slices)| slices);
    let seen = BTreeSet::from_iter(light.map(|slice| (slice.row, slice.iterations, slice.total as u64)));
    assert_eq!(seen, [(0, 200, 2_000_000), (1, 96, 1_920_000), (2, 64, 1_920_000)].into());
}

#[test]
fn a_slice_that_was_cut_short_is_stored_with_the_iterations_that_ran() {
    let outcome = measure(|_, _, _| Ok(Answer { most_iterations: Some(3), ..Answer::default() }));
    let light = outcome.rounds().filter(|((case, ..), _)| *case == 0).flat_map(|(_, slices)| slices);
    let seen = BTreeSet::from_iter(light.map(|slice| (slice.row, slice.iterations, slice.total as u64)));
    assert_eq!(seen, [(0, 3, 30_000), (1, 3, 60_000), (2, 3, 90_000)].into());
}

#[test]
fn light_slices_are_short_and_a_heavy_case_runs_once_in_each_pass() {
    let outcome = measure(healthy);
    let mut light = outcome.rounds().filter(|((case, ..), _)| *case == 0).flat_map(|(_, slices)| slices);
    assert!(light.all(|slice| (1e6..5e6).contains(&slice.total)));
    let heavy = outcome.log.iter().filter(|(row, case, _)| *row == 1 && case == "heavy");
    assert_eq!(heavy.map(|(.., verb)| *verb).collect::<Vec<_>>(), ["check"; PASSES as usize]);
}

#[test]
fn an_interpreter_gets_few_long_iterations_and_leaves_the_others_their_rounds() {
    let (folder, mut manifest) = (tempfile::tempdir().unwrap(), manifest());
    manifest.rows[2].execution = run::Execution::Interpreter;
    let writer = Writer::create(folder.path(), manifest).unwrap();
    let outcome = measure_into(writer, Warmth::Precompiled, |row, case, _| {
        let extra_ns = match (row, case) {
            (2, "light") => 200_000_000,
            (2, "other") => 2_000_000_000,
            _ => 0,
        };
        Ok(Answer { extra_ns, ..Answer::default() })
    });
    let slices_in_a_pass = |row, wanted| {
        let slices =
            outcome.rounds().filter(|((case, ..), _)| *case == wanted).flat_map(|(_, slices)| slices);
        slices.filter(|slice| slice.row == row).count() / PASSES as usize
    };
    assert_eq!([0, 1].map(|case| [0, 1, 2].map(|row| slices_in_a_pass(row, case))), [[4, 4, 1]; 2]);
    let requests = |wanted| {
        let asked = outcome.log.iter().filter(|(row, case, _)| *row == 2 && case == wanted);
        asked.map(|(.., verb)| *verb).collect::<Vec<_>>()
    };
    assert_eq!(requests("light"), ["check", "time"].repeat(PASSES as usize));
    assert_eq!(requests("other"), ["check"; PASSES as usize]);
}

#[test]
fn a_crash_costs_its_own_cell() {
    let outcome = measure(
        |row, case, asked| if (row, case, asked) == (1, "light", 6) { crash() } else { healthy(0, "", 0) },
    );
    assert_eq!(outcome.failures(), [(1, 0, Status::Failed)]);
    assert!(outcome.rounds().all(|((case, ..), slices)| slices.len() == ROWS || case == 0));
    assert_eq!(outcome.rounds().count(), measure(healthy).rounds().count());
}

#[test]
fn a_worker_that_cannot_start_is_not_tried_for_every_case() {
    let outcome =
        measure(|row, case, _| if (row, case) == (2, "start") { crash() } else { healthy(0, "", 0) });
    assert_eq!(outcome.failures(), [0, 1, 2].map(|case| (2, case, Status::Failed)));
    assert_eq!(outcome.starts, 1 + PASSES * 2 + 2);
}

#[test]
fn code_that_goes_wrong_only_once_warm_is_caught() {
    let outcome = measure(|row, case, asked| {
        Ok(Answer {
            output: if row == 2 && case == "other" && asked > 0 { "oops" } else { "" },
            ..Answer::default()
        })
    });
    assert_eq!(outcome.failures(), [(2, 1, Status::WrongOutput)]);
}

#[test]
fn a_timed_iteration_must_do_the_verified_work() {
    let outcome = measure(|row, case, asked| {
        let asserts = u64::from((row, case, asked) == (1, "light", 7));
        Ok(Answer { asserts, ..Answer::default() })
    });
    assert_eq!(outcome.failures(), [(1, 0, Status::WrongOutput)]);
}

#[test]
fn a_case_that_does_other_work_somewhere_is_left_out_everywhere() {
    let outcome = measure(|row, case, _| {
        let asserts = if (row, case) == (1, "other") { 2 } else { 900 };
        Ok(Answer { asserts, ..Answer::default() })
    });
    let reason = "does different work on row1: 2 asserts against the reference's 900".to_owned();
    assert!(outcome.run.records.contains(&Record::Excluded { case: 1, reason }));
    assert!(outcome.rounds().all(|((case, ..), _)| case != 1));
}

#[test]
fn warm_up_goes_on_while_times_fall_and_says_when_they_never_stop() {
    let outcome = measure(|row, case, asked| {
        let extra_ns = match (row, case) {
            (1, "light") if asked < 6 => 1_000_000 >> asked,
            (2, "light") => (1e6 * 0.9f64.powi(asked as i32)) as u64,
            _ => 0,
        };
        Ok(Answer { extra_ns, ..Answer::default() })
    });
    let slices = outcome.rounds().filter(|((case, ..), _)| *case == 0).flat_map(|(_, slices)| slices);
    assert!(slices.filter(|slice| slice.row == 1).all(|slice| slice.value() == 20_000.0));
    let unsettled: Vec<_> =
        outcome.run.records.iter().filter(|r| matches!(r, Record::Unsettled { .. })).cloned().collect();
    assert_eq!(unsettled, [0, 1, 2].map(|pass| Record::Unsettled { row: 2, case: 0, pass }));
}

#[test]
fn a_jit_is_timed_warm_and_a_cold_row_only_in_its_first_iteration() {
    let compiles_at_first: Behaviour = |row, case, asked| {
        let is_warming = row == 2 && asked < if case == "heavy" { 1 } else { 4 };
        Ok(Answer { extra_ns: if is_warming { 500_007 } else { 0 }, ..Answer::default() })
    };
    for (warmth, remainder) in [(Warmth::Tiering, 0), (Warmth::Cold, 7)] {
        let outcome = measure_with(warmth, compiles_at_first);
        let slices = outcome.rounds().map(|(_, slices)| slices.iter().find(|slice| slice.row == 2).unwrap());
        let remainders: BTreeSet<u64> = slices.map(|slice| slice.value() as u64 % 10).collect();
        assert_eq!(remainders, BTreeSet::from([remainder]), "{warmth:?}");
    }
}

#[test]
fn a_run_cut_at_any_byte_resumes_to_every_sample_exactly_once() {
    let cut_short = |folder: &Path, random: &mut StdRng| {
        let samples = fs::read(folder.join("samples.jsonl")).unwrap();
        fs::write(folder.join("samples.jsonl"), &samples[..random.random_range(0..samples.len() - 2)])
            .unwrap();
    };
    let folder = tempfile::tempdir().unwrap();
    let whole =
        measure_into(Writer::create(folder.path(), manifest()).unwrap(), Warmth::Precompiled, healthy);
    let mut random = StdRng::seed_from_u64(4);
    for _ in 0..25 {
        cut_short(folder.path(), &mut random);
        let resumed = measure_into(Writer::resume(folder.path()).unwrap(), Warmth::Precompiled, healthy);
        assert!(resumed.rounds().eq(whole.rounds()));
        let lines = fs::read_to_string(folder.path().join("samples.jsonl")).unwrap().lines().count();
        assert_eq!(lines, whole.run.records.len());
    }
}
