//! Real runs, one for each format version. Every release must open them whole. Never edit them.
// Format 1 also opens through the interface that was released with it.
#![allow(deprecated)]

use std::path::Path;

use analysis::{Report, StudyView, run::Run};
use run_format::{Role, Writer};

#[test]
fn a_run_of_format_1_opens_whole() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    let run = Run::open(&folder).unwrap();
    let lines = std::fs::read_to_string(folder.join("samples.jsonl")).unwrap().lines().count();
    assert_eq!(run.records.len(), lines);

    let report = serde_json::to_value(Report::new(&run).json(StudyView::default())).unwrap();
    let rows = report["rows"].as_array().unwrap();
    assert!(rows.iter().all(|row| row["status"] == "ok" && row["cases"] == 20));
    let slowdowns: Vec<String> =
        rows.iter().map(|row| format!("{:.2}", row["slowdown"].as_f64().unwrap())).collect();
    assert_eq!(slowdowns, ["1.00", "1.17", "3.22", "1.87", "2.76", "1.90", "2.21", "1.60"]);
}

fn fixture(name: &str) -> run_format::Run {
    run_format::Run::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

#[test]
fn a_run_of_format_2_opens_whole() {
    let run = fixture("format-2");
    assert_eq!(run.records.len(), 541);
    let report = serde_json::to_value(Report::of_run(&run).json(StudyView::default())).unwrap();
    let slowdowns = report["rows"].as_array().unwrap().iter().map(|row| row["slowdown"].as_f64().unwrap());
    let slowdowns: Vec<String> = slowdowns.map(|slowdown| format!("{slowdown:.2}")).collect();
    assert_eq!(slowdowns, ["1.00", "1.20", "3.20", "1.89", "2.56", "1.76", "1.40", "1.20"]);
}

#[test]
fn a_gated_run_of_format_3_opens_whole() {
    let run = fixture("format-3");
    assert_eq!(run.records.len(), 104);
    let report = serde_json::to_value(Report::of_run(&run).json(StudyView::default())).unwrap();
    let slowdowns = report["rows"].as_array().unwrap().iter().map(|row| row["slowdown"].as_f64().unwrap());
    let slowdowns: Vec<String> = slowdowns.map(|slowdown| format!("{slowdown:.2}")).collect();
    assert_eq!(slowdowns, ["1.00", "1.36", "2.51", "3.38"]);
    let comparison = serde_json::to_value(analysis::Comparison::of_builds(&run)).unwrap();
    let reason = "wasmtime@46.0.1/baseline/head is 33.4% slower in the execution of primes, over 4 layouts of its code";
    assert_eq!(comparison["gate"]["reasons"], serde_json::json!([reason]));
}

#[test]
fn a_run_of_ffi_in_format_2_opens_whole() {
    let run = fixture("ffi-format-2");
    assert_eq!(run.records.len(), 670);
    let report = serde_json::to_value(analysis::ffi::Report::of_run(&run)).unwrap();
    assert_eq!(report["rows"].as_array().unwrap().len(), 15 * 5);
    assert_eq!(report["memory"].as_array().unwrap().len(), 10);
}

#[test]
fn the_migration_types_the_rows_and_loses_no_record() {
    let migrated = fixture("format-1");
    let roles: Vec<Role> = migrated.manifest.rows.iter().map(|row| row.role).collect();
    assert_eq!(roles[..3], [Role::Reference, Role::Portable, Role::Subject]);
    assert_eq!(roles.last(), Some(&Role::Control));
    assert_eq!(Run::downgrade(&migrated).unwrap().records, Run::open(&migrated.path).unwrap().records);
}

#[test]
fn an_interrupted_run_of_format_1_opens_and_says_why_it_cannot_resume() {
    let (whole, folder) = (fixture("format-1"), tempfile::tempdir().unwrap());
    let samples = std::fs::read(whole.path.join("samples.jsonl")).unwrap();
    std::fs::copy(whole.path.join("run.json"), folder.path().join("run.json")).unwrap();
    std::fs::write(folder.path().join("samples.jsonl"), &samples[..samples.len() / 2]).unwrap();

    let run = run_format::Run::open(folder.path()).unwrap();
    assert!(!run.records.is_empty() && whole.records.starts_with(&run.records));
    let refusal = Writer::resumable(folder.path()).unwrap_err().to_string();
    assert!(refusal.contains("it has run format 1") && refusal.contains("start a new run"), "{refusal}");
}
