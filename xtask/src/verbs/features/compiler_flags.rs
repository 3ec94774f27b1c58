//! How to make clang, Zig and rustc stop using a feature.

use wasm_artifacts::Feature::{self, *};

/// A line of advice for each compiler, or one line if none of them has a flag for `feature`.
pub(super) fn to_turn_off(feature: Feature) -> Vec<String> {
    let switches: &[Feature] = match feature {
        // LLVM enables a sub-feature again as long as the feature that contains it is enabled.
        BulkMemoryOpt => &[BulkMemory, BulkMemoryOpt],
        CallIndirectOverlong => &[ReferenceTypes, CallIndirectOverlong],
        Simd128 => &[RelaxedSimd, Simd128],
        LegacyExceptions => &[ExceptionHandling],
        MutableGlobals | SignExt | NontrappingFptoint | Multivalue | BulkMemory | ReferenceTypes
        | ExtendedConst | RelaxedSimd | WideArithmetic | TailCall | ExceptionHandling | Atomics
        | Multimemory | Gc => &[feature],
        Memory64 => {
            return advice(
                "--target=wasm32-...",
                "-target wasm32-...",
                "--target wasm32-...",
                "instead of wasm64",
            );
        }
        _ => {
            return vec![
                "clang, Zig and rustc have no flag for it; see the options of the module's producer".into(),
            ];
        }
    };
    let joined = |spell: fn(&str) -> String, separator: &str| {
        switches.iter().map(|switch| spell(switch.name())).collect::<Vec<_>>().join(separator)
    };
    let clang = joined(|name| format!("-mno-{name}"), " ");
    let zig = joined(|name| format!("-{}", name.replace('-', "_")), "");
    let rustc = joined(|name| format!("-{name}"), ",");
    let without = match feature {
        ExceptionHandling | LegacyExceptions => ", without -fwasm-exceptions",
        Atomics => ", without -pthread or -Wl,--shared-memory",
        _ => "",
    };
    let note = match feature {
        MutableGlobals => {
            "an object file imports the stack pointer whatever the flags: check the linked module"
        }
        _ => "prebuilt libraries, such as libc or Rust's std, must be rebuilt too if they use it",
    };
    advice(
        &format!("{clang}{without}"),
        &format!("-mcpu=baseline{zig} (-Dcpu= for zig build)"),
        &format!("-Ctarget-feature={rustc}"),
        note,
    )
}

fn advice(clang: &str, zig: &str, rustc: &str, note: &str) -> Vec<String> {
    vec![format!("clang: {clang}"), format!("Zig:   {zig}"), format!("rustc: {rustc}"), format!("({note})")]
}
