//! Lowered modules, run without wide arithmetic.

#[path = "rewrite/support.rs"]
mod support;

use std::io::{self, Write};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use wasm_artifacts::{
    analyze, required_features,
    rewrite::{Change, lower_wide},
};
use wasmparser::{KnownCustom, Operator, Parser, Payload};
use wast::{
    Wast, WastArg, WastDirective, WastExecute, WastRet,
    core::{WastArgCore, WastRetCore},
    parser::{ParseBuffer, parse},
};

use support::{Machine, edges, module, number};

const INSTRUCTIONS: [(&str, usize); 4] =
    [("i64.add128", 4), ("i64.sub128", 4), ("i64.mul_wide_s", 2), ("i64.mul_wide_u", 2)];
const MULTIPLY: &str = "i64.const 1 i64.const 2 i64.mul_wide_u drop drop";

fn lowered(module: &[u8]) -> Machine {
    Machine::new(&lower_wide(module).unwrap().module, false)
}

#[test]
fn each_instruction_gives_what_128_bit_integers_do() {
    let functions = INSTRUCTIONS.map(|(name, operands)| {
        let gets: String = (0..operands).map(|index| format!("local.get {index} ")).collect();
        format!(
            r#"(func (export "{name}") (param {}) (result i64 i64) {gets} {name})"#,
            "i64 ".repeat(operands)
        )
    });
    let mut machine = lowered(&module(&functions.concat()));
    let halves = |value: u128| Some((value as u64, (value >> 64) as u64));
    let mut random = StdRng::seed_from_u64(1);
    let mut pairs: Vec<_> = edges().flat_map(|a| edges().map(move |b| (a, b))).collect();
    pairs.extend((0..1000).map(|_| (number(&mut random), number(&mut random))));
    for (a, b) in pairs {
        let signed = i128::from(a.cast_signed()) * i128::from(b.cast_signed());
        assert_eq!(machine.call("i64.mul_wide_s", (a, b)), halves(signed.cast_unsigned()), "{a:x} {b:x}");
        assert_eq!(
            machine.call("i64.mul_wide_u", (a, b)),
            halves(u128::from(a) * u128::from(b)),
            "{a:x} {b:x}"
        );

        let arguments = (a, number(&mut random), b, number(&mut random));
        let [x, y] =
            [(a, arguments.1), (b, arguments.3)].map(|(low, high)| u128::from(high) << 64 | u128::from(low));
        assert_eq!(machine.call("i64.add128", arguments), halves(x.wrapping_add(y)), "{arguments:x?}");
        assert_eq!(machine.call("i64.sub128", arguments), halves(x.wrapping_sub(y)), "{arguments:x?}");
    }
}

/// Results feed later instructions, through the stack and through the function's own locals.
fn random_program(random: &mut StdRng) -> Vec<u8> {
    let (mut code, mut depth) = (String::new(), 0);
    for _ in 0..12 {
        let (name, operands) = INSTRUCTIONS[random.random_range(0..4)];
        while depth < operands || random.random() {
            code += &format!("local.get {} ", random.random_range(0..4));
            depth += 1;
        }
        code += &format!("{name} local.tee {} ", random.random_range(0..4));
        depth = depth + 2 - operands;
    }
    let fold = "i64.const 7 i64.rotl i64.xor ".repeat(depth - 1);
    module(&format!(
        r#"(func (export "run") (param i64 i64) (result i64) (local i64 i64 f32)
             {code} {fold} return i64.add128 drop)"#
    ))
}

#[test]
fn random_programs_compute_what_they_did_and_need_no_feature() {
    let mut random = StdRng::seed_from_u64(2);
    for _ in 0..40 {
        let program = random_program(&mut random);
        assert!(required_features(&lower_wide(&program).unwrap().module).unwrap().is_empty());
        let (mut before, mut after) = (Machine::new(&program, true), lowered(&program));
        for _ in 0..20 {
            let arguments = (number(&mut random), number(&mut random));
            assert_eq!(after.call("run", arguments), Some(before.call::<_, u64>("run", arguments).unwrap()));
        }
    }
}

#[test]
fn the_specifications_assertions_hold() {
    let path = "../../shared/spec-tests/wide-arithmetic.wast";
    let Ok(script) = std::fs::read_to_string(path) else {
        // `cargo test` hides what a passing test prints with `eprintln!`.
        return writeln!(io::stderr(), "skipped the spec script for wide arithmetic: {path} is absent")
            .unwrap();
    };
    let buffer = ParseBuffer::new(&script).unwrap();
    let (mut machine, mut checked) = (None, 0);
    for directive in parse::<Wast<'_>>(&buffer).unwrap().directives {
        match directive {
            WastDirective::Module(mut module) => machine = Some(lowered(&module.encode().unwrap())),
            WastDirective::AssertInvalid { mut module, .. } => {
                assert!(lower_wide(&module.encode().unwrap()).is_err());
            }
            WastDirective::AssertReturn { exec: WastExecute::Invoke(call), results, .. } => {
                let arguments = call.args.iter().map(|argument| match argument {
                    WastArg::Core(WastArgCore::I64(value)) => *value,
                    other => panic!("{other:?}"),
                });
                let machine = machine.as_mut().unwrap();
                let found: (i64, i64) = match arguments.collect::<Vec<_>>()[..] {
                    [a, b] => machine.call(call.name, (a, b)).unwrap(),
                    [a, b, c, d] => machine.call(call.name, (a, b, c, d)).unwrap(),
                    ref other => panic!("{other:?}"),
                };
                let [WastRet::Core(WastRetCore::I64(low)), WastRet::Core(WastRetCore::I64(high))] =
                    results[..]
                else {
                    panic!("{results:?}")
                };
                assert_eq!(found, (low, high), "{} {:?}", call.name, call.args);
                checked += 1;
            }
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(checked, script.matches("(assert_return").count());
}

fn custom_sections(module: &[u8]) -> Vec<(&str, &[u8])> {
    let payloads = Parser::new(0).parse_all(module).map(Result::unwrap);
    payloads
        .filter_map(|payload| match payload {
            Payload::CustomSection(section) => Some((section.name(), section.data())),
            _ => None,
        })
        .collect()
}

#[test]
fn sections_that_would_be_untrue_are_dropped_and_the_rest_kept() {
    let stale = [".debug_line", "sourceMappingURL", "linking", "reloc.CODE", "metadata.code.trace_inst"];
    let original = module(&format!(
        r#"(func $named (local $mine i32) {MULTIPLY} {MULTIPLY}) {} (@custom "mine" "kept")
           (@custom "target_features" "\02+\0fwide-arithmetic+\07simd128")"#,
        stale.map(|name| format!(r#"(@custom "{name}" "")"#)).concat()
    ));
    let lowered = lower_wide(&original).unwrap();
    let mut expected = custom_sections(&original);
    expected.retain(|(name, _)| !stale.contains(name));
    expected.iter_mut().find(|(name, _)| *name == "target_features").unwrap().1 = b"\x01+\x07simd128";
    assert_eq!(custom_sections(&lowered.module), expected);
    assert_eq!(analyze(&lowered.module).unwrap().declared.unwrap(), ["simd128"]);

    let [first, dropped @ .., last] = &lowered.changes[..] else { panic!() };
    assert_eq!(first, &Change::Lowered { instruction: "i64.mul_wide_u", count: 2 });
    assert_eq!(last, &Change::Updated { section: "target_features".into() });
    assert_eq!(dropped.len(), stale.len());
    for (change, name) in dropped.iter().zip(stale) {
        assert!(matches!(change, Change::Dropped { section, .. } if section == name), "{change:?}");
    }
}

#[test]
fn branch_hints_follow_their_branches() {
    let branch = r#"i32.const 1 (@metadata.code.branch_hint "\01") if end"#;
    let original =
        module(&format!("(func {branch}) (func {branch} {MULTIPLY} {branch} {MULTIPLY} {branch})"));
    let lowered = lower_wide(&original).unwrap().module;
    let (mut hinted, mut branches) = (Vec::new(), Vec::new());
    for payload in Parser::new(0).parse_all(&lowered) {
        match payload.unwrap() {
            Payload::CustomSection(section) => {
                let KnownCustom::BranchHints(functions) = section.as_known() else { panic!() };
                let hints = functions.into_iter().flatten().flat_map(|function| function.hints).flatten();
                hinted.extend(hints.map(|hint| u64::from(hint.func_offset)));
            }
            Payload::CodeSectionEntry(body) => {
                let all = body.get_operators_reader().unwrap().into_iter_with_offsets().flatten();
                let ifs = all.filter(|(operator, _)| matches!(operator, Operator::If { .. }));
                branches.extend(ifs.map(|(_, offset)| offset - body.range().start));
            }
            _ => {}
        }
    }
    assert_eq!((hinted.len(), hinted), (4, branches));
}

#[test]
fn a_module_without_wide_instructions_keeps_every_byte() {
    let original =
        module(r#"(func) (@custom ".debug_info" "x") (@custom "target_features" "\01+\0fwide-arithmetic")"#);
    let lowered = lower_wide(&original).unwrap();
    assert_eq!((lowered.module, lowered.changes), (original, Vec::new()));
}

#[test]
fn what_cannot_be_lowered_is_refused_with_the_cause() {
    for (fields, cause) in [
        (format!(r#"(import "env" "__linear_memory" (memory 0)) (func {MULTIPLY})"#), "object file"),
        (format!("(func (local {}) {MULTIPLY})", "i32 ".repeat(50_000)), "too many locals"),
    ] {
        let error = lower_wide(&module(&fields)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
