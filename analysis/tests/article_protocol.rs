//! The article's rules for the mean, on executions whose times are given.

// The runs go in through the released interface, so that it and the migration are tested too.
#![allow(deprecated)]

#[path = "support/plan.rs"]
mod plan;

use analysis::{
    Comparison, Report, Side, StudyView,
    run::{Protocol, Record, Status},
};
use plan::{NATIVE, Plan, Turn};
use serde_json::{Value, json};

const SLOW: usize = 2;
const FAST: usize = 3;

fn executed(passes: u32, disturbance: impl FnMut(Turn) -> f64) -> Plan {
    let mut plan = Plan::new(&[("slow@1/wide", 3.0), ("fast@1/wide", 1.5)], 3);
    plan.manifest.protocol = Protocol::Article;
    plan.rounds.fill(1);
    plan.measured_with(passes, disturbance)
}

/// A row's status, rank, slowdown, number of cases and zero medians.
fn summary(plan: &Plan, index: usize) -> Value {
    let row = &json!(Report::new(&plan.clone().run("run")))["rows"][index.saturating_sub(1)];
    let slowdown = row["slowdown"].as_f64().map(|slowdown| (slowdown * 1e4).round() / 1e4);
    json!([row["status"], row["rank"], slowdown, row["cases"], row["zero_median_cases"]])
}

#[test]
fn a_slowdown_is_a_ratio_of_medians_and_not_of_pairs() {
    // The medians are 2 and 4. Paired within passes, the ratios would be 4, 4 and 1/4.
    let plan = executed(3, |turn| match turn.row {
        NATIVE => [1.0, 2.0, 4.0][turn.process as usize],
        _ => [4.0, 8.0, 1.0][turn.process as usize],
    });
    assert_eq!(summary(&plan, SLOW), json!(["ok", 3, 6.0, 3, []]));
}

#[test]
fn a_zero_time_counts_towards_the_median() {
    let zero_at_first = |turn: Turn| if (turn.row, turn.process) == (FAST, 0) { 0.0 } else { 1.0 };
    assert_eq!(summary(&executed(3, zero_at_first), FAST), json!(["ok", 2, 1.5, 3, []]));
    assert_eq!(summary(&executed(2, zero_at_first), FAST), json!(["ok", 1, 0.75, 3, []]));
}

#[test]
fn a_zero_median_is_dropped_and_listed_but_leaves_the_row_ok() {
    let plan = executed(3, |turn| match (turn.row, turn.case) {
        (NATIVE, 0) | (FAST, 1) if turn.process > 0 => 0.0,
        (SLOW, 1) => 4.0,
        _ => 1.0,
    });
    assert_eq!(summary(&plan, NATIVE), json!(["ok", 1, 1.0, 2, ["case0"]]));
    assert_eq!(summary(&plan, FAST), json!(["ok", 2, 1.5, 1, ["case0", "case1"]]));
    assert_eq!(summary(&plan, SLOW), json!(["ok", 3, 6.0, 2, ["case0"]]));
    let report = Report::new(&plan.run("run"));
    assert!(!report.has_failed_row());
    assert!(report.document(false, StudyView::default()).to_text().contains("- fast@1/wide: case0, case1\n"));
}

#[test]
fn a_failed_case_makes_the_row_incomplete_even_where_native_took_no_time() {
    let plan = executed(3, |turn| if (turn.row, turn.case) == (NATIVE, 0) { 0.0 } else { 1.0 });
    let plan = plan.failing(FAST, 1, Status::Failed).failing(SLOW, 0, Status::Failed);
    assert_eq!(summary(&plan, FAST), json!(["incomplete", null, 1.5, 1, ["case0"]]));
    assert_eq!(summary(&plan, SLOW), json!(["incomplete", 2, 3.0, 2, []]));
}

#[test]
fn a_row_of_only_zeros_has_no_slowdown() {
    let plan = executed(3, |turn| if turn.row == FAST { 0.0 } else { 1.0 });
    assert_eq!(summary(&plan, FAST), json!(["incomplete", null, null, 0, ["case0", "case1", "case2"]]));
}

#[test]
fn a_case_that_a_pass_lacks_has_no_median() {
    let mut plan = executed(3, |_| 1.0);
    let Record::Round { slices, .. } = &mut plan.records[0] else { panic!("a run begins with a round") };
    slices.retain(|slice| slice.row != FAST);
    assert_eq!(summary(&plan, FAST), json!(["incomplete", null, 1.5, 2, []]));
}

#[test]
fn the_report_gives_no_interval_and_says_what_is_unchecked() {
    let report = Report::new(&executed(5, |turn| f64::from(1 + turn.process)).run("run"));
    assert!(!json!(report).to_string().contains(r#""ci":["#));
    assert_eq!(report.widest_interval(), None);
    for text in [&report.document(false, StudyView::default()).to_text(), &report.warnings()[0]] {
        assert!(text.contains("checks no output") && text.contains("not comparable"), "{text}");
    }
}

#[test]
fn compare_warns_of_the_protocol_and_gives_no_verdict() {
    let article = executed(3, |_| 1.0).run("old");
    let paired = Plan::new(&[("slow@1/wide", 3.0)], 3).measured(3).run("new");
    for runs in [[&article, &paired], [&paired, &article]] {
        let [a, b] = runs.map(|run| Side { run, row: None });
        let mut comparison = Comparison::new(a, b, None).unwrap();
        assert!(comparison.warnings().iter().any(|warning| warning.contains("the protocols differ")));
        assert_eq!(comparison.gate(0.05, false), analysis::GateOutcome::Undecided);
    }
}
