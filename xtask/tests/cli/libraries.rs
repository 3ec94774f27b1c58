//! `bench --invoke`, on modules shaped as toolchains make them. No assertion depends on a time.

use std::fs;

use serde_json::Value;

use crate::support::{Sandbox, rows, texts};

const BENCH: &str = "bench --hosts wasmtime --processes 3";

/// It has no memory, and one import that no host has.
const PLAIN: &str = r#"(module
  (import "env" "log" (func $log (param i32)))
  (global $ready (mut i32) (i32.const 0))
  (global $count (mut i32) (i32.const 0))
  (func (export "_initialize") (global.set $ready (i32.add (global.get $ready) (i32.const 100))))
  (func $sum (export "add") (param i32 i32) (result i32)
    (i32.add (global.get $ready) (i32.add (local.get 0) (local.get 1))))
  (func (export "mixed") (param i64 f32 f64) (result i64 f32 f64) (local.get 0) (local.get 1) (local.get 2))
  (func (export "next") (result i32) (global.set $count (i32.add (global.get $count) (i32.const 1))) (global.get $count))
  (func (export "logs") (call $log (i32.const 1))))"#;

/// As Emscripten's main modules are: it imports its memory, its table and its addresses, and prints.
const RELOCATABLE: &str = r#"(module
  (@dylink.0 (mem-info (memory 8 0) (table 1 0)))
  (import "env" "memory" (memory 1))
  (import "env" "table" (table 1 funcref))
  (import "env" "__memory_base" (global $data i32))
  (import "env" "__table_base" (global $slot i32))
  (import "GOT.mem" "__heap_base" (global $heap (mut i32)))
  (import "GOT.mem" "text" (global $text (mut i32)))
  (import "GOT.func" "seven" (global $seven (mut i32)))
  (import "a" "b" (func $resize (param i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (global (export "text") i32 (i32.const 2))
  (data (global.get $data) "..hello\n")
  (elem (global.get $slot) $seven)
  (func $seven (export "seven") (result i32) (i32.const 7))
  (func (export "greet") (result i32 i32)
    (i32.store (i32.const 16) (global.get $text))
    (i32.store (i32.const 20) (i32.const 6))
    (drop (call $write (i32.const 1) (i32.const 16) (i32.const 1) (i32.const 24)))
    (i32.load8_u (global.get $text))
    (i32.mul (call_indirect (result i32) (global.get $slot)) (call_indirect (result i32) (global.get $seven))))
  (func (export "malloc") (param $size i32) (result i32)
    (global.get $heap)
    (global.set $heap (i32.add (global.get $heap) (local.get $size)))
    (if (i32.gt_u (global.get $heap) (i32.shl (memory.size) (i32.const 16)))
      (then (drop (call $resize (global.get $heap))))))
  (func (export "last") (param i32 i32) (result i32)
    (i32.load8_u (i32.add (local.get 0) (i32.sub (local.get 1) (i32.const 1))))))"#;

/// As wasm-bindgen's are: `take` uses up its buffer, and traps on one that it has had.
const BINDGEN: &str = r#"(module (memory (export "memory") 1)
  (func (export "__wbindgen_malloc") (param i32 i32) (result i32) (i32.const 16))
  (func (export "take") (param i32 i32) (result i32)
    (i32.div_u (local.get 1) (i32.ne (i32.load8_u (local.get 0)) (i32.const 0)))
    (i32.store8 (local.get 0) (i32.const 0))))"#;

const RANDOM: &str = r#"(module
  (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
  (memory 1)
  (func (export "f") (result i64) (drop (call $random (i32.const 0) (i32.const 8))) (i64.load (i32.const 0))))"#;

/// Its `_start` sets the value that `get` gives, and then does `ENDING`.
const STARTED: &str = r#"(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (global $value (mut i32) (i32.const 1))
  (func (export "_start") (global.set $value (i32.add (global.get $value) (i32.const 6))) ENDING)
  (func (export "abort") (call $exit (i32.const 255)))
  (func (export "get") (result i32) (global.get $value)))"#;

/// As AssemblyScript's are: an object's class and size come before it, and `__pin` here marks it as well.
const OBJECTS: &str = r#"(module
  (import "env" "abort" (func (param i32 i32 i32 i32)))
  (memory (export "memory") 1)
  (global $top (mut i32) (i32.const 1024))
  (func (export "__new") (param $size i32) (param $class i32) (result i32)
    (global.set $top (i32.add (global.get $top) (i32.const 256)))
    (i32.store (i32.sub (global.get $top) (i32.const 8)) (local.get $class))
    (i32.store (i32.sub (global.get $top) (i32.const 4)) (local.get $size))
    (global.get $top))
  (func (export "__pin") (param i32) (result i32)
    (i32.store (i32.sub (local.get 0) (i32.const 12)) (i32.const 1)) (local.get 0))
  (func (export "look") (param i32) (result i32 i32 i32 i32)
    (i32.load (i32.sub (local.get 0) (i32.const 12))) (i32.load (i32.sub (local.get 0) (i32.const 8)))
    (i32.load (i32.sub (local.get 0) (i32.const 4))) (i32.load16_u (local.get 0)))
  (func (export "length") (param i32 i32) (result i32) (local.get 1)))"#;

/// `m.wasm` is this module.
fn with_module(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("m.wasm"), wat::parse_str(text).unwrap()).unwrap();
    sandbox
}

fn modules() -> Sandbox {
    let (sandbox, other) = (Sandbox::new(), PLAIN.replace("100", "200"));
    let all = [
        ("plain", PLAIN),
        ("other", &other),
        ("relocatable", RELOCATABLE),
        ("bindgen", BINDGEN),
        ("random", RANDOM),
    ];
    for (name, text) in all {
        fs::write(sandbox.path(&format!("{name}.wasm")), wat::parse_str(text).unwrap()).unwrap();
    }
    sandbox
}

/// What each case gave, by the report's notes.
fn results(report: &Value) -> Vec<&str> {
    let notes = report["notes"].as_array().unwrap().iter();
    notes.filter_map(|note| note.as_str()?.split_once(" gives ")?.1.strip_suffix('.')).collect()
}

#[test]
fn each_call_is_a_case_that_starts_from_the_setup_on_every_host() {
    let sandbox = modules();
    let calls = "--setup x=add(1,2) --invoke add(x,-4) --invoke mixed(0xffffffffff,0.5,-1e3) --invoke next() \
                 --invoke next();next()";
    let bench = "bench --hosts wasmtime,wasm2c-tuned --processes 3 --module plain.wasm --out run";
    let report = sandbox.json(&format!("{bench} {calls}"), 0);
    assert_eq!(texts(rows(&report), "status"), ["ok", "ok"]);
    let counted =
        ["1 and then 2", "1, 2 and then 3, 4"].map(|first| format!("{first}; later calls are not checked"));
    assert_eq!(results(&report), ["199", "1099511627775, 0.5, -1000.0", &counted[0], &counted[1]]);
    assert!(rows(&report).iter().all(|row| row["per_case"]["next()"]["ns"].is_f64()));
    assert_eq!(results(&sandbox.json("bench --resume run", 0)).len(), 4);
}

#[test]
fn a_missing_import_traps_by_name_unless_it_is_ignored() {
    let sandbox = modules();
    let bench = format!("{BENCH} --module plain.wasm --invoke logs() --invoke add(1,2)");
    let report = sandbox.json(&bench, 1);
    let cases = &rows(&report)[0]["per_case"];
    assert!(cases["logs()"]["reason"].as_str().unwrap().contains("it called env.log(i32)"), "{cases}");
    assert_eq!(cases["add(1,2)"]["status"], "ok");
    sandbox.run(&format!("{bench} --import env.log=ignore"), 0);
}

#[test]
fn imported_memories_tables_and_globals_are_defined_and_a_file_is_placed() {
    let sandbox = modules();
    fs::write(sandbox.path("in.bin"), [vec![0xab; 70_000], vec![42]].concat()).unwrap();
    let calls = "--import a.b=emscripten_resize_heap --setup p,n=@in.bin --invoke greet() --invoke last(@in.bin) \
                 --invoke last(p,n+-1);memory.check(p+69999,2)";
    let report = sandbox.json(&format!("{BENCH} --module relocatable.wasm {calls}"), 0);
    let results = results(&report);
    assert_eq!(results[..2], ["104, 49", "42"]);
    assert!(results[2].starts_with("171, 2 bytes that start ab2a (hash "), "{results:?}");
}

#[test]
fn a_function_that_frees_its_buffer_gets_a_new_one_for_each_call() {
    let report = modules().json(&format!(r#"{BENCH} --module bindgen.wasm --invoke take("ab\n")"#), 0);
    assert_eq!(results(&report), ["3"]);
}

#[test]
fn a_start_that_only_initialises_runs_once_and_a_whole_program_runs_only_if_asked() {
    let bench = format!("{BENCH} --module m.wasm --invoke get()");
    let gives =
        |sandbox: &Sandbox, flags: &str| results(&sandbox.json(&format!("{bench}{flags}"), 0)).concat();
    let initialising = with_module(&STARTED.replace("ENDING", ""));
    assert_eq!(gives(&initialising, ""), "7");
    assert_eq!(gives(&initialising, " --setup _start()"), "7");

    let program = with_module(&STARTED.replace("ENDING", "(call $exit (i32.const 0)) unreachable"));
    program.expect_error(&bench, "its `_start` is a whole program");
    assert_eq!(gives(&program, " --setup _start();x=get()"), "7");
    assert_eq!(gives(&program, " --setup _start.skip()"), "1");

    let with_destructors = with_module(&STARTED.replace("ENDING", ") (func $__wasm_call_dtors"));
    with_destructors.expect_error(&bench, "its `_start` is a whole program");
    let failing = with_module(&STARTED.replace("ENDING", "(call $exit (i32.const 3))"));
    assert_eq!(rows(&failing.json(&bench, 1))[0]["status"], "failed");
}

#[test]
fn assemblyscript_gets_pinned_strings_and_buffers_of_its_own_classes() {
    let bench =
        format!("{BENCH} --module m.wasm --invoke look('€😀') --invoke look(@in) --invoke length(@in)");
    let gives = |text: &str| {
        let sandbox = with_module(text);
        fs::write(sandbox.path("in"), [9, 0, 0]).unwrap();
        results(&sandbox.json(&bench, 0)).join("; ")
    };
    assert_eq!(gives(OBJECTS), "1, 2, 6, 8364; 1, 1, 3, 9; 3");
    let message: String = "Allocation too large".chars().map(|letter| format!(r"{letter}\00")).collect();
    let old_runtime = format!(r#"(data (i32.const 100) "\01\00\00\00\28\00\00\00{message}") (global $top"#);
    assert_eq!(gives(&OBJECTS.replace("(global $top", &old_runtime)), "1, 1, 6, 8364; 1, 0, 3, 9; 3");

    with_module(OBJECTS).expect_error(&format!("{BENCH} --module m.wasm --invoke length('a')"), "UTF-16");
    let bench = format!("{BENCH} --module m.wasm --allocator memory.grow --setup p='a' --invoke look(p)");
    with_module(&OBJECTS.replace("__new", "other")).expect_error(&bench, "--exportRuntime");
}

#[test]
fn results_are_said_to_be_checked_across_hosts_only_if_two_hosts_gave_some() {
    let sandbox = modules();
    let claims = |flags: &str| {
        let report = sandbox.json(&format!("bench --processes 3 --module plain.wasm {flags}"), 0);
        report["workload"]["notes"].to_string().contains("checked across hosts")
    };
    assert!(claims("--hosts wasmtime,wasm2c --invoke add(1,2)"));
    assert!(!claims("--hosts wasmtime,wasm2c --invoke _initialize()"));
    assert!(!claims("--hosts wasmtime,wasmtime --invoke add(1,2)"));
}

#[test]
fn a_case_is_selected_by_its_full_name_and_a_size_leaves_out_custom_sections() {
    let padded = format!(
        r#"(module (func (export "f") (param i32 i32)) (@custom ".debug_info" "{}"))"#,
        "x".repeat(999)
    );
    let bench = format!("{BENCH} --module m.wasm --invoke f(1,2) --invoke f(3,2) --cases f(1,2)");
    let report = with_module(&padded).json(&bench, 0);
    let row = &rows(&report)[0];
    assert_eq!(Vec::from_iter(row["per_case"].as_object().unwrap().keys()), ["f(1,2)"]);
    assert_eq!(row["module"]["bytes"], 33);
}

#[test]
fn builds_and_runs_must_agree() {
    let sandbox = modules();
    let builds = format!("{BENCH} --invoke add(1,2) --build a=other.wasm --build b=plain.wasm");
    let statuses = |words: &str, status| texts(rows(&sandbox.json(words, status)), "status").join(" ");
    assert_eq!(statuses(&format!("{builds} --build c=plain.wasm"), 1), "wrong-output ok ok");
    assert_eq!(statuses(&builds, 1), "wrong-output wrong-output");
    assert_eq!(statuses(&format!("{builds} --no-verify"), 0), "ok ok");
    let random = sandbox.json(&format!("{BENCH} --module random.wasm --invoke f()"), 1);
    assert!(rows(&random)[0]["per_case"]["f()"]["reason"].as_str().unwrap().contains("--no-verify"));
}

#[test]
fn mistakes_are_named() {
    let sandbox = modules();
    let mistakes = [
        ("", "--invoke 'f(1, 2)'. Its functions are:\n  _initialize()\n  add(i32, i32) -> i32\n"),
        (" --invoke sub(1)", "no function \"sub\". Its functions are"),
        (" --invoke add", "call it with brackets"),
        (" --invoke add(1)", "takes 2, and is given 1"),
        (" --invoke add(1,2.5)", "argument 2 of add(i32, i32) -> i32: 2.5 is not"),
        (" --invoke add(1,4294967296)", "4294967296 is not"),
        (" --invoke add(1,2", "lacks a `,` or `)`"),
        (" --invoke add(1,2))", "`)` is unexpected"),
        (" --invoke x=next() --invoke add(x,1)", "no variable x"),
        (" --invoke a,b=next()", "no value for b"),
        (" --invoke 1", "calls no function"),
        (" --invoke add(@none)", "no file \"none\""),
        (" --invoke add('a')", "--allocator memory.grow"),
        (" --invoke add('a') --allocator next", "not an allocator"),
        (" --invoke next() --invoke next()", "two cases are named"),
        (" --invoke next() --import env.lag=ignore", "\"env.log\""),
        (" --invoke next() --import env.log=fd_write", "cannot be \"fd_write\""),
        (" --invoke next() --native /bin/true", "cannot be used with"),
        (" other.wasm --invoke next()", "takes one --module"),
        (" --setup next()", "--invoke"),
    ];
    for (flags, expected) in mistakes {
        sandbox.expect_error(&format!("{BENCH} --module plain.wasm{flags}"), expected);
    }
}

#[test]
fn modules_without_a_native_program_show_their_times() {
    let sandbox = Sandbox::new();
    for name in ["a.wasm", "b.wasm"] {
        fs::write(sandbox.path(name), wat::parse_str(r#"(func (export "_start"))"#).unwrap()).unwrap();
    }
    let output = sandbox.run(&format!("{BENCH} --module a.wasm b.wasm --format markdown"), 0);
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("| Rank | Row | Time | 95% interval |"), "{text}");
    assert!(text.contains("Only one host gave results") && !text.contains("across hosts"), "{text}");
    assert!(text.contains("| Case | Row | Time | 95% interval |") && !text.contains("Slowdown"), "{text}");
}
