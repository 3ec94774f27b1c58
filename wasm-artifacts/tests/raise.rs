//! Raised modules against their originals: the same memory afterwards, and the same traps.

#[path = "rewrite/support.rs"]
mod support;

use rand::{SeedableRng, rngs::StdRng};
use wasm_artifacts::{
    analyze,
    rewrite::{Change, lower_wide, raise_wide},
};

use support::{Machine, edges, module, number};

const COLUMNS: &str = include_str!("raise/columns.wat");
const CARRIES: &str = include_str!("raise/carries.wat");
const FACTORS: [&str; 4] = ["$a", "$a_high", "$b", "$b_high"];
const PASS_ALL: &str = "local.get $a local.get $a_high local.get $b local.get $b_high";
const PAGE: u64 = 65536;
/// Within memory, unaligned, with one store or both beyond its end, and wrapping around.
const POINTERS: [u64; 7] = [16, 3, PAGE - 16, PAGE - 8, PAGE, 0xffff_fff8, u64::MAX - 7];

/// A multiply, and a function that calls it.
#[derive(Clone, Copy)]
struct Program<'a> {
    body: &'a str,
    /// The rest of the multiply's factors are locals.
    parameters: &'a [&'a str],
    /// The caller's code between the pointer and the call.
    arguments: &'a str,
    pointer: &'a str,
}

const PLAIN: Program<'_> =
    Program { body: COLUMNS, parameters: &FACTORS, arguments: PASS_ALL, pointer: "i32" };

impl Program<'_> {
    fn text(self) -> String {
        let Self { body, parameters, arguments, pointer } = self;
        let declare = |kind: &str, name: &str| format!("({kind} {name} i64)");
        let locals = FACTORS.iter().filter(|name| !parameters.contains(name));
        format!(
            r#"(memory (export "memory") {pointer} 1) (global $outside (mut i64) (i64.const 0))
               (func $multiply (param $out {pointer}) {} {} {body})
               (func (export "run") (param $out i64) {} (local $spare i64)
                 local.get $out {} {arguments} call $multiply)
               (func (export "by_table") (param $out i64) {2}
                 local.get $out {3} {} (call_indirect (type 0) (i32.const 0)))
               (table funcref (elem $multiply))"#,
            parameters.iter().map(|name| declare("param", name)).collect::<String>(),
            locals.map(|name| declare("local", name)).collect::<String>(),
            FACTORS.map(|name| declare("param", name)).concat(),
            if pointer == "i32" { "i32.wrap_i64" } else { "" },
            parameters.iter().map(|name| format!("local.get {name} ")).collect::<String>(),
        )
    }

    /// The raised module, which is shown to behave as the original does.
    #[track_caller]
    fn raised(self) -> Vec<u8> {
        let original = module(&self.text());
        let raised = raise_wide(&original).unwrap();
        let expected = [Change::Raised { function: 0 }, Change::Inlined { function: 0, count: 1 }];
        assert_eq!(raised.changes, expected, "{}", self.text());
        assert_alike(Machine::new(&original, false), Machine::new(&raised.module, true), &self.text());
        raised.module
    }
}

fn outcome(machine: &mut Machine, name: &str, pointer: u64, [a, b, c, d]: [u64; 4]) -> (bool, Vec<u8>) {
    let returned = machine.call::<_, ()>(name, (pointer, a, b, c, d)).is_some();
    let memory = machine.instance.get_memory(&machine.store, "memory").unwrap().data(&machine.store);
    (returned, [&memory[..64], &memory[memory.len() - 64..]].concat())
}

#[track_caller]
fn assert_alike(mut before: Machine, mut after: Machine, text: &str) {
    let mut random = StdRng::seed_from_u64(3);
    let mut any = || number(&mut random);
    let mut trials: Vec<_> =
        edges().flat_map(|a| [[a, any(), a, any()], [a, any(), u64::MAX, any()]]).map(|f| (16, f)).collect();
    trials.extend(POINTERS.repeat(10).into_iter().map(|pointer| (pointer, [(); 4].map(|()| any()))));
    for name in ["run", "by_table"] {
        for &(pointer, factors) in &trials {
            let expected = outcome(&mut before, name, pointer, factors);
            assert_eq!(
                outcome(&mut after, name, pointer, factors),
                expected,
                "{pointer} {factors:x?} {text}"
            );
        }
    }
}

fn count(module: &[u8], name: &str) -> u64 {
    analyze(module)
        .unwrap()
        .opcodes
        .iter()
        .find(|opcode| opcode.name == name)
        .map_or(0, |opcode| opcode.count)
}

#[test]
fn both_methods_are_raised_in_either_size_of_memory() {
    for body in [COLUMNS, CARRIES] {
        let mut machine = Machine::new(&Program { body, ..PLAIN }.raised(), true);
        for (a, b) in edges().flat_map(|a| edges().map(move |b| (a, b))) {
            let product = (5 << 64 | u128::from(a)).wrapping_mul(7 << 64 | u128::from(b));
            assert_eq!(outcome(&mut machine, "run", 0, [a, 5, b, 7]).1[..16], product.to_le_bytes());
        }
        let body = &body.replace("i32.const 8 i32.add", "i64.const 8 i64.add");
        Program { body, pointer: "i64", ..PLAIN }.raised();
    }
}

#[test]
fn a_multiply_that_lost_its_constant_parameters_is_raised() {
    for body in [COLUMNS, CARRIES] {
        let times = |constant: &str| body.replace("local.get $b ", &format!("i64.const {constant} "));
        let cases: [(&[&str], String); 7] = [
            (&["$a", "$b"], body.into()),
            (&["$a", "$a_high", "$b"], body.into()),
            (&["$b_high", "$a", "$b"], body.into()),
            (&["$a", "$a_high"], times("10")),
            (&["$a", "$a_high"], times("-10").replace("local.get $b_high", "i64.const -1")),
            (&["$a"], times("0x9e3779b97f4a7c15")),
            (&["$a"], body.replace("local.get $b ", "local.get $a ")),
        ];
        for (parameters, body) in &cases {
            let arguments = &parameters.iter().map(|name| format!("local.get {name} ")).collect::<String>();
            Program { body, parameters, arguments, ..PLAIN }.raised();
        }
    }
}

#[test]
fn a_call_is_shortened_only_as_far_as_its_arguments_allow() {
    let expand = |code: &str| {
        let words = code.split(' ').map(|word| match word {
            "0" | "1" | "-1" | "-9" => format!("i64.const {word} "),
            "sign" => "i64.const 63 i64.shr_s ".into(),
            _ if word.starts_with('$') => format!("local.get {word} "),
            _ => format!("{} ", word.replace('=', " ")),
        });
        words.collect::<String>()
    };
    // The call's arguments, then how many signed and how many 64-bit multiplies it becomes.
    for (arguments, signed, narrow) in [
        ("$a 0 $b 0", 0, 0),
        ("$a 0 local.tee=$spare $b 1 i64.add $spare", 0, 0),
        ("$a 0 $b $b_high", 0, 1),
        ("$a $a sign $b $b sign", 1, 0),
        ("$a 1 i64.add local.tee=$b $b sign -9 -1", 1, 0),
        ("$a $a sign -9 0", 0, 1),
        ("$a $a sign $b 0", 0, 1),
        ("$a $b sign $b $b sign", 0, 2),
        ("$a $a i64.const=62 i64.shr_s $b $b sign", 0, 2),
        ("$a $a i64.const=63 i64.shr_u $b $b sign", 0, 2),
        ("$a $b local.set=$a $a sign $b $b sign", 0, 2),
        ("$a 0 1 i64.add $b 0 i64.const=5 drop", 0, 1),
        ("$a 0 $a_high $b i32.wrap_i64 select $b 0", 0, 1),
        ("$a $b i32.wrap_i64 if=(result=i64) 1 else 0 end $b 0", 0, 1),
        ("1 local.set=$spare $b i64.eqz if 0 local.set=$spare end $a $spare $b 0", 0, 1),
    ] {
        let raised = Program { arguments: &expand(arguments), ..PLAIN }.raised();
        let in_body = 2;
        assert_eq!(
            (count(&raised, "i64.mul_wide_s"), count(&raised, "i64.mul") - in_body),
            (signed, narrow),
            "{arguments}"
        );
    }
}

#[test]
fn a_local_that_a_loop_changes_is_not_taken_for_zero() {
    let arguments = &format!(
        "i64.const 0 local.set $spare
         loop
           i32.const 40 local.get $a local.get $spare local.get $b i64.const 0 call $multiply
           local.get $spare i64.eqz i64.const 1 local.set $spare br_if 0
         end {PASS_ALL}"
    );
    let original = module(&Program { arguments, ..PLAIN }.text());
    let raised = raise_wide(&original).unwrap();
    assert_eq!(raised.changes[1], Change::Inlined { function: 0, count: 2 });
    assert_alike(Machine::new(&original, false), Machine::new(&raised.module, true), arguments);
}

/// What may stand in for a word of a multiply, with the module still valid.
fn mutations(word: &str) -> &'static [&'static str] {
    const KINDS: [&[&str]; 6] = [
        &[
            "i64.add",
            "i64.sub",
            "i64.mul",
            "i64.and",
            "i64.or",
            "i64.xor",
            "i64.shl",
            "i64.shr_u",
            "i64.shr_s",
            "drop",
        ],
        &["i64.lt_u", "i64.gt_u", "i64.le_u", "i64.ge_u", "i64.lt_s", "i64.ne"],
        &["$a", "$a_high", "$b", "$b_high", "$a0", "$a1", "$b0", "$b1", "$x", "$y", "$z"],
        &[
            "0xffffffff",
            "0xfffffffe",
            "0x7fffffff",
            "0x1ffffffff",
            "0xfffeffff",
            "32",
            "31",
            "33",
            "96",
            "8",
            "0",
        ],
        &["offset=0", "offset=1", "offset=8", "offset=16"],
        &["i64.store", "i64.store32", "i64.store8"],
    ];
    KINDS.into_iter().find(|kind| kind.contains(&word)).unwrap_or_default()
}

#[test]
fn every_single_mutation_is_left_alone_or_behaves_as_before() {
    let (mut left, mut raised) = (0, 0);
    for body in [COLUMNS, CARRIES] {
        let (locals, code) = body.rsplit_once(')').unwrap();
        let words: Vec<_> = code.split_whitespace().collect();
        for (at, &word) in words.iter().enumerate() {
            for &other in mutations(word).iter().filter(|&&other| other != word) {
                let body =
                    &format!("{locals}) {}", [&words[..at], &[other], &words[at + 1..]].concat().join(" "));
                let text = Program { body, ..PLAIN }.text();
                let Ok(original) = wat::parse_str(&text) else {
                    assert!(word.starts_with("i64.") || words[at - 1] == "i32.const", "{text}");
                    continue;
                };
                let rewritten = raise_wide(&original).unwrap();
                if rewritten.changes.is_empty() {
                    assert_eq!(rewritten.module, original);
                    left += 1;
                } else {
                    assert_alike(
                        Machine::new(&original, false),
                        Machine::new(&rewritten.module, true),
                        &text,
                    );
                    raised += 1;
                }
            }
        }
    }
    assert!(left > 1000 && raised > 10, "{left} left alone, {raised} raised");
}

#[test]
fn a_difference_that_no_test_would_find_is_still_a_difference() {
    let is_one_value =
        "local.get $a i64.const 0x123456789abcdef i64.sub i64.const 1 i64.lt_u i64.extend_i32_u";
    let last = "i64.store offset=8";
    for body in [
        COLUMNS.replace(last, &format!("{is_one_value} i64.add {last}")),
        COLUMNS.replace(last, &format!("{is_one_value} i64.const 63 i64.shl i64.add {last}")),
        format!("{COLUMNS} local.get $a global.set $outside"),
        format!("{COLUMNS} local.get $out local.get $a i64.store offset=16"),
        format!("{COLUMNS} local.get $out i64.load offset=16 drop"),
        format!("{COLUMNS} local.get $a local.get $b i64.div_u drop"),
        format!("{COLUMNS} unreachable"),
        COLUMNS.replace(last, &format!("{last} return")),
        COLUMNS.replace(last, &format!("{last} local.get $b i64.eqz br_if 0")),
        COLUMNS.replacen("local.get $out", "i32.const 0", 1),
        COLUMNS.replace(last, "i64.store $other offset=8"),
    ] {
        let text = Program { body: &body, ..PLAIN }.text().replace("$multiply", "$__multi3");
        assert_eq!(raise_wide(&module(&format!("{text} (memory $other 1)"))).unwrap().changes, [], "{body}");
    }
}

#[test]
fn a_raised_module_declares_the_feature_and_can_be_raised_or_lowered_again() {
    let original =
        module(&format!(r#"{} (@custom "target_features" "\01-\0fwide-arithmetic")"#, PLAIN.text()));
    let raised = raise_wide(&original).unwrap().module;
    assert_eq!(analyze(&raised).unwrap().declared.unwrap(), ["wide-arithmetic"]);
    assert_eq!(raise_wide(&raised).unwrap().module, raised);
    let lowered = lower_wide(&raised).unwrap().module;
    assert_alike(Machine::new(&original, false), Machine::new(&lowered, false), "raised, then lowered");
}

#[test]
fn a_caller_with_no_room_for_locals_keeps_its_call() {
    let arguments = &format!("call $multiply) (func (param $out i32) (local {})", "i64 ".repeat(49_999));
    let arguments =
        &format!("{PASS_ALL} {arguments} local.get 0 local.get 1 local.get 2 local.get 3 local.get 4");
    let raised = raise_wide(&module(&Program { arguments, ..PLAIN }.text())).unwrap();
    assert_eq!(raised.changes[1], Change::Inlined { function: 0, count: 1 });
    assert_eq!(count(&raised.module, "call"), 1);
}
