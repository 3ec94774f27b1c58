//! Running wasmparser's validator, which decides what a module needs when the scan disagrees with it.

use anyhow::anyhow;
use wasmparser::{
    Error, FuncValidatorAllocations, Parser, Payload, Result, ValidPayload, Validator, WasmFeatures,
};

use super::{Module, findings::Findings, needs::Needs};
use crate::FeatureSet;

/// Validates the module under the features found, adding any that the scan cannot see.
///
/// Those are rare: a typing rule that `custom-descriptors` relaxes, or limits padded to more than five
/// bytes. Only such a module pays for a validation per feature.
pub(super) fn confirm(module: &Module<'_>, findings: &mut Findings) -> Result<()> {
    let found = findings.used();
    if validate(module, found).is_ok() {
        return Ok(());
    }
    let mut enough = FeatureSet::all();
    validate(module, enough)?;
    // Last first, so that a feature is gone before the pieces that it contains are tried.
    let candidates: Vec<_> = enough.difference(found).iter().collect();
    for &feature in candidates.iter().rev() {
        match validate(module, enough.without(feature)) {
            Ok(()) => enough = enough.without(feature),
            Err(error) => findings.note(Needs::of(feature), error.offset(), || {
                format!("what is otherwise an error ({})", error.message())
            }),
        }
    }
    Ok(())
}

/// Unlike `Validator::validate_all`, this keeps no list of the functions.
pub(super) fn validate(module: &Module<'_>, features: FeatureSet) -> Result<()> {
    let mut validator = Validator::new_with_features(features.flags());
    let mut allocations = FuncValidatorAllocations::default();
    for payload in module.payloads(features.flags()) {
        if let ValidPayload::Func(function, body) = validator.payload(&payload?)? {
            let mut function = function.into_validator(allocations);
            function.validate(&body)?;
            allocations = function.into_allocations();
        }
    }
    Ok(())
}

/// Validates all of a component but its function bodies, showing `visit` each payload that passes.
pub(crate) fn validate_outside_bodies(component: &[u8], mut visit: impl FnMut(&Payload<'_>)) -> Result<()> {
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let mut parser = Parser::new(0);
    parser.set_features(WasmFeatures::all());
    for payload in parser.parse_all(component) {
        let payload = payload?;
        validator.payload(&payload)?;
        visit(&payload);
    }
    Ok(())
}

/// One line on why a binary was rejected.
pub(crate) fn explain(error: &Error) -> anyhow::Error {
    let message = error.message().split_whitespace().collect::<Vec<_>>().join(" ");
    let offset = error.offset();
    if message.starts_with("unexpected end-of-file") {
        anyhow!(
            "truncated or corrupt WebAssembly: {message} at offset {offset:#x}; download or build it again"
        )
    } else {
        anyhow!("invalid WebAssembly under every known feature: {message} at offset {offset:#x}")
    }
}
