//! Every SIMD operation gives Wasmtime's results on awkward lanes, whichever of SIMDe's versions a CPU selects.

use std::time::Duration;

use harness::{Launch, in_parallel, os::machine, process::run_to_end};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use toolbox::Cache;
use wasm_encoder::Encode;
use wasmparser::{BinaryReader, OperatorsReader, Validator, WasmFeatures};

use super::{cpu, differential, say, wabt};
use crate::{Pipeline, compile, guest::Guest};

const VECTORS: usize = 256;

/// Each CPU, and a flag of `/proc/cpuinfo` without which this machine cannot run its code.
const CPUS: [(&str, &str); 4] =
    [("baseline", "sse2"), ("x86-64-v2", "sse4_2"), ("x86-64-v3", "avx2"), ("native", "")];

/// The ways to feed an operation and take its result, of which a validator accepts one.
const SHAPES: [&str; 5] =
    ["$a OP", "$a $b OP", "$a $b $a $b v128.xor OP", "$a $b i32x4.extract_lane 0 OP", "$a OP i32x4.splat"];

/// Four `return` stand for the operation in the text, since the test finds operations by their opcodes and not by their names.
const PLACEHOLDER: [u8; 4] = [0x0f; 4];
const NOP: u8 = 0x01;

/// Lanes at which conversions, rounding, saturation and comparisons change their course.
fn vector(rng: &mut StdRng) -> u128 {
    let powers = [0, 1, 7, 8, 15, 16, 22, 23, 24, 31, 32, 51, 52, 53, 63, 64];
    let (bits, is_float) =
        [(8, false), (16, false), (32, false), (64, false), (32, true), (32, true), (64, true), (64, true)]
            [rng.random_range(0..8)];
    (0..128 / bits).fold(0, |vector, _| {
        let power = powers[rng.random_range(0..powers.len())];
        let scale = [1.0, 1.0, 0.5, 1.25, 1.5][rng.random_range(0..5)];
        let float = [0.0, f64::INFINITY, f64::NAN]
            .get(rng.random_range(0..12))
            .copied()
            .unwrap_or(2_f64.powi(power) * scale);
        let float = if rng.random_bool(0.4) { -float } else { float };
        let lane = match (is_float, bits) {
            _ if rng.random_bool(0.1) => rng.random(),
            (true, 32) => u64::from((float as f32).to_bits()),
            (true, _) => float.to_bits(),
            (false, _) => [0, 1 << (bits - 1), 1 << (power % bits)][rng.random_range(0..3)],
        };
        let lane = lane.wrapping_add_signed([0, 0, 1, -1][rng.random_range(0..4)]);
        vector << bits | u128::from(lane & (u64::MAX >> (64 - bits)))
    })
}

/// The module with each placeholder replaced by the next of `opcodes`, padded with `nop`.
fn assemble(text: &str, opcodes: &[Vec<u8>]) -> Vec<u8> {
    let text = text
        .replace("OP", "return return return return")
        .replace("$a ", "(local.get $x) ")
        .replace("$b ", "(local.get $y) ");
    let (mut module, mut at) = (wat::parse_str(text).unwrap(), 0);
    for opcode in opcodes {
        at += module[at..].windows(4).position(|bytes| bytes == PLACEHOLDER).unwrap();
        module[at..at + PLACEHOLDER.len()].fill(NOP);
        module[at..at + opcode.len()].copy_from_slice(opcode);
        at += PLACEHOLDER.len();
    }
    module
}

/// The name, opcode and shape of each operation that has no immediate.
fn operations() -> Vec<(String, Vec<u8>, &'static str)> {
    let operations = (0..=255_u32).filter_map(|number| {
        let mut opcode = vec![0xfd];
        number.encode(&mut opcode);
        let name = format!("{:?}", OperatorsReader::new(BinaryReader::new(&opcode, 0)).read().ok()?);
        let shape = SHAPES.into_iter().find(|shape| {
            let text = format!("(func (param $x v128) (param $y v128) (result v128) {shape})");
            Validator::new_with_features(WasmFeatures::WASM2)
                .validate_all(&assemble(&text, std::slice::from_ref(&opcode)))
                .is_ok()
        })?;
        Some((name, opcode, shape))
    });
    operations.collect()
}

/// Prints one line for each operation: a digest of its results on every pair of vectors.
fn module(operations: &[(String, Vec<u8>, &str)]) -> Vec<u8> {
    let mut rng = StdRng::seed_from_u64(1);
    let data: String = (0..VECTORS)
        .flat_map(|_| vector(&mut rng).to_le_bytes())
        .map(|byte| format!("\\{byte:02x}"))
        .collect();
    let functions = operations.iter().map(|(name, _, shape)| {
        // Arithmetic may give any quiet NaN, so all are made the same. A signalling one still shows.
        let keeps_bits = ["Abs", "Neg", "PMin", "PMax"].iter().any(|end| name.ends_with(end));
        let settle = match &name[..3] {
            "F32" if !keeps_bits => "call $settle_f32",
            "F64" if !keeps_bits => "call $settle_f64",
            _ => "",
        };
        format!(
            "(func ${name} (type $operation) (param $x v128) (param $y v128) (result v128) {shape} {settle})"
        )
    });
    let settle = |float: &str, lanes: &str, quiet: &str| {
        format!(
            "(func $settle_{float} (param $v v128) (result v128) (local $quiet v128)
               (local.set $quiet (v128.const {lanes} {quiet}))
               (v128.or (local.get $v) ({lanes}.eq (v128.and (local.get $v) (local.get $quiet)) (local.get $quiet))))"
        )
    };
    let text = format!(
        r#"(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
           (type $operation (func (param v128 v128) (result v128)))
           (memory (export "memory") 1) (data (i32.const 1024) "{data}") (data (i32.const 0) "\10\00\00\00\09")
           {} {} {} (table funcref (elem {}))
           (func (export "_start") (local $nth i32) (local $pair i32) (local $result v128) (local $sum i64)
             (loop
               (local.set $sum (i64.const 0))
               (local.set $pair (i32.const {VECTORS_SQUARED}))
               (loop
                 (local.set $pair (i32.sub (local.get $pair) (i32.const 1)))
                 (local.set $result (call_indirect (type $operation)
                   (v128.load offset=1024 (i32.shl (i32.div_u (local.get $pair) (i32.const {VECTORS})) (i32.const 4)))
                   (v128.load offset=1024 (i32.shl (i32.rem_u (local.get $pair) (i32.const {VECTORS})) (i32.const 4)))
                   (local.get $nth)))
                 (local.set $sum (call $mix (call $mix (local.get $sum) (i64x2.extract_lane 0 (local.get $result)))
                                            (i64x2.extract_lane 1 (local.get $result))))
                 (br_if 0 (local.get $pair)))
               (i64.store (i32.const 16) (i64.or (i64.and (local.get $sum) (i64.const 0x3f3f3f3f3f3f3f3f)) (i64.const 0x4040404040404040)))
               (i32.store8 (i32.const 24) (i32.const 10))
               (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
               (br_if 0 (i32.lt_u (local.tee $nth (i32.add (local.get $nth) (i32.const 1))) (table.size)))))
           (func $mix (param i64 i64) (result i64)
             (i64.rotl (i64.mul (i64.add (local.get 0) (local.get 1)) (i64.const 0x9e3779b97f4a7c15)) (i64.const 29)))"#,
        functions.collect::<String>(),
        settle("f32", "i32x4", &"0x7fc00000 ".repeat(4)),
        settle("f64", "i64x2", &"0x7ff8000000000000 ".repeat(2)),
        operations.iter().map(|(name, ..)| format!("${name} ")).collect::<String>(),
        VECTORS_SQUARED = VECTORS * VECTORS,
    );
    assemble(&text, &Vec::from_iter(operations.iter().map(|(_, opcode, _)| opcode.clone())))
}

#[test]
fn every_operation_is_exact_on_every_cpu() {
    let (cache, operations) = (Cache::from_env().unwrap(), operations());
    assert!(operations.len() > 190, "{}", operations.len());
    let (module, wabt) = (module(&operations), wabt(&cache).unwrap());
    let lines = |launch: &Launch| {
        let printed = run_to_end(launch, Duration::from_secs(60)).unwrap().stdout;
        assert_eq!(printed.lines().count(), operations.len());
        printed
    };
    let expected = lines(&differential::prepare(&differential::wasmtime(&cache), &module, &cache).unwrap());
    let (cpus, absent): (Vec<_>, Vec<_>) =
        CPUS.into_iter().partition(|(_, flag)| flag.is_empty() || machine::has_cpu_feature(flag));
    absent.iter().for_each(|(name, _)| say(&format!("skipped SIMD for {name}: this machine cannot run it")));
    let builds: Vec<_> =
        cpus.iter().flat_map(|(name, _)| Pipeline::WHOLE.map(|pipeline| (*name, pipeline))).collect();
    let wrong = in_parallel(&builds, |&(name, pipeline)| {
        let guest = Guest::of_command(&module, pipeline).unwrap();
        let built = compile::build(&guest, &cpu(name, &cache).unwrap(), &wabt, "a test", &cache).unwrap();
        let found = lines(&Launch::new(built.path));
        let differing =
            operations.iter().zip(found.lines().zip(expected.lines())).filter(|(_, (a, b))| a != b);
        Vec::from_iter(differing.map(|((operation, ..), _)| format!("{operation} for {name}, {pipeline:?}")))
    });
    assert_eq!(wrong.concat(), Vec::<String>::new());
}
