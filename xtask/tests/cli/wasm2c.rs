//! `wasmgap wasm2c`, and the executables that it writes.

use std::{
    fs,
    io::{self, Write},
    process::Command,
};

use crate::support::{Sandbox, expect_status};

const EXIT: &str = r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))"#;

fn with_module(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("app.wasm"), wat::parse_str(text).unwrap()).unwrap();
    sandbox
}

fn build(sandbox: &Sandbox, options: &str) -> String {
    String::from_utf8(sandbox.run(&format!("wasm2c app.wasm -o app{options}"), 0).stderr).unwrap()
}

fn run_app(sandbox: &Sandbox, status: i32) -> String {
    String::from_utf8(expect_status(&mut Command::new(sandbox.path("app")), status).stderr).unwrap()
}

#[test]
fn an_executable_for_arm_runs_and_traps_under_an_emulator() {
    let Ok(qemu) = which::which("qemu-aarch64") else {
        return writeln!(io::stderr(), "skipped the Arm test: there is no qemu-aarch64 on PATH").unwrap();
    };
    for (address, status) in [(65_535, 254), (65_536, 134)] {
        let sandbox = with_module(&format!(
            r#"{EXIT} (memory (export "memory") 1) (data (i32.const 65535) "\ff")
               (func (export "_start") (call $exit (i32.add (i32.const 255) (i32.load8_s (i32.const {address})))))"#
        ));
        assert!(build(&sandbox, " --arch arm64").contains("Segue is off"));
        expect_status(
            Command::new(&qemu).args(["-L", "/usr/aarch64-linux-gnu"]).arg(sandbox.path("app")),
            status,
        );
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn another_architecture_has_no_native_cpu_and_no_training() {
    let sandbox = with_module(r#"(memory (export "memory") 1) (func (export "_start"))"#);
    for (flags, cause) in [
        ("--cpu native", "not an aarch64 one"),
        ("--cpu haswell", "unknown aarch64 CPU"),
        ("--train", "leave out --train"),
    ] {
        let said = sandbox.error(&format!("wasm2c app.wasm -o app --arch aarch64 {flags}"));
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_large_module_is_compiled_in_pieces() {
    // Code that cannot be reached is large, but takes no time to compile.
    let padding = "v128.const i64x2 0 0 ".repeat(31_000);
    let steps = (0..4).map(|step| {
        format!(
            "(func $f{step} (param i64) (result i64)
               (return (drop (i64.mul_wide_u (local.get 0) (i64.const 3)))) {padding} unreachable)"
        )
    });
    let sandbox = with_module(&format!(
        r#"{EXIT} (memory (export "memory") 1) {}
           (func (export "_start") (call $exit (i32.wrap_i64 (call $f0 (call $f1 (call $f2 (call $f3 (i64.const 1))))))))"#,
        steps.collect::<String>()
    ));
    let said = build(&sandbox, " --stock");
    assert!(said.contains("note: Compiled in 5 pieces"), "{said}");
    run_app(&sandbox, 81);
}

#[test]
fn a_large_stock_module_can_refer_to_its_functions() {
    let padding = "v128.const i64x2 0 0 ".repeat(31_000);
    let steps = (0..4).map(|step| {
        format!(
            "(func $f{step} (result i32) (table.set (i32.const 0) (ref.func $five))
               (return (call_indirect (result i32) (i32.const 0))) {padding} unreachable)"
        )
    });
    let sandbox = with_module(&format!(
        r#"{EXIT} (memory (export "memory") 1) (table 1 funcref) (elem declare func $five)
           (func $five (result i32) (i32.const 5)) {}
           (func (export "_start") (call $exit (i32.add (i32.add (call $f0) (call $f1)) (i32.add (call $f2) (call $f3)))))"#,
        steps.collect::<String>()
    ));
    build(&sandbox, " --stock");
    run_app(&sandbox, 20);
}

#[test]
fn tuned_pieces_reach_each_other_in_every_way() {
    // The padding makes room for several pieces, and the filler puts `$short` into another than its caller.
    let (padding, filler) = ("f64.const 0 drop ".repeat(15_000), "(drop (i32.const 0)) ".repeat(300));
    let fields = format!(
        r#"{EXIT} (memory (export "memory") 1) (table 2 funcref) (elem (i32.const 0) $long) (elem declare func $short)
           (data $bytes "\05")
           (func (export "_start") (call $exit (call $short (call $long (call $keep (i32.const 1))))) {filler})
           (func $long (param i32) (result i32) {filler} (return (i32.mul (local.get 0) (i32.const 3))) {padding})
           (func $keep (param i32) (result i32)
             (memory.init $bytes (i32.const 0) (i32.const 0) (i32.const 1))
             (return (i32.add (ref.is_null (ref.func $short)) (i32.load (i32.const 0)))) {padding})
           (func $short (param i32) (result i32) (call_indirect (param i32) (result i32) (local.get 0) (i32.const 0)))"#
    );
    let sandbox = with_module(&fields);
    build(&sandbox, "");
    run_app(&sandbox, 45);
}

#[test]
fn an_interpreters_loop_takes_every_case_and_the_default() {
    let (blocks, targets) =
        ("(block ".repeat(41), (0..40).map(|case| format!("{case} ")).collect::<String>());
    let cases = (0..40)
        .map(|case| format!(") (local.set $sum (i32.add (local.get $sum) (i32.const {case}))) (br $next)"));
    let sandbox = with_module(&format!(
        r#"{EXIT} (memory (export "memory") 1)
           (func (export "_start") (local $at i32) (local $sum i32)
             (loop $next {blocks}
               (br_table {targets} 40 (i32.sub (i32.const 40) (local.tee $at (i32.add (local.get $at) (i32.const 1)))))
               {})
             (call $exit (i32.sub (local.get $sum) (i32.const 700)))))"#,
        cases.collect::<String>()
    ));
    build(&sandbox, "");
    run_app(&sandbox, (0..40).sum::<i32>() - 700);
}

#[test]
fn no_name_in_a_module_collides_with_one_in_the_c() {
    // Each is a name that WABT or our own C uses, or the form that WABT gives to one that is taken.
    let names = "t0 t1 t1_0 T0 M0 g0 f0 e0 e1 0x5Fstart wasmgapMemory0 instance guest instantiate */ ??/";
    let exports = names.split(' ').map(|name| format!(r#"(func (export "{name}"))"#));
    let functions =
        names.split(' ').chain(["memory", "_start"]).map(|name| format!(r#"(func (@name "{name}"))"#));
    // So many segments are moved to a file, for which we add an export.
    let segments = r#"(data (i32.const 0) "\07")"#.repeat(101);
    let sandbox = with_module(&format!(
        r#"{EXIT} {} (memory (export "memory") 1) {segments} (table 1 funcref) (elem (i32.const 0) $load) {} {}
           (func $load (result i32) (i32.load (i32.const 0)))
           (func (export "_start") (call $exit (call_indirect (result i32) (i32.const 0))))"#,
        EXIT.replace("$exit", r#"(@name "t2")"#),
        functions.collect::<String>(),
        exports.collect::<String>()
    ));
    for options in ["", " --stock"] {
        build(&sandbox, options);
        run_app(&sandbox, 7);
    }
}

#[test]
fn a_sparse_table_gives_a_small_executable_that_still_traps() {
    for (index, status) in [(2_999_999, 0), (2_999_998, 134), (3_000_000, 134)] {
        let sandbox = with_module(&format!(
            r#"(table 3000000 funcref) (elem (i32.const 2999999) $f) (func $f)
               (memory 1) (data (i32.const 0) "\00")
               (func (export "_start") (call_indirect (i32.add (i32.load (i32.const 0)) (i32.const {index}))))"#
        ));
        build(&sandbox, "");
        run_app(&sandbox, status);
        assert!(fs::metadata(sandbox.path("app")).unwrap().len() < 2_000_000);
    }
}

#[test]
fn an_uncaught_exception_is_a_trap_on_any_cpu() {
    let sandbox = with_module(r#"(tag $oops) (func (export "_start") (throw $oops))"#);
    fs::write(sandbox.path("app"), "\x7fELF, an older build").unwrap();
    assert!(build(&sandbox, " --cpu Baseline").contains("Segue is off"));
    assert_eq!(run_app(&sandbox, 134), "wasm trap: Uncaught exception\n");
}

#[test]
fn a_memory_that_moves_keeps_its_contents_and_its_bounds() {
    let sandbox = with_module(&format!(
        r#"{EXIT} (memory (export "memory") i64 1)
           (func (export "_start")
             (i32.store (i64.const 0) (i32.const 7))
             (drop (memory.grow (i64.const 100)))
             (drop (memory.grow (i64.const 0xffffffffff9b)))
             (if (i32.ne (i32.load (i64.const 0)) (i32.const 7)) (then (call $exit (i32.const 1))))
             (call $exit (i32.load (i64.const -2))))"#
    ));
    assert!(build(&sandbox, "").contains("Segue is off"));
    assert!(run_app(&sandbox, 134).contains("Out-of-bounds"));
}

#[test]
fn bad_input_is_named_and_harms_no_file() {
    const START: &str = r#"(func (export "_start"))"#;
    for (module, options, words) in [
        ("(component)", "-o app", "app.wasm: this is a component"),
        (r#"(type (struct)) (func (export "_start"))"#, "-o app", "cannot translate the module: it uses gc"),
        (r#"(memory 1 1 shared) (func (export "_start"))"#, "-o app", "no threads"),
        (START, "-o app --cpu pentium9", "CPU \"pentium9\"; the CPUs are native, baseline, "),
        (START, "-o app --cpu baseline+avx", "unknown"),
        (START, "-o ./app.wasm", "it is the input"),
        (START, "-o .", "not a plain file"),
        (START, "-o missing/app", "choose another file"),
    ] {
        let sandbox = with_module(module);
        fs::write(sandbox.path("app"), "\x7fELF, an older build").unwrap();
        let said = sandbox.error(&format!("wasm2c app.wasm {options}"));
        assert!(said.contains(words), "{said}");
        assert_eq!(fs::read(sandbox.path("app")).unwrap(), b"\x7fELF, an older build");
        assert_eq!(fs::read(sandbox.path("app.wasm")).unwrap(), wat::parse_str(module).unwrap());
    }
}
