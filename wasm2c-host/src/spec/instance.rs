//! A script's module as an executable that calls whichever export it is asked to.

use std::io::{Seek, Write};

use anyhow::{Context, Result, bail, ensure};
use harness::{Launch, Refusal};
use toolbox::Cache;
use wasm_encoder::{ExportSection, Module, RawSection};
use wasmparser::{Export, ExternalKind, Parser, Payload, ValType, Validator, WasmFeatures, types::Types};

use super::script::Session;
use crate::{Tuning, compile, cpu::Cpu, guest::Guest, wabt::Wabt};

const ENTRY: &str = include_str!("entry.c");

/// One line for each step, unless the process died.
pub(super) fn answers(session: &Session, tuning: Tuning, wabt: &Wabt, cache: &Cache) -> Result<Vec<String>> {
    if !wasm_artifacts::imports(&session.module)?.is_empty() {
        bail!(Refusal::Unsupported("its module has imports, and an executable offers only WASI".to_owned()));
    }
    let (module, exports) = with_numbered_exports(&session.module)?;
    let mut guest = Guest::new(module, tuning)?;
    let types = Validator::new_with_features(WasmFeatures::all()).validate_all(&session.module)?;
    let thunks: String =
        exports.iter().enumerate().map(|(index, export)| thunk(index, export, &types)).collect();
    guest.entry =
        format!("{ENTRY}\nstatic void call(size_t export) {{ switch (export) {{\n{thunks}}} }}\n").into();
    let built = compile::executable(&guest, tuning, &Cpu::Native, wabt, "a spec test", cache)?;

    let mut requests = tempfile::tempfile()?;
    for call in session.steps.iter().filter_map(|step| step.call.as_ref()) {
        let export =
            exports.iter().position(|export| export.name == call.export).context("no such export")?;
        for slot in [export as u128, call.arguments.len() as u128].iter().chain(&call.arguments) {
            requests.write_all(&slot.to_le_bytes())?;
        }
    }
    requests.rewind()?;
    let output = Launch::new(built.path).command().stdin(requests).output()?;
    ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.lines().map(str::to_owned).collect())
}

/// With names such as `e7`, we need not know how wasm2c mangles the rest.
fn with_numbered_exports(module: &[u8]) -> Result<(Vec<u8>, Vec<Export<'_>>)> {
    let (mut renamed, mut exports) = (Module::new(), Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload?;
        if let Payload::ExportSection(all) = payload {
            exports = all.into_iter().collect::<Result<Vec<_>, _>>()?;
            let mut section = ExportSection::new();
            for (index, export) in exports.iter().enumerate() {
                section.export(&format!("e{index}"), export.kind.into(), export.index);
            }
            renamed.section(&section);
        } else if let Some((id, range)) = payload.as_section() {
            renamed.section(&RawSection { id, data: &module[range.start as usize..range.end as usize] });
        }
    }
    Ok((renamed.finish(), exports))
}

fn thunk(index: usize, export: &Export<'_>, types: &Types) -> String {
    let (expression, results) = match export.kind {
        ExternalKind::Global => (
            format!("*w2c_guest_e{index}(&guest)"),
            vec![types.as_ref().global_at(export.index).content_type],
        ),
        ExternalKind::Func => {
            let signature = types[types.as_ref().core_function_at(export.index)].unwrap_func();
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
        ValType::Ref(_) => "wasm_rt_funcref_t",
    };
    types.iter().enumerate().map(|(index, ty)| text(index, name(ty))).collect()
}
