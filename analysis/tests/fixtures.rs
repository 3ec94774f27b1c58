//! Real runs, one for each format version. Every release must open them whole. Never edit them.
// Format 1 also opens through the interface that was released with it.
#![allow(deprecated)]

use std::path::Path;

use analysis::{Report, StudyView, run::Run};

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
