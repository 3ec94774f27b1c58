//! Both tunings keep every trap, and the in-tree WASI checks its pointers.

use std::{fs, time::Duration};

use engine_hosts::{Route, releases};
use harness::{Finished, Host, Program, Target, run_to_end};
use toolbox::Cache;
use wasm_artifacts::Variant;
use wasm2c_host::{Tuning, Wasm2c};

/// The number of arguments picks what the program does, so that one build serves every check.
const MODULE: &str = r#"(module
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $args (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (table 1 funcref)
  (data (i32.const 16) "\ff\ff\00\00\02\00\00\00")
  (func $forever (call $forever))
  (func (export "_start")
    (drop (call $args (i32.const 0) (i32.const 4)))
    (block (block (block (block (block (block (block (block (block
      (br_table 0 1 2 3 4 5 6 7 8 (i32.sub (i32.load (i32.const 0)) (i32.const 1))))
      (drop (i32.load (i32.const 65533))) return)
      (i64.store offset=0xffffffff (i32.const -1) (i64.const 1)) return)
      (drop (v128.load (i32.const 65521))) return)
      (memory.fill (i32.const 1) (i32.const 0) (i32.const 65536)) return)
      (call $forever) return)
      (drop (i32.div_u (i32.const 1) (i32.load (i32.const 8)))) return)
      (call_indirect (i32.const 0)) return)
      (call $exit (call $write (i32.const 1) (i32.const 16) (i32.const 1) (i32.const 0))) return)
    (call $exit (call $random (i32.const -1) (i32.const 2)))))"#;

const TRAPS: [&str; 7] = [
    "Out-of-bounds",
    "Out-of-bounds",
    "Out-of-bounds",
    "Out-of-bounds",
    "exhausted",
    "divide by zero",
    "call_indirect",
];
const FAULT: i32 = 21;

fn prepare(tuning: Tuning, text: &str) -> anyhow::Result<harness::Prepared> {
    let cache = Cache::from_env()?;
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, wat::parse_str(text)?)?;
    let program = Program::new("a test".into(), Target::Wasm(Variant::Simd), file.path().into())?;
    Wasm2c::new(tuning, Route::to(releases("wasm2c").last().unwrap(), &cache)).prepare(&program, &cache)
}

#[test]
fn traps_and_pointer_checks_survive_both_tunings() {
    for tuning in Tuning::ALL {
        let launch = prepare(tuning, MODULE).unwrap().launch;
        let run =
            |step: usize| run_to_end(&launch.clone().args(vec!["x"; step]), Duration::from_secs(60)).unwrap();
        for (step, words) in TRAPS.iter().enumerate() {
            let Finished { status, stderr, .. } = run(step);
            assert!(
                status.code() == Some(134) && stderr.contains(words),
                "{tuning:?} {step}: {status} {stderr}"
            );
        }
        assert_eq!([7, 8].map(|step| run(step).status.code()), [Some(FAULT); 2]);
    }
}

#[test]
fn an_import_that_we_lack_is_named() {
    let error = prepare(Tuning::Stock, r#"(module (import "env" "draw" (func)) (func (export "_start")))"#)
        .unwrap_err();
    assert!(error.to_string().contains("env.draw"));
}
