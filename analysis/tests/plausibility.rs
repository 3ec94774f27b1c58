//! The warning about a precompiled row that runs at an interpreter's speed.

// The runs go in through the released interface, so that it and the migration are tested too.
#![allow(deprecated)]

#[path = "support/plan.rs"]
mod plan;

use analysis::{Comparison, Report, Side, run::Status};
use plan::{CONTROL, Plan};

const AOT: usize = 2;

fn beside(slowdown: f64, peers: &[(&str, f64)]) -> Plan {
    let mut plan = Plan::new(&[&[("aot@2/baseline", slowdown)], peers].concat(), 4);
    plan.manifest.rows[AOT].precompiled = true;
    plan
}

fn warnings(plan: Plan) -> String {
    Report::new(&plan.run("run")).warnings().concat()
}

#[test]
fn an_interpreting_row_is_named_with_its_remedy() {
    let warning = warnings(beside(70.0, &[("slow@1/baseline", 5.0)]).measured(3));
    assert!(warning.starts_with("aot@2/baseline is implausibly slow"), "{warning}");
    assert!(warning.contains("14 times that of slow@1/baseline") && warning.contains("--show-commands"));
}

#[test]
fn a_runtime_cannot_vouch_for_itself() {
    for peers in [&[][..], &[("aot@2/wide", 60.0)], &[("native-portable", 30.0)]] {
        assert!(warnings(beside(70.0, peers).measured(3)).contains("measure another runtime"));
    }
}

#[test]
fn a_slow_compiler_a_slow_case_and_a_jit_get_no_warning() {
    let one_slow_case = |turn: plan::Turn| if (turn.row, turn.case) == (AOT, 0) { 20.0 } else { 1.0 };
    assert_eq!(warnings(beside(7.0, &[("fast@1/wide", 1.2)]).measured_with(3, one_slow_case)), "");
    assert_eq!(warnings(beside(2.0, &[("jit@1/baseline", 70.0)]).measured(3)), "");
}

#[test]
fn cases_that_are_slow_in_every_engine_get_no_warning() {
    // The row has only the case on which its peer is slow too.
    let plan = beside(2.0, &[("jit@1/baseline", 1.5)])
        .measured_with(3, |turn| if turn.row > CONTROL && turn.case == 0 { 40.0 } else { 1.0 });
    assert_eq!(warnings((1..4).fold(plan, |plan, case| plan.failing(AOT, case, Status::Timeout))), "");
}

#[test]
fn a_comparison_repeats_the_warning() {
    let runs = [2.0, 70.0].map(|slowdown| beside(slowdown, &[]).measured(3).run("run"));
    let [a, b] = runs.each_ref().map(|run| Side { run, row: None });
    assert!(Comparison::new(a, b, None).unwrap().warnings().concat().contains("implausibly slow"));
}
