//! `bench --wasm-opt`, with the real Binaryen. No assertion depends on a time.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, rows, texts};

const BENCH: &str = "bench --hosts wasmtime --processes 3";

/// With sign-ext, wasm-opt would make one instruction of the shifts. The name is longer than the rest of the module.
fn library(more: &str) -> Vec<u8> {
    let name = "x".repeat(1000);
    let text = format!(
        r#"(module (func ${name} (export "f") (param i32) (result i32)
             (drop (i32.const 1)) (i32.shr_s (i32.shl (local.get 0) (i32.const 24)) (i32.const 24)))
           {more} (@custom "target_features" "\01+\08sign-ext"))"#
    );
    wat::parse_str(text).unwrap()
}

fn pairs(report: &Value) -> Value {
    rows(&report["comparison"]).iter().map(|row| json!([row["a_build"], row["b_build"]])).collect()
}

#[test]
fn each_build_is_compared_with_its_own_output_which_gains_no_feature() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("a.wasm"), library("")).unwrap();
    // Binaryen does not know this instruction.
    let unreadable = r#"(memory 1) (func (export "g") (memory.discard (i32.const 0) (i32.const 0)))"#;
    fs::write(sandbox.path("b.wasm"), library(unreadable)).unwrap();
    let output = sandbox
        .command(&format!("{BENCH} --build a=a.wasm b=b.wasm --invoke f(255) --wasm-opt --format json"))
        .output();
    let report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    assert_eq!(texts(rows(&report), "build"), ["a", "a+wasm-opt", "b", "b+wasm-opt"]);
    let [before, after, _, lost] = rows(&report) else { unreachable!() };
    assert_eq!((&after["status"], &after["rewrites"]), (&json!("ok"), &json!(["wasm-opt", "driver"])));
    assert_eq!(after["module"]["features"], json!([]));
    let [before, after] = [before, after].map(|row| row["module"]["bytes"].as_u64().unwrap());
    assert!(after < before && before < 100, "{before} {after}");
    assert_eq!(pairs(&report)[0], json!(["a", "a+wasm-opt"]));
    assert_eq!(lost["status"], "unsupported");
    assert!(lost["reason"].as_str().unwrap().contains("wasm-opt"), "{lost}");

    let bench = format!("{BENCH} --module a.wasm --invoke f(255)");
    assert!(sandbox.error(&format!("{bench} --wasm-opt=--no-such-pass")).contains("refuses its flags"));
}

#[test]
fn programs_and_libsodium_share_one_native_row() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("p.c"), "int main(void) { return 0; }\n").unwrap();
    for workload in ["--source p.c", "--sodium-src TINY --cases good_mix"] {
        let report = sandbox.json(&format!("{BENCH} --variants baseline {workload} --wasm-opt=-O1"), 0);
        let builds = Value::from_iter(rows(&report).iter().map(|row| json!([row["build"], row["status"]])));
        assert_eq!(builds, json!([[null, "ok"], ["original", "ok"], ["wasm-opt", "ok"]]));
        assert_eq!(pairs(&report), json!([["original", "wasm-opt"]]));
        assert_ne!(rows(&report)[1]["module_sha256"], rows(&report)[2]["module_sha256"]);
    }
}

#[test]
fn a_module_that_is_left_with_only_throw_still_runs_where_exceptions_are_the_newer_kind() {
    let sandbox = Sandbox::new();
    // wasm-opt removes the handler, as nothing within it throws.
    let throws =
        r#"(tag $error) (func (export "g") (block $caught (try_table (catch_all $caught))) (throw $error))"#;
    fs::write(sandbox.path("a.wasm"), library(throws)).unwrap();
    let report = sandbox.json(&format!("{BENCH} --module a.wasm --invoke f(255) --wasm-opt"), 0);
    assert_eq!(texts(rows(&report), "status"), ["ok", "ok"]);
    assert!(rows(&report)[1]["module"]["features"].to_string().contains("legacy-exceptions"), "{report}");
}
