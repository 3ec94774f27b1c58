//! `bench --cargo`, on small packages that are really built. No assertion depends on a time.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::support::{Sandbox, expect_status, rows, texts};

const BENCH: &str = "bench --hosts wasmtime --variants baseline --processes 3";

fn write(sandbox: &Sandbox, files: &[(&str, &str)]) {
    for (name, text) in files {
        fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
        fs::write(sandbox.path(name), text).unwrap();
    }
}

fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{rest}")
}

fn git(sandbox: &Sandbox, words: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=A", "-c", "user.email=a@example.com"]).args(words.split(' '));
    String::from_utf8(expect_status(git.current_dir(sandbox.path("")), 0).stdout).unwrap()
}

fn commit(sandbox: &Sandbox) {
    for words in ["init --quiet", "add --all", "commit --quiet --message all"] {
        git(sandbox, words);
    }
}

fn cases(row: &Value) -> Vec<&str> {
    let all = row["per_case"].as_object().unwrap().iter();
    all.filter(|(_, case)| case["slowdown"].is_number()).map(|(name, _)| name.as_str()).collect()
}

fn stored(sandbox: &Sandbox, run: &str) -> Value {
    serde_json::from_slice(&fs::read(sandbox.path(run).join("run.json")).unwrap()).unwrap()
}

#[test]
fn a_binary_gets_its_flags_features_and_c_and_its_tree_stays_clean() {
    let sandbox = Sandbox::new();
    let rest = "[dependencies]\nshared = { path = \"../shared\" }\n[build-dependencies]\ncc = \"1\"\n\
                [features]\nextra = []\n[profile.release]\nstrip = true\n";
    let main = r#"extern "C" { fn from_c() -> i32; }
        #[inline(never)]
        fn named_function() {
            println!("{} {} {} {}", unsafe { from_c() }, shared::N, cfg!(feature = "extra"), cfg!(from_config));
        }
        fn main() { named_function() }"#;
    let build =
        r#"fn main() { std::fs::write("litter", "").unwrap(); cc::Build::new().file("c.c").compile("own") }"#;
    let flags = "[build]\nrustflags = [\"--cfg=from_config\"]\n[target.wasm32-wasip1]\n\
                 rustflags = [\"--cfg=from_config\", \"-Ctarget-feature=+simd128\"]\n";
    write(
        &sandbox,
        &[
            ("app/Cargo.toml", &manifest("app", rest)),
            ("app/src/main.rs", main),
            ("app/build.rs", build),
            ("app/c.c", "int from_c(void) { return __clang__; }\n"),
            ("app/app.stdout.expected", "1 7 true true\n"),
            ("shared/Cargo.toml", &manifest("shared", "")),
            ("shared/src/lib.rs", "pub const N: u32 = 7;\n"),
            (".cargo/config.toml", flags),
        ],
    );
    commit(&sandbox);
    let bench = "bench --cargo app -F extra --hosts wasmtime --variants baseline,wide --processes 3";
    let report = sandbox.json(bench, 0);
    assert_eq!(texts(rows(&report), "status"), ["ok"; 3]);
    assert_eq!(git(&sandbox, "status --porcelain"), "");
    let notes = |row: usize| rows(&report)[row]["notes"].to_string();
    assert!(
        notes(1).contains("this variant is built without it") && !notes(1).contains("was not built with")
    );
    assert!(notes(2).contains("standard library was not built with simd128 or wide-arithmetic"));

    let script = String::from_utf8(sandbox.run(&format!("{bench} --show-commands"), 0).stdout).unwrap();
    let native = script.split_whitespace().find(|word| word.ends_with("/program")).unwrap();
    assert!(String::from_utf8_lossy(&fs::read(native).unwrap()).contains("named_function"));

    // A dependency outside the workspace is built again, and makes it another program.
    write(&sandbox, &[("shared/src/lib.rs", "pub const N: u32 = 8;\n")]);
    let changed = sandbox.json(&format!("{BENCH} --cargo app -F extra"), 1);
    assert_eq!(rows(&changed)[0]["status"], "wrong-output");
    assert_ne!(changed["workload"]["source_sha256"], report["workload"]["source_sha256"]);
}

#[test]
fn an_entry_builds_an_example_as_it_was_and_as_it_is() {
    let sandbox = Sandbox::new();
    write(
        &sandbox,
        &[
            ("Cargo.toml", "[workspace]\nresolver = \"2\"\nmembers = [\"one\"]\n"),
            ("one/Cargo.toml", &manifest("one", "")),
            ("one/src/lib.rs", ""),
            ("one/examples/demo.rs", "fn main() { println!(\"old\") }\n"),
            ("wasmgap.toml", "[programs.it]\ncargo = \".\"\npackage = \"one\"\nexample = \"demo\"\n"),
        ],
    );
    commit(&sandbox);
    write(&sandbox, &[("one/examples/demo.rs", "fn main() { println!(\"new\") }\n")]);
    let report = sandbox.json(&format!("{BENCH} --program it --against HEAD"), 1);
    assert_eq!(texts(rows(&report), "status"), ["ok", "wrong-output", "ok", "wrong-output"]);
}

#[test]
fn libtest_benchmarks_are_cases_and_a_panic_costs_only_its_own() {
    let sandbox = Sandbox::new();
    let benches = r#"#![feature(test)]
        extern crate test;
        #[test] fn a_test() {}
        #[bench] fn a_panics_on_wasi(b: &mut test::Bencher) { b.iter(|| assert!(cfg!(unix))) }
        #[bench] #[ignore] fn ignored(b: &mut test::Bencher) { b.iter(|| ()) }
        #[bench] fn reads_and_prints(b: &mut test::Bencher) {
            let relative = std::fs::read("data").unwrap();
            let absolute = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/data")).unwrap();
            print!("ok 1\nno end of line");
            b.iter(|| test::black_box(&relative) == &absolute)
        }"#;
    write(&sandbox, &[("Cargo.toml", &manifest("my-lib", "")), ("src/lib.rs", benches), ("data", "bytes")]);
    let report = sandbox.json(&format!("{BENCH} --cargo . --bench my-lib"), 1);
    assert_eq!(cases(&rows(&report)[0]), ["a_panics_on_wasi", "reads_and_prints"]);
    assert_eq!(
        (&rows(&report)[1]["status"], cases(&rows(&report)[1])),
        (&json!("incomplete"), vec!["reads_and_prints"])
    );
    assert!(report["workload"]["notes"][0].as_str().unwrap().contains("not verified"));
}

#[test]
fn criterion_benchmarks_are_cases_in_any_order_even_with_rayon() {
    let sandbox = Sandbox::new();
    let rest = "[dev-dependencies]\ncriterion = { version = \"0.4\", default-features = false, features = [\"rayon\"] }\n\
                [[bench]]\nname = \"all\"\nharness = false\n[profile.dev]\ndebug = false\n";
    // One benchmark claims a time of its own, which shows that a sample is that of its iterations. Natively it also
    // stalls while its slices are sized, as on a busy machine, so they are cut short.
    let benches = r#"use criterion::*;
        fn plain(c: &mut Criterion) { c.bench_function("with spaces 1 2", |b| b.iter(|| black_box(1) + 1)); }
        fn custom(c: &mut Criterion) {
            c.benchmark_group("group").bench_function("custom", |b| b.iter_custom(|n| {
                let time = std::time::Duration::from_micros(n * if cfg!(unix) { 100 } else { 300 });
                std::thread::sleep(if n == 2 { time * 30 } else { time });
                time
            }));
        }
        #[cfg(unix)] criterion_group!(all, plain, custom);
        #[cfg(not(unix))] criterion_group!(all, custom, plain);
        criterion_main!(all);"#;
    write(
        &sandbox,
        &[("Cargo.toml", &manifest("it", rest)), ("src/lib.rs", ""), ("benches/all.rs", benches)],
    );
    let report = sandbox.json(&format!("{BENCH} --cargo . --bench all --profile dev --out run"), 0);
    assert_eq!(cases(&rows(&report)[1]), ["group/custom", "with spaces 1 2"]);
    // A wait for a core comes off the claimed time, so a slice may be shorter than that but never longer.
    let records = sandbox.records("run");
    let slices = records.iter().filter(|record| record["metric"] == "time_ns" && record["case"] == 1);
    let slices = Vec::from_iter(slices.flat_map(|record| record["values"].as_array().unwrap()));
    for (row, claimed_ns) in [(0, 100e3), (1, 300e3)] {
        let own = slices.iter().filter(|slice| slice[0] == row);
        let longest =
            own.map(|slice| slice[2].as_f64().unwrap() / slice[1].as_f64().unwrap()).fold(0.0, f64::max);
        assert!((claimed_ns / 3.0..=claimed_ns).contains(&longest), "{longest}");
    }
    assert_eq!(stored(&sandbox, "run")["protocol"], "paired");
}

#[test]
fn each_build_lists_its_own_benchmarks_and_the_gate_misses_none() {
    let sandbox = Sandbox::new();
    let benches = |rest: &str, rounds: u32| {
        let text = format!(
            r#"#![feature(test)]
            extern crate test;
            fn spin(n: u32) -> u32 {{ (0..test::black_box(n)).fold(1, |x, i| (x ^ i).wrapping_mul(31).rotate_left(5)) }}
            #[bench] fn kept(b: &mut test::Bencher) {{ b.iter(|| spin(1000)) }}
            #[cfg(target_arch = "wasm32")] #[bench] fn wasm_only(b: &mut test::Bencher) {{ b.iter(|| spin({rounds})) }}
            #[bench] fn {rest}(b: &mut test::Bencher) {{ b.iter(|| spin(1000)) }}"#
        );
        write(&sandbox, &[("Cargo.toml", &manifest("it", "")), ("src/lib.rs", &text)]);
    };
    benches("old_name", 1000);
    commit(&sandbox);
    let gate = format!("{BENCH} --cargo . --bench it --against HEAD --fail-if-slower 1000%");
    let reasons = |report: &Value| report["comparison"]["gate"]["reasons"].to_string();

    benches("new_name", 1000);
    let report = sandbox.json(&gate, 2);
    assert!(reasons(&report).contains("head lacks old_name"), "{}", reasons(&report));
    let times =
        Vec::from_iter(rows(&report).iter().map(|row| row["per_case"]["wasm_only"]["ns"].is_number()));
    assert_eq!((times, cases(&rows(&report)[2])), (vec![false, false, true, true], vec!["kept"]));
    sandbox.run(&format!("{gate} --allow-removed"), 0);

    benches("old_name", 200_000);
    let reasons = reasons(&sandbox.json(&gate, 1));
    assert!(reasons.contains("slower on wasm_only, over 4 layouts"), "{reasons}");
}

#[test]
fn a_mistake_is_named_with_its_remedy() {
    let sandbox = Sandbox::new();
    write(
        &sandbox,
        &[
            (
                "Cargo.toml",
                "[workspace]\nresolver = \"2\"\nmembers = [\"two\"]\nexclude = [\"lib\", \"own\", \"stale\"]\n",
            ),
            ("two/Cargo.toml", &manifest("two", "")),
            ("two/src/bin/broken.rs", "fn main() { missing() }\n"),
            ("two/src/bin/unix.rs", "use std::os::unix::net;\nfn main() {}\n"),
            ("own/Cargo.toml", &manifest("own", "[[bench]]\nname = \"own\"\nharness = false\n")),
            ("own/benches/own.rs", "fn main() {}\n"),
            ("lib/Cargo.toml", &manifest("lib", "")),
            ("lib/src/lib.rs", ""),
            ("stale/Cargo.toml", &manifest("stale", "")),
            ("stale/Cargo.lock", "version = 4\n"),
            ("stale/src/main.rs", "fn main() {}\n"),
            ("wasmgap.toml", "[programs.a]\nbin = \"a\"\n[programs.b]\ncargo = \".\"\nflags = \"-O1\"\n"),
        ],
    );
    for (flags, expected) in [
        ("--cargo nowhere", "there is no Cargo.toml"),
        ("--cargo .", "several binaries; choose one of these:\n  --bin broken\n  --bin unix"),
        ("--cargo two/Cargo.toml --bin nope", "nothing matches --bin \"nope\""),
        ("--cargo . -p nope", "its packages are two"),
        ("--cargo lib", "add a binary, an example or a benchmark"),
        ("--cargo stale", "run `cargo update --workspace`"),
        ("--cargo . --bin broken", "cannot find function `missing`"),
        ("--cargo . --bin unix", "builds natively, but not for wasm32-wasip1"),
        ("--cargo own --bench own", "no benchmarks of Criterion"),
        ("--cargo own --bench own -- filter", "choose among them with --cases"),
        ("--source a.c --bin a", "cannot be used with"),
        ("--program a", "line 1: this entry has Cargo's keys"),
        ("--program b", "line 4: `cargo` does not go with a C compiler's flags"),
    ] {
        let error = sandbox.error(&format!("{BENCH} {flags}"));
        assert!(error.contains(expected), "{flags}: {error}");
    }
}
