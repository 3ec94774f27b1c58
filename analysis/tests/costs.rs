//! Whole costs, the break-even and throughput, from made-up samples whose answers are known.

// The runs go in through the released interface, so that it and the migration are tested too.
#![allow(deprecated)]

#[path = "support/plan.rs"]
mod plan;

use std::{collections::HashMap, path::Path};

use analysis::{
    Comparison, Page, Report, Side, StudyView,
    run::{Compilation, Execution, Programs, Protocol, Record, Run, Status, Work},
};
use plan::Plan;
use run_format::Caveat;
use serde_json::{Value, json};

const WASM2C: usize = 2;

fn json_of(plan: Plan) -> Value {
    serde_json::to_value(Report::new(&plan.run("run")).json(StudyView::IfSeveralYears)).unwrap()
}

fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 1e-3, "{value} is not {expected}");
}

/// Two programs that take 0.1 and 0.2 ms natively, of which a tenth is start-up on every engine.
fn whole(rows: &[(&str, f64)], has_native: bool) -> Plan {
    let mut plan = Plan::new(rows, 2).measured(6);
    plan.manifest.protocol = Protocol::WholeProcess;
    let natives = Vec::from_iter(has_native.then(|| "app".to_owned()));
    plan.manifest.request.programs = Some(Programs { natives, ..Programs::default() });
    let mut executions = Vec::new();
    for record in &plan.records {
        let &Record::Round { case, process, ref slices, .. } = record else { continue };
        for slice in slices {
            let wall_ns = slice.ns / u64::from(slice.iterations);
            let execution_ns = (slice.row >= WASM2C).then_some(wall_ns / 10 * 9);
            let execution =
                Execution { wall_ns, execution_ns, peak_bytes: 5000 - case as u64, exit_status: 0 };
            executions.push(Record::Execution { row: slice.row, case, process, execution });
        }
    }
    plan.records.extend(executions);
    plan
}

fn compiled(mut plan: Plan, row: usize, cpu_seconds: f64) -> Plan {
    plan.manifest.rows[row].compilation = Some(Compilation { cpu_seconds, artifact_bytes: 1234 });
    plan.manifest.rows[row].precompiled = true;
    plan
}

#[test]
fn the_break_even_is_the_extra_compile_over_the_saving() {
    let rows =
        [("wasm2c/wide", 2.0), ("aot/wide", 3.0), ("jit/wide", 4.0), ("quick/wide", 1.5), ("twin/wide", 2.0)];
    let report = json_of(compiled(compiled(whole(&rows, true), WASM2C, 3.0), 3, 1.5));
    let costs = &report["rows"][1]["costs"];
    assert_near(&costs["run_ns"], 6e5);
    assert_near(&costs["startup_ns"], 6e4);
    assert_near(&costs["execution_ns"], 5.4e5);
    assert_eq!((&costs["peak_memory_bytes"], &costs["artifact_bytes"]), (&json!(5000), &json!(1234)));
    assert!(report["rows"][0]["costs"]["startup_ns"].is_null());

    let lines = report["break_even"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(lines.iter().map(|line| &line["outcome"])),
        ["pays-off", "pays-off", "never", "unsure"]
    );
    assert_near(&lines[0]["runs"], 1.5 / 3e-4);
    assert_near(&lines[1]["runs"], 3.0 / 6e-4);
    assert!(lines[0]["ci"][0].as_u64() < Some(5000) && lines[0]["ci"][1].as_u64() > Some(5000));
    assert!(report["warnings"].to_string().contains("too short to measure well: case0, case1"));
}

#[test]
fn without_native_the_reference_is_the_fastest_row_that_has_every_case() {
    let plan = whole(&[("lacking", 0.1), ("wrong", 0.2), ("fastest", 0.5)], false);
    let report = json_of(plan.failing(2, 0, Status::Timeout).failing(3, 1, Status::WrongOutput));
    assert_eq!((&report["reference"], &report["relative_to_fastest"]), (&json!("fastest"), &json!(true)));
    assert_near(&report["rows"][0]["slowdown"], 2.0);
    assert_near(&report["control"]["ratio"], 1.0);
    assert!(report["rows"][1]["costs"].is_null());
}

#[test]
fn the_reference_is_ranked_first_when_times_and_paired_ratios_disagree() {
    // Row 2 loses two rounds of three, but has the lower median time.
    let times = |row| if row == 2 { [1.1, 1.5, 3.3] } else { [1.0, 2.0, 3.0] };
    let mut plan = whole(&[("rival", 1.0)], false);
    plan.records.clear();
    let report = json_of(plan.measured_with(3, |turn| times(turn.row)[turn.round as usize]));
    assert_eq!((&report["rows"][0]["id"], &report["rows"][0]["rank"]), (&report["reference"], &json!(1)));
}

#[test]
fn a_warmed_jit_has_no_total_and_so_no_break_even() {
    let mut plan =
        compiled(Plan::new(&[("wasm2c/wide", 2.0), ("jit/wide", 3.0)], 2).measured(3), WASM2C, 3.0);
    for (row, process) in (0..4).flat_map(|row| (0..3).map(move |process| (row, process))) {
        plan.records.extend([1000, 2000, 90_000].map(|ns| Record::StartUp { row, process, ns }));
        plan.records.push(Record::Memory { row, process, peak_bytes: 7000 + u64::from(process) });
    }
    let report = json_of(plan);
    assert_near(&report["rows"][1]["costs"]["run_ns"], 6e5 + 2000.0);
    assert_eq!(report["rows"][1]["costs"]["peak_memory_bytes"], 7001);
    assert_near(&report["rows"][2]["costs"]["execution_ns"], 9e5);
    assert!(report["rows"][2]["costs"]["run_ns"].is_null());
    assert_eq!(report["break_even"], json!([]));
}

#[test]
fn throughput_counts_every_operation_of_an_iteration() {
    let mut plan = Plan::new(&[("wasm2c/wide", 2.0)], 2).measured(3);
    plan.manifest.cases[0].work = Some(Work { operations: 1000, bytes: Some(64) });
    plan.manifest.cases[1].work = Some(Work { operations: 1, bytes: None });
    let text = Report::new(&plan.run("run")).document(false, StudyView::IfSeveralYears).to_text();
    for figure in ["640 MB/s", "320 MB/s", "5000 op/s", "2500 op/s"] {
        assert!(text.contains(figure), "{figure} in {text}");
    }
}

fn noted(mut plan: Plan, row: usize, caveat: Caveat) -> Plan {
    plan.manifest.rows[row].notes.push(caveat.note().to_owned());
    plan
}

/// The Markdown, and the chart of each name.
fn shown(plan: Plan) -> (String, HashMap<String, String>) {
    let part = Report::new(&plan.run("run")).page_part(true, StudyView::IfSeveralYears);
    (part.to_markdown(), Page(vec![part]).charts().into_iter().collect())
}

#[test]
fn a_row_that_skips_a_trap_is_marked_in_every_table_and_chart() {
    let plan = whole(&[("wasm2c/wide", 2.0), ("lax/wide", 3.0)], true);
    let plan = noted(compiled(compiled(plan, WASM2C, 3.0), 3, 1.5), 3, Caveat::SkipsUnusedLoadTrap);
    let (markdown, charts) = shown(plan.clone());
    let lines = || markdown.lines().filter(|line| line.starts_with('|') && line.contains("lax/wide"));
    assert!(lines().count() > 5 && lines().all(|line| line.contains("lax/wide ‡")), "{markdown}");
    assert!(markdown.contains("- ‡ Does not trap") && !markdown.contains("wasm2c/wide ‡"));
    for chart in [&charts["ranking"], &charts["compile-time"]] {
        assert!(chart.contains("lax/wide ‡") && chart.contains("‡ Does not trap"), "{chart}");
    }
    assert_eq!(json_of(plan.clone())["rows"][2]["caveats"], json!(["skips-unused-load-trap"]));

    let run = plan.run("run");
    let csv = Report::new(&run).csv(StudyView::WithArticle).to_csv();
    assert!(
        csv.lines().all(|line| line.starts_with("lax/wide,") == line.ends_with(",skips-unused-load-trap"))
    );
    let [a, b] = ["wasm2c", "lax"].map(|row| Side { run: &run, row: Some(row) });
    let comparison = Comparison::new(a, b, None).unwrap().document(false).to_text();
    assert!(comparison.contains("wasm2c/wide → lax/wide ‡") && comparison.contains("‡ Does not trap"));
}

#[test]
fn a_slow_build_marks_a_slowdown_that_includes_start_up() {
    let plan = noted(whole(&[("slow/wide", 2.0)], true), 2, Caveat::LightlyOptimisedBuild);
    let (markdown, charts) = shown(plan);
    assert!(markdown.contains("| 2 | slow/wide § | 2.000 |") && charts["ranking"].contains("slow/wide §"));
}

#[test]
fn the_stored_run_marks_wasmers_costs_and_not_its_speed() {
    let run = Run::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../results/libsodium")).unwrap();
    let report = Report::new(&run);
    let part = report.page_part(false, StudyView::IfSeveralYears);
    let markdown = part.to_markdown();
    let lines_of = |heading: &str| {
        let section = markdown.split("## ").find(|section| section.starts_with(heading)).unwrap();
        section.lines().filter(|line| line.starts_with('|'))
    };
    // In the whole cost they are on the compile time, the start-up and the total.
    for (heading, marks) in [("libsodium", 0), ("Whole cost", 3), ("Break-even", 1)] {
        assert!(lines_of(heading).any(|line| line.contains("wasmer")), "{heading}");
        for line in lines_of(heading) {
            // Wasmer 4 compiles at every start, so it has neither a compile time nor a total.
            let marks = if line.contains("@4.3.2") { marks.min(1) } else { marks };
            assert_eq!(line.matches('§').count(), if line.contains("wasmer") { marks } else { 0 }, "{line}");
        }
    }
    let charts: HashMap<String, String> = Page(vec![part]).charts().into_iter().collect();
    assert!(charts["compile-time"].contains("wasmer-llvm@7.1.0/wide ‡§") && !charts["ranking"].contains('§'));
    let json = serde_json::to_value(report.json(StudyView::IfSeveralYears)).unwrap();
    for pair in json["break_even"].as_array().unwrap() {
        let (against, caveats) = (pair["against"].as_str().unwrap(), &pair["against_caveats"]);
        let mut expected = Vec::new();
        if against.starts_with("wamr") || against.starts_with("wasmer-llvm") {
            expected.push("skips-unused-load-trap");
        }
        if against.starts_with("wasmer") {
            expected.push("lightly-optimised-build");
        }
        assert_eq!(caveats, &json!(expected), "{pair}");
    }
}
