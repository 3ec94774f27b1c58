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
fn our_runner_for_wasmtime_loses_its_rank_only_if_the_programs_calls_bear_on_its_time() {
    // It asks this often about the granted folder, and could sleep.
    let asking = |times: u32| {
        let sandbox = with_module(&format!(
            r#"(import "wasi_snapshot_preview1" "poll_oneoff" (func (param i32 i32 i32 i32) (result i32)))
               (import "wasi_snapshot_preview1" "fd_filestat_get" (func $stat (param i32 i32) (result i32)))
               (func (export "_start") (local $done i32)
                 (loop $again
                   (drop (call $stat (i32.const 3) (i32.const 256)))
                   (local.tee $done (i32.add (local.get $done) (i32.const 1)))
                   (br_if $again (i32.ne (i32.const {times})))))"#
        ));
        fs::create_dir(sandbox.path("data")).unwrap();
        sandbox
    };
    let bench = |hosts: &str| format!("{ON_MODULE} --hosts {hosts} --dir data --quick");
    let light = asking(5).json(&bench("wasmtime,wasm2c"), 0);
    assert_eq!(of_each(&light["rows"], "caveats"), json!([[], []]));
    assert!(
        rows(&light).iter().all(|row| row["rank"].is_u64()) && !light.to_string().contains("C API"),
        "{light}"
    );

    let heavy = asking(5000).json(&bench("wasmtime,wasm2c"), 0);
    assert_eq!(of_each(&heavy["rows"], "caveats"), json!([["slow-files-and-sleeps"], []]));
    assert_eq!(of_each(&heavy["rows"], "rank"), json!([null, 1]));
    assert!(rows(&heavy)[0]["reason"].as_str().unwrap().contains("5000 file operations"), "{heavy}");

    let alike = asking(5000).json(&bench("wasmtime,wasmtime"), 0);
    assert!(rows(&alike).iter().all(|row| row["rank"].is_u64()), "{alike}");
}

#[test]
fn bun_runs_a_users_program_with_its_default_tiers() {
    let report = with_empty_module().json(&format!("{ON_MODULE} --hosts bun,bun-cold"), 0);
    assert_eq!(rows(&report)[0]["flags"], rows(&report)[1]["flags"]);
}

#[test]
fn a_command_gets_the_functions_of_emscripten_that_need_no_host() {
    let sandbox = with_module(
        r#"(import "env" "emscripten_notify_memory_growth" (func $grew (param i32)))
           (import "env" "emscripten_resize_heap" (func $resize (param i32) (result i32)))
           (import "env" "_emscripten_memcpy_js" (func $copy (param i32 i32 i32)))
           (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
           (data (i32.const 0) "\00\00\02\00\03\00\00\00ok")
           (func (export "_start")
             (drop (call $resize (i32.const 0x20001)))
             (call $grew (i32.const 0))
             (i32.store8 (i32.const 10) (i32.add (i32.const 48) (memory.size)))
             (call $copy (i32.const 0x20000) (i32.const 8) (i32.const 3))
             (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16))))"#,
    );
    fs::write(sandbox.path("app.stdout.expected"), "ok3").unwrap();
    let report = sandbox.json(&format!("{ON_MODULE} --hosts wasmtime,wasm2c"), 0);
    assert_eq!(of_each(&report["rows"], "status"), json!(["ok", "ok"]));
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
