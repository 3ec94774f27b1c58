//! The gate on real modules. The slowdowns are so gross, and the thresholds so wide, that no machine's noise matters.
//! `analysis/tests/gate.rs` has the fine distinctions, on a simulated machine.

use std::fs;

use serde_json::Value;

use crate::support::Sandbox;

const GATE: &str =
    "bench --hosts wasmtime --build old=old.wasm --build new=new.wasm --fail-if-slower 200% --out run";

const IMPORTS_AND_HELPERS: &str = r#"
    (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
    (memory (export "memory") 1)
    (data (i32.const 512) "\08\02\00\00\09\00\00\00no input\n")
    (func $spin (param $n i32) (local $x i32)
      (loop (local.set $x (i32.add (i32.mul (local.get $x) (local.get $x)) (local.get $n)))
        (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
      (i32.store (i32.const 1024) (local.get $x)))
    (func $sleep (param $ns i64)
      (i32.store (i32.const 216) (i32.const 1))
      (i64.store (i32.const 224) (local.get $ns))
      (drop (call $poll (i32.const 200) (i32.const 304) (i32.const 1) (i32.const 400))))
    (func $complain (drop (call $write (i32.const 2) (i32.const 512) (i32.const 1) (i32.const 400))) (call $exit (i32.const 1)))"#;

fn builds(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, fields) in [("old.wasm", old), ("new.wasm", new)] {
        let module = wat::parse_str(format!("(module {IMPORTS_AND_HELPERS} {fields})")).unwrap();
        fs::write(sandbox.path(name), module).unwrap();
    }
    sandbox
}

fn reasons(report: &Value) -> String {
    report["comparison"]["gate"]["reasons"].to_string()
}

#[test]
fn one_slower_case_fails_after_every_layout_was_measured_and_the_run_resumes() {
    let library = |rounds: u32| {
        format!(
            r#"(func (export "same") (call $spin (i32.const 1000)))
               (func (export "changed") (call $spin (i32.const {rounds})))"#
        )
    };
    let sandbox = builds(&library(1000), &library(50_000));
    let report = sandbox.json(&format!("{GATE} --invoke same() --invoke changed()"), 1);
    assert!(reasons(&report).contains("slower on changed(), over 4 layouts"), "{}", reasons(&report));
    let mut layouts =
        Vec::from_iter(sandbox.records("run").iter().filter_map(|record| record["layout"].as_u64()));
    layouts.truncate(8);
    assert_eq!(layouts, [0, 1, 2, 3, 0, 1, 2, 3]);

    let samples = sandbox.path("run/samples.jsonl");
    let text = fs::read_to_string(&samples).unwrap();
    fs::write(&samples, &text[..text.find(r#""layout":2"#).unwrap()]).unwrap();
    assert!(
        reasons(&sandbox.json("report run", 2)).contains("before other layouts of its code were measured")
    );
    assert!(reasons(&sandbox.json("bench --resume run", 1)).contains("over 4 layouts"));
}

#[test]
fn a_librarys_start_up_is_gated() {
    let library = |rounds: u32| {
        format!(
            r#"(func (export "f") (call $spin (i32.const 1000))) (func $s (call $spin (i32.const {rounds}))) (start $s)"#
        )
    };
    let report = builds(&library(1), &library(60_000_000)).json(&format!("{GATE} --invoke f()"), 1);
    assert!(reasons(&report).contains("slower in its start-up"), "{}", reasons(&report));
}

#[test]
fn a_sleep_counts_even_when_the_builds_are_interleaved() {
    let program =
        |rest: &str| format!(r#"(func (export "_start") (call $spin (i32.const 15000000)) {rest})"#);
    let sandbox = builds(&program(""), &program("(call $sleep (i64.const 300000000))"));
    let report = sandbox.json(&format!("{GATE} --turn 4ms"), 1);
    assert!(report["schedules"][0]["turn_seconds"].is_number(), "{report:#}");
    assert!(reasons(&report).contains("slower"), "{}", reasons(&report));
}

#[test]
fn two_builds_that_only_print_an_error_are_not_ranked_or_passed() {
    let program = r#"(func (export "_start") (call $complain))"#;
    let sandbox = builds(program, program);
    let report = sandbox.json(GATE, 1);
    let reason = report["rows"][0]["reason"].as_str().unwrap();
    assert!(
        reason.contains("prints only an error: no input") && reason.contains("--exit-status 1"),
        "{reason}"
    );
    assert_eq!(report["comparison"]["gate"]["outcome"], "undecided");
    let declared = sandbox.json(&format!("{GATE}2 --exit-status 1"), 0);
    assert!(!declared["warnings"].to_string().contains("exited with"), "{declared}");
}

#[test]
fn a_gate_that_runs_out_of_time_says_what_would_settle_it() {
    let program = |rounds: u32| format!(r#"(func (export "_start") (call $spin (i32.const {rounds})))"#);
    let report = builds(&program(1000), &program(1001)).json(&format!("{GATE} --time-budget 1ms"), 2);
    assert!(reasons(&report).contains("only 3 of the 24 processes"), "{}", reasons(&report));
    assert!(reasons(&report).contains("--time-budget"), "{}", reasons(&report));
}

#[test]
fn a_shards_compile_cost_is_that_of_its_own_cases() {
    let program = |rounds: u32| format!(r#"(func (export "_start") (call $spin (i32.const {rounds})))"#);
    let sandbox = builds(&program(1), &program(2));
    let artifact_bytes = |flags: &str| {
        let words = format!("bench --hosts wasmtime --processes 3 --module old.wasm new.wasm {flags}");
        sandbox.json(&words, 0)["rows"][0]["costs"]["artifact_bytes"].as_u64().unwrap()
    };
    assert_eq!(artifact_bytes("--shard 1/2"), artifact_bytes("--cases old"));
}
