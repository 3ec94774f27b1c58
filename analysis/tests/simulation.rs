//! The statistics against a simulated machine, where the truth is known. `--nocapture` shows the rates.

// The runs go in through the released interface, so that it and the migration are tested too.
#![allow(deprecated)]

#[path = "support/noise.rs"]
mod noise;
#[path = "support/plan.rs"]
mod plan;

use analysis::{Comparison, GateOutcome, Report, Side, run::Run};
use noise::Noise;
use plan::Plan;
use run_format::Record;
use serde_json::Value;

const TRIALS: u64 = 1000;
const SLOWDOWN: f64 = 1.5;
const CASES: usize = 8;
/// No luck is shared, so the heavy cases' outliers are most of the error.
const SPIKY: Noise = Noise { process: 0.0, cell: 0.003, slice: 0.01, outliers: 0.1, ..Noise::TYPICAL };

/// Two cases are heavy, and get one and two rounds. The rest get the fewest that a median needs.
fn plan(rows: &[(&str, f64)]) -> Plan {
    let mut plan = Plan::new(rows, CASES);
    plan.rounds = (0..CASES as u32).map(|case| if case % 6 == 0 { 1 + case / 6 % 2 } else { 3 }).collect();
    // The control takes time, and changes no figure here.
    plan.without(plan::CONTROL, analysis::run::Status::Unsupported)
}

fn one_row() -> Plan {
    plan(&[("engine/wide", SLOWDOWN)])
}

fn share(trials: u64, happened: impl Fn(u64) -> bool) -> f64 {
    (0..trials).filter(|&seed| happened(seed)).count() as f64 / trials as f64
}

fn assert_covers(what: &str, report: impl Fn(u64) -> Report) {
    let covers = |figure: &Value| {
        let [low, high] = [0, 1].map(|end| figure["ci"][end].as_f64().unwrap());
        f64::from(u8::from((low..=high).contains(&SLOWDOWN)))
    };
    let (mut overall, mut per_case, mut width) = (0.0, 0.0, 0.0);
    for seed in 0..TRIALS {
        let report = report(seed);
        let row = &serde_json::to_value(&report).unwrap()["rows"][1];
        overall += covers(row) / TRIALS as f64;
        per_case += row["per_case"].as_object().unwrap().values().map(covers).sum::<f64>()
            / (TRIALS as f64 * CASES as f64);
        width += report.widest_interval().unwrap() / TRIALS as f64;
    }
    println!("{what}: coverage {overall:.3} overall and {per_case:.3} per case; mean half-width {width:.4}");
    assert!((0.93..=0.98).contains(&overall), "{what}: overall coverage is {overall}");
    assert!((0.93..=0.98).contains(&per_case), "{what}: coverage per case is {per_case}");
}

fn raises_alarm(a: Side, b: Side) -> bool {
    let json = serde_json::to_string(&Comparison::new(a, b, None).unwrap()).unwrap();
    assert!(json.contains(r#""verdict":"#));
    json.contains(r#""verdict":"faster""#) || json.contains(r#""verdict":"slower""#)
}

fn assert_few_alarms(what: &str, alarm: impl Fn(u64) -> bool) {
    let rate = share(TRIALS, alarm);
    println!("{what}: false alarms on {rate:.3} of identical pairs");
    assert!(rate <= 0.05, "{what}: the rate of false alarms is {rate}");
}

fn whole(run: &Run) -> Side<'_> {
    Side { run, row: None }
}

#[test]
fn intervals_cover_the_truth() {
    for processes in [3, 5] {
        assert_covers(&format!("{processes} processes"), |seed| {
            Report::new(&Noise::TYPICAL.measure(one_row(), processes, seed).run("run"))
        });
    }
}

#[test]
fn intervals_cover_the_truth_when_outliers_dominate() {
    assert_covers("spiky", |seed| Report::new(&SPIKY.measure(one_row(), 5, seed).run("run")));
}

#[test]
fn intervals_of_merged_shards_cover_the_truth() {
    assert_covers("two shards", |seed| {
        let shards = [(1, 3), (2, 5)].map(|(index, processes)| {
            Noise::TYPICAL
                .measure(one_row().shard(index, 2), processes, 2 * seed + u64::from(index))
                .run("run")
        });
        Report::merge(&shards).unwrap()
    });
}

#[test]
fn intervals_cover_the_truth_when_a_run_stops_once_they_are_narrow() {
    // Stopping misleads most where the wanted precision is reached after a few passes, but not at once.
    for luck in [0.006, 0.012] {
        let rate = share(TRIALS, |seed| {
            let noise = Noise { process: luck, cell: 0.0, slice: 0.0, outliers: 0.0, ..Noise::TYPICAL };
            let plan = Plan::new(&[("engine/wide", SLOWDOWN)], 1);
            let mut run = noise.measure(plan, 20, seed).run("run").upgrade().unwrap();
            run.manifest.request.sufficient_precision = Some(0.01);
            let all = std::mem::take(&mut run.records);
            for (passes, pass) in
                (1..).zip(all.split_inclusive(|record| matches!(record, Record::Pass { .. })))
            {
                run.records.extend_from_slice(pass);
                if passes >= 4 && Report::of_run(&run).widest_interval().unwrap() <= 0.01 {
                    break;
                }
            }
            let ci = &serde_json::to_value(Report::of_run(&run)).unwrap()["rows"][1]["ci"];
            (ci[0].as_f64().unwrap()..=ci[1].as_f64().unwrap()).contains(&SLOWDOWN)
        });
        println!("stopping at ±1%, with {luck} of luck: coverage {rate:.3}");
        assert!(rate >= 0.945, "with {luck} of luck, the coverage is {rate}");
    }
}

#[test]
fn identical_runs_seldom_raise_an_alarm() {
    let two_rows = plan(&[("engine/baseline", 2.5), ("engine/wide", SLOWDOWN)]);
    let designs =
        [("one row", one_row(), [5, 5]), ("two rows", two_rows, [3, 3]), ("unequal", one_row(), [3, 10])];
    for (what, plan, [in_a, in_b]) in designs {
        assert_few_alarms(what, |seed| {
            let a = Noise::TYPICAL.measure(plan.clone(), in_a, 2 * seed).run("a");
            let b = Noise::TYPICAL.measure(plan.clone(), in_b, 2 * seed + 1).run("b");
            raises_alarm(whole(&a), whole(&b))
        });
    }
}

#[test]
fn identical_rows_of_one_run_seldom_raise_an_alarm() {
    assert_few_alarms("paired rows", |seed| {
        let twins = plan(&[("engine/wide", SLOWDOWN), ("engine/wide~2", SLOWDOWN)]);
        let run = &Noise::TYPICAL.measure(twins, 5, seed).run("run");
        raises_alarm(Side { run, row: Some("engine/wide") }, Side { run, row: Some("engine/wide~2") })
    });
}

#[test]
fn the_gate_tells_ten_percent_from_no_change() {
    // Power depends on size, so this one is as large as a `--quick` run.
    let measure = |slowdown: f64, seed| {
        let mut plan = Plan::new(&[("engine/wide", slowdown)], 20);
        plan.rounds = [vec![1; 2], vec![2; 2], vec![8; 16]].concat();
        Noise::TYPICAL.measure(plan, 5, seed).run("run")
    };
    let shares = |factor: f64| {
        let outcomes = Vec::from_iter((0..200).map(|seed| {
            let (a, b) = (measure(SLOWDOWN, 2 * seed), measure(SLOWDOWN * factor, 2 * seed + 1));
            Comparison::new(whole(&a), whole(&b), None).unwrap().gate(0.05, false)
        }));
        [GateOutcome::Passed, GateOutcome::Failed]
            .map(|wanted| outcomes.iter().filter(|&&outcome| outcome == wanted).count() as f64 / 200.0)
    };
    let ([_, unchanged_fails], [slower_passes, slower_fails]) = (shares(1.0), shares(1.1));
    println!(
        "a 5% gate fails {unchanged_fails:.3} of unchanged runs, and {slower_fails:.3} of runs 10% slower"
    );
    assert_eq!([unchanged_fails, slower_passes], [0.0, 0.0]);
    // `compare` cannot measure on, so the rest stay undecided.
    assert!(slower_fails >= 0.75);
}
