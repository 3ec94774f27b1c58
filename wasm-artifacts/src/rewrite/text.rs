//! Pieces of the text format, for the code that the driver and the timer add to a module.

use std::fmt::Write;

use anyhow::{Result, ensure};
use wasmparser::{FuncType, ValType};

/// The parameters and results in the text format.
pub(super) fn signature_text(signature: &FuncType) -> Result<String> {
    let mut text = String::new();
    for (kind, types) in [("param", signature.params()), ("result", signature.results())] {
        for ty in types {
            ensure!(is_plain(*ty), "wasmgap cannot pass a value of the type {ty}");
            write!(text, " ({kind} {ty})")?;
        }
    }
    Ok(text)
}

/// Whether the type has a default value, and means the same in any module.
fn is_plain(ty: ValType) -> bool {
    ty.as_reference_type().is_none() || [ValType::EXTERNREF, ValType::FUNCREF].contains(&ty)
}

/// The instruction that gives a plain type's zero or null.
pub(super) fn zero(ty: ValType) -> String {
    match ty {
        ValType::EXTERNREF => "(ref.null extern)".to_owned(),
        ValType::Ref(_) => "(ref.null func)".to_owned(),
        ValType::V128 => "(v128.const i64x2 0 0)".to_owned(),
        number => format!("({number}.const 0)"),
    }
}

/// The instructions that pass on all of a function's parameters.
pub(super) fn own_arguments(signature: &FuncType) -> String {
    (0..signature.params().len()).map(|at| format!(" (local.get {at})")).collect()
}
