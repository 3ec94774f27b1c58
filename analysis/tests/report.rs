//! What a report says about runs whose answers are known.

// The runs go in through the released interface, so that it and the migration are tested too.
#![allow(deprecated)]

#[path = "support/plan.rs"]
mod plan;

use analysis::{
    Report, StudyView,
    run::{Record, Status},
};
use plan::{CONTROL, NATIVE, Plan};
use serde_json::{Value, json};

const SLOW: usize = 2;
const FAST: usize = 3;

fn plan() -> Plan {
    Plan::new(&[("slow@1/wide", 3.0), ("fast@1/wide", 1.5)], 4)
}

fn report(plan: Plan) -> Report {
    Report::new(&plan.run("run"))
}

fn merge(plans: impl IntoIterator<Item = Plan>) -> anyhow::Result<Report> {
    let runs = plans.into_iter().zip('a'..).map(|(plan, name)| plan.run(&name.to_string()));
    Report::merge(&runs.collect::<Vec<_>>())
}

fn shard(index: u32) -> Plan {
    plan().shard(index, 3).measured(3)
}

/// The JSON of a plan's row. The control, which comes second, is not among them.
fn row(report: &Report, index: usize) -> Value {
    json!(report)["rows"][index.saturating_sub(1)].take()
}

fn summary(report: &Report, index: usize) -> Value {
    let row = row(report, index);
    let slowdown = row["slowdown"].as_f64().map(|slowdown| (slowdown * 1e4).round() / 1e4);
    json!([row["status"], row["rank"], slowdown, row["cases"]])
}

fn assert_warns(report: &Report, expected: &str) {
    let warnings = report.warnings();
    assert!(warnings.len() == 1 && warnings[0].contains(expected), "{warnings:?}");
}

#[test]
fn the_slowdown_is_the_geometric_mean_of_ratios_whatever_the_drift() {
    let report = report(plan().measured_with(3, |turn| {
        let drift = f64::from(1 + turn.round + 3 * turn.process);
        drift * if (turn.row, turn.case) == (FAST, 0) { 16.0 } else { 1.0 }
    }));
    assert_eq!(summary(&report, FAST)[2], 3.0);
    let fast = row(&report, FAST);
    let near = |figure: &Value, expected: f64| (figure["slowdown"].as_f64().unwrap() - expected).abs() < 1e-9;
    assert!(near(&fast["per_case"]["case0"], 24.0) && near(&fast["per_case"]["case1"], 1.5));
    assert!(near(&fast["families"]["AEAD"], 6.0) && near(&fast["families"]["hashes"], 1.5));
}

#[test]
fn a_sound_run_is_ranked_without_warnings() {
    let report = report(plan().measured(3));
    assert_eq!(summary(&report, FAST), json!(["ok", 2, 1.5, 4]));
    assert_eq!(summary(&report, SLOW), json!(["ok", 3, 3.0, 4]));
    assert_eq!(row(&report, SLOW)["per_case"]["case1"]["ns"].as_f64().unwrap().round(), 6e5);
    // Logs of -0.002, 0 and 0.002 have a standard error of 0.00115, and t is 4.303.
    assert!((report.widest_interval().unwrap() - 0.004976).abs() < 1e-5);
    assert!(report.warnings().is_empty() && !report.has_failed_row());
}

#[test]
fn one_process_has_no_interval() {
    let report = report(plan().measured(1));
    assert_eq!(report.widest_interval(), None);
    assert_eq!(row(&report, FAST)["ci"], Value::Null);
}

#[test]
fn one_disturbed_slice_barely_moves_a_heavy_case() {
    let mut plan = plan();
    plan.rounds.fill(1);
    let report = report(plan.measured_with(5, |turn| match (turn.row, turn.case, turn.process) {
        (FAST, 0, 2) => 3.0,
        (FAST, _, process) => 1.0 + 0.002 * f64::from(process),
        _ => 1.0,
    }));
    let slowdown = row(&report, FAST)["per_case"]["case0"]["slowdown"].as_f64().unwrap();
    assert!((1.5..1.53).contains(&slowdown), "{slowdown}");
}

#[test]
fn a_partial_pass_and_repeated_rounds_change_no_figure() {
    let expected = json!(report(plan().measured(2)))["rows"].take();
    let mut partial = plan().measured(2);
    partial.records.pop();
    let mut later = plan().measured_with(3, |turn| 1.0 + turn.row as f64).interrupted(2, 2);
    partial.records.append(&mut later.records);
    let report = report(partial);
    assert_eq!(json!(report)["rows"], expected);
    assert_warns(&report, "bench --resume run");
}

#[test]
fn cases_never_reached_are_not_failures() {
    for (reached, expected) in
        [(0, json!(["incomplete", null, null, 0])), (3, json!(["incomplete", 3, 2.994, 3]))]
    {
        let report = report(plan().measured(3).interrupted(0, reached));
        assert_eq!(summary(&report, SLOW), expected);
        assert!(!report.has_failed_row());
        assert!(report.document(true, StudyView::default()).to_text().contains("unfinished"));
    }
}

#[test]
fn a_row_with_a_failed_case_is_not_ranked() {
    let report = report(plan().measured(3).failing(FAST, 1, Status::Timeout));
    assert_eq!(summary(&report, FAST), json!(["incomplete", null, 1.5, 3]));
    assert_eq!(summary(&report, SLOW), json!(["ok", 2, 3.0, 4]));
    let fast = row(&report, FAST);
    assert_eq!(fast["failed_cases"], json!(["case1"]));
    assert_eq!(fast["per_case"]["case1"]["ns"], Value::Null);
    assert_eq!(fast["families"].get("hashes"), None);
    assert!(report.has_failed_row());
}

#[test]
fn wrong_output_is_never_a_slowdown() {
    let plan = plan().measured(3).failing(FAST, 1, Status::WrongOutput).failing(FAST, 1, Status::Timeout);
    let report = report(plan);
    assert_eq!(summary(&report, FAST), json!(["wrong-output", null, null, 0]));
    assert_eq!(row(&report, FAST)["families"], json!({}));
    assert!(report.has_failed_row());
}

#[test]
fn a_row_that_fails_every_case_takes_that_status() {
    let plan = (0..4).fold(plan().measured(3), |plan, case| plan.failing(SLOW, case, Status::Timeout));
    assert_eq!(summary(&report(plan), SLOW), json!(["timeout", null, null, 0]));
}

#[test]
fn a_slice_that_took_no_time_fails_its_case() {
    let report = report(plan().measured_with(3, |turn| f64::from((turn.row, turn.case) != (FAST, 2))));
    assert_eq!(row(&report, FAST)["per_case"]["case2"]["status"], "failed");
}

#[test]
fn unsupported_and_not_installed_are_results() {
    let report =
        report(plan().without(SLOW, Status::Unsupported).without(FAST, Status::NotInstalled).measured(3));
    assert_eq!(summary(&report, SLOW), json!(["unsupported", null, null, 0]));
    assert_eq!(row(&report, FAST)["reason"], "it cannot start");
    assert!(!report.has_failed_row());
}

#[test]
fn a_case_that_the_reference_fails_is_left_out_for_all() {
    let report = report(plan().measured(3).failing(NATIVE, 0, Status::Failed));
    assert_eq!(summary(&report, FAST), json!(["ok", 2, 1.5, 3]));
    assert_eq!(row(&report, NATIVE)["failed_cases"], json!(["case0"]));
    assert_eq!(
        json!(report)["left_out"],
        json!([{"case": "case0", "reason": "the reference failed it: it broke"}])
    );
    assert!(report.has_failed_row());
}

#[test]
fn each_kind_of_noise_has_its_warning() {
    let warns = |change: fn(&mut Plan), expected| {
        let mut plan = plan().measured(3);
        change(&mut plan);
        assert_warns(&report(plan), expected);
    };
    warns(|plan| plan.manifest.machine.governor = Some("powersave".to_owned()), "`powersave`");
    warns(|plan| plan.manifest.machine.boost = Some(true), "boost was on");
    warns(
        |plan| plan.records.push(Record::Pass { process: 1, seconds: 1.0, other_load: Some(0.9) }),
        "0.9 cores",
    );
    warns(
        |plan| plan.records.extend((0..2).map(|case| Record::Unsettled { row: SLOW, case, process: 0 })),
        "ran out, on slow@1/wide;",
    );
    assert_warns(&report(plan().measured(3).failing(CONTROL, 1, Status::Failed)), "reference failed case1");
    let mut biased = plan();
    biased.slowdowns[CONTROL] = 1.015;
    assert_warns(&report(biased.measured(3)), "ratio 1.015");
}

#[test]
fn merged_shards_give_the_rows_and_cases_of_one_run() {
    let (merged, single) = (merge([3, 1, 2].map(shard)).unwrap(), report(plan().measured(3)));
    for index in [NATIVE, SLOW, FAST] {
        assert_eq!(summary(&merged, index), summary(&single, index));
        assert_eq!(row(&merged, index)["per_case"], row(&single, index)["per_case"]);
    }
    assert!(merged.warnings().is_empty());
    assert_eq!(json!(merged)["subset"], json!([]));
}

#[test]
fn a_missing_shard_is_named() {
    let (merged, alone) = (merge([1, 3].map(shard)).unwrap(), report(shard(2)));
    assert_warns(&merged, "missing shards: 2 of 3");
    assert_eq!(summary(&merged, FAST), json!(["incomplete", 2, 1.5, 3]));
    assert_eq!(summary(&alone, FAST), json!(["ok", 2, 1.5, 1]));
    assert_eq!(json!(alone)["subset"], json!(["shard 2 of 3"]));
}

#[test]
fn a_repeated_shard_counts_once() {
    let merged = merge([shard(1).interrupted(1, 0), shard(1), shard(2), shard(3)]).unwrap();
    assert_warns(&merged, "shard 1 is repeated: b is used and a is not");
    assert_eq!(json!(merged)["rows"], json!(merge([1, 2, 3].map(shard)).unwrap())["rows"]);
}

#[test]
fn a_shard_from_another_cpu_is_named() {
    let mut other = shard(3);
    other.manifest.machine.cpu = "Other CPU".to_owned();
    other.manifest.rows[NATIVE].module_sha256 = "built for that CPU".to_owned();
    assert_warns(&merge([shard(1), shard(2), other]).unwrap(), "c is from another CPU (Other CPU)");
}

#[test]
fn runs_of_different_plans_do_not_merge() {
    let refuses = |change: fn(&mut Plan), expected| {
        let mut other = shard(2);
        change(&mut other);
        let message = merge([shard(1), other]).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    };
    refuses(|plan| plan.manifest.request.shard = None, "b was not made with `--shard`");
    refuses(|plan| plan.manifest.workload.source_sha256.clear(), "sources differ");
    refuses(|plan| plan.manifest.rows[FAST].id = "fast@2/wide".to_owned(), "rows differ");
    refuses(|plan| plan.manifest.rows[FAST].module_sha256.clear(), "fast@1/wide ran different modules");
    refuses(|plan| plan.manifest.cases[0].name = "other".to_owned(), "cases differ");
}
