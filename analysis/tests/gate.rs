//! The gate of a run of two builds, on a simulated machine where the truth is known. Each run is taken pass by pass,
//! as `bench` takes it, so the rates hold for the whole procedure with all of its looks. `--nocapture` shows them.

#[path = "support/builds.rs"]
mod builds;
#[path = "support/normal.rs"]
mod normal;

use analysis::{
    GateOutcome::{self, Failed, Passed, Undecided},
    Report,
};
use builds::{BASE, Builds, CONTROL, HEAD};
use normal::normal;
use rand::RngExt;
use run_format::{Execution, Metric, Record, Role};

/// How often each outcome came, and the median number of passes.
fn rates(what: &str, trials: u64, trial: impl Fn(u64) -> Builds) -> [f64; 3] {
    let runs = Vec::from_iter((0..trials).map(trial));
    let outcomes: Vec<GateOutcome> = runs.iter().map(Builds::outcome).collect();
    let rates = [Passed, Failed, Undecided]
        .map(|wanted| outcomes.iter().filter(|&&outcome| outcome == wanted).count() as f64 / trials as f64);
    let mut passes = Vec::from_iter(runs.iter().map(|run| run.passes));
    passes.sort_unstable();
    println!(
        "{what}: passed, failed and undecided in {rates:.3?}, after {} passes",
        passes[passes.len() / 2]
    );
    rates
}

/// The first case is `slowdown` times as slow in head. Every process has 2% of luck, and the machine 20%.
fn noisy(cases: usize, slowdown: f64, seed: u64) -> Builds {
    Builds::new(cases).measure(seed, |turn, random| {
        let change = if (turn.row, turn.case) == (HEAD, 0) { slowdown } else { 1.0 };
        100.0 * change * (1.0 + 0.2 * f64::from(turn.pass % 3)) * (1.0 + 0.02 * normal(random))
    })
}

#[test]
fn eight_percent_in_one_case_fails_and_a_harmless_change_passes() {
    for (cases, trials) in [(1, 100), (20, 10)] {
        let [passed, ..] = rates(&format!("harmless, of {cases}"), trials, |seed| noisy(cases, 1.0, seed));
        assert_eq!(passed, 1.0);
        let [_, failed, _] = rates(&format!("8% in one of {cases}"), trials, |seed| noisy(cases, 1.08, seed));
        assert_eq!(failed, 1.0);
    }
}

#[test]
fn at_the_very_threshold_neither_answer_is_given_more_often_than_its_risk() {
    let [passed, failed, _] = rates("exactly 5%", 200, |seed| {
        let mut builds = Builds::new(1);
        builds.most_passes = 60;
        builds.measure(seed, |turn, random| {
            100.0 * if turn.row == HEAD { 1.05 } else { 1.0 } * (1.0 + 0.005 * normal(random))
        })
    });
    assert!(passed <= 0.025 && failed <= 0.025);
}

#[test]
fn a_slow_run_in_six_counts() {
    let [passed, failed, _] = rates("one run in six", 40, |seed| {
        let mut builds = Builds::new(1);
        builds.most_passes = 600;
        builds.measure(seed, |turn, random| {
            let is_unlucky = turn.row == HEAD && random.random_range(0..6) == 0;
            (if is_unlucky { 160.0 } else { 20.0 }) * (1.0 + 0.005 * normal(random))
        })
    });
    assert!(passed == 0.0 && failed >= 0.9);
}

#[test]
fn a_quiet_pass_takes_no_more_processes_than_an_occasional_slow_run_needs() {
    let builds = Builds::new(2).measure(0, |_, _| 100.0);
    assert_eq!((builds.outcome(), builds.passes), (Passed, 24));
    let mut cut_short = Builds::new(1);
    cut_short.most_passes = 10;
    cut_short.measure(0, |_, _| 100.0).expect(Undecided, "only 10 of the 24 processes");
}

#[test]
fn a_clear_slowdown_ends_the_run_and_only_its_case_is_measured_again() {
    let builds =
        Builds::new(5).measure(0, |turn, _| if (turn.row, turn.case) == (HEAD, 3) { 200.0 } else { 100.0 });
    builds.expect(Failed, "engine/head is 100.0% slower on case3, over 4 layouts");
    assert_eq!(builds.passes, 3 + 8);
    assert!(builds.run.samples().all(|samples| samples.pass < 3 || samples.case == Some(3)));
}

#[test]
fn a_loop_that_merely_moved_passes_with_a_word_on_layout() {
    // Head's code lies one step further than base's, and one position in four is slow.
    let builds = Builds::new(1).measure(0, |turn, _| {
        let position = (turn.layout + u32::from(turn.row == HEAD)) % 4;
        if position == 1 { 186.0 } else { 100.0 }
    });
    assert_eq!(builds.outcome(), Passed);
    let note = builds.comparison().warnings().remove(0);
    assert!(
        note.contains("varies by 86.0%") && note.contains("+86.0% as it was built, and +0.0% over all"),
        "{note}"
    );
}

#[test]
fn a_build_that_is_slower_in_some_layouts_only_is_neither_passed_nor_failed() {
    let builds =
        Builds::new(1).measure(0, |turn, _| if turn.row == HEAD && turn.layout == 0 { 186.0 } else { 100.0 });
    builds.expect(Undecided, "+21.5% on case0 over 4 layouts of its code, but +0.0% in its best layout");
}

#[test]
fn a_row_without_layouts_is_judged_as_it_was_built() {
    let mut builds = Builds::new(1);
    builds.run.records.push(Record::NoLayouts { row: HEAD, reason: "it is trained".to_owned() });
    builds
        .measure(0, |turn, _| if turn.row == HEAD { 150.0 } else { 100.0 })
        .expect(Failed, "as it was built (it is");
}

#[test]
fn start_up_does_not_dilute_execution() {
    let mut builds = Builds::new(1);
    builds.start_up_ms = 1000.0;
    let builds = builds.measure(0, |turn, _| if turn.row == HEAD { 12.0 } else { 10.0 });
    builds.expect(Failed, "20.0% slower in the execution of case0");
    assert!(builds.run.samples().any(|samples| samples.metric == Metric::EXECUTION_TIME));
}

#[test]
fn a_control_that_disagrees_keeps_the_gate_from_passing() {
    let builds = Builds::new(1).measure(0, |turn, _| if turn.row == CONTROL { 107.0 } else { 100.0 });
    builds.expect(Undecided, "two copies of one row differ by up to 7.0% on case0");
}

#[test]
fn an_error_is_no_evidence_unless_its_status_is_declared() {
    let exiting = |declared| {
        let mut builds = Builds::new(1);
        builds.run.manifest.cases[0].exit_status = declared;
        builds.run.records.extend([BASE, HEAD].map(|row| Record::Exit { row, case: 0, pass: 0, status: 3 }));
        builds.measure(0, |_, _| 100.0)
    };
    exiting(0).expect(Undecided, "declare it with --exit-status 3");
    exiting(1).expect(Undecided, "exits with status 3");
    assert_eq!(exiting(3).outcome(), Passed);
}

#[test]
fn a_removed_case_is_named_until_it_is_allowed_and_a_new_one_is_no_obstacle() {
    let lacking = |rows: &[usize], allow_removed| {
        let mut builds = Builds::new(2);
        builds.run.manifest.cases[1].absent_from = rows.to_vec();
        builds.programs().allow_removed = allow_removed;
        builds.measure(0, |_, _| 100.0)
    };
    lacking(&[HEAD], false).expect(Undecided, "head lacks case1");
    assert_eq!([lacking(&[HEAD], true).outcome(), lacking(&[BASE, CONTROL], false).outcome()], [Passed; 2]);
}

#[test]
fn a_benchmark_that_was_folded_away_is_left_out_and_a_real_gain_is_not() {
    let of = |base_ns: f64, head_ns: f64| {
        Builds::new(2).of_benchmarks().measure(0, |turn, _| match (turn.case, turn.row) {
            (0, _) => 1.0,
            (_, HEAD) => head_ns / 1e6,
            _ => base_ns / 1e6,
        })
    };
    of(2000.0, 0.3)
        .expect(Undecided, "case1 cannot be judged, because the compiler removed its work for engine/head");
    of(0.3, 2000.0).expect(Undecided, "removed its work for engine/base");
    assert_eq!(of(90.0, 2.0).outcome(), Passed);
}

#[test]
fn against_native_a_module_is_folded_sooner_than_the_other_way_round() {
    let is_left_out = |native_ns: f64, module_ns: f64| {
        let mut builds = Builds::new(1).of_benchmarks();
        builds.most_passes = 3;
        let rows = &mut builds.run.manifest.rows;
        (rows[BASE].role, rows[BASE].execution) = (Role::Reference, Execution::Native);
        let builds =
            builds.measure(0, |turn, _| if turn.row == HEAD { module_ns / 1e6 } else { native_ns / 1e6 });
        serde_json::to_value(Report::of_run(&builds.run)).unwrap()["left_out"][0].is_object()
    };
    assert_eq!(
        [is_left_out(2000.0, 3.0), is_left_out(0.3, 2000.0), is_left_out(3.0, 90.0)],
        [true, true, false]
    );
}
