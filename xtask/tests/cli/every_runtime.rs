//! Every runtime that installs in about a minute or less, for real, on a small verified case and on ordinary programs.
//!
//! Wasmer, Wasmi and WAMR's compiler take minutes to build. `WASMGAP_TEST_HOSTS=wasmi,wamr` adds such hosts to the first test.

use std::{env, fs};

use serde_json::Value;

use crate::support::{Sandbox, rows, texts};

const ON_TINY: &str = "bench --sodium-src TINY --variants baseline --cases good_mix --processes 3";
const ON_GUEST: &str = "bench --variants baseline --processes 3";

/// Each with the way in which it runs a module.
const HOSTS: [(&str, &str); 11] = [
    ("wasm2c", "translated-to-c"),
    ("wasmtime", "ahead-of-time"),
    ("wasmtime-winch", "ahead-of-time"),
    ("wasmtime-pulley", "interpreter"),
    ("wamr-interpreter", "interpreter"),
    ("wazero", "ahead-of-time"),
    ("wazero-interpreter", "interpreter"),
    ("node", "jit"),
    ("bun", "jit"),
    ("wasmedge", "ahead-of-time"),
    ("spidermonkey", "jit"),
];
const FROM_DEBIAN: [&str; 2] = ["wasmedge", "spidermonkey"];

fn can_be_installed(host: &str) -> bool {
    let is_debian = || fs::read_to_string("/etc/os-release").is_ok_and(|os| os.contains("\nID=debian"));
    !FROM_DEBIAN.contains(&host) || is_debian()
}

fn assert_all_ok(report: &Value) {
    let failed = rows(report).iter().filter(|row| row["status"] != "ok");
    assert_eq!(Vec::from_iter(failed.map(|row| format!("{} {}", row["id"], row["per_case"]))), [""; 0]);
}

#[test]
fn each_gives_a_verified_row_and_keeps_its_traps() {
    let (mut hosts, executions): (Vec<&str>, Vec<&str>) =
        HOSTS.into_iter().filter(|(host, _)| can_be_installed(host)).unzip();
    let more = env::var("WASMGAP_TEST_HOSTS").ok();
    hosts.extend(more.as_deref());
    let report = Sandbox::new().json(&format!("{ON_TINY} --hosts {}", hosts.join(",")), 0);
    assert_all_ok(&report);
    let ours = &rows(&report)[1..=executions.len()];
    assert_eq!(texts(ours, "execution"), executions);
    for row in ours {
        assert_eq!(row["runtime_bytes"].is_u64(), row["execution"] == "interpreter", "{row}");
        assert!(!row["notes"].to_string().contains("out-of-bounds"), "{row}");
    }
    // Each back end of Wasmtime writes other code, so a flag that its library ignored would show here.
    let [cranelift, winch, pulley] =
        [1, 2, 3].map(|row| ours[row]["costs"]["artifact_bytes"].as_u64().unwrap());
    assert!(cranelift != winch && cranelift != pulley);
    assert_eq!(report["study"]["apart"].as_array().unwrap()[0], "wasmtime-winch@46.0.1/baseline");
}

#[test]
fn a_library_that_is_too_old_for_a_mode_is_refused() {
    let report =
        Sandbox::new().json(&format!("{ON_TINY} --hosts wasmtime-winch@2024,wasmtime-pulley@2024"), 0);
    assert_eq!(texts(rows(&report), "status"), ["ok", "unsupported", "unsupported"]);
    assert!(report["rows"][1]["reason"].as_str().unwrap().contains("winch only from release 45"));
}

/// SpiderMonkey's shell has only text streams, and its WASI has no real files, so our runner stands in for both.
#[test]
fn any_bytes_pass_through_spidermonkeys_streams_arguments_and_files() {
    if !can_be_installed("spidermonkey") {
        return;
    }
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("guest.c"), include_str!("../fixtures/guest.c")).unwrap();
    fs::create_dir_all(sandbox.path("dätä/inner")).unwrap();
    fs::write(sandbox.path("dätä/inner/ü"), b"\xff\0file").unwrap();
    let text_then_any_bytes =
        [b"text\n".repeat(2000), Vec::from_iter((0..=255).cycle().take(20_000))].concat();
    fs::write(sandbox.path("input"), text_then_any_bytes).unwrap();
    let given = "--stdin input --env É=日本 --dir dätä -- plain --help dätä/inner/ü spoil";
    assert_all_ok(&sandbox.json(&format!("{ON_GUEST} --source guest.c --hosts spidermonkey {given}"), 0));
}

#[test]
fn a_full_stack_is_the_hosts_limit_and_a_trap_is_a_failure() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("habits.c"), include_str!("../fixtures/habits.c")).unwrap();
    let hosts =
        ["wasmtime-winch", "wasmtime-pulley", "wamr-interpreter", "wazero-interpreter", "spidermonkey"];
    let hosts = Vec::from_iter(hosts.into_iter().filter(|host| can_be_installed(host)));
    for (habit, exit, status) in
        [("overflow", 0, "unsupported"), ("trap", 1, "failed"), ("exit 200", 0, "ok")]
    {
        let report = sandbox
            .json(&format!("{ON_GUEST} --source habits.c --hosts {} -- {habit}", hosts.join(",")), exit);
        assert_eq!(texts(&rows(&report)[1..], "status"), vec![status; hosts.len()], "{report}");
    }
}
