//! Interpreters are ranked in a group of their own, and are never implausible.

// The plans are made with the released interface.
#![allow(deprecated)]

#[path = "support/plan.rs"]
mod plan;

use analysis::{Report, StudyView};
use plan::Plan;
use run_format::Execution;
use serde_json::{Value, json};

/// Hosts whose names start with `i` interpret. The others compile ahead of time.
fn report(rows: &[(&str, f64)]) -> Report {
    let mut run = Plan::new(rows, 4).measured(3).run("run").upgrade().unwrap();
    for row in run.manifest.rows.iter_mut().filter(|row| !row.is_native()) {
        let interprets = row.host.starts_with('i');
        row.execution = if interprets { Execution::Interpreter } else { Execution::AheadOfTime };
        row.runtime_bytes = interprets.then_some(500_000);
    }
    Report::of_run(&run)
}

#[test]
fn interpreters_have_their_own_ranks_and_a_table_with_their_costs() {
    let report = report(&[("i@1/baseline", 300.0), ("aot@1/baseline", 9.0), ("i@2/baseline", 8.0)]);
    let json = json!(report);
    let ranks: Value = json["rows"].as_array().unwrap().iter().map(|row| row["rank"].clone()).collect();
    assert_eq!(ranks, json!([1, 2, 2, 1]));
    assert_eq!(report.warnings(), [""; 0]);

    let csv = report.csv(StudyView::default()).to_csv();
    assert!(
        csv.contains(",execution,runtime_bytes,caveats\n") && csv.contains(",interpreter,500000,\n"),
        "{csv}"
    );

    let markdown = report.document(false, StudyView::default()).to_markdown();
    let tables: Vec<&str> = markdown.split("\n\n").filter(|block| block.starts_with("| Rank")).collect();
    let [compiled, interpreted] = tables[..] else { panic!("{markdown}") };
    assert!(compiled.contains("| 2 | aot@1") && !compiled.contains("i@"), "{compiled}");
    assert!(interpreted.contains("| Start-up | Peak memory | Runtime size |"), "{interpreted}");
    assert!(
        interpreted.contains("| 1 | i@2/baseline | 8.000 |") && interpreted.contains("500 kB"),
        "{interpreted}"
    );
}

#[test]
fn an_interpreter_does_not_excuse_compiled_code_that_is_as_slow() {
    let warnings = report(&[("aot@1/baseline", 70.0), ("i@1/baseline", 60.0)]).warnings();
    assert!(
        matches!(&warnings[..], [only] if only.starts_with("aot@1/baseline is implausibly")),
        "{warnings:?}"
    );
}
