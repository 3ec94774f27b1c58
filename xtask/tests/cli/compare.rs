//! `compare`, as a user runs it.

use analysis::run::{Manifest, Protocol, Status};
use run_format::{FORMAT_VERSION, Record, Writer};
use serde_json::{Value, json};

use crate::{
    plan::{NATIVE, Plan},
    support::Sandbox,
};

const ENGINE: usize = 2;
const GATE: &str = "a b --fail-if-slower 5%";

struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    /// Each pair's ids, verdict and ratio, from the JSON.
    fn rows(&self) -> Value {
        let json: Value = serde_json::from_str(&self.stdout).unwrap();
        let rows = json["rows"].as_array().unwrap().iter().map(|row| {
            let ratio = row["ratio"].as_f64().map(|ratio| (ratio * 1e3).round() / 1e3);
            json!([row["a"], row["b"], row["verdict"], ratio])
        });
        rows.collect()
    }

    #[track_caller]
    fn assert(&self, code: i32, message: &str) {
        assert!(self.code == code && self.stderr.contains(message), "exit {}: {}", self.code, self.stderr);
    }
}

/// Stores the runs as `a` and `b`, and compares.
fn compare(a: &Plan, b: &Plan, arguments: &str) -> Outcome {
    let sandbox = Sandbox::new();
    a.write(&sandbox.path("a"));
    b.write(&sandbox.path("b"));
    compare_in(&sandbox, arguments)
}

/// The same for runs that recorded the machine's speed. Its fixed loops took `slower_by` times as long during B.
fn compare_with_drift(a: &Plan, b: &Plan, slower_by: f64, arguments: &str) -> Outcome {
    let sandbox = Sandbox::new();
    for (name, plan, factor) in [("a", a, 1.0), ("b", b, slower_by)] {
        #[allow(deprecated, reason = "made-up runs are of format 1")]
        let run = plan.clone().run(name).upgrade().unwrap();
        let manifest = run_format::Manifest { format_version: FORMAT_VERSION, ..run.manifest };
        let mut writer = Writer::create(&sandbox.path(name), manifest).unwrap();
        for record in run.records {
            if let Record::Pass { pass, .. } = record {
                writer
                    .append(Record::Yardstick { pass, ns: vec![1_000_000, (2e6 * factor) as u64] })
                    .unwrap();
            }
            writer.append(record).unwrap();
        }
    }
    compare_in(&sandbox, arguments)
}

fn compare_in(sandbox: &Sandbox, arguments: &str) -> Outcome {
    let output = sandbox.command(&format!("compare {arguments}")).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { code: output.status.code().unwrap(), stdout, stderr }
}

fn engine(slowdown: f64) -> Plan {
    Plan::new(&[("engine@1/wide", slowdown)], 3)
}

fn before() -> Plan {
    engine(2.0).measured(6)
}

#[test]
fn a_quick_run_is_of_the_same_program_as_a_whole_one() {
    let basis = |is_quick, cases| {
        let mut other = Plan::new(&[("engine@1/wide", 2.0)], cases);
        other.manifest.request.quick = is_quick;
        other.manifest.rows.iter_mut().for_each(|row| row.module_sha256 += " of fewer cases");
        let json: Value =
            serde_json::from_str(&compare(&before(), &other.measured(6), "a b --format json").stdout)
                .unwrap();
        json["basis"].clone()
    };
    assert_eq!([basis(true, 2), basis(false, 2), basis(true, 3)], ["slowdown", "time", "time"]);
}

#[test]
fn verdicts_follow_the_interval_and_the_gate_its_threshold() {
    for (factor, verdict, code) in
        [(1.0, "same", 0), (0.9, "faster", 0), (1.03, "slower", 0), (1.1, "slower", 1)]
    {
        let outcome = compare(&before(), &engine(2.0 * factor).measured(9), &format!("{GATE} --format json"));
        assert_eq!(outcome.rows(), json!([["engine@1/wide", "engine@1/wide", verdict, factor]]));
        assert_eq!((outcome.code, outcome.stderr.is_empty()), (code, code == 0), "{}", outcome.stderr);
    }
}

#[test]
fn a_wide_interval_is_unsure_and_the_gate_says_so() {
    let noisy = engine(2.0)
        .measured_with(3, |turn| if turn.row == ENGINE { 1.0 + 0.1 * f64::from(turn.process) } else { 1.0 });
    let outcome = compare(&before(), &noisy, &format!("{GATE} --format json"));
    assert_eq!(outcome.rows()[0][2], "unsure");
    outcome.assert(2, "not shown to be within 5%");
    outcome.assert(2, "measure again with more --processes");
}

#[test]
fn the_gate_fails_on_what_no_longer_works() {
    let broken = [
        (before().failing(ENGINE, 1, Status::Timeout), "engine@1/wide no longer works on case1"),
        (before().failing(ENGINE, 2, Status::WrongOutput), "engine@1/wide no longer works on case2"),
        (before().failing(NATIVE, 0, Status::Failed), "native no longer works on case0"),
        (engine(2.0).without(ENGINE, Status::Unsupported).measured(3), "on case0, case1, case2"),
    ];
    for (after, message) in broken {
        compare(&before(), &after, GATE).assert(1, message);
        assert_eq!(compare(&before(), &after, "a b").code, 0);
    }
    let [a, b] = [3, 6].map(|processes| engine(2.0).measured(processes).failing(ENGINE, 1, Status::Timeout));
    compare(&a, &b, GATE)
        .assert(2, "case1 cannot be judged, because it fails on engine@1/wide as it did before");
    assert_eq!(compare(&a, &before(), GATE).code, 0, "a case that was mended is no regression");
}

#[test]
fn one_slower_case_fails_the_gate() {
    let of_twenty = || Plan::new(&[("engine@1/wide", 2.0)], 20);
    let after =
        of_twenty().measured_with(6, |turn| if (turn.row, turn.case) == (ENGINE, 7) { 2.0 } else { 1.0 });
    compare(&of_twenty().measured(6), &after, GATE).assert(1, "engine@1/wide is 100.0% slower on case7");
}

#[test]
fn what_b_lacks_leaves_the_gate_undecided_until_that_is_allowed() {
    let fewer_cases = Plan::new(&[("engine@1/wide", 2.0)], 2).measured(6);
    let more_rows = Plan::new(&[("engine@1/wide", 2.0), ("other@1/wide", 2.0)], 3).measured(6);
    for (a, b, lacking) in
        [(before(), fewer_cases, "case2"), (more_rows, before(), "a match for other@1/wide")]
    {
        compare(&a, &b, GATE).assert(2, &format!("B lacks {lacking}"));
        assert_eq!(
            [compare(&a, &b, &format!("{GATE} --allow-removed")).code, compare(&b, &a, GATE).code],
            [0, 0]
        );
    }
}

#[test]
fn runs_that_drift_or_differ_in_their_cpu_are_unsure() {
    let (by_time, mut after) =
        (format!("{GATE} --basis time --format json"), engine(2.0).measured_with(6, |_| 1.2));
    let verdict_and_code = |outcome: Outcome| (outcome.rows()[1][2].clone(), outcome.code);
    assert_eq!(verdict_and_code(compare_with_drift(&before(), &after, 1.0, &by_time)), (json!("slower"), 1));
    for drift in [1.25, 0.8] {
        assert_eq!(
            verdict_and_code(compare_with_drift(&before(), &after, drift, &by_time)),
            (json!("unsure"), 2)
        );
    }
    assert_eq!(
        verdict_and_code(compare(&before(), &after, &by_time)),
        (json!("unsure"), 2),
        "no record of it"
    );

    after.manifest.machine.cpu = "Other CPU".to_owned();
    let outcome = compare_with_drift(&before(), &after, 1.0, &format!("{GATE} --format json"));
    assert_eq!(outcome.rows()[0][2], "unsure");
    outcome.assert(2, "the runs are from different CPUs");
}

#[test]
fn the_gate_does_not_pass_on_nothing() {
    compare(&before(), &engine(4.0).measured(1), GATE).assert(2, "there is no interval for engine@1/wide");
    compare(&before(), &before().interrupted(0, 0), GATE).assert(2, "no row could be compared");
    let other = Plan::new(&[("other@1/wide", 2.0)], 3).measured(3);
    let outcome = compare(&before(), &other, GATE);
    outcome.assert(2, "no row could be compared");
    outcome.assert(2, "rows of A with no single match are not compared: engine@1/wide");
    compare(&before(), &other, &format!("{GATE} --basis time")).assert(2, "no row could be compared");
    compare_with_drift(&before(), &other, 1.0, "a#native b#native --fail-if-slower 5%")
        .assert(0, "are widened");
    compare(&before(), &before(), GATE).assert(0, "A and B are the same samples");
}

#[test]
fn only_shared_cases_are_compared_and_by_name() {
    let mut after = Plan::new(&[("engine@1/wide", 2.0)], 4);
    after.manifest.cases.reverse();
    let after = after.measured_with(3, |turn| if (turn.row, turn.case) == (ENGINE, 0) { 9.0 } else { 1.0 });
    let outcome = compare(&before(), &after, "a b --format json");
    assert_eq!(outcome.rows()[0][3], 1.0);
    outcome.assert(0, "cases that only B measured are not compared: case3");
}

#[test]
fn a_changed_source_is_judged_by_time_once_native_changes_too() {
    let mut after = engine(2.0).measured_with(3, |_| 1.1);
    assert_eq!(compare(&before(), &after, GATE).code, 0, "a slower machine is not a slower engine");
    after.manifest.workload.source_sha256 = "bb".to_owned();
    compare(&before(), &after, GATE).assert(0, "sources differ");
    after.manifest.rows[0].module_sha256 = "another native program".to_owned();
    let outcome = compare_with_drift(&before(), &after, 1.0, GATE);
    for message in ["engine@1/wide is 10.0% slower", "sources differ", "are widened"] {
        outcome.assert(1, message);
    }
    compare(&before(), &after, &format!("{GATE} --basis slowdown")).assert(0, "hide any change");
}

#[test]
fn a_program_is_judged_by_time_whatever_changed_it() {
    let of_a_program = |mut plan: Plan| {
        plan.manifest.protocol = Protocol::WholeProcess;
        plan
    };
    let before = of_a_program(before());
    let after = |change: fn(&mut Manifest)| {
        let mut plan = of_a_program(engine(2.0).measured_with(6, |_| 3.0));
        change(&mut plan.manifest);
        compare_with_drift(&before, &plan, 1.0, &format!("{GATE} --format markdown"))
    };
    assert_eq!(after(|_| {}).code, 0, "the same program on a slower machine");
    let changes: [fn(&mut Manifest); 3] = [
        |run| run.rows[ENGINE].module_sha256 = "another module".to_owned(),
        |run| run.rows[NATIVE].module_sha256 = "another native program".to_owned(),
        |run| run.workload.source_sha256 = "other arguments".to_owned(),
    ];
    for change in changes {
        let outcome = after(change);
        outcome.assert(1, "engine@1/wide is 200.0% slower");
        let (_, warnings) = outcome.stdout.split_once("## Warnings").unwrap();
        assert!(warnings.contains("times are compared"), "{warnings}");
    }
}

#[test]
fn rows_match_across_versions_when_there_is_no_doubt() {
    let run = |ids: &[&str]| Plan::new(&ids.iter().map(|&id| (id, 2.0)).collect::<Vec<_>>(), 2).measured(6);
    let a = run(&["x@1/wide", "x@1/wide~2", "y@1/wide", "y@2/wide", "z@1/wide", "z@2/wide"]);
    let b = run(&["x@2/wide~2", "x@2/wide", "y@3/wide", "z@2/wide"]);
    let outcome = compare(&a, &b, "a b --format json");
    let expected = [["x@1/wide", "x@2/wide"], ["x@1/wide~2", "x@2/wide~2"], ["z@2/wide", "z@2/wide"]];
    assert_eq!(outcome.rows(), json!(expected.map(|[a, b]| json!([a, b, "same", 1.0]))));
    outcome.assert(0, "not compared: y@1/wide, y@2/wide, z@1/wide");
    assert_eq!(compare(&a, &b, "a#y@1 b --format json").rows()[0][1], "y@3/wide");
}

#[test]
fn two_rows_of_one_run_are_compared_within_rounds() {
    let rows = [("jit@46.0.1/baseline", 3.0), ("jit@46.0.1/wide", 1.5), ("jit@46.0.1/wide~2", 1.5)];
    // Neither the drift nor the reference's own swings may reach the verdict.
    let run = Plan::new(&rows, 2)
        .measured_with(3, |turn| f64::from(1 + turn.process).powi(1 + i32::from(turn.row == NATIVE)));
    let compare = |arguments| compare(&run, &run, arguments);
    assert_eq!(
        compare("a#JIT@46/baseline a#jit/wide --format json").rows(),
        json!([["jit@46.0.1/baseline", "jit@46.0.1/wide", "faster", 0.5]])
    );
    assert_eq!(compare("a#jit/wide a#jit/wide~2 --format json").rows()[0][2], "same");
    compare("a#jit a#native").assert(2, "name one of jit@46.0.1/baseline, jit@46.0.1/wide");
    compare("a#jit@4/wide a#native").assert(2, "its rows are native, jit@46.0.1/baseline,");
    compare("nowhere#jit a#native").assert(2, "nowhere is not a run");
}

#[test]
fn every_format_shows_the_comparison() {
    let a = Plan::new(&[("engine@1/wide", 2.0), ("flaky@1/wide", 3.0)], 3).measured(6);
    let mut b = Plan::new(&[("engine@2/wide", 2.2), ("flaky@1/wide", 3.0)], 3).measured(6).failing(
        3,
        0,
        Status::Failed,
    );
    b.manifest.rows[ENGINE].rewrites = vec!["lower-wide".to_owned()];
    insta::assert_snapshot!("table", compare(&a, &b, GATE).stdout);
    insta::assert_snapshot!("markdown", compare(&a, &b, "a b --per-case --format markdown").stdout);
    let csv = compare(&a, &b, "a b --format csv").stdout;
    assert!(csv.contains("\nengine@1/wide,engine@2/wide,,lower-wide,slowdown,case,case2,slower,1."), "{csv}");
    assert!(csv.ends_with("\nflaky@1/wide,flaky@1/wide,,,slowdown,broken,case0,,,,,,it broke,,\n"), "{csv}");
}
