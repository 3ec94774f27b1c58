//! A run's folder gets uploaded, so it holds no value of `--env` and no path of the home folder or the cache.

use std::fs;

use crate::support::{Sandbox, expect_status};

const SECRET: &str = "tok_Zq81xWv93kLm";
const OPTIONS: &str = "--hosts wasmtime --variants baseline --processes 3 --out run";

/// The module prints its variable and its arguments, and so differs from the native program, if it is given any.
fn with_program() -> Sandbox {
    let sandbox = Sandbox::new();
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        int main(int count, char **arguments) {
            if (count > 1 && sizeof(long) == 4) fprintf(stderr, "%s %s\n", getenv("TOKEN"), arguments[1]);
            return count > 2 || !getenv("TOKEN");
        }"#;
    fs::write(sandbox.path("p.c"), source).unwrap();
    sandbox
}

fn stored(sandbox: &Sandbox) -> String {
    let files = fs::read_dir(sandbox.path("run")).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

/// Leaves the run as if it had been stopped before its first record.
fn interrupt(sandbox: &Sandbox) {
    fs::write(sandbox.path("run/samples.jsonl"), "").unwrap();
}

#[test]
fn no_file_of_a_run_holds_a_value_or_a_private_folder_even_once_it_is_resumed() {
    let sandbox = with_program();
    let cache = toolbox::Cache::from_env().unwrap().root().display().to_string();
    let home = sandbox.path("p.c").parent().unwrap().canonicalize().unwrap().display().to_string();
    let run = |words: &str, folder: &str| {
        let mut command = sandbox.command(words);
        expect_status(command.env("HOME", &home).env("WASMGAP_CACHE", &cache).current_dir(folder), 1);
        let stored = stored(&sandbox);
        assert!(
            stored.contains("<cache folder>/<value of TOKEN>") && stored.contains("<hidden> "),
            "{stored}"
        );
        for private in ["Zq81xW", &home, &cache] {
            assert!(!stored.contains(private), "{private} in {stored}");
        }
    };
    run(&format!("bench --source {home}/p.c {OPTIONS} --env TOKEN={SECRET} -- {cache}/{SECRET}"), &home);
    interrupt(&sandbox);
    run(&format!("bench --resume {home}/run --env TOKEN={SECRET}"), "/");
}

#[test]
fn a_failed_training_run_does_not_give_the_value_away() {
    let sandbox = with_program();
    let options = OPTIONS.replace("wasmtime", "wasm2c-trained");
    let mut bench = sandbox.command(&format!("bench --source p.c {options} --env TOKEN={SECRET}"));
    expect_status(bench.arg("--train-args=staging fails"), 1);
    let stored = stored(&sandbox);
    assert!(stored.contains("<hidden> staging") && !stored.contains("Zq81xW"), "{stored}");
}

#[test]
fn resuming_asks_for_the_same_values() {
    let sandbox = with_program();
    let first = sandbox.json(&format!("bench --source p.c {OPTIONS} --env TOKEN=1"), 0);
    interrupt(&sandbox);
    assert!(sandbox.error("bench --resume run").contains("again with --env TOKEN=VALUE"));
    assert!(sandbox.error("bench --resume run --env TOKEN=2").contains("TOKEN has another value"));
    assert!(sandbox.error("bench --resume run --env OTHER=1").contains("without the variable OTHER"));
    expect_status(sandbox.command("bench --resume run").env("TOKEN", "2"), 2);
    expect_status(sandbox.command("bench --resume run").env("TOKEN", "1"), 0);

    // Nobody can try values against the hash of the input, but `compare` still sees that they differ.
    let second = sandbox.json(&format!("bench --source p.c {OPTIONS}-2 --env TOKEN=2"), 0);
    assert_eq!(first["workload"]["source_sha256"], second["workload"]["source_sha256"]);
    assert_eq!(sandbox.json("compare run run-2", 0)["basis"], "time");
}

#[test]
fn resuming_finds_the_values_of_wasmgap_toml() {
    let sandbox = with_program();
    let config = |value| format!("[programs.p]\nsources = ['p.c']\nenv = {{ TOKEN = '{value}' }}\n");
    fs::write(sandbox.path("wasmgap.toml"), config(SECRET)).unwrap();
    sandbox.run(&format!("bench --program p {OPTIONS}"), 0);
    assert!(!stored(&sandbox).contains("Zq81xW"));
    interrupt(&sandbox);
    fs::write(sandbox.path("wasmgap.toml"), config("other")).unwrap();
    assert!(sandbox.error("bench --resume run").contains("TOKEN has another value"));
    fs::write(sandbox.path("wasmgap.toml"), config(SECRET)).unwrap();
    expect_status(sandbox.command("bench --resume .").current_dir(sandbox.path("run")), 0);
}

#[test]
fn a_run_that_was_stored_with_its_values_is_reported_without_them() {
    let sandbox = with_program();
    sandbox.run(&format!("bench --source p.c {OPTIONS} --env TOKEN={SECRET} -- now"), 1);
    let file = sandbox.path("run/run.json");
    let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    manifest["request"]["workload"]["programs"][0]["inputs"]["environment"][0][1] = SECRET.into();
    manifest["rows"][1]["unavailable"] =
        serde_json::json!({ "status": "failed", "reason": format!("said {SECRET}") });
    fs::write(file, manifest.to_string()).unwrap();
    let report = sandbox.json("report run", 1).to_string();
    assert!(report.contains("said <hidden>") && !report.contains("Zq81xW"), "{report}");
}
