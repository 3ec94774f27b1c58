//! Judges an answer with wasmparser's validator alone.

use wasm_artifacts::{Feature, FeatureSet};
use wasmparser::{Validator, WasmFeatures};

/// Written apart from the crate's table, so that a slip there cannot excuse itself.
fn flags(feature: Feature) -> WasmFeatures {
    let name = match feature.name() {
        "legacy-exceptions" => return WasmFeatures::LEGACY_EXCEPTIONS | WasmFeatures::EXCEPTIONS,
        "mutable-globals" => "mutable-global",
        "sign-ext" => "sign-extension",
        "nontrapping-fptoint" => "saturating-float-to-int",
        "multivalue" => "multi-value",
        "multimemory" => "multi-memory",
        "simd128" => "simd",
        "exception-handling" => "exceptions",
        "atomics" => "threads",
        same => same,
    };
    WasmFeatures::from_name(&name.to_uppercase().replace('-', "_")).expect("wasmparser has the flag")
}

pub(crate) fn validates(module: &[u8], features: impl IntoIterator<Item = Feature>) -> bool {
    let flags = features.into_iter().fold(WasmFeatures::MVP, |all, feature| all | flags(feature));
    Validator::new_with_features(flags).validate_all(module).is_ok()
}

/// The module validates under `required`, and not once a name is removed or swapped for its piece.
pub(crate) fn assert_exact(module: &[u8], required: FeatureSet, label: &str) {
    assert!(validates(module, required.iter()), "{label}: {required} is not enough");
    for feature in required.iter() {
        // The legacy design's flags include the newer one's, so the validator cannot judge this pair.
        if feature == Feature::ExceptionHandling && required.contains(Feature::LegacyExceptions) {
            continue;
        }
        let piece = match feature {
            Feature::BulkMemory => Some(Feature::BulkMemoryOpt),
            Feature::ReferenceTypes => Some(Feature::CallIndirectOverlong),
            _ => None,
        };
        let others = required.iter().filter(|&other| other != feature);
        assert!(!validates(module, others.chain(piece)), "{label}: {feature} is not needed, in {required}");
    }
}
