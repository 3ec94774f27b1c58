//! The SIMD instructions that SIMDe gets wrong on some CPU, as calls of our own C.

use anyhow::Result;
use wasmparser::{
    Operator,
    ValType::{I32, V128},
};

use super::IMPORT_MODULE;
use crate::rewrite::{parsed::Parsed, rebuild::replace_with_calls, writer::Helper};

const fn unary(name: &'static str) -> Helper {
    Helper { name, parameters: &[V128], results: &[V128] }
}

/// `wasm2c-host/runtime/repair/simd.h` says what is wrong with each.
fn replacement(operator: &Operator<'_>) -> Option<Helper> {
    Some(match operator {
        Operator::I32x4TruncSatF32x4U => unary("trunc_sat_f32x4_u"),
        Operator::I64x2AllTrue => Helper { results: &[I32], ..unary("i64x2_all_true") },
        _ => return None,
    })
}

pub(super) fn replace_faulty(parsed: &Parsed<'_>) -> Result<Option<Vec<u8>>> {
    let mut helpers = Vec::new();
    parsed.visit_operators(|_, operator| {
        helpers.extend(replacement(operator).filter(|helper| !helpers.contains(helper)));
    })?;
    (!helpers.is_empty())
        .then(|| replace_with_calls(parsed, IMPORT_MODULE, &helpers, replacement))
        .transpose()
}
