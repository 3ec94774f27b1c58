//! Wide arithmetic as calls to the host.

use anyhow::Result;
use wasm_encoder::ValType::I64;
use wasmparser::Operator;

use super::helpers::{Helper, NewBody, Step, with_helpers};

const ADD: Helper = Helper { name: "add128", parameters: &[I64; 4], results: &[I64; 2] };
const SUBTRACT: Helper = Helper { name: "sub128", ..ADD };
const SIGNED_PRODUCT: Helper = Helper { name: "mul_wide_s", parameters: &[I64; 2], results: &[I64; 2] };
const UNSIGNED_PRODUCT: Helper = Helper { name: "mul_wide_u", ..SIGNED_PRODUCT };

/// Replaces the four wide-arithmetic instructions of a valid module with calls to `add128`,
/// `sub128`, `mul_wide_s` and `mul_wide_u`, imported from `import_module`. Each has the type of its
/// instruction.
pub fn wide_to_imports(module: &[u8], import_module: &str) -> Result<Vec<u8>> {
    with_helpers(module, import_module, &[ADD, SUBTRACT, SIGNED_PRODUCT, UNSIGNED_PRODUCT], &|body| {
        let steps = body.code.into_iter().map(|operator| match operator {
            Operator::I64Add128 => Step::Call(ADD),
            Operator::I64Sub128 => Step::Call(SUBTRACT),
            Operator::I64MulWideS => Step::Call(SIGNED_PRODUCT),
            Operator::I64MulWideU => Step::Call(UNSIGNED_PRODUCT),
            other => Step::Wasm(other),
        });
        NewBody { added_locals: Vec::new(), steps: steps.collect() }
    })
}
