//! `report`, as a user runs it.

use std::fs;

use analysis::run::{Ending, Record, Status};
use serde_json::{Value, json};

use crate::{plan::Plan, support::Sandbox, sweep::sweep};

/// What `report` prints when it has no warning.
fn report(sandbox: &Sandbox, arguments: &str, status: i32) -> String {
    let output = sandbox.run(&format!("report {arguments}"), status);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    String::from_utf8(output.stdout).unwrap()
}

/// A run with something for every section.
fn eventful() -> Plan {
    let rows = [("jit@4.1/wide", 2.0), ("aot@1.0/wide", 1.25), ("flaky@2/wide", 1.1), ("old@1/wide", 1.0)];
    let mut plan = Plan::new(&rows, 4).without(5, Status::Unsupported);
    plan.manifest.request.quick = true;
    plan.manifest.request.precision = Some(0.001);
    plan.manifest.workload.notes = vec!["A note on the workload.".to_owned()];
    plan.manifest.cases[3].excluded = Some("it does nothing in wasm".to_owned());
    plan.manifest.rows[2].tools.insert("jit".to_owned(), "4.1".to_owned());
    plan.manifest.rows[3].rewrites = vec!["lower-wide".to_owned()];
    plan.manifest.rows[3].notes = vec!["A note on the row.".to_owned()];
    let mut plan = plan.measured(3).failing(4, 1, Status::Timeout);
    *plan.records.last_mut().unwrap() = Record::End { ending: Ending::TimeBudgetSpent };
    plan
}

#[test]
fn every_format_shows_the_run_and_a_failed_row_exits_with_1() {
    let sandbox = Sandbox::new();
    eventful().write(&sandbox.path("run"));
    let printed = |flags: &str| report(&sandbox, &format!("run {flags}"), 1);
    insta::assert_snapshot!("table", printed("--per-case"));
    insta::assert_snapshot!("markdown", printed("--format markdown"));

    let csv = printed("--format csv");
    assert!(csv.contains("\naot@1.0/wide,aot,1.0,wide,lower-wide,overall,,ok,2,1.2"), "{csv}");
    assert!(
        csv.contains(
            "\nflaky@2/wide,flaky,2,wide,,case,case1,timeout,,,,,,,it broke,the quick set,,,,,,,,,\n"
        ),
        "{csv}"
    );

    let json: Value = serde_json::from_str(&printed("--format json")).unwrap();
    let fields =
        |value: &Value, names: &[&str]| -> Value { names.iter().map(|name| value[name].clone()).collect() };
    assert_eq!(
        fields(&json, &["format_version", "run", "protocol", "reference"]),
        json!([1, "run", "paired", "native"])
    );
    let row = &json["rows"][2];
    assert_eq!(
        fields(row, &["id", "host", "version", "variant", "rewrites", "status", "cases"]),
        json!(["aot@1.0/wide", "aot", "1.0", "wide", ["lower-wide"], "ok", 3])
    );
    let case = &row["per_case"]["case0"];
    let figures = [&row["slowdown"], &row["ci"][0], &row["ci"][1], &case["slowdown"]];
    let figures = figures.map(|figure| (figure.as_f64().unwrap() * 100.0).round() / 100.0);
    assert_eq!(figures, [1.25, 1.24, 1.26, 1.25]);
    assert_eq!(case["ns"].as_f64().unwrap().round(), 125_000.0);
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::new();
    Plan::new(&[("=<b>x|y\x1b/wide", 2.0)], 1).measured(3).write(&sandbox.path("run"));
    let printed = |format: &str| report(&sandbox, &format!("run --format {format}"), 0);
    assert!(printed("csv").contains("\n'=<b>x|y"));
    assert!(printed("markdown").contains(r"| =&lt;b&gt;x\|y"));
    assert!(!printed("table").contains('\x1b'));
}

#[test]
fn latest_is_the_run_created_last() {
    let sandbox = Sandbox::new();
    let refusal = sandbox.run("report latest", 2);
    assert!(
        refusal.stdout.is_empty() && String::from_utf8_lossy(&refusal.stderr).contains("run `bench` first")
    );

    let runs = sandbox.path("wasmgap-runs");
    for (name, year) in [("a", 2024), ("b", 2026), ("c", 2025)] {
        let mut plan = Plan::new(&[], 1).measured(3);
        plan.manifest.created = format!("{year}-01-01T00:00:00Z");
        plan.write(&runs.join(name));
    }
    fs::create_dir(runs.join("empty")).unwrap();
    assert_eq!(sandbox.json("report latest", 0)["run"], "wasmgap-runs/b");
}

#[test]
fn shards_merge_and_warnings_go_to_standard_error() {
    let sandbox = Sandbox::new();
    for index in [1, 3] {
        Plan::new(&[], 3).shard(index, 3).measured(3).write(&sandbox.path(&index.to_string()));
    }
    let outcome = sandbox.run("report 1 3 --format json", 0);
    assert!(outcome.stderr.starts_with(b"warning: missing shards: 2 of 3"));
    assert_eq!(serde_json::from_slice::<Value>(&outcome.stdout).unwrap()["rows"][0]["cases"], 2);
}

/// Writes a sweep in two parts, `jits` and `aot`, with something for each of the study's tables.
fn write_sweep(sandbox: &Sandbox) {
    let jits = sweep(&[
        ("node@2024.1/baseline", 4.0),
        ("node@2026.1/baseline", 3.0),
        ("node@2026.1/wide", 1.0),
        ("wasmtime@2024.2/baseline", 3.0),
        ("wasmtime@2026.2/baseline", 2.5),
        ("wasmtime@2026.2/lime1", 2.4),
        ("wasmtime@2026.2/wide", 1.5),
        ("wasmtime@9/baseline", 2.75),
    ]);
    let mut aot =
        sweep(&[("wamr@2024.3/baseline", 2.0), ("wamr@2026.3/baseline", 1.75), ("mine@dev/wide", 1.25)]);
    aot.manifest.request.quick = true;
    jits.without(4, Status::Unsupported)
        .measured(3)
        .failing(2, 1, Status::Failed)
        .write(&sandbox.path("jits"));
    aot.measured(3).write(&sandbox.path("aot"));
}

#[test]
fn the_study_joins_the_parts_of_a_sweep() {
    let sandbox = Sandbox::new();
    write_sweep(&sandbox);
    sandbox.expect_error("report jits aot", "`--study`");

    let text = report(&sandbox, "jits aot --with-article", 1);
    let study = text.find("The study's tables").unwrap()..text.find("Machine and versions").unwrap();
    insta::assert_snapshot!("study", text[study]);
}

#[test]
fn the_articles_figures_appear_only_when_asked_for() {
    let sandbox = Sandbox::new();
    write_sweep(&sandbox);
    let printed = |view: &str, format: &str| report(&sandbox, &format!("aot {view} --format {format}"), 0);
    for format in ["table", "markdown", "json", "csv"] {
        assert!(!printed("--study", format).contains("2.4.4"), "{format}");
        assert!(printed("--with-article", format).contains("2.4.4"), "{format}");
    }
    assert!(printed("--with-article", "csv").contains(",wamr,2026,2.4.4,ok,1.57,\n"));
    let json = sandbox.json("report aot --with-article", 0);
    assert!(json["article"]["credit"].as_str().unwrap().starts_with("Frank Denis"));
    assert_eq!(json["study"]["hosts"][0]["trend"]["verdict"], "faster");
}
