//! Standard sets of features.

use std::fmt;

use crate::{Feature, FeatureSet, feature::normalized};

/// A set of features that a standard names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Level {
    /// WebAssembly 1.0: the MVP and `mutable-globals`.
    Wasm1,
    /// The tool conventions' Lime1.
    Lime1,
    /// WebAssembly 2.0, which lacks Lime1's `extended-const`.
    Wasm2,
    /// WebAssembly 3.0, which does not include `atomics`.
    Wasm3,
}

impl Level {
    pub(crate) const ALL: [Self; 4] = [Self::Wasm1, Self::Lime1, Self::Wasm2, Self::Wasm3];

    /// Every feature of the level, implied ones included.
    pub fn features(self) -> FeatureSet {
        use Feature::*;
        let (base, added): (FeatureSet, &[Feature]) = match self {
            Self::Wasm1 => (FeatureSet::MVP, &[MutableGlobals]),
            Self::Lime1 => (
                Self::Wasm1.features(),
                &[
                    SignExt,
                    NontrappingFptoint,
                    Multivalue,
                    BulkMemoryOpt,
                    CallIndirectOverlong,
                    ExtendedConst,
                ],
            ),
            Self::Wasm2 => (
                Self::Wasm1.features(),
                &[SignExt, NontrappingFptoint, Multivalue, BulkMemory, ReferenceTypes, Simd128],
            ),
            Self::Wasm3 => (
                Self::Wasm2.features(),
                &[ExtendedConst, RelaxedSimd, TailCall, ExceptionHandling, Memory64, Multimemory, Gc],
            ),
        };
        base.union(added.iter().copied().collect()).with_implied()
    }

    pub(crate) fn from_spelling(text: &str) -> Option<Self> {
        let typed = normalized(text).replace(' ', "");
        match typed.strip_prefix("wasm").unwrap_or(&typed) {
            "1" | "1.0" => Some(Self::Wasm1),
            "lime1" => Some(Self::Lime1),
            "2" | "2.0" => Some(Self::Wasm2),
            "3" | "3.0" => Some(Self::Wasm3),
            _ => None,
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Wasm1 => "Wasm 1.0",
            Self::Lime1 => "Lime1",
            Self::Wasm2 => "Wasm 2.0",
            Self::Wasm3 => "Wasm 3.0",
        })
    }
}

#[cfg(test)]
mod tests {
    use wasmparser::WasmFeatures;

    use super::*;

    #[test]
    fn levels_agree_with_wasmparser() {
        assert_eq!(Level::Wasm1.features().flags(), WasmFeatures::WASM1);
        assert_eq!(Level::Lime1.features().flags(), WasmFeatures::LIME1);
        assert_eq!(Level::Wasm2.features().flags(), WasmFeatures::WASM2);
        // wasmparser's set follows a draft. Threads did not make the release.
        assert_eq!(Level::Wasm3.features().flags(), WasmFeatures::WASM3 - WasmFeatures::THREADS);
    }
}
