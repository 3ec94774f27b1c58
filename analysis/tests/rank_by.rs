//! Ranking by execution, and the note that start-up changes the order.

#![allow(deprecated, reason = "the made-up runs start from the released types")]

#[path = "support/plan.rs"]
mod plan;
#[path = "support/processes.rs"]
mod processes;

use analysis::{RankBy, Report, StudyView};
use plan::Plan;
use processes::{Process, jitter, measured};
use run_format::{Metric, Record, Role, Run};
use serde_json::{Value, json};

const HOSTS: [&str; 2] = ["aot@1/baseline", "jit@1/baseline"];

/// Native takes 110 ms. The JIT executes in 1.5 times that and the other in twice, but the JIT starts slowly.
/// The machine's speed differs in every round, and the JIT's execution by 1% from pass to pass.
fn slow_starter() -> Run {
    measured(&HOSTS, 1, true, |turn| {
        let speed = 1.0 + 0.3 * f64::from((turn.process + 2 * turn.round) % 3);
        let luck = (0.01 * (f64::from(turn.process) - 2.0)).exp();
        let (startup, execution) =
            [(0.0, 110.0), (0.0, 110.0), (11.0, 220.0), (330.0, 165.0 * luck)][turn.row];
        Process::busy(startup * speed, execution * speed)
    })
}

fn json_of(run: &Run, time: RankBy) -> Value {
    serde_json::to_value(Report::of_run(run).ranked_by(time).unwrap().json(StudyView::IfSeveralYears))
        .unwrap()
}

fn ranks(report: &Value) -> Value {
    report["rows"].as_array().unwrap().iter().map(|row| row["rank"].clone()).collect()
}

fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 1e-5, "{value} is not {expected}");
}

fn execution_samples(run: &mut Run) -> impl Iterator<Item = &mut run_format::Samples> {
    run.records.iter_mut().filter_map(|record| match record {
        Record::Samples(samples) if samples.metric == Metric::EXECUTION_TIME => Some(samples),
        _ => None,
    })
}

#[test]
fn execution_is_paired_with_natives_whole_process() {
    let report = json_of(&slow_starter(), RankBy::Execution);
    assert_eq!((&report["ranked_by"], ranks(&report)), (&json!("execution"), json!([1, 3, 2])));
    assert_near(&report["rows"][1]["slowdown"], 2.0);
    assert_near(&report["rows"][2]["slowdown"], 1.5);
    // The passes' logarithms have a standard error of 0.01 sqrt(1/2), and t for 4 degrees of freedom is 2.776445.
    assert_near(&report["rows"][2]["ci"][1], 1.5 * (2.776445 * 0.01 * 0.5_f64.sqrt()).exp());
}

#[test]
fn each_ranking_says_what_startup_does_to_it() {
    let run = slow_starter();
    let (report, json) = (Report::of_run(&run), json_of(&run, RankBy::Process));
    assert_eq!((&json["ranked_by"], ranks(&json)), (&json!("process"), json!([1, 2, 3])));
    let note = json["startup_note"].as_str().unwrap();
    assert!(note.contains("jit@1/baseline ranks ahead of aot@1/baseline. `--rank-by execution`"), "{note}");
    let text = |time| report.ranked_by(time).unwrap().document(false, StudyView::IfSeveralYears).to_text();
    assert!(text(RankBy::Process).contains("Start-up changes the order"));
    assert!(
        text(RankBy::Execution).contains("by execution time")
            && text(RankBy::Execution).contains("cannot be split")
    );
}

#[test]
fn rows_that_keep_their_order_or_swap_by_noise_get_no_note() {
    let steady = measured(&HOSTS, 1, true, |turn| {
        Process::busy([0.0, 0.0, 5.0, 90.0][turn.row], [110.0, 110.0, 150.0, 200.0][turn.row])
    });
    let close = measured(&HOSTS, 1, true, |turn| {
        let (startup, execution) = [(0.0, 110.0), (0.0, 110.0), (5.0, 201.0), (7.0, 200.0)][turn.row];
        Process::busy(startup, execution * (1.0 + 0.1 * jitter(turn)))
    });
    assert_ne!(ranks(&json_of(&close, RankBy::Process)), ranks(&json_of(&close, RankBy::Execution)));
    for run in [steady, close] {
        assert_eq!(json_of(&run, RankBy::Process)["startup_note"], Value::Null);
    }
}

#[test]
fn without_native_the_reference_is_the_fastest_to_execute() {
    let mut run = slow_starter();
    run.manifest.rows[0].role = Role::Subject;
    run.manifest.reference = HOSTS[0].to_owned();
    for record in &mut run.records {
        if let Record::Samples(samples) = record {
            samples.values.retain(|sample| sample.row >= 2);
        }
    }
    assert_eq!(json_of(&run, RankBy::Process)["reference"], HOSTS[0]);
    let report = json_of(&run, RankBy::Execution);
    assert_eq!(report["reference"], HOSTS[1]);
    assert_near(&report["rows"][1]["slowdown"], 2.0 / 1.5);
}

#[test]
fn samples_without_a_round_and_those_of_an_interrupted_round_pair_correctly() {
    let mut run = slow_starter();
    let expected = json_of(&run, RankBy::Execution)["rows"][2]["ci"].clone();
    execution_samples(&mut run).for_each(|samples| samples.round = None);
    let mut abandoned = execution_samples(&mut run).next().unwrap().clone();
    abandoned.values.iter_mut().for_each(|sample| sample.total *= 9.0);
    run.records.insert(0, Record::Samples(abandoned));
    assert_eq!(json_of(&run, RankBy::Execution)["rows"][2]["ci"], expected);
}

#[test]
fn a_timed_region_keeps_its_time() {
    let mut run = slow_starter();
    run.manifest.cases[0].timed_region = true;
    assert_eq!(json_of(&run, RankBy::Execution)["rows"], json_of(&run, RankBy::Process)["rows"]);
}

#[test]
fn a_run_without_the_split_is_refused() {
    let refusal = |run: &Run| Report::of_run(run).ranked_by(RankBy::Execution).unwrap_err().to_string();
    let mut run = slow_starter();
    execution_samples(&mut run).last().unwrap().values.pop();
    assert!(refusal(&run).contains("case0 on jit@1/baseline has no execution time"));
    assert_eq!(ranks(&json_of(&run, RankBy::Process)), json!([1, 2, 3]));
    let workers = Plan::new(&[(HOSTS[0], 2.0)], 1).measured(3).run("run").upgrade().unwrap();
    assert!(refusal(&workers).contains("paired protocol hold no start-up; leave the flag out"));
}

#[test]
fn the_runs_alone_of_format_2_scale_nothing_since_they_hold_waits_for_a_core() {
    let interleaved = slow_starter();
    let mut with_alone = interleaved.clone();
    let first = with_alone.samples().find(|samples| samples.metric == Metric::TIME).unwrap().values[2];
    with_alone
        .records
        .insert(0, Record::single(Metric::named("alone_ns"), first.row, Some(0), 0, first.value() * 2.0));
    let [before, after] =
        [&interleaved, &with_alone].map(|run| json_of(run, RankBy::Process)["rows"][2].clone());
    for figure in ["/slowdown", "/per_case/case0/ns", "/costs/run_ns", "/costs/startup_ns"] {
        assert_near(after.pointer(figure).unwrap(), before.pointer(figure).unwrap().as_f64().unwrap());
    }
}
