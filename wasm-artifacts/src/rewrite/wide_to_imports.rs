//! Wide arithmetic as calls to the host.

use anyhow::Result;
use wasmparser::{Operator, ValType::I64};

use super::{parsed::Parsed, rebuild::replace_with_calls, writer::Helper};

const ADD: Helper = Helper { name: "add128", parameters: &[I64; 4], results: &[I64; 2] };
const SUBTRACT: Helper = Helper { name: "sub128", ..ADD };
const SIGNED_PRODUCT: Helper = Helper { name: "mul_wide_s", parameters: &[I64; 2], results: &[I64; 2] };
const UNSIGNED_PRODUCT: Helper = Helper { name: "mul_wide_u", ..SIGNED_PRODUCT };

/// Replaces the four wide-arithmetic instructions of a valid module with calls to `add128`,
/// `sub128`, `mul_wide_s` and `mul_wide_u`, imported from `import_module`. Each has the type of its
/// instruction.
pub fn wide_to_imports(module: &[u8], import_module: &str) -> Result<Vec<u8>> {
    let helpers = [ADD, SUBTRACT, SIGNED_PRODUCT, UNSIGNED_PRODUCT];
    replace_with_calls(&Parsed::new(module)?, import_module, &helpers, |operator| match operator {
        Operator::I64Add128 => Some(ADD),
        Operator::I64Sub128 => Some(SUBTRACT),
        Operator::I64MulWideS => Some(SIGNED_PRODUCT),
        Operator::I64MulWideU => Some(UNSIGNED_PRODUCT),
        _ => None,
    })
}
