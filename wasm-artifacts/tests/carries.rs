//! Additions with a carry give the same results once they are raised, and near misses stay as they are.

#[path = "rewrite/support.rs"]
mod support;

use rand::{SeedableRng, rngs::StdRng};
use wasm_artifacts::rewrite::raise_carries;

use support::{Machine, edges, module, number};

/// Each pushes a high half. In them, `+` is `i64.add`, and a name is `local.get` of it.
const RAISED: [&str; 6] = [
    "x y + a b + a i64.lt_u i64.extend_i32_u +",
    "a b + b i64.lt_u i64.extend_i32_u x y + +",
    "x a a b + i64.gt_u i64.extend_i32_u +",
    "a b + a i64.lt_u i64.extend_i32_u x +",
    // Two carries, and a local that changes after its old value was added.
    "x a b + local.tee $t a i64.lt_u i64.extend_i32_u + t y + t i64.lt_u i64.extend_i32_u +",
    "x y + a b + a y local.set $a i64.lt_u i64.extend_i32_u +",
];
const LEFT: [&str; 5] = [
    "x a b + y i64.lt_u i64.extend_i32_u +",
    "x a b + a i64.lt_s i64.extend_i32_u +",
    "x a a b + i64.lt_u i64.extend_i32_u +",
    "x a b + y local.set $a a i64.lt_u i64.extend_i32_u +",
    "a b + local.set $t (block (br_if 0 (i64.eqz x)) y local.set $t) x t a i64.lt_u i64.extend_i32_u +",
];

fn program(code: &str) -> Vec<u8> {
    let spelled = |word: &str| match word.trim_end_matches(')') {
        "+" => "i64.add".to_owned(),
        name @ ("a" | "b" | "x" | "y" | "t") => word.replace(name, &format!("(local.get ${name})")),
        _ => word.to_owned(),
    };
    let code = Vec::from_iter(code.split(' ').map(spelled)).join(" ");
    let parameters = ["a", "b", "x", "y"].map(|name| format!("(param ${name} i64)")).concat();
    module(&format!(r#"(func (export "high") {parameters} (result i64) (local $t i64) {code})"#))
}

#[test]
fn every_spelling_of_a_carry_keeps_its_result() {
    let mut random = StdRng::seed_from_u64(1);
    for code in RAISED {
        let original = program(code);
        let raised = raise_carries(&original).unwrap().expect(code);
        let mut machines = [Machine::new(&original, false), Machine::new(&raised, true)];
        for (a, b) in edges().flat_map(|a| edges().map(move |b| (a, b))) {
            let arguments = (a, b, number(&mut random), number(&mut random));
            let [before, after] =
                machines.each_mut().map(|machine| machine.call::<_, u64>("high", arguments).unwrap());
            assert_eq!(before, after, "{code} on {arguments:x?}");
        }
    }
}

#[test]
fn another_comparison_is_no_carry() {
    for code in LEFT {
        assert_eq!(raise_carries(&program(code)).unwrap(), None, "{code}");
    }
}
