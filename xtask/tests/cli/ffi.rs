//! `ffi` for real, and the other verbs on its runs.

use std::{collections::BTreeSet, fs, path::Path};

use crate::support::{Sandbox, rows, texts};

#[test]
fn a_quick_run_covers_every_host_and_strategy_and_report_prints_it_again() {
    let sandbox = Sandbox::new();
    let report = sandbox.json("ffi --quick", 0);
    let distinct = |field| Vec::from_iter(BTreeSet::from_iter(texts(rows(&report), field)));
    assert_eq!(distinct("host"), ["native", "wasm2c-tuned", "wasmtime"]);
    assert_eq!(distinct("strategy"), ["json", "messagepack", "postcard", "raw-pointer", "zero-copy"]);
    let sizes = BTreeSet::from_iter(rows(&report).iter().map(|row| row["payload_bytes"].as_u64().unwrap()));
    assert_eq!(Vec::from_iter(sizes), [64, 1032, 16_392, 1_048_584, 8_388_616]);
    assert_eq!(rows(&report).len(), 3 * 5 * 5);
    for row in rows(&report) {
        assert!((1..=row["p99_ns"].as_u64().unwrap()).contains(&row["p50_ns"].as_u64().unwrap()), "{row}");
        assert!(row["memory_growth_bytes"] == 0 && row["processes"] == 3, "{row}");
    }
    assert_eq!(texts(report["memory"].as_array().unwrap(), "trend"), ["flat"; 10]);
    assert_eq!(sandbox.json("report latest", 0), report);
    let comparison = sandbox.json("compare latest#wasmtime/zero-copy latest#wasmtime/json", 0);
    assert!(comparison["rows"][0]["ci"].is_array(), "{comparison}");
}

/// A sandbox with a stored run of `ffi`, named `old`.
fn with_stored_run() -> Sandbox {
    let sandbox = Sandbox::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../analysis/tests/fixtures/ffi-format-1");
    fs::create_dir(sandbox.path("old")).unwrap();
    for file in ["run.json", "samples.jsonl"] {
        fs::copy(fixture.join(file), sandbox.path("old").join(file)).unwrap();
    }
    sandbox
}

#[test]
fn a_stored_run_prints_in_every_format() {
    let sandbox = with_stored_run();
    let starts = [
        ("table", "How to pass a batch\n==="),
        ("markdown", "## How to pass a batch\n"),
        ("csv", "host,strategy,payload_bytes,p50_ns,"),
        ("json", "{\n  \"format_version\": 1,"),
    ];
    for (format, start) in starts {
        let printed =
            String::from_utf8(sandbox.run(&format!("report old --format {format}"), 0).stdout).unwrap();
        assert!(printed.starts_with(start), "{printed}");
    }
}

#[test]
fn its_rows_and_runs_can_be_compared() {
    let sandbox = with_stored_run();
    let rows = sandbox.json("compare old#wasmtime/zero-copy old#wasmtime/json", 0);
    assert!(rows["paired"] == true && rows["rows"][0]["cases"] == 2, "{rows}");
    assert!(rows["rows"][0]["per_case"]["transfer-2048"]["ratio"].as_f64().unwrap() > 2.0, "{rows}");

    let runs = sandbox.json("compare old old", 0);
    let ratios: Vec<_> = runs["rows"].as_array().unwrap().iter().map(|row| &row["ratio"]).collect();
    assert!(ratios.len() > 10 && ratios.iter().all(|&ratio| ratio == 1.0), "{runs}");
}

#[test]
fn what_cannot_be_done_with_such_a_run_is_explained() {
    let sandbox = with_stored_run();
    for words in ["bench --resume old", "report old old", "report old --study"] {
        assert!(sandbox.error(words).contains("old is a run of `ffi`"), "{words}");
    }
    assert!(sandbox.error("ffi --out old").contains("never overwritten"));
}
