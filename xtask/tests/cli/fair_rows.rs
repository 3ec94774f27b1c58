//! What a row says about itself, and what a report keeps to itself, with the real runtimes.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::support::{Sandbox, expect_status, rows};

const ON_MODULE: &str = "bench --module app.wasm --processes 3";

/// `app.wasm` has these fields, and a memory.
fn with_module(fields: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let module = wat::parse_str(format!(r#"(module {fields} (memory (export "memory") 1))"#)).unwrap();
    fs::write(sandbox.path("app.wasm"), module).unwrap();
    sandbox
}

fn with_empty_module() -> Sandbox {
    with_module(r#"(func (export "_start"))"#)
}

fn printed(sandbox: &Sandbox, words: &str, status: i32) -> String {
    let output = sandbox.run(words, status);
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn of_each(items: &Value, field: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[test]
fn a_host_that_runs_past_an_unused_load_is_found_and_marked() {
    let sandbox = with_empty_module();
    // This is Node, after every `i32.load` that is followed by `drop` has been overwritten with `nop`.
    let commands = printed(&sandbox, &format!("{ON_MODULE} --hosts node --show-commands"), 0);
    let line = commands.lines().find(|line| line.starts_with("(cd")).unwrap();
    let words = shlex::split(line).unwrap();
    let script = format!(
        "#!/bin/sh\nLC_ALL=C sed 's/\\x28\\x02\\x00\\x1a/\\x01\\x01\\x01\\x1a/' \"$1\" > {0} && exec {1} {0}\n",
        shlex::try_quote(sandbox.path("lax.wasm").to_str().unwrap()).unwrap(),
        shlex::try_join(words[3..7].iter().map(String::as_str)).unwrap(),
    );
    fs::write(sandbox.path("lax"), script).unwrap();
    fs::set_permissions(sandbox.path("lax"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::write(sandbox.path("wasmgap.toml"), "[hosts.lax]\nversion = '1'\nrun = './lax {module}'").unwrap();

    let report = sandbox.json(&format!("{ON_MODULE} --hosts lax,node,wasmtime,wasm2c,wasm2c-tuned"), 0);
    assert_eq!(of_each(&report["rows"], "caveats"), json!([["skips-unused-load-trap"], [], [], [], []]));
    assert!(!report.to_string().contains("could not be probed"), "{report}");

    // `features` lists every probed host, so this made-up one must stay out of the real cache's notes.
    let (real, own) = (toolbox::Cache::from_env().unwrap(), sandbox.path("cache"));
    fs::create_dir(&own).unwrap();
    for shared in ["tools", "builds", "scratch"] {
        std::os::unix::fs::symlink(real.root().join(shared), own.join(shared)).unwrap();
    }
    let mut probe = sandbox.command("engines probe lax wasmtime --format csv");
    probe.env("WASMGAP_CACHE", own);
    let table = String::from_utf8(expect_status(&mut probe, 0).stdout).unwrap();
    let lines: Vec<&str> = table.lines().filter(|line| line.contains("unused-load")).collect();
    assert_eq!(lines, ["lax@1,unused-load-traps,no,", "wasmtime@46.0.1,unused-load-traps,yes,"]);
}

#[test]
fn our_runner_for_wasmtime_is_marked_only_if_the_program_may_use_files_or_sleep() {
    let caveats = |sandbox: Sandbox, flags: &str| {
        fs::create_dir(sandbox.path("data")).unwrap();
        of_each(&sandbox.json(&format!("{ON_MODULE} --hosts wasmtime,node{flags}"), 0)["rows"], "caveats")
    };
    let sleeper = with_module(
        r#"(import "wasi_snapshot_preview1" "poll_oneoff" (func (param i32 i32 i32 i32) (result i32)))
           (func (export "_start"))"#,
    );
    assert_eq!(caveats(with_empty_module(), ""), json!([[], []]));
    assert_eq!(caveats(with_empty_module(), " --dir data"), json!([["slow-files-and-sleeps"], []]));
    assert_eq!(caveats(sleeper, ""), json!([["slow-files-and-sleeps"], []]));
}

#[test]
fn node_runs_a_users_program_as_it_comes_and_no_note_is_about_libsodium() {
    let report = with_empty_module().json(&format!("{ON_MODULE} --hosts node@2024,node"), 0);
    for row in rows(&report) {
        assert_eq!(row["flags"], json!(["run: --no-warnings --stack-size=7680"]));
        assert!(row["notes"].to_string().contains("It compiles as it runs"), "{row}");
        assert!(!["pwhash", "sodium"].iter().any(|word| row["notes"].to_string().contains(word)), "{row}");
    }
}

#[test]
fn no_report_shows_a_variables_value_even_if_the_program_prints_it() {
    let sandbox = with_module(
        r#"(import "wasi_snapshot_preview1" "environ_get" (func $environment (param i32 i32) (result i32)))
           (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
           (data (i32.const 0) "\00\01\00\00\40\00\00\00")
           (func (export "_start")
             (drop (call $environment (i32.const 16) (i32.const 256)))
             (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))"#,
    );
    // A wrong output is quoted, and this value is too long to be quoted whole.
    fs::write(sandbox.path("app.stdout.expected"), "other").unwrap();
    let value = "s3cr3t\"".repeat(9);
    let bench = format!("{ON_MODULE} --hosts wasmtime,node --env TOKEN={value} --out run");
    let mut shown = printed(&sandbox, &bench, 1);
    for format in ["table", "json", "csv", "markdown"] {
        for (verb, status) in
            [("report run --per-case", 1), ("bench --resume run", 1), ("compare run run", 0)]
        {
            shown += &printed(&sandbox, &format!("{verb} --format {format}"), status);
        }
    }
    shown += &fs::read_to_string(sandbox.path("run/report.html")).unwrap();
    assert!(shown.contains("TOKEN=<hidden>") && !shown.contains("s3cr3t"), "{shown}");
    let report = sandbox.json("report run", 1);
    assert_eq!(report["runs"][0]["request"]["programs"]["environment"], json!([["TOKEN", "<hidden>"]]));
}
