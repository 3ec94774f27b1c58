//! `bench`, `build` and `doctor` with the real tools and runtimes.

use std::{fs, process::Command};

use crate::support::{Sandbox, expect_status, rows, texts};

const ON_TINY: &str = "bench --sodium-src TINY --variants baseline --processes 3";

#[test]
fn libsodium_verifies_on_native_wasm2c_and_wasmtime() {
    let sandbox = Sandbox::new();
    let report = sandbox.json(
        "bench --hosts wasmtime,wasm2c-tuned --variants wide --cases scalarmult,auth,aead_aes256gcm --processes 3",
        0,
    );
    assert_eq!(texts(rows(&report), "id"), ["native", "wasmtime@46.0.1/wide", "wasm2c-tuned@1.0.40/wide"]);
    for row in rows(&report) {
        assert_eq!((row["status"].as_str(), row["cases"].as_u64()), (Some("ok"), Some(2)), "{row}");
        assert!(row["per_case"]["scalarmult"]["ns"].as_f64().unwrap() > 0.0);
    }
    assert_eq!(report["rows"][2]["rewrites"], serde_json::json!(["data-file", "streamline", "lower-wide"]));
    for figure in ["compile_cpu_seconds", "artifact_bytes", "startup_ns", "execution_ns", "peak_memory_bytes"]
    {
        assert!(rows(&report)[1..].iter().all(|row| row["costs"][figure].as_f64() > Some(0.0)), "{figure}");
    }
    assert_eq!(sandbox.json("report latest", 0), report);
    let table = String::from_utf8(sandbox.run("report latest", 0).stdout).unwrap();
    assert!(table.contains("AES-GCM is unavailable in WebAssembly") && table.contains("key exchange"));
    assert!(table.contains("scalarmult is in these means, though it tries keys of small order"));
}

#[test]
fn cases_that_flatter_webassembly_are_left_out_unless_named() {
    let sandbox = Sandbox::new();
    let report = sandbox
        .json("bench --hosts native --cases bo[x],box[2],scalarmul?,xchacha*,ipc*,hash3 --processes 3", 0);
    let left_out = report["left_out"].as_array().unwrap();
    assert_eq!(texts(left_out, "case"), ["box", "box2", "ipcrypt", "scalarmult", "xchacha20"]);
    assert!(texts(left_out, "reason").iter().all(|reason| reason.contains("flatters every row but native")));
    assert_eq!(report["rows"][0]["cases"], 1);
    let quick = sandbox.json("bench --hosts native --quick --processes 3 --out quick", 0);
    assert_eq!(quick["rows"][0]["cases"], 20);
    // Its worker lacks the other cases.
    assert_ne!(quick["rows"][0]["module_sha256"], report["rows"][0]["module_sha256"]);
}

#[test]
fn every_primitive_matches_native_and_has_a_throughput() {
    let report =
        Sandbox::new().json("bench --workload primitives --hosts wasmtime --variants wide --processes 3", 0);
    assert_eq!(report["rows"][1]["cases"], 24);
    let small = &report["rows"][1]["per_case"]["sha256_64"];
    let [bytes, operations] = ["bytes_per_second", "operations_per_second"].map(|name| small[name].as_f64());
    assert!((bytes.unwrap() / operations.unwrap() - 64.0).abs() < 1e-9, "{small}");
}

#[test]
fn asserts_are_live_and_randomness_is_the_same_on_every_host() {
    let report = Sandbox::new().json(&format!("{ON_TINY} --cases good_*,bad_assert"), 1);
    assert_eq!(
        texts(rows(&report), "host"),
        ["native", "native-portable", "wasmtime", "wasm2c", "wasm2c-tuned"]
    );
    for row in rows(&report) {
        let cases = &row["per_case"];
        assert!(cases["good_assert"]["status"] == "ok" && cases["good_random"]["status"] == "ok", "{row}");
        if row["variant"] != "native" {
            assert_eq!(cases["bad_assert"]["status"], "wrong-output");
            assert!(
                cases["bad_assert"]["reason"]
                    .as_str()
                    .unwrap()
                    .contains("assert(sizeof(void *) == 8) failed")
            );
        }
    }
}

#[test]
fn a_module_that_miscomputes_is_wrong_output_and_never_a_time() {
    let report = Sandbox::new().json(&format!("{ON_TINY} --cases good_mix,bad_output"), 1);
    assert_eq!(texts(rows(&report), "status"), ["ok", "ok", "wrong-output", "wrong-output", "wrong-output"]);
    for row in &rows(&report)[2..] {
        assert!(row["slowdown"].is_null() && row["per_case"]["bad_output"]["ns"].is_null());
        assert!(row["per_case"]["bad_output"]["reason"].as_str().unwrap().contains("sum 5"));
    }
}

#[test]
fn a_trap_or_a_flood_costs_its_own_cell() {
    let report = Sandbox::new().json(&format!("{ON_TINY} --cases bad_access,bad_flood,good_mix,uneven"), 1);
    for row in &rows(&report)[2..] {
        let reason =
            |case: &str| row["per_case"][case]["reason"].as_str().unwrap().to_lowercase().replace('-', " ");
        assert!(row["status"] == "incomplete" && row["per_case"]["good_mix"]["status"] == "ok", "{row}");
        assert!(
            reason("bad_access").contains("out of bounds") && reason("bad_flood").contains("flooded"),
            "{row}"
        );
    }
    assert!(report.to_string().contains("0 asserts against the reference's 100"));
}

#[test]
fn a_hang_is_a_timeout_and_the_run_goes_on() {
    let report = Sandbox::new().json(&format!("{ON_TINY} --hosts wasmtime --cases good_mix,hangs"), 1);
    let cases = &report["rows"][1]["per_case"];
    assert!(cases["hangs"]["status"] == "timeout" && cases["good_mix"]["status"] == "ok");
}

#[test]
fn a_host_named_twice_gives_two_rows() {
    let report = Sandbox::new().json(&format!("{ON_TINY} --hosts native,NATIVE --cases good_mix"), 0);
    assert_eq!(texts(rows(&report), "id"), ["native", "native~2"]);
}

#[test]
fn a_variant_that_lacks_its_instructions_fails_the_build() {
    let message = Sandbox::new().error("build --sodium-src TINY --variants wide");
    assert!(message.contains("lime1+simd128+wide_arithmetic") && message.contains("i64."), "{message}");
}

#[test]
fn build_writes_the_programs_out() {
    let sandbox = Sandbox::new();
    sandbox.run("build --sodium-src TINY --variants BASELINE --out programs", 0);
    assert!(fs::read(sandbox.path("programs/baseline.wasm")).unwrap().starts_with(b"\0asm"));
    for name in ["programs/native", "programs/native-portable"] {
        assert_eq!(Command::new(sandbox.path(name)).output().unwrap().stdout, b"ready\n");
    }
}

#[test]
fn the_commands_that_are_shown_start_workers() {
    let script = Sandbox::new().run(&format!("{ON_TINY} --show-commands"), 0).stdout;
    let output = expect_status(Command::new("sh").arg("-c").arg(String::from_utf8(script).unwrap()), 0);
    assert_eq!(output.stdout, "ready\n".repeat(5).as_bytes());
}

#[test]
fn bad_requests_say_what_would_be_right() {
    let sandbox = Sandbox::new();
    for (words, remedy) in [
        ("bench --hosts wasmtim", "wasm2c-tuned"),
        ("bench --variants fast", "lime1+simd128"),
        ("bench --sodium-src TINY --cases sha3", "good_mix"),
        ("bench --sodium-src .", "not a libsodium source tree"),
        ("bench --shard 0/2", "K from 1 to N"),
        ("bench --precision 1", "such as 5%"),
        ("bench --time-budget 5", "such as 90s"),
        ("bench --resume latest --quick", "cannot be used with"),
    ] {
        let message = sandbox.error(words);
        assert!(message.contains(remedy), "{words}: {message}");
    }
    assert!(!sandbox.path("wasmgap-runs").exists());
}

#[test]
fn doctor_says_what_is_missing_and_how_to_get_it() {
    let sandbox = Sandbox::new();
    let mut doctor = sandbox.command("doctor");
    let output = expect_status(doctor.env("WASMGAP_CACHE", sandbox.path("empty")).env("PATH", ""), 1);
    let table = String::from_utf8(output.stdout).unwrap();
    assert!(
        table.lines().any(|line| line.starts_with("ziglang") && line.contains("apt install python3-pip"))
    );
    assert!(!sandbox.path("empty").exists());
}
