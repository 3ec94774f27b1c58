//! A generated module as a WASI command that calls its functions and prints what they did.

use std::fmt::Write;

use anyhow::Result;
use rand::{RngExt, rngs::StdRng};
use wasmparser::{ValType, Validator, WasmFeatures, types::EntityType};

use crate::spec::link::{Linked, Part};

/// Each `$mix_TYPE` adds a value to a digest. `$print` writes that as a line, and leaves the memory as it was.
const FIELDS: &str = r#"
  (global $digest (mut i64) (i64.const 0))
  (func $mix_i64 (param i64)
    (global.set $digest (i64.rotl (i64.mul (i64.add (global.get $digest) (local.get 0)) (i64.const 0x9e3779b97f4a7c15)) (i64.const 29))))
  (func $mix_i32 (param i32) (call $mix_i64 (i64.extend_i32_u (local.get 0))))
  (func $mix_f32 (param f32) (call $mix_i32 (i32.reinterpret_f32 (local.get 0))))
  (func $mix_f64 (param f64) (call $mix_i64 (i64.reinterpret_f64 (local.get 0))))
  (func $print (local $a i64) (local $b i64) (local $c i64)
    (local.set $a (i64.load $io (i32.const 0)))
    (local.set $b (i64.load $io (i32.const 8)))
    (local.set $c (i64.load $io (i32.const 16)))
    (i64.store $io (i32.const 0) (i64.const 0x900000008))
    (i64.store $io (i32.const 8) (i64.or (i64.and (global.get $digest) (i64.const 0x3f3f3f3f3f3f3f3f)) (i64.const 0x4040404040404040)))
    (i32.store8 $io (i32.const 16) (i32.const 10))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 20)))
    (i64.store $io (i32.const 0) (local.get $a))
    (i64.store $io (i32.const 8) (local.get $b))
    (i64.store $io (i32.const 16) (local.get $c)))
  (func $arguments (result i32) (local $a i64)
    (local.set $a (i64.load $io (i32.const 0)))
    (drop (call $sizes (i32.const 0) (i32.const 4)))
    (i32.sub (i32.load $io (i32.const 0)) (i32.const 1))
    (i64.store $io (i32.const 0) (local.get $a)))"#;

const MIX_VECTOR: &str = "(func $mix_v128 (param v128)
  (call $mix_i64 (i64x2.extract_lane 0 (local.get 0))) (call $mix_i64 (i64x2.extract_lane 1 (local.get 0))))";

/// Returns the command and its number of functions. It skips one function for each argument that it gets.
///
/// After each call it prints a digest of the results, the globals, the tables' sizes and the memories.
pub(super) fn as_command(module: Vec<u8>, rng: &mut StdRng) -> Result<(Vec<u8>, usize)> {
    let types = Validator::new_with_features(WasmFeatures::all()).validate_all(&module)?;
    let (mut imports, mut state, mut calls, mut io) = (Vec::new(), String::new(), Vec::new(), None);
    for (index, (name, entity)) in types.as_ref().core_exports().into_iter().flatten().enumerate() {
        let bytes: String = name.bytes().map(|byte| format!("\\{byte:02x}")).collect();
        let mut import = |kind: &str, ty: String| {
            imports.push(format!(r#"(import "m" "{bytes}" ({kind} $x{index} {ty}))"#))
        };
        match entity {
            EntityType::Func(id) | EntityType::FuncExact(id) => {
                let ty = types[id].unwrap_func();
                import(
                    "func",
                    format!(
                        "(param {}) (result {})",
                        each(ty.params(), |ty| format!("{ty} ")),
                        each(ty.results(), |ty| format!("{ty} "))
                    ),
                );
                let results: Vec<ValType> = ty.results().iter().rev().copied().collect();
                calls.push(format!(
                    "{} call $x{index} {}",
                    each(ty.params(), |ty| argument(ty, rng)),
                    each(&results, mix)
                ));
            }
            EntityType::Global(global) => {
                import("global", global.content_type.to_string());
                write!(state, "global.get $x{index} {}", mix(global.content_type))?;
            }
            EntityType::Table(table) => {
                import("table", format!("{} 0 {}", table.index_type(), table.element_type));
                write!(state, "table.size $x{index} {}", mix(table.index_type()))?;
            }
            EntityType::Memory(memory) => {
                let ty = memory.index_type();
                import("memory", format!("{ty} 0"));
                // A second memory would switch streamlining off.
                io = io.or((!memory.memory64 && memory.initial > 0).then_some(index));
                write!(
                    state,
                    "(local.set ${ty} ({ty}.shl (memory.size $x{index}) ({ty}.const 16)))
                     (block (loop (br_if 1 ({ty}.eqz (local.get ${ty})))
                       (call $mix_i64 (i64.load $x{index} (local.tee ${ty} ({ty}.sub (local.get ${ty}) ({ty}.const 8)))))
                       (br 0)))"
                )?;
            }
            _ => {}
        }
    }
    let steps = calls.iter().enumerate().map(|(index, call)| {
        format!("(if (i32.le_u (call $arguments) (i32.const {index})) (then {call} call $state call $print))")
    });
    let text = format!(
        r#"{} (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
           (import "wasi_snapshot_preview1" "args_sizes_get" (func $sizes (param i32 i32) (result i32)))
           {} (export "memory" (memory $io)) {FIELDS}
           (func $state (local $i32 i32) (local $i64 i64) {state}) (func (export "_start") {})"#,
        imports.concat(),
        if io.is_none() { "(memory $io 1)" } else { "" },
        steps.collect::<String>()
    );
    let text = io.map_or(text.clone(), |index| text.replace("$io", &format!("$x{index}")));
    let driver = wat::parse_str(format!("{text} {}", if text.contains("v128") { MIX_VECTOR } else { "" }))?;
    let exporters = imports.iter().map(|_| Some(0)).chain([None, None]).collect();
    let linked = Linked::new(&[
        Part { module, exporters: Vec::new(), starts_at_once: true },
        Part { module: driver, exporters, starts_at_once: false },
    ])?;
    let exports = ["_start", "memory"].map(|name| Ok((name.to_owned(), linked.export(1, name)?)));
    Ok((linked.finish(&exports.into_iter().collect::<Result<Vec<_>>>()?), calls.len()))
}

fn each(types: &[ValType], text: impl FnMut(ValType) -> String) -> String {
    types.iter().copied().map(text).collect()
}

fn mix(ty: ValType) -> String {
    if ty.is_reference_type() { "ref.is_null call $mix_i32 ".to_owned() } else { format!("call $mix_{ty} ") }
}

/// Small numbers are addresses within the memory, and indices within a table.
fn argument(ty: ValType, rng: &mut StdRng) -> String {
    let number = rng.random::<i32>() >> [0, 20, 29][rng.random_range(0..3)];
    match ty {
        ValType::V128 => format!("(v128.const i64x2 {} {number})", rng.random::<i64>()),
        ValType::Ref(_) => format!("(ref.null {})", ty.to_string().trim_end_matches("ref")),
        _ => format!("({ty}.const {number})"),
    }
}
