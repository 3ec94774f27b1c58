//! The layouts under which the gate measures a change: the code really moves, and computes the same.

use std::{collections::BTreeMap, fs, path::Path};

use catalog::Route;
use engine_hosts::{Engine, Kind};
use harness::{Host, Program, Target, in_parallel, layout::laid_out, workload::Built};
use native_host::Native;
use object::{Object, ObjectSymbol, SymbolKind};
use run_format::LAYOUTS;
use toolbox::Cache;
use wasm2c_host::{Pipeline, Wasm2c};

use crate::support::{Sandbox, expect_status};

const EVERY_STEP: [u64; 4] = [0, 16, 32, 48];
/// Each program here exits with this status.
const STATUS: i32 = 42;
const C: &str =
    "__attribute__((noinline)) int own_sum(int n) { volatile int sum = 0; while (n) sum += n--; return sum; }
    __attribute__((noinline)) int own_twice(int n) { return 2 * n; }
    int main(int count, char **words) { return own_twice(own_sum(count + 5)); }";
/// It reaches functions in every way that a module can, and has taken the first name that padding would get.
const MODULE: &str = r#"(module
    (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
    (memory (export "memory") 1)
    (table 2 funcref)
    (elem (i32.const 0) $own_sum)
    (func $own_sum (param $n i32) (result i32) (local $sum i32)
        (loop $next
            (local.set $sum (i32.add (local.get $sum) (i32.load (local.get $n))))
            (local.set $sum (i32.add (local.get $sum) (local.get $n)))
            (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
        (local.get $sum))
    (func $own_twice (export "wasmgap_padding_0") (param i32) (result i32) (i32.shl (local.get 0) (i32.const 1)))
    (func $own_start (export "_start")
        (table.set (i32.const 1) (ref.func $own_twice))
        (call_indirect (param i32) (result i32) (i32.const 6) (i32.const 0))
        (call_indirect (param i32) (result i32) (i32.const 1))
        (call $exit)))"#;

/// Where each function whose name has `part` lies, by the rest of its name.
fn addresses(file: &Path, part: &str) -> BTreeMap<String, u64> {
    let bytes = fs::read(file).unwrap();
    let mut found = BTreeMap::new();
    for symbol in object::File::parse(&*bytes).unwrap().symbols() {
        if let Some((_, rest)) = symbol.name().unwrap().split_once(part)
            && symbol.kind() == SymbolKind::Text
        {
            found.insert(rest.to_owned(), symbol.address());
        }
    }
    assert!(found.len() >= 2, "{found:?}");
    found
}

/// Runs every layout. Gives, for each function, how far each layout has moved it within a cache line.
fn shifts(host: &dyn Host, built: &Built, part: &str) -> BTreeMap<String, [u64; 4]> {
    let cache = Cache::from_env().unwrap();
    let layouts = in_parallel(&Vec::from_iter(0..LAYOUTS), |&layout| {
        let program = laid_out(built, layout, &cache).unwrap().unwrap().program;
        let mut command = host.prepare(&program, &cache).unwrap().launch.command();
        expect_status(&mut command, STATUS);
        let compiled = command.get_args().find(|word| word.as_encoded_bytes().ends_with(b".cwasm"));
        addresses(Path::new(compiled.unwrap_or(command.get_program())), part)
    });
    let of =
        |name: &String| [0, 1, 2, 3].map(|layout| layouts[layout][name].wrapping_sub(layouts[0][name]) % 64);
    layouts[0].keys().map(|name| (name.clone(), of(name))).collect()
}

#[track_caller]
fn expect_shifts(host: &dyn Host, built: &Built, part: &str, expected: [u64; 4]) {
    for (function, shifts) in shifts(host, built, part) {
        assert_eq!(shifts, expected, "{function} on {}", host.name());
    }
}

#[test]
fn a_module_moves_by_its_engines_alignment() {
    let (sandbox, cache) = (Sandbox::new(), Cache::from_env().unwrap());
    fs::write(sandbox.path("p.wasm"), wat::parse_str(MODULE).unwrap()).unwrap();
    let built = Built::from(Program::new("p".to_owned(), Target::Given, sandbox.path("p.wasm")).unwrap());
    let route = |runtime| Route::to_default(runtime, &cache).unwrap();
    let wasmtime = |name| Engine::with_route(Kind::named(name).unwrap(), route("wasmtime"));
    expect_shifts(&wasmtime("wasmtime"), &built, "own_", [0, 32, 0, 32]);
    expect_shifts(&wasmtime("wasmtime-winch"), &built, "own_", EVERY_STEP);
    for pipeline in Pipeline::WHOLE {
        expect_shifts(&Wasm2c::with_pipeline(pipeline, route("wasm2c")), &built, "guest", EVERY_STEP);
    }
}

#[test]
fn c_moves_unless_its_source_has_changed() {
    let sandbox = Sandbox::new();
    let built = sandbox.build("sources = ['p.c']", &[("p.c", C)], Target::Native);
    expect_shifts(&Native::Full, &built, "own_", EVERY_STEP);

    let built = sandbox.build("sources = ['p.c']", &[("p.c", &C.replace('5', "7"))], Target::Native);
    fs::write(sandbox.path("p.c"), C).unwrap();
    assert!(laid_out(&built, 1, &Cache::from_env().unwrap()).unwrap().is_none());
}

#[test]
fn the_program_of_a_build_command_moves() {
    let (sandbox, table) = (Sandbox::new(), "build = '$CC -c p.c && $CC p.o -o p'\noutput = 'p'");
    expect_shifts(&Native::Full, &sandbox.build(table, &[("p.c", C)], Target::Native), "own_", EVERY_STEP);
}

#[test]
fn a_cargo_binary_moves_whichever_linker_it_names() {
    let main = "#[inline(never)] fn own_twice(n: i32) -> i32 { 2 * n }
        #[inline(never)] fn own_sum(n: i32) -> i32 { (1..=n).map(std::hint::black_box).sum() }
        fn main() { std::process::exit(own_twice(own_sum(std::hint::black_box(6)))) }";
    let manifest = "[package]\nname = 'p'\nversion = '0.1.0'\nedition = '2021'\n";
    for config in ["", "[target.'cfg(unix)']\nlinker = 'gcc'\n"] {
        let files = [("Cargo.toml", manifest), ("src/main.rs", main), (".cargo/config.toml", config)];
        let sandbox = Sandbox::new();
        expect_shifts(
            &Native::Full,
            &sandbox.build("cargo = '.'", &files, Target::Native),
            "own_",
            EVERY_STEP,
        );
    }
}

#[test]
fn go_is_shuffled_and_keeps_its_linker_flags() {
    let main = "package main\nimport \"os\"\nvar text string\nfunc main() { os.Exit(40 + len(text)) }\n";
    let (sandbox, table) = (Sandbox::new(), "go = 'p.go'\nflags = ['-ldflags', '-X main.text=ab']");
    let shifts = shifts(&Native::Full, &sandbox.build(table, &[("p.go", main)], Target::Native), "runtime.");
    let moved = shifts.values().filter(|shifts| **shifts != [0; 4]).count();
    assert!(moved > shifts.len() / 2, "{moved} of {}", shifts.len());
}

#[test]
fn a_given_executable_has_no_other_layouts() {
    let program = Program::new("p".to_owned(), Target::Native, "/bin/sh".into()).unwrap();
    assert!(laid_out(&program.into(), 1, &Cache::from_env().unwrap()).unwrap().is_none());
}
