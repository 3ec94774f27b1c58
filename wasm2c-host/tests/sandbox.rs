//! Every tuning keeps every trap, and the in-tree WASI checks its pointers.

use std::{fs, time::Duration};

use catalog::Route;
use harness::{Finished, Host, Program, Target, process::run_to_end};
use rayon::prelude::*;
use toolbox::Cache;
use wasm_artifacts::Variant;
use wasm2c_host::{Pipeline, Wasm2c};

const OUT_OF_BOUNDS: &str = "Out-of-bounds";

/// Code that traps, and a phrase of the trap's message. `$end` holds the memory's size, which no compiler can know.
const TRAPS: [(&str, &str); 22] = [
    ("(drop (i32.load (i32.const 65533)))", OUT_OF_BOUNDS),
    ("(drop (i32.load (i32.sub (local.get $end) (i32.const 3))))", OUT_OF_BOUNDS),
    // Only bytes within the memory are used.
    (
        "(call $exit (i32.and (i32.load (i32.sub (local.get $end) (i32.const 3))) (i32.const 1)))",
        OUT_OF_BOUNDS,
    ),
    ("(i64.store offset=0xffffffff (i32.const -1) (i64.const 1))", OUT_OF_BOUNDS),
    ("(drop (v128.load (i32.sub (local.get $end) (i32.const 15))))", OUT_OF_BOUNDS),
    ("(drop (v128.load8_splat (local.get $end)))", OUT_OF_BOUNDS),
    ("(i32.store (local.get $end) (i32.load (local.get $end)))", OUT_OF_BOUNDS),
    // The second load lies in the memory only once it has grown.
    (
        "(drop (i32.load (local.get $end))) (drop (memory.grow (i32.const 1)))
         (call $exit (i32.load offset=4 (local.get $end)))",
        OUT_OF_BOUNDS,
    ),
    // The first load's address wraps to 0, and must not vouch for the second.
    (
        "(local.set $at (i32.sub (i32.const 65528) (local.get $end)))
         (i32.store (i32.const 0) (i32.load (i32.add (local.get $at) (i32.const 8))))
         (drop (i32.load (local.get $at)))",
        OUT_OF_BOUNDS,
    ),
    (
        "(loop (drop (i32.load8_u offset=1 (local.get $at)))
           (br_if 0 (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 1))) (local.get $end))))",
        OUT_OF_BOUNDS,
    ),
    ("(memory.fill (i32.const 1) (i32.const 0) (local.get $end))", OUT_OF_BOUNDS),
    ("(memory.copy (i32.const 0) (i32.sub (local.get $end) (i32.const 7)) (i32.const 8))", OUT_OF_BOUNDS),
    // A compiler would move the first store to the loop's exit, and drop the second for the later one.
    (
        "(loop (i32.store (i32.const 200000) (local.tee $at (i32.add (local.get $at) (i32.const 1)))) (br 0))",
        OUT_OF_BOUNDS,
    ),
    (
        "(i32.store (local.get $end) (i32.const 1))
         (loop (br_if 0 (i32.ne (local.tee $at (i32.mul (local.get $at) (local.get $at))) (local.get $end))))
         (i32.store (local.get $end) (i32.const 2))",
        OUT_OF_BOUNDS,
    ),
    ("(call $fill_shadow_stack)", OUT_OF_BOUNDS),
    ("(global.set $stack (local.get $end)) (drop (i64.load offset=8 (global.get $stack)))", OUT_OF_BOUNDS),
    ("(call $forever)", "exhausted"),
    ("(drop (i32.div_u (i32.const 1) (i32.load (i32.const 8))))", "divide by zero"),
    ("(call_indirect (i32.const 0))", "call_indirect"),
    // A function of another type, a null after the last function, and an index far beyond the table.
    (
        "(call_indirect (param i32) (i32.const 7) (i32.shr_u (local.get $end) (i32.const 16)))",
        "call_indirect",
    ),
    ("(call_indirect (i32.shr_u (local.get $end) (i32.const 15)))", "call_indirect"),
    ("(call_indirect (i32.sub (i32.const 65535) (local.get $end)))", "call_indirect"),
];

const BAD_POINTERS: [&str; 2] = [
    "(call $exit (call $write (i32.const 1) (i32.const 16) (i32.const 1) (i32.const 0)))",
    "(call $exit (call $random (i32.const -1) (i32.const 2)))",
];
const FAULT: i32 = 21;

/// The number of arguments picks what the program does, so that one build serves every check.
fn module() -> String {
    let checks = TRAPS.iter().map(|(code, _)| code).chain(&BAD_POINTERS);
    let checks: String = (1..)
        .zip(checks)
        .map(|(count, code)| {
            format!("(if (i32.eq (i32.load (i32.const 0)) (i32.const {count})) (then {code} return))")
        })
        .collect();
    format!(
        r#"(module
          (import "wasi_snapshot_preview1" "args_sizes_get" (func $args (param i32 i32) (result i32)))
          (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
          (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
          (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
          (memory (export "memory") 1)
          (table 3 funcref)
          (elem (i32.const 1) $forever)
          (global $stack (mut i32) (i32.const 4096))
          (data (i32.const 16) "\ff\ff\00\00\02\00\00\00\00\00\01\00")
          (func $forever (call $forever))
          (func $fill_shadow_stack
            (global.set $stack (i32.sub (global.get $stack) (i32.const 32)))
            (i32.store offset=12 (global.get $stack) (i32.const 1))
            (call $fill_shadow_stack))
          (func (export "_start") (local $end i32) (local $at i32)
            (drop (call $args (i32.const 0) (i32.const 4)))
            (local.set $end (i32.load (i32.const 24)))
            {checks}))"#
    )
}

fn prepare(pipeline: Pipeline, text: &str) -> anyhow::Result<harness::Prepared> {
    let cache = Cache::from_env()?;
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, wat::parse_str(text)?)?;
    let program = Program::new("a test".into(), Target::Wasm(Variant::Simd), file.path().into())?;
    Wasm2c::with_pipeline(pipeline, Route::to_default("wasm2c", &cache).unwrap()).prepare(&program, &cache)
}

#[test]
fn traps_and_pointer_checks_survive_every_tuning() {
    let pipelines = Vec::from_iter(Pipeline::WHOLE.into_iter().chain(Pipeline::each_without_a_step()));
    pipelines.into_par_iter().for_each(|pipeline| {
        let launch = prepare(pipeline, &module()).unwrap().launch;
        let run =
            |step: usize| run_to_end(&launch.clone().args(vec!["x"; step]), Duration::from_secs(60)).unwrap();
        for (step, (_, phrase)) in TRAPS.iter().enumerate() {
            let Finished { status, stderr, .. } = run(step);
            assert!(
                status.code() == Some(134) && stderr.contains(phrase),
                "{pipeline:?} {step}: {status} {stderr}"
            );
        }
        assert_eq!([0, 1].map(|step| run(TRAPS.len() + step).status.code()), [Some(FAULT); 2]);
    });
}

#[test]
fn an_import_that_we_lack_is_named() {
    let error = prepare(Pipeline::Stock, r#"(module (import "env" "draw" (func)) (func (export "_start")))"#)
        .unwrap_err();
    assert!(error.to_string().contains("env.draw"));
}
