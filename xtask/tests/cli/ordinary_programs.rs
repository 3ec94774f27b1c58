//! C and C++ as people write them, and what ordinary programs do, on the real hosts.

use std::{
    env, fs,
    io::{self, Write},
    process::Command,
};

use serde_json::Value;

use crate::support::{Sandbox, rows, texts};

const BENCH: &str = "bench --processes 3 --schedule sequential";
const BASELINE: &str = "--variants baseline --hosts wasmtime";

fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let habits = ("habits.c", include_str!("../fixtures/habits.c"));
    files.iter().chain([&habits]).for_each(|(name, text)| fs::write(sandbox.path(name), text).unwrap());
    sandbox
}

/// On Wasmtime and wasm2c, in that order after native.
fn habit(sandbox: &Sandbox, words: &str, status: i32) -> Value {
    sandbox.json(&format!("{BENCH} {BASELINE},wasm2c-tuned --source habits.c {words}"), status)
}

fn reason(report: &Value, row: usize) -> &str {
    report["rows"][row]["per_case"]["habits"]["reason"].as_str().unwrap_or_else(|| panic!("{report}"))
}

fn uses_exceptions(row: &Value) -> bool {
    row["module"]["features"].as_array().unwrap().contains(&"exception-handling".into())
}

#[test]
fn setjmp_signals_mmap_and_clocks_need_no_flags() {
    let config = "[programs.plain]\nsources = ['habits.c']\nargs = ['nothing']\n\
                  [programs.files]\nsources = ['posix.c']\nexpected_stdout = 'answer'\n\
                  [programs.script]\nbuild = '$CC -c posix.c -o posix.o; $CC posix.o -o app'\noutput = 'app'\n\
                  expected_stdout = 'answer'\n";
    let sandbox = project(&[
        ("posix.c", include_str!("../fixtures/posix.c")),
        ("answer", "recovered 7 15 0\n"),
        ("wasmgap.toml", config),
    ]);
    let report = sandbox.json(&format!("{BENCH} {BASELINE} --program all"), 0);
    let row = &report["rows"][1];
    assert!(row["status"] == "ok" && row["cases"] == 3 && uses_exceptions(row), "{row}");
    let notes = row["notes"].to_string();
    assert!(notes.contains("script (baseline): The module is built with exception-handling"), "{notes}");
    assert!(!notes.contains("plain"), "{notes}");
    assert_eq!(row["flags"][0], "zig cc -O3 -g0 --target=wasm32-wasi -mcpu=baseline");
}

#[test]
fn each_build_gets_its_own_flags_and_only_native_the_assembly() {
    let main = "extern const int from_assembly __attribute__((weak));\n\
                #if defined(__wasm__) != (BUILD == 3)\n#error the flags of another build\n#endif\n\
                int main(void) { return (&from_assembly != 0) != (BUILD == 1); }\n";
    let config = "[programs.main]\nsources = ['data.S', 'main.c']\nnative_flags = '-DBUILD=1'\n\
                  portable_flags = '-DBUILD=2'\nwasm_flags = '-DBUILD=3'\n";
    let sandbox = project(&[
        ("main.c", main),
        ("data.S", ".data\n.globl from_assembly\nfrom_assembly: .long 1\n"),
        ("wasmgap.toml", config),
    ]);
    let typed = "--source data.S main.c --native-cflags -DBUILD=1 --wasm-cflags -DBUILD=3";
    let bench = format!("{BENCH} {BASELINE},native-portable");
    assert!(sandbox.error(&format!("{bench} {typed}")).contains("--portable-cflags"));
    for words in [&format!("{typed} --portable-cflags -DBUILD=2"), "--program main"] {
        let report = sandbox.json(&format!("{bench} {words}"), 0);
        assert_eq!(texts(rows(&report), "role"), ["reference", "subject", "portable"]);
        assert_eq!(texts(rows(&report), "status"), ["ok"; 3]);
        assert!(!report["warnings"].to_string().contains("exited with"));
    }
}

#[test]
fn a_compilers_error_keeps_its_hint_and_names_its_log() {
    let warnings: String = (0..30).map(|index| format!("#warning number {index}\n")).collect();
    let text = format!("#error {}try -DCURE\n{warnings}", "long ".repeat(80));
    for file in ["bad.c", "bad.cpp"] {
        let said = project(&[(file, &text)]).error(&format!("{BENCH} {BASELINE} --source {file}"));
        let (quoted, log) = said.trim_end().split_once("the full log is ").expect(&said);
        assert!(quoted.contains("try -DCURE") && !quoted.contains("number 9"), "{said}");
        assert!(fs::read_to_string(log).unwrap().contains("number 9"));
    }
}

#[test]
fn cpp_exceptions_are_thrown_and_caught() {
    if env::var_os("WASMGAP_TEST_CPP").is_none() {
        // `cargo test` hides what a passing test prints with `eprintln!`.
        let notice = b"skipped C++ exceptions: building libc++ twice takes minutes; set WASMGAP_TEST_CPP=1\n";
        return io::stderr().write_all(notice).unwrap();
    }
    let config = "[programs.files]\nsources = ['throws.cpp']\n\
                  [programs.throws]\nbuild = '$CXX $CXXFLAGS throws.cpp -o app'\noutput = 'app'\n";
    let sandbox = project(&[
        ("wasmgap.toml", config),
        ("throws.cpp", include_str!("../fixtures/throws.cpp")),
        ("throws.stdout.expected", "unwound stoi\n"),
    ]);
    let report = sandbox.json(&format!("{BENCH} {BASELINE} --program all"), 0);
    assert!(report["rows"][1]["status"] == "ok" && uses_exceptions(&report["rows"][1]), "{report}");
}

#[test]
fn recursion_has_natives_room_and_a_full_stack_is_named() {
    let sandbox = project(&[]);
    assert_eq!(texts(rows(&habit(&sandbox, "-- recurse", 0)), "status"), ["ok"; 3]);
    let report = habit(&sandbox, "-- overflow", 0);
    assert_eq!(texts(rows(&report), "status"), ["ok", "unsupported", "unsupported"]);
    assert!(reason(&report, 1).starts_with("wasm trap: call stack exhausted; the program's calls nest"));
}

#[test]
fn a_status_above_125_is_the_programs_own() {
    for (given, seen) in [("200", 200), ("-1", 255)] {
        let report = habit(&project(&[]), &format!("-- exit {given}"), 0);
        assert_eq!(texts(rows(&report), "status"), ["ok"; 3]);
        assert!(report["warnings"].to_string().contains(&format!("exited with status {seen}")));
    }
}

#[test]
fn timings_on_standard_error_may_stand_beside_an_expected_output() {
    let sandbox = project(&[]);
    assert!(reason(&habit(&sandbox, "-- time", 1), 0).contains("NAME.stdout.expected"));
    fs::write(sandbox.path("habits.stdout.expected"), "42\n").unwrap();
    let report = habit(&sandbox, "-- time", 0);
    assert_eq!(texts(rows(&report), "status"), ["ok"; 3]);
    assert!(report["workload"]["notes"].to_string().contains("Standard error was not checked"));
    assert_eq!(habit(&sandbox, "-- complain", 1)["rows"][1]["status"], "wrong-output");
}

#[test]
fn a_host_that_cannot_seek_in_standard_input_says_so_and_gets_no_time() {
    let sandbox = project(&[("input", "one\ntwo\n")]);
    for verify in ["", " --no-verify"] {
        let report = habit(&sandbox, &format!("--stdin input{verify} -- seek"), 0);
        assert_eq!(texts(rows(&report), "status"), ["ok", "unsupported", "ok"]);
        assert!(reason(&report, 1).contains("seeks in standard input"));
    }
}

#[test]
fn our_wasi_does_not_seek_back_into_input_that_another_program_has_read() {
    let sandbox = project(&[("input", "private\ntwo\n")]);
    let words = "bench --variants baseline --hosts wasm2c-tuned --source habits.c --show-commands -- seek";
    let commands = String::from_utf8(sandbox.run(words, 0).stdout).unwrap();
    let guest = shlex::split(commands.lines().last().unwrap()).unwrap().swap_remove(3);
    for (script, expected) in [("\"$0\" seek", "o of 12"), ("read -r first; \"$0\" seek", "cannot seek")] {
        let input = fs::File::open(sandbox.path("input")).unwrap();
        let output = Command::new("sh").args(["-c", script, &guest]).stdin(input).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(expected), "{output:?}");
    }
}

#[test]
fn a_failure_starts_with_its_cause_and_never_advises_timing_it() {
    let sandbox = project(&[]);
    let report = habit(&sandbox, "-- trap", 1);
    for reason in [reason(&report, 1), reason(&report, 2)] {
        assert!(reason.starts_with("wasm trap: ") && reason.ends_with("last words"), "{reason}");
    }
    let report = habit(&sandbox, "-- complain", 1);
    assert!(reason(&report, 1).contains("cannot open") && !report.to_string().contains("--no-verify"));
}

#[test]
fn what_a_start_section_prints_is_the_programs_output() {
    let module = r#"(module
        (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
        (memory (export "memory") 1) (data (i32.const 0) "\08\00\00\00\03\00\00\00hi\n")
        (func $greet (export "_start") (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16))))
        (start $greet))"#;
    let sandbox = project(&[("twice.stdout.expected", "hi\nhi\n")]);
    fs::write(sandbox.path("twice.wasm"), wat::parse_str(module).unwrap()).unwrap();
    let report = sandbox.json(&format!("{BENCH} --hosts wasmtime --module twice.wasm"), 0);
    assert_eq!(texts(rows(&report), "status"), ["ok"]);
}
