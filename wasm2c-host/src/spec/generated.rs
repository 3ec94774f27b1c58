//! Seeded functions through the C compiler, judged by an interpreter.

#[path = "../../../wasm-artifacts/tests/streamline/programs.rs"]
mod programs;

use std::fmt::Write;

use programs::Programs;
use wasmi::{Config, Engine, Instance, Module, Store, TrapCode};

use super::Tally;
use crate::{Pipeline, TuningStep};

const FUNCTIONS: usize = 200;

/// A digest of the first and last 512 bytes of the memory, which is where the generated functions read and write.
const DIGEST: &str = r#"(func (export "digest") (result i64) (local $at i32) (local $sum i64)
  (loop
    (local.set $sum (i64.add (i64.mul (local.get $sum) (i64.const 31))
      (i64.xor (i64.load (local.get $at)) (i64.load offset=65024 (local.get $at)))))
    (br_if 0 (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 512))))
  (local.get $sum))"#;

fn script(seed: u64) -> String {
    let mut programs = Programs::new(seed, false);
    let mut script = format!("(module {} {DIGEST})\n", programs.fields(FUNCTIONS));
    let engine = Engine::new(Config::default().consume_fuel(true));
    let mut store = Store::new(&engine, ());
    let module = Module::new(&engine, wat::parse_str(&script).unwrap()).unwrap();
    let instance = Instance::new(&mut store, &module, &[]).unwrap();
    for function in (0..FUNCTIONS).flat_map(|index| [index; 10]) {
        let arguments @ (a, b, c, n) = programs.arguments();
        store.set_fuel(40_000).unwrap();
        instance.get_typed_func::<(), ()>(&store, "reset").unwrap().call(&mut store, ()).unwrap();
        let result = instance
            .get_typed_func::<_, i64>(&store, &format!("f{function}"))
            .unwrap()
            .call(&mut store, arguments);
        store.set_fuel(u64::MAX).unwrap();
        let digest: i64 = instance.get_typed_func(&store, "digest").unwrap().call(&mut store, ()).unwrap();

        let call = format!(
            r#"(invoke "f{function}" (i32.const {a}) (i32.const {b}) (i32.const {c}) (i32.const {n}))"#
        );
        let assertions = match result.map_err(|error| error.as_trap_code().unwrap()) {
            Ok(sum) => format!(
                r#"(assert_return {call} (i64.const {sum})) (assert_return (invoke "digest") (i64.const {digest}))"#
            ),
            Err(TrapCode::OutOfFuel) => continue,
            Err(trap) => format!(r#"(assert_trap {call} "{trap}")"#),
        };
        writeln!(script, r#"(invoke "reset") {assertions}"#).unwrap();
    }
    script
}

#[test]
fn compiled_functions_return_and_trap_as_interpreted_ones_do() {
    for (seed, pipeline) in [(1, Pipeline::Tuned), (2, Pipeline::Without(TuningStep::Segue))] {
        let mut tally = Tally::default();
        tally.run(&[("generated".to_owned(), script(seed))], pipeline).unwrap();
        assert!(tally.passed > 2000 && tally.failures.is_empty(), "{pipeline:?}: {tally:#?}");
    }
}
