//! `engines`, the user's own hosts, and the runtimes that install in seconds.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::Value;

use crate::support::{Sandbox, rows, texts};

const ON_TINY: &str = "bench --sodium-src TINY --variants baseline --cases good_* --processes 3";

fn wasmtime_command_line(sandbox: &Sandbox) -> Vec<String> {
    let script =
        String::from_utf8(sandbox.run(&format!("{ON_TINY} --hosts wasmtime --show-commands"), 0).stdout)
            .unwrap();
    shlex::split(script.lines().last().unwrap()).unwrap()
}

#[test]
fn node_and_bun_verify_warm_and_cold() {
    let report = Sandbox::new().json(&format!("{ON_TINY} --hosts node,node-cold,bun,bun-cold"), 0);
    let ids = ["node@26.2.0", "node-cold@26.2.0", "bun@1.3.14", "bun-cold@1.3.14"]
        .map(|host| format!("{host}/baseline"));
    assert_eq!(texts(rows(&report), "id")[1..], ids);
    assert_eq!(texts(rows(&report), "status"), ["ok"; 5]);
}

#[test]
fn buns_random_get_fills_only_what_it_is_asked_to() {
    let sandbox = Sandbox::new();
    let module = r#"(module
      (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
      (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
      (memory (export "memory") 1)
      (func (export "_start")
        (drop (call $random (i32.const 64) (i32.const 8)))
        (call $exit (i32.add
          (i32.mul (i32.const 10) (i64.eqz (i64.or (i64.load (i32.const 56)) (i64.load (i32.const 72)))))
          (i64.ne (i64.load (i32.const 64)) (i64.const 0))))))"#;
    fs::write(sandbox.path("random.wasm"), wat::parse_str(module).unwrap()).unwrap();
    let script =
        String::from_utf8(sandbox.run(&format!("{ON_TINY} --hosts bun --show-commands"), 0).stdout).unwrap();
    let mut command_line = shlex::split(script.lines().last().unwrap()).unwrap();
    *command_line.last_mut().unwrap() = sandbox.path("random.wasm").display().to_string();
    assert_eq!(std::process::Command::new("env").args(command_line).status().unwrap().code(), Some(11));
}

#[test]
fn probes_tell_a_flag_from_a_lack_and_features_remembers_them() {
    let sandbox = Sandbox::new();
    let probed = sandbox.json("engines probe wasmtime@2024 wasmtime@2026", 0);
    let [old, new] = [0, 1].map(|index| &probed["engines"][index]["features"]);
    assert!(old["simd128"]["status"] == "yes" && old["wide-arithmetic"]["status"] == "no", "{old}");
    assert_eq!(new["wide-arithmetic"]["detail"][0], "-Wwide-arithmetic");

    fs::write(
        sandbox.path("wide.wat"),
        "(module (func (i64.mul_wide_u (i64.const 1) (i64.const 2)) drop drop))",
    )
    .unwrap();
    let features = sandbox.json("features wide.wat", 0);
    let fit = |host: &str| {
        features["modules"][0]["runtimes"].as_array().unwrap().iter().find(|fit| fit["host"] == host).unwrap()
    };
    assert!(fit("wasmtime@22.0.0")["runs"] == "no" && fit("wasmtime@46.0.1")["runs"] == "yes");
}

#[test]
fn a_lacking_feature_is_a_result_that_quotes_the_engine() {
    let report =
        Sandbox::new().json("bench --hosts wasmtime@2024 --variants wide --cases hash3 --processes 3", 0);
    let row = &report["rows"][1];
    assert_eq!(row["status"], "unsupported");
    assert!(
        ["wide-arithmetic", "unknown 0xfc subopcode"]
            .iter()
            .all(|phrase| row["reason"].as_str().unwrap().contains(phrase)),
        "{row}"
    );
}

#[test]
fn an_absent_runtime_says_how_to_get_it_and_fails_only_when_named() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("wasmgap.toml"), "[hosts.mine]\nruntime = 'wavm'\nprogram = './gone'").unwrap();
    let report = sandbox.json(&format!("{ON_TINY} --hosts mine"), 1);
    assert_eq!(report["rows"][1]["status"], "not-installed");
    assert!(report["rows"][1]["reason"].as_str().unwrap().contains("[hosts.mine]"));

    let report = sandbox.json(&format!("{ON_TINY} --hosts wasmer-llvm@2024,wasmer-llvm@newest"), 1);
    assert_eq!(texts(rows(&report), "id")[1..], ["wasmer-llvm@2024/baseline", "wasmer-llvm@newest/baseline"]);

    let mut list = sandbox.command("engines --format json");
    let listed: Value =
        serde_json::from_slice(&list.env("WASMGAP_CACHE", "empty").output().unwrap().stdout).unwrap();
    let wasmer =
        listed["engines"].as_array().unwrap().iter().find(|entry| entry["host"] == "wasmer@2026").unwrap();
    assert!(wasmer["remedy"].as_str().unwrap().contains("engines install wasmer@2026"));
}

#[test]
fn a_users_build_and_a_users_command_run_the_suite() {
    let sandbox = Sandbox::new();
    let command_line = wasmtime_command_line(&sandbox);
    let script = format!(
        "#!/bin/sh\nexec {} \"$@\"\n",
        shlex::try_join([&*command_line[0], &*command_line[1]]).unwrap()
    );
    fs::write(sandbox.path("my wasmtime"), script).unwrap();
    fs::set_permissions(sandbox.path("my wasmtime"), fs::Permissions::from_mode(0o755)).unwrap();
    let config = r#"
        [hosts.dev]
        runtime = "wasmtime"
        program = "./my wasmtime"
        version = "main"
        flags = "-Wtail-call"

        [hosts.other]
        version = "1.0"
        interpreter = true
        compile = ["./my wasmtime", "compile", "-o", "{compiled}", "{module}"]
        run = "'./my wasmtime' run --allow-precompiled {compiled}"
    "#;
    fs::write(sandbox.path("wasmgap.toml"), config).unwrap();
    let report = sandbox.json(&format!("{ON_TINY} --hosts dev,other --max-memory 1024 --out run"), 0);
    assert_eq!(texts(rows(&report), "id"), ["native", "dev@main/baseline", "other@1.0/baseline"]);
    assert_eq!(texts(rows(&report), "status"), ["ok"; 3]);
    assert_eq!(texts(rows(&report), "execution"), ["native", "ahead-of-time", "interpreter"]);
    // A command may be only a wrapper, so its size says nothing about the runtime's.
    assert!(report["rows"][2].get("runtime_bytes").is_none());
    assert_eq!(report["rows"][1]["rewrites"][0], "max-memory=1024");
    assert!(fs::read_to_string(sandbox.path("run/run.json")).unwrap().contains("compile -Wtail-call"));
}

#[test]
fn a_users_build_stands_for_its_year_with_its_figure_or_the_reason_for_none() {
    let sandbox = Sandbox::new();
    let [runner, library, ..] = &wasmtime_command_line(&sandbox)[..] else { panic!("no command line") };
    let runs = format!("exec {} \"$@\"", shlex::try_join([&**runner, library]).unwrap());
    for (name, script) in [("runs", &*runs), ("refuses", "echo unknown opcode >&2; exit 1")] {
        fs::write(sandbox.path(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let config = "[hosts]
        a = { runtime = 'wasmtime', year = 2024, version = '1', build_failure = 'it needs an older LLVM' }
        b = { runtime = 'wasmtime', year = 2025, version = '2', program = './refuses' }
        c = { runtime = 'wasmtime', year = 2026, version = '3', program = './runs' }";
    fs::write(sandbox.path("wasmgap.toml"), config).unwrap();
    sandbox.run(&format!("{ON_TINY} --hosts a,b,c --out own"), 1);
    sandbox.run(&format!("{ON_TINY} --hosts wasmtime --out catalogued"), 0);
    fs::remove_file(sandbox.path("wasmgap.toml")).unwrap();

    let study = &sandbox.json("report catalogued own --study", 1)["study"];
    assert_eq!(texts(study["hosts"].as_array().unwrap(), "host"), ["wasmtime"]);
    let years = study["hosts"][0]["baseline"].as_array().unwrap();
    assert_eq!(
        [texts(years, "version"), texts(years, "status")],
        [["1", "2", "3"], ["failed", "failed", "ok"]]
    );
    assert_eq!(years[0]["reason"], "it could not be built: it needs an older LLVM");
    assert!(years[1]["reason"].as_str().unwrap().contains("unknown opcode"), "{}", years[1]);
    assert_eq!(study["apart"][0], "wasmtime@46.0.1/baseline");
}

#[test]
fn wasmedge_is_told_not_to_interpret_wherever_it_knows_the_flag() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("wasmgap.toml"), "[hosts.edge]\nruntime = 'wasmedge'\nprogram = './wasmedge'")
        .unwrap();
    for (help, is_told) in [("--run-mode", true), ("--force-interpreter", false)] {
        // This fake passes every probe, and shows only which flags the adapter chooses.
        let fake = format!("#!/bin/sh\ncase \"$*\" in *--help) echo {help} ;; run*) exit 42 ;; esac\n");
        fs::write(sandbox.path("wasmedge"), fake).unwrap();
        fs::set_permissions(sandbox.path("wasmedge"), fs::Permissions::from_mode(0o755)).unwrap();
        let script = sandbox.run(&format!("{ON_TINY} --hosts edge --show-commands"), 0).stdout;
        let script = String::from_utf8(script).unwrap();
        assert!(script.contains("module.so") && script.contains("--run-mode=aot") == is_told, "{script}");
    }
}

#[test]
fn nodes_worker_counts_calls_in_liftoff_and_soon_reaches_turbofan() {
    let sandbox = Sandbox::new();
    // The loop spends the worker's budget, but not V8's default one.
    let module = r#"(module (memory (export "memory") 1)
      (func (export "_start") (local $turns i32)
        (loop (br_if 0 (i32.ne (local.tee $turns (i32.add (local.get $turns) (i32.const 1))) (i32.const 100000))))))"#;
    fs::write(sandbox.path("loop.wasm"), wat::parse_str(module).unwrap()).unwrap();
    let script = sandbox.run(&format!("{ON_TINY} --hosts node --show-commands"), 0).stdout;
    let mut command_line = shlex::split(String::from_utf8(script).unwrap().lines().last().unwrap()).unwrap();
    *command_line.last_mut().unwrap() = sandbox.path("loop.wasm").display().to_string();
    let mut node = std::process::Command::new(&command_line[0]);
    let trace = node.arg("--trace-wasm-compilation-times").args(&command_line[1..]).output().unwrap().stdout;
    let trace = String::from_utf8(trace).unwrap();
    let tiers: Vec<&str> =
        trace.split([' ', ',']).filter(|word| ["Liftoff", "TurboFan"].contains(word)).collect();
    assert_eq!(tiers, ["Liftoff", "TurboFan"], "{trace}");
}

#[test]
fn a_node_that_cannot_tier_up_synchronously_skips_liftoff_and_says_so() {
    let report = Sandbox::new().json(&format!("{ON_TINY} --hosts node@2024,node"), 0);
    let has = |field: &str, phrase| [1, 2].map(|row| report["rows"][row][field].to_string().contains(phrase));
    assert_eq!(has("flags", "--wasm-sync-tier-up"), [false, true]);
    assert_eq!([has("flags", "--no-liftoff"), has("notes", "testing mode")], [[true, false]; 2]);
}
