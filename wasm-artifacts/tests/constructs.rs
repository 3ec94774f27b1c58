//! One small module for each way to need a feature, and the evidence given for it.

mod oracle;

use wasm_artifacts::{Analysis, Feature, FileAnalysis, Level, analyze, analyze_file};

fn assemble(fields: &str) -> Vec<u8> {
    wat::parse_str(format!("(module {fields})")).unwrap_or_else(|error| panic!("{error}"))
}

fn analysis_of(fields: &str) -> Analysis {
    analyze(&assemble(fields)).unwrap()
}

/// Checks the answer against `required` and the validator, and that some evidence mentions `cause`.
fn check(module: &[u8], required: &str, cause: &str) {
    let analysis = analyze(module).unwrap_or_else(|error| panic!("{cause}: {error}"));
    assert_eq!(analysis.required, required.parse().unwrap(), "{cause}");
    oracle::assert_exact(module, analysis.required, cause);
    let causes: Vec<&str> = analysis.evidence.iter().map(|evidence| evidence.first.what.as_str()).collect();
    assert!(required == "mvp" || causes.iter().any(|what| what.contains(cause)), "{cause}: {causes:?}");
}

#[rustfmt::skip]
const TEXT_CASES: &[(&str, &str, &str)] = &[
    ("(global (mut i32) (i32.const 0))", "mvp", "a private mutable global"),
    ("(table 1 funcref) (func) (elem (i32.const 0) 0)", "mvp", "a plain table"),
    (r#"(import "a" "b" (global (mut i32)))"#, "mutable-globals", "import of mutable global a.b"),
    ("(type (func (result i32 i32)))", "multivalue", "several results"),
    ("(func i32.const 0 (block (param i32) drop))", "multivalue", "block with a type index"),
    ("(type (func)) (func (loop (type 0)))", "multivalue", "loop with a type index"),
    ("(type (func (param v128)))", "simd128", "parameter of type v128"),
    ("(func (block (result v128) unreachable) drop)", "simd128", "block with a type"),
    ("(func unreachable i8x16.relaxed_swizzle drop)", "relaxed-simd", "i8x16.relaxed_swizzle"),
    ("(func (local v128) (drop (i8x16.relaxed_swizzle (local.get 0) (local.get 0))))", "simd128, relaxed-simd", "local"),
    ("(func unreachable (select (result i32)) drop)", "reference-types", "select"),
    ("(table 1 funcref) (table 1 funcref) (func (call_indirect 1 (i32.const 0)))", "reference-types", "second table"),
    ("(table 1 externref)", "reference-types", "table of type externref"),
    ("(table 1 funcref) (func) (elem (i32.const 0) funcref (ref.func 0))", "reference-types", "element segment"),
    ("(func) (elem func 0)", "bulk-memory", "passive element"),
    ("(func) (elem declare func 0)", "bulk-memory", "declarative element"),
    (r#"(data "x")"#, "bulk-memory", "passive data"),
    ("(memory 1) (func unreachable memory.copy memory.fill)", "bulk-memory-opt", "memory.copy"),
    ("(table 1 funcref) (func unreachable table.copy)", "bulk-memory", "table.copy"),
    ("(global i64 (i64.mul (i64.const 2) (i64.const 3)))", "extended-const", "i64.mul in a constant"),
    ("(global i32 (i32.const 1)) (global i32 (global.get 0))", "gc", "non-imported global"),
    (r#"(import "a" "b" (memory 1)) (memory 1)"#, "multimemory", "second memory"),
    ("(memory i64 1)", "memory64", "64-bit memory"),
    ("(table i64 1 funcref)", "memory64", "64-bit table"),
    ("(memory 1 (pagesize 1))", "custom-page-sizes", "page size"),
    ("(func atomic.fence)", "atomics", "atomic.fence"),
    ("(memory 1) (func unreachable memory.discard)", "memory-control", "memory.discard"),
    ("(type (func)) (func (local (ref null 0)))", "reference-types, function-references", "local"),
    ("(type (struct)) (func (local (ref null 0)))", "reference-types, gc", "struct type"),
    ("(type (struct)) (func (param (ref func)))", "reference-types, function-references, gc", "(ref func)"),
    ("(type (func (param (ref null 0))))", "reference-types, gc", "recursive type"),
    ("(rec (type (func)))", "gc", "recursion group"),
    ("(type (sub (func)))", "gc", "subtype"),
    ("(func unreachable (ref.test (ref func)) drop)", "reference-types, function-references, gc", "ref.test"),
    ("(table 1 funcref (ref.null func))", "reference-types, function-references", "initializer"),
    ("(func (try_table))", "exception-handling", "try_table"),
    ("(tag) (func (local exnref) throw 0)", "reference-types, exception-handling", "exnref"),
    ("(tag) (func throw 0)", "legacy-exceptions", "throw"),
    ("(tag) (func try throw 0 catch 0 end)", "legacy-exceptions", "try"),
    ("(func try catch_all end (try_table))", "exception-handling, legacy-exceptions", "try_table"),
    ("(type (func)) (type (cont 0))", "stack-switching", "continuation type"),
    ("(global (shared i32) (i32.const 0))", "shared-everything-threads", "shared global"),
];

#[test]
fn each_construct_needs_its_features() {
    for (fields, required, cause) in TEXT_CASES {
        check(&assemble(fields), required, cause);
    }
}

fn with_sections(sections: &[(u8, &[u8])]) -> Vec<u8> {
    let mut module = wasm_encoder::Module::new();
    for &(id, data) in sections {
        module.section(&wasm_encoder::RawSection { id, data });
    }
    module.finish()
}

/// A table, a memory, and a function of `unreachable`, `code`, `unreachable`.
fn with_code(code: &[u8]) -> Vec<u8> {
    let body = [&[1, code.len() as u8 + 4, 0, 0x00], code, &[0x00, 0x0b]].concat();
    with_sections(&[(1, &[1, 0x60, 0, 0]), (3, &[1, 0]), (4, &[1, 0x70, 0, 1]), (5, &[1, 0, 1]), (10, &body)])
}

#[test]
fn encodings_that_text_cannot_express_need_their_features() {
    check(&with_sections(&[(12, &[0])]), "bulk-memory", "DataCount section");
    check(&with_sections(&[(13, &[0])]), "legacy-exceptions", "tag section");
    check(&with_sections(&[(1, &[1, 0x4f, 0, 0x60, 0, 0])]), "gc", "subtype");
    check(&with_sections(&[(5, &[1, 0, 0x81, 0x80, 0x80, 0x80, 0x80, 0])]), "memory64", "too long");
    check(&with_code(&[0x11, 0x80, 0, 0]), "mvp", "a padded type index");
    check(&with_code(&[0x11, 0, 0x80, 0]), "call-indirect-overlong", "padded");
    check(&with_code(&[0x13, 0, 0x80, 0]), "tail-call", "return_call_indirect");
    check(&with_code(&[0x3f, 0x80, 0]), "multimemory", "memory.size");
    check(&with_code(&[0x28, 0x42, 0, 0]), "multimemory", "i32.load with an explicit");
    check(&with_code(&[0x28, 0x82, 0, 0x80, 0x80, 0x80, 0x80, 0]), "mvp", "a five-byte offset");
    check(&with_code(&[0x28, 2, 0x80, 0x80, 0x80, 0x80, 0x80, 0]), "memory64", "64-bit offset");
}

#[test]
fn a_padded_sub_opcode_counts_as_its_instruction() {
    let analysis = analyze(&with_code(&[0xfc, 0x93, 0x80, 0, 0xfc, 0x13, 0xfc, 0x93, 0])).unwrap();
    let first = &analysis.opcodes[0];
    assert_eq!((first.name.as_str(), first.encoding.as_str(), first.count), ("i64.add128", "0xfc13", 3));
}

#[test]
fn functions_are_ranked_by_use_and_named() {
    let function =
        |name: &str, uses| format!("(func {name} unreachable {} drop)", "i32.extend8_s ".repeat(uses));
    let functions = [("", 1), ("$_ZN3geo4areaEi", 4), (r#"(export "api")"#, 9), ("", 2), ("", 2), ("", 3)];
    let functions = functions.map(|(name, uses)| function(name, uses)).concat();
    let module = assemble(&format!(r#"(import "a" "b" (func)) {functions}"#));
    let evidence = &analyze(&module).unwrap().evidence[0];

    let top: Vec<String> =
        evidence.top_functions.iter().map(|(name, uses)| format!("{name} {uses}")).collect();
    assert_eq!(top, ["api 9", "geo::area(int) 4", "func[6] 3", "func[4] 2", "func[5] 2"]);
    assert_eq!((evidence.instructions, evidence.functions), (21, 6));
    assert_eq!(module[evidence.first.offset as usize], 0xc0);
    assert_eq!(evidence.first.function.as_ref().unwrap().index, 1);
}

#[test]
fn the_level_is_the_lowest_with_the_fewest_extras() {
    let extended_const = "(global i32 (i32.add (i32.const 1) (i32.const 1)))";
    for (fields, level, extras) in [
        ("", Level::Wasm1, "mvp"),
        (extended_const, Level::Lime1, "mvp"),
        ("(func (local v128))", Level::Wasm2, "mvp"),
        (&format!("{extended_const} (func (local v128))"), Level::Wasm3, "mvp"),
        ("(memory 1 1 shared) (func (local v128))", Level::Wasm2, "atomics"),
        ("(tag) (func throw 0)", Level::Wasm3, "mvp"),
        ("(func try catch_all end)", Level::Wasm1, "legacy-exceptions"),
    ] {
        assert_eq!(analysis_of(fields).level(), (level, extras.parse().unwrap()), "{fields}");
    }
}

#[test]
fn one_design_of_exceptions_does_not_stand_in_for_the_other() {
    let fits = |fields, allowed: &str| analysis_of(fields).beyond(allowed.parse().unwrap()).is_empty();
    assert!(!fits("(func (try_table))", "legacy-exceptions"));
    assert!(!fits("(func try catch_all end)", "exception-handling"));
    assert!(fits("(tag) (func throw 0)", "legacy-exceptions") && fits("(tag) (func throw 0)", "exnref"));
}

#[test]
fn declarations_are_read_as_llvm_means_them() {
    let analysis = analysis_of(
        r#"(memory 1) (func try unreachable memory.fill catch_all end (drop (ref.null func)))
           (@custom "target_features" "\04+\0bbulk-memory+\12exception-handling=\04fp16-\07simd128")"#,
    );
    assert_eq!(analysis.declared_but_unused(), ["bulk-memory", "fp16"]);
    assert!(analysis.declares(Feature::BulkMemoryOpt) && analysis.declares(Feature::LegacyExceptions));
    assert!(!analysis.declares(Feature::Simd128) && !analysis.declares(Feature::ReferenceTypes));
}

#[test]
fn a_malformed_custom_section_is_only_a_warning() {
    let analysis = analysis_of(r#"(@custom "target_features" "\05+") (@custom "name" "\01\7f")"#);
    assert_eq!((analysis.declared, analysis.warnings.len()), (None, 2));
}

#[test]
fn nested_components_give_their_modules_in_order_with_file_offsets() {
    let text = "(component (core module) (component (core module (func return_call 0))) (core module (memory i64 1)))";
    let binary = wat::parse_str(text).unwrap();
    let FileAnalysis::Component(modules) = analyze_file(&binary).unwrap() else { panic!("not a component") };
    let required: Vec<String> = modules.iter().map(|module| module.required.to_string()).collect();
    assert_eq!(required, ["mvp", "tail-call", "memory64"]);
    assert_eq!(binary[modules[1].evidence[0].first.offset as usize], 0x12);
    assert!(analyze(&binary).unwrap_err().to_string().contains("component"));
}
