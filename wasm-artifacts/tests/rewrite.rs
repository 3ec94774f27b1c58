//! Each rewrite against the module that its result should be, assembled from text.

use wasm_artifacts::{
    Feature, required_features,
    rewrite::{declare_max_memory, wide_to_imports},
};

const ADDED_TYPES: &str =
    "(type (func (param i64 i64 i64 i64) (result i64 i64))) (type (func (param i64 i64) (result i64 i64)))";

fn module(fields: &str) -> Vec<u8> {
    wat::parse_str(format!("(module {fields})")).unwrap()
}

fn added_imports(first_type: u32) -> String {
    let imports = [("add128", 0), ("sub128", 0), ("mul_wide_s", 1), ("mul_wide_u", 1)];
    imports
        .map(|(name, ty)| format!(r#"(import "wide" "{name}" (func (type {})))"#, first_type + ty))
        .concat()
}

#[track_caller]
fn assert_lowers(fields: &str, expected: &str) {
    let lowered = wide_to_imports(&module(fields), "wide").unwrap();
    assert!(!required_features(&lowered).unwrap().contains(Feature::WideArithmetic));
    assert_eq!(lowered, module(expected));
}

fn refusal(module: &[u8], pages: u32) -> String {
    format!("{:#}", declare_max_memory(module, pages).unwrap_err())
}

#[test]
fn each_wide_instruction_calls_its_own_import() {
    let with = |added_types: &str, imports: &str, [add, sub, signed, unsigned]: [&str; 4]| {
        format!(
            "(type (func (param i64) (result i64 i64))) {added_types} {imports}
             (func (type 0)
               local.get 0 local.get 0 {unsigned} local.get 0 local.get 0 {signed} {add}
               local.get 0 local.get 0 {sub})"
        )
    };
    assert_lowers(
        &with("", "", ["i64.add128", "i64.sub128", "i64.mul_wide_s", "i64.mul_wide_u"]),
        &with(ADDED_TYPES, &added_imports(1), ["call 0", "call 1", "call 2", "call 3"]),
    );
}

/// Both modules refer to functions by name, so the assembler works out the shifted indices.
#[test]
fn every_mention_of_a_function_follows_it() {
    let with = |added_types: &str, imports: &str, multiply: &str| {
        format!(
            r#"(rec (type (func)) (type (func (param i32)))) (type (func (result funcref))) {added_types}
               (import "env" "memory" (memory 1))
               (import "env" "imported" (func $imported (type 0)))
               {imports}
               (table 3 funcref)
               (global funcref (ref.func $second))
               (export "second" (func $second)) (export "imported" (func $imported))
               (start $first)
               (elem (i32.const 0) $imported $first $second)
               (elem funcref (ref.func $third) (ref.null func))
               (func $first (type 0) (local $named i64)
                 (block $label local.get $named i64.const 2 {multiply} drop drop)
                 call $imported return_call $second)
               (func $second (type 0) call $third drop)
               (func $third (type 2) ref.func $first)"#
        )
    };
    assert_lowers(&with("", "", "i64.mul_wide_u"), &with(ADDED_TYPES, &added_imports(3), "call 4"));
}

#[test]
fn missing_type_and_import_sections_are_added() {
    for fields in ["", "(memory 1)", "(memory $named 1)"] {
        assert_lowers(fields, &format!("{ADDED_TYPES} {} {fields}", added_imports(0)));
    }
    let import = r#"(import "env" "memory" (memory 1))"#;
    assert_lowers(import, &format!("{ADDED_TYPES} {import} {}", added_imports(0)));
    assert_lowers("(type (func))", &format!("(type (func)) {ADDED_TYPES} {}", added_imports(1)));
}

#[test]
fn only_the_memorys_maximum_changes() {
    let with = |limits: &str| {
        module(&format!(
            r#"(@custom "first" (before first) "kept") (memory $heap (export "memory") {limits})
               (func $size (result i32) memory.size) (data (i32.const 0) "kept")"#
        ))
    };
    let cases = [
        ("2", 1024, "2 1024"),
        ("2", 2, "2 2"),
        ("2 3", 65536, "2 65536"),
        ("2 500", 4, "2 4"),
        ("2 3 shared", 4, "2 4 shared"),
        ("i64 2", 4, "i64 2 4"),
    ];
    for (before, pages, after) in cases {
        assert_eq!(declare_max_memory(&with(before), pages).unwrap(), with(after), "{before}");
    }
}

#[test]
fn a_maximum_that_cannot_be_is_refused_with_the_limit() {
    assert!(refusal(&module("(memory 17)"), 16).ends_with("choose at least 17"));
    assert!(refusal(&module("(memory 17)"), 65537).ends_with("choose at most 65536"));
}

#[test]
fn a_maximum_needs_a_core_module_with_one_memory_of_its_own() {
    assert!(refusal(&module(r#"(import "env" "memory" (memory 1))"#), 4).contains("defines no memory"));
    assert!(refusal(&module("(memory 1) (memory 1)"), 4).contains("defines 2 memories"));
    assert!(refusal(&wat::parse_str("(component)").unwrap(), 4).contains("only a core module"));
    assert!(refusal(b"", 4).contains("only a core module"));

    let whole = module("(memory 1) (func nop nop nop)");
    assert!(refusal(&whole[..whole.len() - 2], 4).contains("cut short"));
}
