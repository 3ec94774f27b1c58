//! What the driver does to a library's code. `xtask/tests/cli/libraries.rs` runs it.

use wasm_artifacts::rewrite::driver::{Driver, Script};
use wasmparser::{KnownCustom, Name, Operator, Parser, Payload};

const LIBRARY: &str = r#"(module
  (import "env" "log" (func $log))
  (func $inner (param i32) (result i32) (i32.popcnt (local.get 0)))
  (func (export "f") (param i32) (result i32) (call $inner (local.get 0))))"#;

/// The name and instructions of each defined function that has a name.
fn functions(module: &[u8]) -> Vec<(&str, Vec<Operator<'_>>)> {
    let (mut names, mut bodies) = (Vec::new(), Vec::new());
    for payload in Parser::new(0).parse_all(module).map(Result::unwrap) {
        match payload {
            Payload::CodeSectionEntry(body) => {
                bodies.push(Vec::from_iter(body.get_operators_reader().unwrap().into_iter().flatten()));
            }
            Payload::CustomSection(section) if let KnownCustom::Name(all) = section.as_known() => {
                for subsection in all.flatten() {
                    if let Name::Function(map) = subsection {
                        names.extend(map.flatten());
                    }
                }
            }
            _ => {}
        }
    }
    let imports = wasm_artifacts::imports(module).unwrap().len();
    names.iter().map(|naming| (naming.name, bodies[naming.index as usize - imports].clone())).collect()
}

#[test]
fn functions_keep_their_names_and_the_loop_shows_a_compiler_neither_callee_nor_argument() {
    let cases = vec![Script::parse("label: f(12345)", &mut |_| unreachable!()).unwrap()];
    assert_eq!(cases[0].name, "label");
    let driven = Driver { cases, ..Driver::default() }.add_to(&wat::parse_str(LIBRARY).unwrap()).unwrap();
    let functions = functions(&driven.module);
    let having = |is_sought: fn(&Operator) -> bool| {
        let found = functions.iter().filter(|(_, code)| code.iter().any(is_sought));
        Vec::from_iter(found.map(|(name, _)| *name))
    };
    assert_eq!(Vec::from_iter(functions[..3].iter().map(|(name, _)| *name)), ["log", "inner", "f"]);
    assert_eq!(having(|code| matches!(code, Operator::I32Popcnt)), ["inner"]);
    assert_eq!(having(|code| matches!(code, Operator::I32Const { value: 12345 })), ["wasmgap_driver.set_up"]);
    assert_eq!(having(|code| matches!(code, Operator::CallIndirect { .. })), ["wasmgap_driver.repeat"]);
}
