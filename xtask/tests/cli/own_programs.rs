//! `bench --source` and `bench --module` with the real tools and runtimes.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::symlink,
    path::Path,
    process::Command,
};

use serde_json::Value;

use crate::support::{Sandbox, expect_status, rows, texts};

const ON_GUEST: &str = "bench --source guest.c --variants baseline --processes 3";
const ODD_ARGUMENTS: [&str; 9] =
    ["--", "-h", "--version", "", "two words", "it's \"so\"", "naïve 日本", "$HOME *", "a\nb"];
const ODD_FOLDER: &str = "-it's \"é\" =, here";

/// Names more hosts to try, such as `all`.
const MORE_HOSTS: &str = "WASMGAP_TEST_HOSTS";

fn with_guest() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("guest.c"), include_str!("../fixtures/guest.c")).unwrap();
    sandbox
}

/// A module that spins before and within its region, then prints its file `input`.
fn sightglass_module(spins_before: u32) -> Vec<u8> {
    let text = include_str!("../fixtures/sightglass.wat").replace("SPINS_BEFORE", &spins_before.to_string());
    wat::parse_str(text).unwrap()
}

/// Writes straight to standard error, because `cargo test` hides what a passing test prints with `eprintln!`.
fn report_skip(what: &str) {
    io::stderr().write_all(format!("skipped {what}\n").as_bytes()).unwrap();
}

/// How a shell starts our runner for Wasmtime, which follows `(cd FOLDER &&`.
fn wasmtime_command(sandbox: &Sandbox) -> String {
    let commands = sandbox.run(&format!("{ON_GUEST} --hosts wasmtime --show-commands"), 0).stdout;
    let arguments = shlex::split(String::from_utf8(commands).unwrap().lines().last().unwrap()).unwrap();
    shlex::try_join(arguments[3..5].iter().map(String::as_str)).unwrap()
}

fn case_reason<'a>(row: &'a Value, case: &str) -> &'a str {
    row["per_case"][case]["reason"].as_str().unwrap_or_else(|| panic!("{row}"))
}

#[test]
fn odd_text_reaches_the_guest_and_its_files_start_afresh() {
    let hosts = std::env::var(MORE_HOSTS).unwrap_or_else(|_| "wasmtime,wasm2c-tuned".to_owned());
    for grant in ["relative", "absolute", "."] {
        let sandbox = with_guest();
        let folder = if grant == "absolute" { sandbox.path(ODD_FOLDER) } else { ODD_FOLDER.into() };
        let file = folder.join("ü file");
        fs::create_dir(sandbox.path(ODD_FOLDER)).unwrap();
        fs::write(sandbox.path("").join(&file), "fresh\n").unwrap();
        fs::write(sandbox.path("input"), "from stdin\n").unwrap();
        let echoed: String = ODD_ARGUMENTS.iter().map(|argument| format!("[{argument}]\n")).collect();
        fs::write(
            sandbox.path("guest.stdout.expected"),
            echoed + "{A=b=c, \"é\"}\nfrom stdin\nfresh\nbeside: 0\n",
        )
        .unwrap();
        fs::write(sandbox.path("guest.stderr.expected"), "on standard error").unwrap();

        let mut bench = sandbox.command(&format!("{ON_GUEST} --hosts {hosts} --stdin input --format json"));
        bench
            .args(["--env", "A=b=c, \"é\""])
            .arg(format!("--dir={}", if grant == "." { Path::new(".") } else { &folder }.display()));
        let output = bench.arg("--").args(ODD_ARGUMENTS).arg(&file).arg("spoil").output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(fs::read_to_string(sandbox.path("").join(&file)).unwrap(), "fresh\n");
        assert_eq!(fs::read_dir(sandbox.path(ODD_FOLDER)).unwrap().count(), 1);
        if report["rows"][0]["reason"].as_str().is_some_and(|reason| reason.contains("unshare")) {
            report_skip("absolute paths: this machine allows no mount namespace");
            continue;
        }
        let failed =
            rows(&report).iter().filter(|row| row["status"] != "ok" && row["status"] != "not-installed");
        assert_eq!(Vec::from_iter(failed.map(|row| format!("{} {}", row["id"], row["per_case"]))), [""; 0]);
        assert_eq!(sandbox.json("report latest", 0), report);
    }
}

#[test]
fn a_link_out_of_a_granted_folder_is_not_written_through() {
    let sandbox = with_guest();
    fs::create_dir(sandbox.path("data")).unwrap();
    fs::write(sandbox.path("precious"), "fresh\n").unwrap();
    symlink(sandbox.path("precious"), sandbox.path("data/link")).unwrap();
    let report = sandbox.json(&format!("{ON_GUEST} --hosts wasmtime --dir data -- data/link spoil"), 0);
    assert_eq!(fs::read_to_string(sandbox.path("precious")).unwrap(), "fresh\n");
    let notes = report["workload"]["notes"].to_string();
    assert!(notes.contains("the folder data lacks") && notes.contains("such as link"), "{notes}");
    assert!(report["warnings"].to_string().contains("exited with status 3"));
}

#[test]
fn whole_costs_are_reported_with_what_a_variant_did_not_use() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("idle.c"), "int main(void) { return STATUS; }").unwrap();
    let report = sandbox
        .json("bench --source idle.c -DSTATUS=0 --hosts wasmtime --variants baseline,wide --processes 3", 0);
    assert_eq!(texts(rows(&report), "id"), ["native", "wasmtime@46.0.1/baseline", "wasmtime@46.0.1/wide"]);
    let costs = &report["rows"][1]["costs"];
    let figure = |name: &str| costs[name].as_f64().unwrap_or_else(|| panic!("{name} in {costs}"));
    assert!((figure("startup_ns") + figure("execution_ns")) / figure("run_ns") > 0.5);
    assert!(figure("compile_cpu_seconds") > 0.0 && figure("artifact_bytes") > 0.0);
    // The test's own process is larger than this, and must not show in a child's figure.
    assert!(report["rows"][0]["costs"]["peak_memory_bytes"].as_u64().unwrap() < 4_000_000);
    assert!(figure("peak_memory_bytes") > 4e6);
    assert!(report["rows"][2]["notes"].to_string().contains("made no difference"));
}

#[test]
fn the_example_verifies_once_its_multiplies_are_raised() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("primes.c"), include_str!("../../../examples/primes.c")).unwrap();
    let report =
        sandbox.json("bench --source primes.c --variants baseline --raise-wide --processes 3 -- 1000", 0);
    let rewrites: Vec<String> =
        rows(&report).iter().map(|row| format!("{} {}", row["host"], row["rewrites"])).collect();
    assert_eq!(
        rewrites,
        [
            r#""native" []"#,
            r#""wasmtime" ["timer","raise-wide"]"#,
            r#""wasm2c" ["timer"]"#,
            r#""wasm2c-tuned" ["timer","raise-wide","raise-carries","streamline","lower-wide"]"#
        ]
    );
}

#[test]
fn a_run_resumes_unless_its_input_changed() {
    let sandbox = with_guest();
    sandbox.run(&format!("{ON_GUEST} --hosts wasmtime --dir . --out run"), 0);
    let samples = fs::read_to_string(sandbox.path("run/samples.jsonl")).unwrap();
    fs::write(sandbox.path("run/samples.jsonl"), &samples[..samples.len() / 2]).unwrap();
    fs::write(sandbox.path("new"), "").unwrap();
    assert!(sandbox.error("bench --resume run").contains("the source or input of guest changed"));
    fs::remove_file(sandbox.path("new")).unwrap();
    let report = sandbox.json("bench --resume run", 0);
    assert!(report["finished"] == true && report["runs"][0]["processes"] == 3);
}

#[test]
fn a_program_that_goes_wrong_gets_no_time_and_a_reason() {
    let sandbox = with_guest();
    let cases = [
        ("-- clock", 0, "failed", "`--no-verify` turns the check off"),
        ("-- pointer", 1, "wrong-output", "against native, line 1 of standard output has \"4\\n\""),
        ("-- trap", 1, "failed", "unreachable"),
        ("--timeout 200ms -- loop", 0, "timeout", "still running after 200ms; --timeout"),
        ("--memory-limit 50MB -- eat", 0, "failed", "more than 50 MB of memory; --memory-limit"),
    ];
    for (arguments, row, status, reason) in cases {
        let report = sandbox.json(&format!("{ON_GUEST} --hosts wasmtime {arguments}"), 1);
        let row = &report["rows"][row];
        assert!(row["status"] == status && row["slowdown"].is_null(), "{row}");
        assert!(case_reason(row, "guest").contains(reason), "{row}");
    }
    let unchecked = sandbox.json(&format!("{ON_GUEST} --hosts wasmtime --no-verify -- clock"), 0);
    assert!(unchecked["workload"]["notes"].to_string().contains("No output was checked"));
}

#[test]
fn a_folder_of_sightglass_modules_is_a_suite_that_is_timed_by_its_regions() {
    let sandbox = Sandbox::new();
    for (folder, spins_before) in [("eager", 0), ("lazy", 20_000_000)] {
        let folder = sandbox.path("suite").join(folder);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("benchmark.wasm"), sightglass_module(spins_before)).unwrap();
        fs::write(folder.join("input"), "right\n").unwrap();
        fs::write(folder.join("default.stdout.expected"), "right\n").unwrap();
    }
    fs::write(sandbox.path("suite/library.wasm"), wat::parse_str("(module)").unwrap()).unwrap();
    let bench = "bench --module suite --hosts wasmtime,wasmtime --processes 3";
    let report = sandbox.json(&format!("{bench} --out run"), 0);
    assert_eq!(report["relative_to_fastest"], true);
    assert!(report["workload"]["notes"].to_string().contains("Left out: cannot bench suite/library.wasm"));
    for row in rows(&report) {
        assert_eq!(row["rank"] == 1, row["id"] == report["reference"]);
        assert_eq!(row["cases"], 2);
    }
    let records = sandbox.records("run");
    let lazy = |metric: &str| {
        let taken = records.iter().filter(|record| record["metric"] == metric && record["case"] == 1);
        taken.map(|record| record["values"][0][2].as_f64().unwrap()).collect::<Vec<_>>()
    };
    let (region, executions) = (lazy("time_ns").into_iter().reduce(f64::min).unwrap(), lazy("execution_ns"));
    assert!(!executions.is_empty() && executions.iter().all(|&ns| ns > 10.0 * region));
    assert_eq!(sandbox.json("compare run run", 0)["basis"], "time");

    fs::write(sandbox.path("suite/lazy/benchmark.stdout.expected"), "other\n").unwrap();
    let report = sandbox.json(bench, 1);
    assert_eq!(texts(rows(&report), "status"), ["wrong-output"; 2]);
    assert!(case_reason(&report["rows"][0], "lazy/benchmark").contains("benchmark.stdout.expected"));
}

#[test]
fn an_engines_own_messages_are_not_the_programs() {
    let sandbox = with_guest();
    let wasmtime = wasmtime_command(&sandbox);
    let script = format!(
        "echo starting $$; echo warning $$ >&2\n{wasmtime} compile -o \"$0.cwasm\" \"$1\"\nshift\n\
         {wasmtime} run --allow-precompiled \"$0.cwasm\" \"$@\"\nstatus=$?\necho bye $$; echo done $$ >&2; exit $status"
    );
    fs::write(sandbox.path("chatty"), script).unwrap();
    let config = format!("[hosts.chatty]\nrun = [\"sh\", {:?}, \"{{module}}\"]\n", sandbox.path("chatty"));
    fs::write(sandbox.path("wasmgap.toml"), config).unwrap();
    let report = sandbox.json(&format!("{ON_GUEST} --hosts chatty -- fail"), 0);
    assert_eq!(texts(rows(&report), "status"), ["ok"; 2]);
}

#[test]
fn a_users_command_passes_on_variables_and_folders_or_is_unsupported() {
    let sandbox = with_guest();
    let wasmtime = wasmtime_command(&sandbox);
    let host = |name: &str, flags: &str| {
        let compile = format!("{wasmtime} compile -o {{compiled}} {{module}}");
        let run = format!("{wasmtime} run --allow-precompiled {flags} {{compiled}}");
        format!("[hosts.{name}]\ncompile = {compile:?}\nrun = {run:?}\n")
    };
    let config = host("able", "--env={env} --dir={host_dir}::{guest_dir}") + &host("unable", "--env={env}");
    fs::write(sandbox.path("wasmgap.toml"), config).unwrap();
    let arguments = "--hosts able,unable --env A=1 --env B={env} --dir .::here -- here/guest.c spoil";
    let report = sandbox.json(&format!("{ON_GUEST} {arguments}"), 0);
    assert_eq!(texts(rows(&report), "status"), ["ok", "ok", "unsupported"]);
    assert!(!report["warnings"].to_string().contains("exited with status"));
}

#[test]
fn a_run_that_read_from_disk_is_made_once_more() {
    let sandbox = with_guest();
    let read_disk = shlex::try_join([
        "dd",
        concat!("if=", env!("CARGO_BIN_EXE_wasmgap")),
        "of=/dev/null",
        "iflag=direct",
        "count=1",
        "bs=4096",
        "status=none",
    ])
    .unwrap();
    let is_counted = format!("{read_disk} && grep -q '^read_bytes: [1-9]' /proc/$$/io");
    if !Command::new("sh").args(["-c", &is_counted]).status().unwrap().success() {
        return report_skip("the test of disk reads: this machine does not count them");
    }
    let wasmtime = wasmtime_command(&sandbox);
    let host = |name: &str, first: &str| {
        let script =
            format!("echo \"$@\" >> \"$0\"; {first}; exec {wasmtime} run --allow-precompiled \"$@\"");
        let compile = format!("{wasmtime} compile -o {{compiled}} {{module}}");
        let log = sandbox.path(name);
        format!(
            "[hosts.{name}]\ncompile = {compile:?}\nrun = ['sh', '-c', {script:?}, {log:?}, '{{compiled}}']\n"
        )
    };
    fs::write(sandbox.path("wasmgap.toml"), host("cold", &read_disk) + &host("warm", "true")).unwrap();
    sandbox.run(&format!("{ON_GUEST} --hosts cold,warm --out run -- marker"), 0);
    let rounds = sandbox.records("run").iter().filter(|record| record["metric"] == "time_ns").count();
    let starts = |name| fs::read_to_string(sandbox.path(name)).unwrap().matches("marker").count();
    assert_eq!(starts("cold"), 1 + 2 * rounds);
    assert!(starts("warm") < starts("cold"));
}

#[test]
fn what_cannot_be_run_is_named_before_anything_is_installed() {
    let sandbox = with_guest();
    let modules = [
        ("reactor", "(module (func (export \"_initialize\")))", "_start"),
        (
            "plugin",
            "(module (import \"env\" \"log\" (func)) (memory (export \"memory\") 1) (func (export \"_start\")))",
            "env.log",
        ),
        ("component", "(component)", "component"),
    ];
    for (name, text, _) in modules {
        fs::write(sandbox.path(&format!("{name}.wasm")), wat::parse_str(text).unwrap()).unwrap();
    }
    fs::write(sandbox.path("good.wasm"), sightglass_module(0)).unwrap();
    let mistakes = [
        ("--module absent.wasm", "there is no \"absent.wasm\""),
        ("--module good.wasm --native guest.c", "not an executable"),
        ("--module good.wasm --hosts native", "--native"),
        ("--module good.wasm --dir absent", "there is no folder"),
        ("--module good.wasm --stdin .", "is not a file"),
        ("--module good.wasm --variants wide", "cannot be used with"),
        ("--module good.wasm --memory-limit 512", "with its unit"),
        ("--source good.wasm", "--module"),
        ("--dir .", "--module"),
    ];
    let of_modules = modules.map(|(name, _, cause)| (format!("--module {name}.wasm"), cause));
    for (arguments, cause) in
        of_modules.into_iter().chain(mistakes.map(|(arguments, cause)| (arguments.to_owned(), cause)))
    {
        let mut bench = sandbox.command(&format!("bench {arguments}"));
        let said =
            String::from_utf8(expect_status(bench.env("WASMGAP_CACHE", sandbox.path("cache")), 2).stderr)
                .unwrap();
        assert!(said.contains(cause), "{arguments}: {said}");
    }
    assert!(!sandbox.path("cache").exists());
}
