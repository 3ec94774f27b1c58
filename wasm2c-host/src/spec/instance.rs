//! A script's modules as an executable that calls whichever export it is asked to.

use std::io::{Seek, Write};

use anyhow::{Result, ensure};
use harness::Launch;
use toolbox::Cache;
use wasm_artifacts::rewrite::repair::MoveData;
use wasmparser::{ExternalKind, RefType, ValType, Validator, WasmFeatures, types::Types};

use super::{link::Linked, script::Session};
use crate::{
    Pipeline, compile,
    cpu::Cpu,
    guest::{Guest, Product},
    wabt::Wabt,
};

const ENTRY: &str = include_str!("entry.c");

/// One line for each step, unless the process died.
pub(super) fn answers(
    session: &Session,
    pipeline: Pipeline,
    cpu: &Cpu,
    wabt: &Wabt,
    cache: &Cache,
) -> Result<Vec<String>> {
    let linked = Linked::new(&session.parts)?;
    // With names such as `e7`, we need not know how wasm2c mangles the rest.
    let (mut exports, mut requests) = (Vec::new(), tempfile::tempfile()?);
    for step in &session.steps[1..] {
        let (item, arguments) = match &step.call {
            Some(call) => (linked.export(step.part, &call.export)?, call.arguments.as_slice()),
            None => (linked.instantiation(step.part), &[][..]),
        };
        let number = exports.iter().position(|&(_, known)| known == item).unwrap_or(exports.len());
        exports.extend((number == exports.len()).then(|| (format!("e{number}"), item)));
        for slot in [number as u128, arguments.len() as u128].iter().chain(arguments) {
            requests.write_all(&slot.to_le_bytes())?;
        }
    }
    requests.rewind()?;
    let module = linked.finish(&exports);
    // The scripts' data is small, so one pipeline is made to take the way of large data.
    let move_data = if pipeline == Pipeline::Stock { MoveData::IfLarge } else { MoveData::Always };
    let mut guest = Guest::new(&module, pipeline, Product::Executable, move_data)?;
    let types = Validator::new_with_features(WasmFeatures::all()).validate_all(&module)?;
    let thunks: String =
        exports.iter().enumerate().map(|(number, &(_, item))| thunk(number, item, &types)).collect();
    guest.entry =
        format!("{ENTRY}\nstatic void call(size_t export) {{ switch (export) {{\n{thunks}}} }}\n").into();
    let built = compile::build(&guest, cpu, wabt, "a spec test", cache)?;
    let launch =
        if cpu.is_foreign() { emulator(cpu.arch()).arg(built.path) } else { Launch::new(built.path) };
    let output = launch.command().stdin(requests).output()?;
    ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.lines().map(str::to_owned).collect())
}

/// qemu-user, with the C library where Debian's packages such as `libc6-arm64-cross` put it.
pub(super) fn emulator(arch: &str) -> Launch {
    Launch::new(format!("qemu-{arch}")).arg("-L").arg(format!("/usr/{arch}-linux-gnu"))
}

fn thunk(index: usize, (kind, item): (ExternalKind, u32), types: &Types) -> String {
    let (expression, results) = match kind {
        ExternalKind::Global => {
            (format!("*w2c_guest_e{index}(&guest)"), vec![types.as_ref().global_at(item).content_type])
        }
        ExternalKind::Func => {
            let signature = types[types.as_ref().core_function_at(item)].unwrap_func();
            let arguments = each(signature.params(), |index, ty| format!(", take_{ty}(arguments[{index}])"));
            (format!("w2c_guest_e{index}(&guest{arguments})"), signature.results().to_vec())
        }
        _ => return String::new(),
    };
    if results.is_empty() {
        return format!("case {index}: {expression}; break;\n");
    }
    let fields = each(&results, |index, ty| format!("{ty} r{index}; "));
    let gifts = each(&results, |index, ty| format!("give_{ty}(got.r{index}); "));
    format!("case {index}: {{ struct {{ {fields}}} got; RECEIVE(got, {expression}); {gifts}break; }}\n")
}

/// Joins the text for each type's place and its name in C.
fn each(types: &[ValType], text: impl Fn(usize, &str) -> String) -> String {
    let name = |ty: &ValType| match ty {
        ValType::I32 => "u32",
        ValType::I64 => "u64",
        ValType::F32 => "f32",
        ValType::F64 => "f64",
        ValType::V128 => "v128",
        ValType::Ref(reference) if reference.is_extern_ref() => "wasm_rt_externref_t",
        ValType::Ref(reference) if *reference == RefType::EXNREF => "wasm_rt_exnref_t",
        ValType::Ref(_) => "wasm_rt_funcref_t",
    };
    types.iter().enumerate().map(|(index, ty)| text(index, name(ty))).collect()
}
