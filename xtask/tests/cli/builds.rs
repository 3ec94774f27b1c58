//! `bench --build` and `--against`, on real modules and a real repository. No assertion depends on a time.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::support::{Sandbox, expect_status, rows, texts};

const BENCH: &str = "bench --hosts wasmtime --processes 3";
const FROM_SOURCE: &str = "bench --hosts wasmtime --variants baseline --processes 3 --against HEAD";
/// No difference in speed reaches it.
const WIDE_GATE: &str = "--fail-if-slower 1000000%";

/// `a` and `b` do nothing, `other` exits with 3, and `trap` traps.
fn modules() -> Sandbox {
    let sandbox = Sandbox::new();
    let bodies = [
        ("a", ""),
        ("b", "(drop (i32.extend8_s (i32.const 1)))"),
        ("other", "(call 0 (i32.const 3))"),
        ("trap", "unreachable"),
    ];
    for (name, body) in bodies {
        let text = format!(
            r#"(module (import "wasi_snapshot_preview1" "proc_exit" (func (param i32)))
                       (memory (export "memory") 1) (func (export "_start") {body}))"#
        );
        fs::write(sandbox.path(&format!("{name}.wasm")), wat::parse_str(text).unwrap()).unwrap();
    }
    sandbox
}

fn pairs(comparison: &Value) -> Value {
    rows(comparison).iter().map(|row| json!([row["a_build"], row["b_build"]])).collect()
}

#[test]
fn builds_are_rows_of_one_case_and_later_ones_are_compared_with_the_first() {
    let sandbox = modules();
    let builds = "--build old=a.wasm --build new=b.wasm --build again=a.wasm --native /bin/true";
    let report = sandbox.json(&format!("{BENCH} {builds} {WIDE_GATE} --out run"), 0);
    let names = Value::from_iter(rows(&report).iter().map(|row| row["build"].clone()));
    assert_eq!(names, json!([null, "old", "new", "again"]));
    let size = fs::metadata(sandbox.path("b.wasm")).unwrap().len();
    assert_eq!(rows(&report)[2]["module"], json!({ "bytes": size, "features": ["sign-ext"] }));
    let comparison = &report["comparison"];
    assert_eq!(pairs(comparison), json!([["old", "new"], ["old", "again"]]));
    assert_eq!((&comparison["paired"], &comparison["gate"]["outcome"]), (&json!(true), &json!("passed")));

    for operands in ["run#new run#again", "run#wasmtime/new run#wasmtime/again", "run#wasmtime/new run#again"]
    {
        assert_eq!(pairs(&sandbox.json(&format!("compare {operands}"), 0)), json!([["new", "again"]]));
    }
    let markdown = String::from_utf8(sandbox.run("report run --format markdown", 0).stdout).unwrap();
    assert!(markdown.starts_with("## Builds of run\n\nVerdict: "), "{markdown}");
    assert!(markdown.contains(&format!("| new | as-given | {size} B | +4 B")), "{markdown}");

    let samples = sandbox.path("run/samples.jsonl");
    let text = fs::read_to_string(&samples).unwrap();
    fs::write(&samples, String::from_iter(text.split_inclusive('\n').take(3))).unwrap();
    let resumed = sandbox.json("bench --resume run", 0);
    assert_eq!(
        (&resumed["finished"], &resumed["comparison"]["gate"]["outcome"]),
        (&json!(true), &json!("passed"))
    );
    fs::copy(sandbox.path("a.wasm"), sandbox.path("b.wasm")).unwrap();
    assert!(sandbox.error("bench --resume run").contains("changed since it began"));
}

#[test]
fn a_build_that_breaks_or_gives_other_output_fails() {
    let sandbox = modules();
    let against = |module: &str, status| {
        let words = format!("{BENCH} {WIDE_GATE} --build old=a.wasm --build new={module}");
        sandbox.json(&words, status)["comparison"].take()
    };
    assert_eq!(against("trap.wasm", 1)["gate"]["outcome"], "failed");
    let warnings = against("other.wasm", 1)["warnings"].to_string();
    assert!(
        warnings.contains("must give the same output") && !warnings.contains("--no-verify"),
        "{warnings}"
    );
    let reasons = against("other.wasm --no-verify", 2)["gate"]["reasons"].to_string();
    assert!(reasons.contains("exits with status 3"), "{reasons}");
    assert_eq!(against("other.wasm --no-verify --exit-status 3", 0)["gate"]["outcome"], "passed");
}

#[test]
fn mistakes_are_named() {
    let sandbox = modules();
    let mistakes = [
        ("--build a.wasm", "write NAME=M.wasm"),
        ("--build x/y=a.wasm", "a name takes only"),
        ("--build x=a.wasm --build X=b.wasm", "two builds are named X"),
        ("--build x=a.wasm --build y=.", "in the build y"),
        ("--build x=a.wasm --native /bin/true /bin/false", "share one --native"),
        ("--build x=a.wasm --fail-if-slower 5%", "at least twice"),
        ("--module a.wasm --fail-if-slower 5%", "--build"),
        ("--fail-if-slower 5%", "--build"),
        ("--module a.wasm --against HEAD", "cannot be used with"),
        ("--against HEAD", "--source"),
    ];
    for (flags, expected) in mistakes {
        sandbox.expect_error(&format!("{BENCH} {flags}"), expected);
    }
}

fn git(sandbox: &Sandbox, words: &str) {
    let mut command = Command::new("git");
    command.current_dir(sandbox.path(".")).env("GIT_CONFIG_GLOBAL", "/dev/null");
    expect_status(command.args(["-c", "user.name=t", "-c", "user.email=t@t"]).args(words.split(' ')), 0);
}

/// Its program exits with `HEADER + FLAG`, so a run's records show which files and flags each build had.
fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    let write = |header: u32, flag: u32| {
        fs::write(sandbox.path("include/cfg.h"), format!("#define HEADER {header}\n")).unwrap();
        let flags = format!("flags = ['-Iinclude', '-DFLAG={flag}']");
        let config = format!(
            "[programs.files]\nsources = ['*.c']\n{flags}\n\
             [programs.script]\nbuild = '$CC p.c -o p'\noutput = 'p'\n{flags}\n"
        );
        fs::write(sandbox.path("wasmgap.toml"), config).unwrap();
    };
    fs::create_dir(sandbox.path("include")).unwrap();
    fs::write(sandbox.path("p.c"), "#include \"cfg.h\"\nint main(void) { return HEADER + FLAG; }\n").unwrap();
    fs::write(sandbox.path(".gitattributes"), "include export-ignore\n").unwrap();
    write(1, 10);
    ["init", "add .", "commit -m base"].into_iter().for_each(|words| git(&sandbox, words));
    write(2, 20);
    fs::write(sandbox.path("added.c"), "int added;\n").unwrap();
    sandbox
}

/// Each row's build, with the status that its programs exit with.
fn exits(sandbox: &Sandbox, flags: &str) -> Value {
    let report = sandbox.json(&format!("{FROM_SOURCE} --no-verify --out run {flags}"), 0);
    assert_eq!(report["reference"], "native/base");
    assert_eq!(pairs(&report["comparison"]), json!([["base", "head"], ["base", "head"]]));
    let records = sandbox.records("run");
    let builds = texts(rows(&report), "build").into_iter().enumerate().map(|(row, build)| {
        let own = records.iter().filter(|record| record["kind"] == "exit" && record["row"] == row);
        let mut statuses = Vec::from_iter(own.map(|record| &record["status"]));
        statuses.dedup();
        json!([build, statuses])
    });
    builds.collect()
}

#[test]
fn the_base_has_the_commit_s_headers_and_the_repository_stays_as_it_was() {
    let sandbox = repository();
    let state = || [".git/index", "include/cfg.h"].map(|file| fs::read(sandbox.path(file)).unwrap());
    let before = state();
    let flags = format!("--source p.c added.c -D FLAG=0 -I {}", sandbox.path("include").display());
    assert_eq!(exits(&sandbox, &flags), json!([["base", [1]], ["head", [2]], ["base", [1]], ["head", [2]]]));
    assert_eq!(state(), before);
    // The run keeps its commit when the branch moves.
    git(&sandbox, "commit -am later");
    sandbox.run("bench --resume run", 0);
    assert!(sandbox.error("bench --source p.c --against nowhere").contains("git knows no commit"));
    assert!(sandbox.error(&format!("{FROM_SOURCE} --source added.c")).contains("has no added.c"));
}

#[test]
fn the_base_is_built_by_its_own_recipe() {
    let expected = json!([["base", [11]], ["head", [22]], ["base", [11]], ["head", [22]]]);
    assert_eq!(exits(&repository(), "--program all"), expected);
}
