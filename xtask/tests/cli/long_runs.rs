//! Runs that are interrupted, killed, resumed and split.

use std::{
    collections::BTreeSet,
    fs,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use serde_json::Value;

use crate::support::{Sandbox, rows, texts, tiny_sodium};

const ON_TINY: &str = "bench --sodium-src TINY --variants baseline --hosts wasmtime";

fn wait_until(mut condition: impl FnMut() -> bool) {
    // Long enough for a first install on a slow machine.
    let came_true = (0..180_000).any(|_| condition() || (thread::sleep(Duration::from_millis(5)), false).1);
    assert!(came_true);
}

fn start(sandbox: &Sandbox, words: &str) -> Child {
    sandbox.command(words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn children_of(parent: u32) -> Vec<String> {
    let stats = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| fs::read_to_string(entry.ok()?.path().join("stat")).ok());
    let is_child =
        |stat: &String| stat.rsplit_once(") ").unwrap().1.split(' ').nth(1) == Some(&parent.to_string());
    stats.filter(is_child).map(|stat| stat.split(' ').next().unwrap().to_owned()).collect()
}

fn is_gone(pid: &String) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).ok().is_none_or(|stat| stat.contains(") Z "))
}

fn assert_every_sample_once(records: &[Value], cases: usize, passes: usize) {
    let rounds: Vec<&Value> = records.iter().filter(|record| record["metric"] == "time_ns").collect();
    let number = |value: &Value| value.as_u64().unwrap();
    let place = |round: &Value, index| (number(&round["pass"]), number(&round["case"]), index);
    let mut expected = BTreeSet::new();
    for round in &rounds {
        assert_eq!(round["values"].as_array().unwrap().len(), 3);
        expected.extend((0..number(&round["round"][1])).map(|index| place(round, index)));
    }
    let found = rounds.iter().map(|round| place(round, number(&round["round"][0])));
    assert!(found.eq(expected.iter().copied()));
    assert_eq!(expected.iter().filter(|(.., round)| *round == 0).count(), cases * passes);
}

#[test]
fn a_run_killed_three_times_and_resumed_has_every_sample_once() {
    let sandbox = Sandbox::new();
    let mut words = format!("{ON_TINY} --cases good_* --processes 20 --out run");
    for records in [11, 47, 120] {
        let mut bench = start(&sandbox, &words);
        wait_until(|| sandbox.records("run").len() >= records);
        let workers = children_of(bench.id());
        bench.kill().unwrap();
        assert!(!bench.wait().unwrap().success(), "the run ended before it was killed");
        wait_until(|| workers.iter().all(is_gone));
        words = "bench --resume run".to_owned();
    }
    assert_eq!(texts(rows(&sandbox.json(&words, 0)), "status"), ["ok", "ok"]);
    assert_every_sample_once(&sandbox.records("run"), 3, 20);
}

#[test]
fn ctrl_c_leaves_no_child_and_keeps_the_samples() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&format!("{ON_TINY} --cases good_mix,hangs --out run"));
    let bench = command.stderr(Stdio::piped()).spawn().unwrap();
    // A worker that hangs is the one that would not notice its pipe closing.
    wait_until(|| {
        sandbox
            .records("run")
            .iter()
            .any(|record| record["round"][0].as_u64().is_some_and(|index| record["round"][1] == index + 1))
    });
    thread::sleep(Duration::from_millis(300));
    let workers = children_of(bench.id());
    Command::new("sh").args(["-c", "kill -s INT $0", &bench.id().to_string()]).status().unwrap();
    let output = bench.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&output.stderr).contains("bench --resume run"));
    assert!(!workers.is_empty() && workers.iter().all(is_gone));
    assert!(sandbox.records("run").iter().all(|record| record["kind"] != "failure"));
    assert_eq!(sandbox.json("report run", 0)["rows"][1]["per_case"]["good_mix"]["status"], "ok");
}

#[test]
fn no_compiler_outlives_a_killed_wasmgap() {
    for signal in ["KILL", "TERM", "INT"] {
        let sandbox = Sandbox::new();
        // Zig's clang waits for ever on this header, so it cannot end by itself.
        let header = sandbox.path("never.h");
        assert!(Command::new("mkfifo").arg(&header).status().unwrap().success());
        fs::write(sandbox.path("app.c"), format!("__asm__(\".include \\\"{}\\\"\");", header.display()))
            .unwrap();
        let mut bench = start(&sandbox, "bench --source app.c --hosts native");
        let is_clang = |pid: &String| {
            let words = fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            words.contains("\0clang\0") && words.contains("app.c")
        };
        let mut tree = Vec::new();
        wait_until(|| {
            assert!(bench.try_wait().unwrap().is_none(), "the build ended before it was killed");
            tree = children_of(bench.id());
            let grandchildren: Vec<String> =
                tree.iter().flat_map(|pid| children_of(pid.parse().unwrap())).collect();
            let has_clang = grandchildren.iter().any(is_clang);
            tree.extend(grandchildren);
            has_clang
        });
        Command::new("sh").args(["-c", "kill -s $0 $1", signal, &bench.id().to_string()]).status().unwrap();
        assert!(!bench.wait().unwrap().success());
        wait_until(|| tree.iter().all(is_gone));
    }
}

#[test]
fn a_resumed_run_keeps_its_own_choice_of_cases() {
    let sandbox = Sandbox::new();
    sandbox.run("bench --hosts native --cases hash3,ipc* --processes 3 --out run", 0);
    // An earlier release began this run, and counted every case in it.
    let mut manifest: Value =
        serde_json::from_slice(&fs::read(sandbox.path("run/run.json")).unwrap()).unwrap();
    assert!(manifest["cases"][1]["excluded"].take().is_string());
    fs::write(sandbox.path("run/run.json"), manifest.to_string()).unwrap();
    fs::write(sandbox.path("run/samples.jsonl"), "").unwrap();
    assert_eq!(sandbox.json("bench --resume run", 0)["rows"][0]["cases"], 2);
}

#[test]
fn a_run_is_neither_overwritten_nor_resumed_with_other_code() {
    let sandbox = Sandbox::new();
    Command::new("cp").arg("-r").arg(tiny_sodium()).arg(sandbox.path("tree")).status().unwrap();
    let bench = "bench --sodium-src tree --hosts native --cases good_mix --processes 3 --out run";
    sandbox.run(bench, 0);
    let records = sandbox.records("run");
    assert!(sandbox.error(bench).contains("never overwritten"));

    let manifest = fs::read_to_string(sandbox.path("run/run.json")).unwrap();
    fs::write(sandbox.path("run/run.json"), manifest.replace("\"0.17.1\"", "\"0.1.0\"")).unwrap();
    assert!(sandbox.error("bench --resume run").contains("the tools of native changed"));
    fs::write(sandbox.path("run/run.json"), manifest).unwrap();
    fs::write(sandbox.path("tree/test/default/good_mix.exp"), "2\n").unwrap();
    assert!(sandbox.error("bench --resume run").contains("the source or input of libsodium changed"));
    assert_eq!(sandbox.records("run"), records);
}

#[test]
fn merged_shards_give_the_rows_and_cases_of_one_run() {
    let sandbox = Sandbox::new();
    let bench = format!("{ON_TINY} --cases good_* --processes 3");
    let whole = sandbox.json(&bench, 0);
    sandbox.run(&format!("{bench} --shard 1/2 --out one"), 0);
    sandbox.run(&format!("{bench} --shard 2/2 --out two"), 0);
    let shape = |report: &Value| {
        let cases = |row: &Value| Vec::from_iter(row["per_case"].as_object().unwrap().keys().cloned());
        rows(report)
            .iter()
            .map(|row| (row["id"].clone(), row["status"].clone(), cases(row)))
            .collect::<Vec<_>>()
    };
    assert_eq!(shape(&sandbox.json("report two one", 0)), shape(&whole));
}

#[test]
fn precision_adds_processes_until_the_budget_is_spent() {
    let sandbox = Sandbox::new();
    let ending = |flags: &str, run: &str| {
        sandbox.run(&format!("{ON_TINY} --cases good_mix --processes 3 {flags} --out {run}"), 0);
        sandbox.records(run).last().unwrap()["ending"].clone()
    };
    assert_eq!(ending("--precision 0.0000001% --time-budget 2s", "narrow"), "time-budget-spent");
    assert_eq!(ending("--precision 10000%", "wide"), "precision-reached");
}
