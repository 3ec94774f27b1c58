//! Each probe needs its own feature, and asks nothing else of a runtime.

use wasm_artifacts::{Feature, analyze, imports, probe, required_features};
use wasmparser::{Parser, Payload};

/// Each probed feature, and what its probe requires: itself, and any proposal that it cannot work without.
const PROBED: &[(Feature, &[Feature])] = {
    use Feature::*;
    &[
        (MutableGlobals, &[]),
        (SignExt, &[]),
        (NontrappingFptoint, &[]),
        (Multivalue, &[]),
        (BulkMemoryOpt, &[]),
        (BulkMemory, &[]),
        (CallIndirectOverlong, &[]),
        (ReferenceTypes, &[]),
        (ExtendedConst, &[]),
        (Simd128, &[]),
        (RelaxedSimd, &[Simd128]),
        (WideArithmetic, &[]),
        (TailCall, &[]),
        (ExceptionHandling, &[]),
        (LegacyExceptions, &[]),
        (Atomics, &[]),
        (Memory64, &[]),
        (Multimemory, &[]),
        (FunctionReferences, &[ReferenceTypes]),
        (Gc, &[ReferenceTypes]),
    ]
};

fn required_by_probe(feature: Option<Feature>) -> Vec<Feature> {
    let required = required_features(&probe::module(feature).unwrap()).unwrap();
    Feature::ALL.iter().copied().filter(|&feature| required.contains(feature)).collect()
}

#[test]
fn a_probe_requires_exactly_its_feature() {
    assert_eq!(required_by_probe(None), []);
    let required: Vec<_> = PROBED.iter().map(|&(feature, _)| required_by_probe(Some(feature))).collect();
    let expected: Vec<_> = PROBED.iter().map(|&(feature, base)| [base, &[feature]].concat()).collect();
    assert_eq!(required, expected);
}

#[test]
fn other_features_have_no_probe() {
    for &feature in Feature::ALL {
        let is_probed = PROBED.iter().any(|&(probed, _)| probed == feature);
        assert_eq!(probe::module(Some(feature)).is_some(), is_probed, "{feature}");
    }
}

#[test]
fn a_probe_is_a_wasi_command_that_only_exits() {
    for feature in PROBED.iter().map(|&(feature, _)| Some(feature)).chain([None]) {
        let module = probe::module(feature).unwrap();
        let imported: Vec<_> = imports(&module)
            .unwrap()
            .iter()
            .map(|import| format!("{}.{}", import.module, import.name))
            .collect();
        assert_eq!(imported, ["wasi_snapshot_preview1.proc_exit"]);

        let mut exported = Vec::new();
        for payload in Parser::new(0).parse_all(&module) {
            if let Payload::ExportSection(exports) = payload.unwrap() {
                exported.extend(exports.into_iter().map(|export| export.unwrap().name));
            }
        }
        assert!(exported.ends_with(&["_start", "memory"]), "{feature:?} exports {exported:?}");
    }
}

#[test]
fn the_wide_probe_holds_all_four_instructions() {
    let analysis = analyze(&probe::module(Some(Feature::WideArithmetic)).unwrap()).unwrap();
    for name in ["i64.add128", "i64.sub128", "i64.mul_wide_s", "i64.mul_wide_u"] {
        assert!(analysis.opcodes.iter().any(|opcode| opcode.name == name), "{name}");
    }
}
