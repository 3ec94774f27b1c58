//! Whole programs in turns: which are interleaved, and that none is left stopped.

use std::{
    fs,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use serde_json::Value;

use crate::support::{Sandbox, rows, texts};

const BENCH: &str = "bench --source busy.c --hosts wasmtime --variants baseline --processes 3";

/// It works for some tens of milliseconds, and then does what its argument says.
const BUSY: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
int main(int argc, char **argv) {
    volatile unsigned state = 1;
    double started = now();
    if (!strcmp(argv[1], "deadline")) {
        while (now() - started < 0.137) {}
        return 0;
    }
    for (int i = 0; i < 40000000; i++) state = state * state + 1;
    if (!strcmp(argv[1], "sleep")) usleep(100000);
    if (!strcmp(argv[1], "write")) fclose(fopen("scratch", "w")), remove("scratch");
#ifdef __wasm__
    /* The test fills standard input once the survey is over. */
    int fault = getchar();
    if (fault == 'c') abort();
    while (fault == 'h') state++;
#endif
}
"#;

fn with_program() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("busy.c"), BUSY).unwrap();
    sandbox
}

fn wait_until(mut condition: impl FnMut() -> bool) {
    // Long enough for a first install on a slow machine.
    assert!((0..180_000).any(|_| condition() || (thread::sleep(Duration::from_millis(5)), false).1));
}

/// The folders under `/proc` of the live processes that have `marker` among their arguments.
fn processes(marker: &str) -> Vec<std::path::PathBuf> {
    let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    all.filter(|folder| fs::read_to_string(folder.join("cmdline")).is_ok_and(|line| line.contains(marker)))
        .collect()
}

fn is_stopped(folder: &std::path::Path) -> bool {
    fs::read_to_string(folder.join("stat")).is_ok_and(|stat| stat.contains(") T "))
}

#[test]
fn an_interleaved_run_has_the_split() {
    let sandbox = with_program();
    let report = sandbox.json(&format!("{BENCH} --turn 2ms --out run -- work"), 0);
    assert_eq!(report["schedules"][0]["turn_seconds"], 0.002);
    let records = sandbox.records("run");
    let values = |metric: &str, row: usize| -> Vec<f64> {
        let of_metric = records.iter().filter(|record| record["metric"] == metric);
        let values = of_metric.flat_map(|record| record["values"].as_array().unwrap());
        values.filter(|value| value[0] == row).map(|value| value[2].as_f64().unwrap()).collect()
    };
    assert_eq!(values("time_ns", 1), values("wall_ns", 1));
    assert!(!values("execution_ns", 1).is_empty());
}

#[test]
fn a_neighbour_on_the_core_is_in_no_time() {
    let sandbox = with_program();
    // Building beside the neighbours would only take longer.
    sandbox.run(&format!("{BENCH} --show-commands -- work"), 0);
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let cores = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    let core = cores.trim().split([',', '-']).next().unwrap();
    let pinned = || {
        let mut taskset = Command::new("taskset");
        taskset.args(["-c", core]).current_dir(sandbox.path(""));
        taskset
    };
    let mut neighbour = pinned().args(["timeout", "600", "sh", "-c", "while :; do :; done"]).spawn().unwrap();
    let outputs = ["sequential", "interleaved"].map(|schedule| {
        let bench = sandbox.command(&format!("{BENCH} --schedule {schedule} --format json -- work"));
        let variables = bench.get_envs().filter_map(|(name, value)| Some((name, value?)));
        pinned().arg(bench.get_program()).args(bench.get_args()).envs(variables).output().unwrap()
    });
    // `timeout` passes this signal on to its loop.
    assert!(Command::new("kill").arg(neighbour.id().to_string()).status().unwrap().success());
    neighbour.wait().unwrap();
    for output in outputs {
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        for case in rows(&report).iter().map(|row| &row["per_case"]["busy"]) {
            // With its waits, it would take twice its CPU time or more.
            let share = case["ns"].as_f64().unwrap() / case["metrics"]["cpu_ns"].as_f64().unwrap();
            assert!(share < 1.4, "{case}");
        }
    }
}

#[test]
fn libsodium_takes_no_schedule() {
    for flag in ["--schedule sequential", "--turn 4ms"] {
        Sandbox::new().expect_error(&format!("bench {flag}"), "for whole programs");
    }
}

#[test]
fn what_turns_would_misjudge_runs_one_row_after_another() {
    let sandbox = with_program();
    let reasons = [
        ("-- sleep", "sleeps or waits"),
        ("--schedule interleaved --dir . -- write", "it writes files"),
        ("--schedule sequential -- work", "asked for"),
        ("--schedule interleaved -- deadline", "less work when it is paused"),
    ];
    for (flags, reason) in reasons {
        let report = sandbox.json(&format!("{BENCH} {flags}"), 0);
        let schedule = &report["schedules"][0];
        assert!(schedule["turn_seconds"].is_null(), "{flags}: {schedule}");
        assert!(schedule["reason"].as_str().unwrap().contains(reason), "{flags}: {schedule}");
        if flags.ends_with("deadline") {
            assert!(report["left_out"][0]["reason"].as_str().unwrap().contains("fixed time"), "{report}");
        }
    }
}

#[test]
fn a_killed_or_interrupted_run_leaves_no_process_and_resumes() {
    let sandbox = with_program();
    let marker = format!("marker-{}", std::process::id());
    let mut words = format!("{BENCH} --turn 4ms --out run -- {marker}").replace("ses 3", "ses 6");
    for signal in ["KILL", "INT"] {
        let records = sandbox.records("run").len();
        let mut bench = sandbox.command(&words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| {
            sandbox.records("run").len() > records
                && processes(&marker).iter().any(|folder| is_stopped(folder))
        });
        let kill = format!("kill -s {signal} {}", bench.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert!(!bench.wait().unwrap().success(), "the run ended before the signal");
        wait_until(|| processes(&marker).is_empty());
        words = "bench --resume run".to_owned();
    }
    let report = sandbox.json(&words, 0);
    assert!(texts(rows(&report), "status") == ["ok"; 2] && report["runs"][0]["processes"] == 6, "{report}");
    assert_eq!(report["schedules"].as_array().unwrap().len(), 1);
}

#[test]
fn a_row_that_crashes_or_hangs_in_its_turn_costs_only_itself() {
    for (fault, status) in [("crash", "failed"), ("hang", "timeout")] {
        let sandbox = with_program();
        let file = format!("fault-{}", std::process::id());
        fs::write(sandbox.path(&file), "").unwrap();
        let words =
            format!("{BENCH} --turn 4ms --timeout 2s --stdin {file} --out run --format json -- {file}");
        let bench = sandbox.command(&words).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| sandbox.records("run").iter().any(|record| record["kind"] == "schedule"));
        fs::write(sandbox.path(&file), fault).unwrap();
        let report: Value = serde_json::from_slice(&bench.wait_with_output().unwrap().stdout).unwrap();
        assert_eq!(texts(rows(&report), "status"), ["ok", status]);
        wait_until(|| processes(&file).is_empty());
    }
}
