//! Modules that WABT or SIMDe would get wrong run as the specification says, tuned and stock.

use std::{fs, time::Duration};

use catalog::Route;
use harness::{Finished, Host, Launch, Program, Target, in_parallel, process::run_to_end};
use toolbox::Cache;
use wasm_artifacts::Variant;
use wasm2c_host::{Pipeline, Wasm2c};

/// Builds a module whose `$main` gives the exit status, and checks that it needed `repairs` and no other.
fn build(fields: &str, repairs: &[&str], pipeline: Pipeline) -> Launch {
    let memory = if fields.contains("(export \"memory\")") { "" } else { r#"(memory (export "memory") 1)"# };
    let text = format!(
        r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
           (import "wasi_snapshot_preview1" "sched_yield" (func $yield (result i32)))
           {memory} {fields} (func (export "_start") (call $exit (call $main)))"#
    );
    let (cache, file) = (Cache::from_env().unwrap(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, wat::parse_str(text).unwrap()).unwrap();
    let program = Program::new("a test".into(), Target::Wasm(Variant::Simd), file.path().into()).unwrap();
    let host = Wasm2c::with_pipeline(pipeline, Route::to_default("wasm2c", &cache).unwrap());
    let mut prepared = host.prepare(&program, &cache).unwrap();
    prepared.rewrites.retain(|rewrite| rewrite != "streamline");
    assert_eq!(prepared.rewrites, repairs);
    prepared.launch
}

fn run(fields: &str, repairs: &[&str]) -> Vec<Finished> {
    in_parallel(&Pipeline::WHOLE, |&pipeline| {
        run_to_end(&build(fields, repairs, pipeline), Duration::from_secs(60)).unwrap()
    })
}

#[track_caller]
fn returns(expected: i32, repairs: &[&str], fields: &str) {
    for Finished { status, stderr, .. } in run(fields, repairs) {
        assert_eq!(status.code(), Some(expected), "{stderr}");
    }
}

#[track_caller]
fn traps(phrase: &str, repairs: &[&str], fields: &str) {
    for Finished { status, stderr, .. } in run(fields, repairs) {
        assert!(status.code() == Some(134) && stderr.contains(phrase), "{status}: {stderr}");
    }
}

const TAIL_CALLS: &[&str] = &["lower-tail-calls"];
const EXCEPTIONS: &[&str] = &["lower-exceptions"];

#[test]
fn a_long_chain_of_tail_calls_keeps_its_result_its_locals_and_its_instance() {
    let fields = "(type $step (func (param i32 i32) (result i32))) (table funcref (elem $even $odd $last))
        (global $bonus (mut i32) (i32.const 2))
        (func $even (type $step) (local $fresh i32)
          (local.set $fresh (i32.add (local.get $fresh) (i32.const 1)))
          (return_call $odd (i32.sub (local.get 0) (local.get $fresh)) (i32.add (local.get 1) (global.get $bonus))))
        (func $odd (type $step)
          (return_call_indirect (type $step) (local.get 0) (local.get 1) (select (i32.const 0) (i32.const 2) (local.get 0))))
        (func $last (type $step) (i32.add (i32.div_u (local.get 1) (i32.const 1000000)) (call $nested)))
        (func $nested (result i32) (return_call $import))
        (func $import (result i32) (return_call $yield))
        (func $main (result i32) (call $even (i32.const 20000000) (i32.const 0)))";
    returns(40, TAIL_CALLS, fields);
}

#[test]
fn a_tail_call_takes_200_parameters() {
    let (parameters, rotated) =
        ("i64 ".repeat(200), (1..200).map(|at| format!("local.get {at} ")).collect::<String>());
    let arguments: String = (0..200).rev().map(|value| format!("i64.const {value} ")).collect();
    let fields = format!(
        "(func $rotate (param {parameters}) (result i32)
           (if (i64.eq (local.get 0) (i64.const 77)) (then (return (i32.wrap_i64 (local.get 199)))))
           {rotated} local.get 0 return_call $rotate)
         (func $main (result i32) {arguments} call $rotate)"
    );
    returns(78, TAIL_CALLS, &fields);
}

#[test]
fn a_tail_call_leaves_its_handlers_behind() {
    let fields = "(tag $e) (func $throw (result i32) (throw $e))
        (func $inner (result i32) (block $h (try_table (catch_all $h) (return_call $throw))) (i32.const 1))
        (func $main (result i32) (block $h (try_table (catch $e $h) (return (call $inner)))) (i32.const 2))";
    returns(2, &[EXCEPTIONS[0], TAIL_CALLS[0]], fields);
}

#[test]
fn a_branch_to_a_try_table_is_not_an_exception() {
    let fields = "(tag $e) (func $main (result i32)
        (block $caught (try_table $own (catch_all $caught) (br $own)) (return (i32.const 1))) (i32.const 2))";
    returns(1, EXCEPTIONS, fields);
}

#[test]
fn a_payload_may_be_large_and_hold_any_type() {
    let (types, values) = ("v128 ".repeat(40), "(v128.const i64x2 1 2) ".repeat(40));
    let fields = format!(
        "(tag $e (param i32 funcref f64 {types})) (elem declare func $main)
         (func $main (result i32)
           try (result i32 funcref f64 {types})
             try (throw $e (i32.const 33) (ref.func $main) (f64.const 1) {values}) catch_all rethrow 0 end unreachable
           catch $e end
           {} ref.is_null i32.add)",
        "drop ".repeat(41)
    );
    returns(33, EXCEPTIONS, &fields);
}

/// The kept ones are in a global, a table, a local and another's payload while millions more come and go.
#[test]
fn kept_exceptions_survive_and_the_others_are_freed() {
    let fields = "(tag $number (param i32)) (tag $wrapper (param exnref))
        (global $kept (mut exnref) (ref.null exn)) (table $kept 1 exnref)
        (func $make (param i32) (result exnref)
          (block $h (result exnref) (try_table (catch_all_ref $h) (throw $number (local.get 0))) unreachable))
        (func $wrap (param exnref) (result exnref)
          (block $h (result exnref) (try_table (catch_all_ref $h) (throw $wrapper (local.get 0))) unreachable))
        (func $open (param exnref) (result i32)
          (block $number (result i32)
            (return (call $open (block $wrapper (result exnref)
              (try_table (catch $number $number) (catch $wrapper $wrapper) (throw_ref (local.get 0))) unreachable)))))
        (func $main (result i32) (local $own exnref) (local $round i32)
          (global.set $kept (call $make (i32.const 1)))
          (drop (table.grow $kept (call $wrap (call $make (i32.const 2))) (i32.const 2)))
          (table.copy $kept $kept (i32.const 0) (i32.const 2) (i32.const 1))
          (local.set $own (call $make (i32.const 4)))
          (loop (drop (call $make (i32.const 100)))
            (br_if 0 (i32.ne (local.tee $round (i32.add (local.get $round) (i32.const 1))) (i32.const 20000000))))
          (i32.add (call $open (global.get $kept)) (i32.add (call $open (table.get $kept (i32.const 0))) (call $open (local.get $own)))))";
    for pipeline in Pipeline::WHOLE {
        // Unfreed, they would take 480 MB.
        let launch = build(fields, EXCEPTIONS, pipeline);
        let limited = Launch::new("/bin/sh").args(["-c", &format!("ulimit -d 50000; exec {launch}")]);
        assert_eq!(run_to_end(&limited, Duration::from_secs(60)).unwrap().status.code(), Some(7));
    }
}

#[test]
fn an_exception_from_a_start_function_is_a_trap() {
    traps(
        "Uncaught",
        EXCEPTIONS,
        "(tag $e) (func $throw (throw $e)) (start $throw) (func $main (result i32) i32.const 0)",
    );
}

const MEMORY64: &str = r#"(memory (export "memory") i64 1)"#;

#[test]
fn a_64_bit_address_plus_an_offset_does_not_wrap() {
    for access in [
        "(drop (i32.load offset=16 (i64.const -8)))",
        "(f64.store offset=0xffffffffffffffff (i64.const 1) (f64.const 0))",
    ] {
        traps(
            "Out-of-bounds",
            &["check-memory64"],
            &format!("{MEMORY64} (func $main (result i32) {access} i32.const 0)"),
        );
    }
}

#[test]
fn a_64_bit_table_beside_a_plain_memory_refuses_to_grow_beyond_32_bits() {
    let fields = "(table i64 1 0x100000001 funcref) (func $main (result i32)
        (i32.store (i32.const 0) (i32.const 5))
        (i32.add (i32.load (i32.const 0)) (i64.eq (table.grow (ref.null func) (i64.const 0x100000001)) (i64.const -1))))";
    returns(6, &["check-memory64"], fields);
}

#[test]
fn large_frames_exhaust_the_stack_with_a_message_under_memory64() {
    let loads: String = (0..300).map(|at| format!("(i64.load (i64.const {at})) ")).collect();
    let stores: String =
        (0..300).map(|at| format!("(local.set 0) (i64.store (i64.const {at}) (local.get 0)) ")).collect();
    let fields = format!(
        "{MEMORY64} (func $main (result i32) (local i64) {loads} (drop (call $main)) {stores} i32.const 0)"
    );
    traps("exhausted", &[], &fields);
}

#[test]
fn large_data_is_loaded_before_the_start_function_and_can_be_dropped() {
    let segments: String =
        (0..200).map(|at| format!(r#"(data (i32.const {at}) "\{:02x}\ff")"#, at % 100)).collect();
    let fields = |last: &str| {
        format!(
            r#"{segments} (data $passive "\01\02\03") (global $early (mut i32) (i32.const 0))
               (func $start (global.set $early (i32.load8_u (i32.const 150)))) (start $start)
               (func $main (result i32)
                 (memory.init $passive (i32.const 1000) (i32.const 1) (i32.const 2)) (data.drop $passive) {last}
                 (i32.add (global.get $early) (i32.load8_u (i32.const 1001))))"#
        )
    };
    returns(53, &["data-file"], &fields(""));
    traps(
        "Out-of-bounds",
        &["data-file"],
        &fields("(memory.init $passive (i32.const 0) (i32.const 0) (i32.const 1))"),
    );
}

#[test]
fn a_switch_of_10_000_cases_needs_no_repair() {
    let targets: String = (0..10_000).map(|depth| format!("{depth} ")).collect();
    let cases: String = (0..10_000).map(|case| format!("end (return (i32.const {})) ", case % 100)).collect();
    let index = "(i32.add (call $yield) (i32.const 9042))";
    returns(
        42,
        &[],
        &format!("(func $main (result i32) {} {index} br_table {targets} {cases})", "block ".repeat(10_000)),
    );
}

#[test]
fn a_deeply_nested_function_may_call_itself() {
    let tests = (1..=2100).map(|case| {
        format!("(i32.eq (local.get 0) (i32.const {case})) if (result i32) i32.const {} else ", case % 50)
    });
    let fields = format!(
        "(func $pick (param i32) (result i32)
           {} (i32.add (call $pick (i32.const 2099)) (i32.sub (local.get 0) (i32.const 3000))) {})
         (func $main (result i32) (call $pick (i32.add (call $yield) (i32.const 3005))))",
        tests.collect::<String>(),
        "end ".repeat(2100)
    );
    returns(54, &["flatten"], &fields);
}

#[test]
fn odd_names_and_malformed_custom_sections_do_no_harm() {
    let fields = r#"(@custom "name" "\01\ff\ff") (@custom "linking" "\09") (@custom "target_features" "\05")
        (global (export "g") nullexnref (ref.null noexn))
        (func $main (export "") (export "*/ \\") (result i32) (i32.add (i32.const 8) (ref.is_null (global.get 0))))"#;
    returns(9, EXCEPTIONS, fields);
}
