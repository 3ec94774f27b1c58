//! Builds that are guided by the profile of a run, and the suite that they are published on.

use std::{fs, process::Command};

use crate::support::{Sandbox, expect_status, rows, texts};

/// Exits with the number of its arguments, less one.
const COUNTS_ARGUMENTS: &str = r#"(module
    (import "wasi_snapshot_preview1" "args_sizes_get" (func $count (param i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
    (memory (export "memory") 1)
    (func (export "_start")
      (drop (call $count (i32.const 0) (i32.const 4)))
      (if (i32.eq (i32.load (i32.const 0)) (i32.const 9)) (then unreachable))
      (call $exit (i32.sub (i32.load (i32.const 0)) (i32.const 2)))))"#;

#[test]
fn a_profile_is_kept_and_used_again_until_the_module_changes() {
    let sandbox = Sandbox::new();
    let write = |text: &str| fs::write(sandbox.path("m.wasm"), wat::parse_str(text).unwrap()).unwrap();
    let read = |name| fs::read(sandbox.path(name)).unwrap();
    write(COUNTS_ARGUMENTS);
    assert!(
        sandbox
            .error("wasm2c m.wasm -o app --train -- a b")
            .contains("training run ended with exit status: 1")
    );
    assert!(sandbox.error("wasm2c m.wasm -o app --train --profile app").contains("the same file"));
    sandbox.run("wasm2c m.wasm -o app --train --profile kept -- a", 0);
    sandbox.run("wasm2c m.wasm -o again --profile kept", 0);
    sandbox.run("wasm2c m.wasm -o untrained", 0);
    assert!(read("app") == read("again") && read("app") != read("untrained"));
    // What training never saw still works, and still traps.
    expect_status(Command::new(sandbox.path("app")).args(["a"; 4]), 3);
    expect_status(Command::new(sandbox.path("app")).args(["a"; 8]), 134);

    write(&COUNTS_ARGUMENTS.replace("const 9", "const 10"));
    let refusal = sandbox.error("wasm2c m.wasm -o app --profile kept");
    assert!(refusal.contains("the profile kept") && refusal.contains("stale"), "{refusal}");
}

#[test]
fn a_trained_row_says_what_it_was_trained_on() {
    let sandbox = Sandbox::new();
    let source =
        "#include <stdio.h>\nint main(int n, char **words) { puts(words[1]); return *words[1] == '!'; }";
    fs::write(sandbox.path("echo.c"), source).unwrap();
    let bench =
        "bench --source echo.c --hosts wasm2c-trained,native-trained --variants baseline --processes 3";
    for (flags, status, phrase) in [
        ("", 0, "trained on the very input"),
        (" --train-args other", 0, "trained on other input"),
        (" --train-args !", 1, "the training run ended with exit status: 1"),
    ] {
        let report = sandbox.json(&format!("{bench}{flags} -- measured"), status);
        let trained = rows(&report).iter().filter(|row| row["host"].as_str().unwrap().ends_with("-trained"));
        assert_eq!(trained.filter(|row| row.to_string().contains(phrase)).count(), 2, "{report:#}");
    }
}

#[test]
fn a_program_of_apps_prints_what_is_expected_of_it() {
    let report = Sandbox::new().json(
        "bench --workload apps --cases tree-sitter --hosts wasmtime --variants baseline --processes 3 \
         --schedule sequential",
        0,
    );
    assert_eq!(texts(rows(&report), "status"), ["ok", "ok"]);
    assert!(report["schedules"][0]["reason"].as_str().unwrap().contains("asked for"), "{report:#}");
    assert!(report.to_string().contains("expected-output files"), "{report:#}");
}
