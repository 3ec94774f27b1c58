//! The 128-bit multiply that compilers call in plain WebAssembly, as wide arithmetic.
//!
//! `proof` decides which functions are that multiply, with the algebra of `number` and `polynomial`.
//! `calls` finds their calls, and `multiply` writes the new code. `carries` does the same for additions.

mod calls;
mod carries;
mod multiply;
mod number;
mod polynomial;
mod proof;
mod tracker;

use std::collections::BTreeMap;

use anyhow::Result;
use wasm_encoder::ValType;
use wasmparser::{FuncType, FunctionBody};

use super::{
    Change, Rewritten,
    edit::{Edit, instructions},
    parsed::Parsed,
    rewritten::Patch,
};
use calls::Call;
pub use carries::raise_carries;
use multiply::{Multiply, SPARE_LOCAL_COUNT, SPARE_LOCALS};

/// Limits that engines share, from the JavaScript interface's specification.
const MOST_LOCALS: u32 = 50_000;
const MOST_BODY_BYTES: usize = 7_654_321;

/// Finds the functions of a core module, binary or text, that are proven to do just what `__multi3`
/// does. Each gets a body built on `i64.mul_wide_u`, and its direct calls are inlined.
///
/// Results, stores and their traps stay as they were. Names play no part.
///
/// # Errors
///
/// `contents` is not a valid core module, or is an object file.
pub fn raise_wide(contents: &[u8]) -> Result<Rewritten> {
    let module = crate::file::to_binary(contents)?;
    let parsed = Parsed::new(&module)?;
    let multiplies: BTreeMap<u32, Multiply> = (parsed.bodies())
        .filter_map(|(index, body)| Some((index, proof::prove(parsed.signature(index), body)?)))
        .collect();

    let mut edits = BTreeMap::new();
    let mut inlined = BTreeMap::new();
    for (index, body) in parsed.bodies().filter(|_| !multiplies.is_empty()) {
        let signature = parsed.signature(index);
        if let Some(multiply) = multiplies.get(&index) {
            edits.insert(index, replace_body(body, signature, multiply)?);
            continue;
        }
        let calls = calls::find(instructions(body)?, &multiplies);
        if let Some(edit) = inline(body, signature, &calls)? {
            edits.insert(index, edit);
            calls.iter().for_each(|call| *inlined.entry(call.function).or_default() += 1);
        }
    }
    let raised = multiplies.keys().map(|&function| Change::Raised { function });
    let inlined = inlined.into_iter().map(|(function, count)| Change::Inlined { function, count });
    Patch { edits, changes: raised.chain(inlined).collect(), uses_wide_arithmetic: true }
        .apply(&module, &parsed)
}

/// The old locals stay declared, so that their names still name something.
fn replace_body<'a>(body: &FunctionBody<'a>, signature: &FuncType, multiply: &Multiply) -> Result<Edit<'a>> {
    let (mut edit, spare) = Edit::with_locals(body, signature, &[(1, ValType::I64)])?;
    let code_start = instructions(body)?[0].range.start;
    edit.replace(code_start..body.as_bytes().len(), |code| multiply.write_body(code, spare));
    Ok(edit)
}

/// A caller that has no room left keeps its calls.
fn inline<'a>(body: &FunctionBody<'a>, signature: &FuncType, calls: &[Call]) -> Result<Option<Edit<'a>>> {
    if calls.is_empty() {
        return Ok(None);
    }
    let (mut edit, first_spare) = Edit::with_locals(body, signature, &SPARE_LOCALS)?;
    for call in calls {
        edit.replace(call.range.clone(), |code| call.multiply.write_inline(code, first_spare));
    }
    let fits = first_spare + SPARE_LOCAL_COUNT <= MOST_LOCALS && edit.bytes().len() <= MOST_BODY_BYTES;
    Ok(fits.then_some(edit))
}
