//! The report of `ffi`, from runs whose true figures are known, and from a real one.

// The runs go in through the released interface, so that it and the migration are tested too.
#![allow(deprecated)]

use std::{fs, path::Path};

use analysis::{
    ffi::{FORMAT_VERSION, Kind, Manifest, Record, Report, Run, Writer},
    run,
};
use serde_json::{Value, json};
use tempfile::TempDir;

const MEGABYTE: u32 = 1 << 17;
/// The machine's speed in each round, which pairing must cancel.
const DRIFT: [f64; 3] = [1.0, 3.0, 0.5];

/// A call with 100 ns each of producing and computing, and `copy` between them.
fn cell(host: &str, strategy: &str, copy: f64) -> Value {
    let phases = DRIFT.map(|drift| {
        let work = 100.0 * drift;
        json!({"produce": work, "encode": 0, "copy": copy * drift, "call": 0, "decode": 0, "compute": work})
    });
    json!({
        "host": host, "strategy": strategy, "end_to_end_ns": DRIFT.map(|drift| (200.0 + copy) * drift),
        "phases_ns": phases, "latencies": [[300, 98], [900, 2]], "memory_growth_bytes": 0,
    })
}

fn transfer(tokens: u32, cells: &[Value]) -> Value {
    json!({
        "record": "transfer", "tokens": tokens, "payload_bytes": tokens * 8 + 8, "clock_ns": 20, "waiting": 0,
        "memcpy_ns": DRIFT.map(|drift| 1000.0 * drift), "cells": cells,
    })
}

fn stored(records: impl IntoIterator<Item = Value>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let manifest = Manifest {
        kind: Kind::Ffi,
        format_version: FORMAT_VERSION,
        wasmgap_version: String::new(),
        created: String::new(),
        quick: true,
        machine: run::Machine::default(),
        tools: [].into(),
        jobs: Vec::new(),
    };
    let mut writer = Writer::create(folder.path(), &manifest).unwrap();
    for record in records.into_iter().chain([json!({"record": "end"})]) {
        writer.append(&serde_json::from_value::<Record>(record).unwrap()).unwrap();
    }
    folder
}

fn open(folder: &Path) -> Report {
    Report::new(&Run::open(folder).unwrap())
}

fn report(records: impl IntoIterator<Item = Value>) -> Value {
    serde_json::to_value(open(stored(records).path())).unwrap()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() / expected - 1.0).abs() < 1e-6, "{found} is not {expected}");
}

#[test]
fn a_row_has_the_true_figures_despite_drift() {
    let process = transfer(2048, &[cell("native", "zero-copy", 0.0), cell("wasmtime", "json", 600.0)]);
    let row = &report(vec![process; 3])["rows"][1];
    assert_eq!(
        json!([row["payload_bytes"], row["p50_ns"], row["p99_ns"], row["calls_timed"]]),
        json!([16392, 300, 900, 300])
    );
    assert_near(&row["end_to_end_ns"]["value"], 800.0);
    assert_near(&row["bytes_per_second"], 16392e9 / 800.0);
    assert_near(&row["slowdown"]["value"], 4.0);
    assert_near(&row["transfer_over_memcpy"]["value"], 0.6);
    assert_near(&row["boundary_share"], 1.0);
}

#[test]
fn advice_names_a_winner_only_beyond_the_noise() {
    let process = |tokens, raw_pointer| {
        let copies = [("json", 900.0), ("raw-pointer", raw_pointer), ("zero-copy", 100.0)];
        transfer(tokens, &copies.map(|(strategy, copy)| cell("wasmtime", strategy, copy)))
    };
    // Slower on average but not in every process; surely slower, but by 1%; and clearly slower.
    let sizes = [(7, [190.0, 80.0, 140.0]), (128, [103.0; 3]), (2048, [298.0, 300.0, 302.0])];
    let folder =
        stored(sizes.into_iter().flat_map(|(tokens, copies)| copies.map(|copy| process(tokens, copy))));
    let advice = &serde_json::to_value(open(folder.path())).unwrap()["advice"];
    assert_eq!(advice[0]["best"], json!(["raw-pointer", "zero-copy"]));
    assert_eq!(advice[1]["best"], json!(["raw-pointer", "zero-copy"]));
    assert_eq!(
        (&advice[2]["best"], &advice[2]["next"]["against"]),
        (&json!(["zero-copy"]), &json!("raw-pointer"))
    );
    assert_near(&advice[2]["json"]["ns"], 800.0);
    let text = open(folder.path()).document().to_markdown();
    assert!(text.contains("| wasmtime | 64 B to 1.01 KB | raw-pointer or zero-copy | json |"), "{text}");
    assert!(
        text.contains("| wasmtime | 16 KB | zero-copy | raw-pointer | 200 ns (40%) | 800 ns (73%) |"),
        "{text}"
    );

    assert_eq!(report([process(2048, 300.0)])["advice"][0]["best"].as_array().unwrap().len(), 3);
}

#[test]
fn each_check_can_fail() {
    let holds = |spoil: fn(&mut [Value; 2])| {
        let mut large = [cell("wasmtime", "raw-pointer", 1200.0), cell("wasmtime", "zero-copy", 15.0)];
        spoil(&mut large);
        let report =
            report([transfer(7, &[cell("wasmtime", "zero-copy", 10.0)]), transfer(MEGABYTE, &large)]);
        report["checks"].as_array().unwrap().iter().map(|check| check["holds"] == true).collect::<Vec<_>>()
    };
    assert_eq!(holds(|_| ()), [true; 4]);
    assert_eq!(holds(|cells| cells[0] = cell("wasmtime", "raw-pointer", 1400.0)), [false, true, true, true]);
    assert_eq!(holds(|cells| cells[1] = cell("wasmtime", "zero-copy", 50.0)), [true, false, true, true]);
    assert_eq!(
        holds(|cells| cells[0]["end_to_end_ns"] = json!(DRIFT.map(|drift| 1600.0 * drift))),
        [true, true, false, true]
    );
    assert_eq!(holds(|cells| cells[1]["memory_growth_bytes"] = json!(65536)), [true, true, true, false]);
}

#[test]
fn a_failed_process_fails_the_run_and_leaves_the_other_figures() {
    let failure =
        json!({"record": "failure", "experiment": {"transfer": {"tokens": 7}}, "reason": "it trapped"});
    let report = open(stored([failure, transfer(2048, &[cell("wasmtime", "json", 1.0)])]).path());
    assert!(report.has_failure());
    assert!(report.document().to_text().contains("a batch of 7 tokens: it trapped (1 process)"));
    assert_eq!(report.csv().to_csv().lines().count(), 2);
}

#[test]
fn a_cut_run_opens_and_a_damaged_one_is_refused() {
    let folder = stored([transfer(7, &[cell("wasmtime", "json", 1.0)])]);
    let samples = folder.path().join("samples.jsonl");
    let whole = fs::read_to_string(&samples).unwrap();
    fs::write(&samples, &whole[..whole.len() - 5]).unwrap();
    assert!(open(folder.path()).warnings()[0].contains("unfinished"));

    for (sound, damaged) in [("[201.0,", "["), ("[201.0,", "[-1.0,"), ("[[300,98],[900,2]]", "[]")] {
        fs::write(&samples, whole.replace(sound, damaged)).unwrap();
        assert!(Run::open(folder.path()).unwrap_err().to_string().contains("line 1"));
    }
}

#[test]
fn a_real_run_of_format_1_still_opens() {
    let report = open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/ffi-format-1"));
    assert!(!report.has_failure());
    let json = serde_json::to_value(&report).unwrap();
    let counts = ["rows", "advice", "empty_calls", "batching", "memory"]
        .map(|list| json[list].as_array().unwrap().len());
    assert_eq!(counts, [30, 4, 3, 15, 10]);
}
