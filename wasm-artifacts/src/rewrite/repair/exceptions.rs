//! Both designs of exceptions as plain branches.
//!
//! `throw` stores the tag and the payload in the host's one pending exception, and branches to the nearest
//! handler or returns. After each call that may throw, the caller looks at that tag and does the same.

mod body;
mod throwers;

use anyhow::{Result, ensure};
use wasmparser::{
    Operator, TypeRef,
    ValType::{self, F32, F64, I32, I64, V128},
};

use super::IMPORT_MODULE;
use crate::{
    Feature, required_features,
    rewrite::{parsed::Parsed, rebuild::Rebuild, writer::Helper},
};
use throwers::Throwers;

/// The pending exception's tag plus one, or zero if there is none.
const PENDING: Helper = Helper { name: "pending", parameters: &[], results: &[I32] };
const SET_PENDING: Helper = Helper { name: "set_pending", parameters: &[I32], results: &[] };
const TRAP_IF_PENDING: Helper = Helper { name: "trap_if_pending", parameters: &[], results: &[] };
/// These copy the pending exception to the heap and back, for `rethrow`.
const SAVE: Helper = Helper { name: "save", parameters: &[], results: &[I64] };
const RESTORE: Helper = Helper { name: "restore", parameters: &[I64], results: &[] };
/// These save the pending exception as an `exnref` and restore it, for `catch_ref` and `throw_ref`.
const SAVE_REF: Helper = Helper { name: "save_ref", parameters: &[], results: &[ValType::EXNREF] };
const RESTORE_REF: Helper = Helper { name: "restore_ref", parameters: &[ValType::EXNREF], results: &[] };

/// How a value of one type is kept in a payload. The helpers take its offset last.
struct Field {
    put: Helper,
    get: Helper,
    bytes: u32,
}

macro_rules! field {
    ($name:literal, $ty:expr, $bytes:literal) => {
        Field {
            put: Helper { name: concat!("put_", $name), parameters: &[$ty, I32], results: &[] },
            get: Helper { name: concat!("get_", $name), parameters: &[I32], results: &[$ty] },
            bytes: $bytes,
        }
    };
}

impl Field {
    fn of(ty: ValType) -> Self {
        match ty {
            I32 => field!("u32", I32, 8),
            I64 => field!("u64", I64, 8),
            F32 => field!("f32", F32, 8),
            F64 => field!("f64", F64, 8),
            V128 => field!("v128", V128, 16),
            ValType::FUNCREF => field!("funcref", ValType::FUNCREF, 32),
            ValType::EXTERNREF => field!("externref", ValType::EXTERNREF, 8),
            ValType::Ref(_) => field!("exnref", ValType::EXNREF, 8),
        }
    }
}

/// The fields of a tag's payload, each with its offset.
fn payload(parsed: &Parsed<'_>, tag: u32) -> Vec<(Field, u32)> {
    let types = parsed.types[parsed.types.as_ref().tag_at(tag)].unwrap_func().params();
    let mut end = 0;
    let fields = types.iter().map(|&ty| {
        let field = Field::of(ty);
        end += field.bytes;
        let offset = end - field.bytes;
        (field, offset)
    });
    fields.collect()
}

/// Also gives the size of the largest payload.
pub(super) fn lower(parsed: &Parsed<'_>) -> Result<Option<(Vec<u8>, u32)>> {
    let features = required_features(parsed.bytes)?;
    if !features.contains(Feature::ExceptionHandling) && !features.contains(Feature::LegacyExceptions) {
        return Ok(None);
    }
    ensure!(
        !parsed.imports.iter().any(|import| matches!(import.ty, TypeRef::Tag(_))),
        "it imports an exception tag; link it statically, so that it defines its own"
    );
    let mut helpers = vec![PENDING, SET_PENDING, TRAP_IF_PENDING, SAVE, RESTORE];
    // WABT's older releases do not know the type.
    let has_references =
        parsed.has_operator(|operator| matches!(operator, Operator::TryTable { .. } | Operator::ThrowRef))?;
    helpers.extend([SAVE_REF, RESTORE_REF].iter().filter(|_| has_references));
    let mut payload_bytes = 0;
    for (field, offset) in (0..parsed.types.as_ref().tag_count()).flat_map(|tag| payload(parsed, tag)) {
        payload_bytes = payload_bytes.max(offset + field.bytes);
        if !helpers.contains(&field.put) {
            helpers.extend([field.put, field.get]);
        }
    }

    let throwers = Throwers::of(parsed)?;
    let mut rebuild = Rebuild::new(parsed, IMPORT_MODULE, &helpers);
    rebuild.omits_tags = true;
    rebuild.rewrite_bodies(|rebuild, function, code, writer| {
        body::lower(parsed, &throwers, rebuild, function, code, writer)
    })?;
    rebuild.wrap_entry_points(|writer, call| {
        writer.add(call);
        writer.call(TRAP_IF_PENDING);
    })?;
    Ok(Some((rebuild.finish()?, payload_bytes)))
}
