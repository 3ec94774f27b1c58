//! The one table of features: names, spellings, wasmparser flags and implications.

use std::{fmt, str::FromStr};

use anyhow::{Context, Error};
use wasmparser::WasmFeatures;

struct Definition {
    name: &'static str,
    flags: WasmFeatures,
    implies: &'static [Feature],
    spellings: &'static [&'static str],
}

macro_rules! define_features {
    ($($feature:ident $name:literal, $($flag:ident)|+, [$($implied:ident),*], [$($spelling:literal),*];)*) => {
        /// An addition to the 2017 MVP, under LLVM's name for it where LLVM has one.
        ///
        /// Parsing also takes the names that other tools use, in any case, with `-` or `_`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Feature {
            $(#[doc = concat!("`", $name, "`")] $feature,)*
        }

        impl Feature {
            /// Every feature, each after those that it implies.
            pub const ALL: &[Self] = &[$(Self::$feature),*];
        }

        const DEFINITIONS: &[Definition] = &[$(Definition {
            name: $name,
            flags: WasmFeatures::empty()$(.union(WasmFeatures::$flag))+,
            implies: &[$(Feature::$implied),*],
            spellings: &[$($spelling),*],
        }),*];
    };
}

// Name, wasmparser's flags, the features that any engine with this one also has, other spellings.
define_features! {
    MutableGlobals "mutable-globals", MUTABLE_GLOBAL, [], ["mutable-global"];
    SignExt "sign-ext", SIGN_EXTENSION, [], ["sign-extension", "sign-extension-ops"];
    NontrappingFptoint "nontrapping-fptoint", SATURATING_FLOAT_TO_INT, [],
        ["saturating-float-to-int", "nontrapping-float-to-int", "sat-float-to-int", "trunc-sat"];
    Multivalue "multivalue", MULTI_VALUE, [], [];
    BulkMemoryOpt "bulk-memory-opt", BULK_MEMORY_OPT, [], [];
    BulkMemory "bulk-memory", BULK_MEMORY, [BulkMemoryOpt], ["bulk-memory-operations", "bulk"];
    CallIndirectOverlong "call-indirect-overlong", CALL_INDIRECT_OVERLONG, [], [];
    ReferenceTypes "reference-types", REFERENCE_TYPES, [CallIndirectOverlong], ["ref-types"];
    ExtendedConst "extended-const", EXTENDED_CONST, [], [];
    Simd128 "simd128", SIMD, [], ["simd"];
    RelaxedSimd "relaxed-simd", RELAXED_SIMD, [Simd128], [];
    WideArithmetic "wide-arithmetic", WIDE_ARITHMETIC, [], ["wide"];
    TailCall "tail-call", TAIL_CALL, [], ["tail-calls"];
    ExceptionHandling "exception-handling", EXCEPTIONS, [ReferenceTypes], ["exceptions", "exnref", "eh"];
    // wasmparser puts tags and `throw`, which both designs have, under the newer design's flag.
    LegacyExceptions "legacy-exceptions", LEGACY_EXCEPTIONS | EXCEPTIONS, [], ["legacy-eh"];
    Atomics "atomics", THREADS, [], ["threads"];
    Memory64 "memory64", MEMORY64, [], [];
    Multimemory "multimemory", MULTI_MEMORY, [], ["multi-memories"];
    FunctionReferences "function-references", FUNCTION_REFERENCES, [ReferenceTypes],
        ["typed-function-references"];
    Gc "gc", GC, [FunctionReferences], ["wasm-gc"];
    CustomPageSizes "custom-page-sizes", CUSTOM_PAGE_SIZES, [], [];
    CompactImports "compact-imports", COMPACT_IMPORTS, [], ["compact-import-section"];
    MemoryControl "memory-control", MEMORY_CONTROL, [], [];
    AcquireReleaseAtomics "acquire-release-atomics", ACQUIRE_RELEASE_ATOMICS, [Atomics], [];
    SharedEverythingThreads "shared-everything-threads", SHARED_EVERYTHING_THREADS, [Atomics],
        ["shared-everything"];
    StackSwitching "stack-switching", STACK_SWITCHING, [FunctionReferences], [];
    CustomDescriptors "custom-descriptors", CUSTOM_DESCRIPTORS, [Gc], [];
    MultibyteArrayAccess "multibyte-array-access", MULTIBYTE_ARRAY_ACCESS, [Gc], [];
}

impl Feature {
    /// The name used in all output, such as `simd128`.
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    pub(crate) fn flags(self) -> WasmFeatures {
        self.definition().flags
    }

    pub(crate) fn implies(self) -> &'static [Self] {
        self.definition().implies
    }

    /// Whether `part` is a piece of this same proposal, and not one that it builds on.
    pub(crate) fn contains(self, part: Self) -> bool {
        self.implies().contains(&part) && self.flags().contains(part.flags())
    }

    fn definition(self) -> &'static Definition {
        &DEFINITIONS[self as usize]
    }
}

/// `text` without the differences that do not matter in a name.
pub(crate) fn normalized(text: &str) -> String {
    text.trim().replace(['-', '_'], "").to_ascii_lowercase()
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Feature {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let typed = normalized(text);
        let is_typed = |feature: &Self| {
            let Definition { name, spellings, .. } = feature.definition();
            spellings.iter().chain([name]).any(|spelling| normalized(spelling) == typed)
        };
        Self::ALL.iter().copied().find(is_typed).with_context(|| {
            let names: Vec<&str> = Self::ALL.iter().map(|feature| feature.name()).collect();
            format!("unknown feature {text:?}; the features are {}", names.join(", "))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FeatureSet;

    #[test]
    fn every_core_proposal_in_wasmparser_has_a_name() {
        let unnamed = WasmFeatures::all().difference(FeatureSet::all().flags());
        let unnamed: Vec<&str> =
            unnamed.iter_names().map(|(name, _)| name).filter(|name| !name.starts_with("CM")).collect();
        assert_eq!(unnamed, ["COMPONENT_MODEL"]);
    }

    #[test]
    fn no_spelling_names_two_features() {
        for &feature in Feature::ALL {
            for spelling in feature.definition().spellings.iter().chain([&feature.name()]) {
                assert_eq!(spelling.to_uppercase().replace('-', "_").parse::<Feature>().unwrap(), feature);
            }
        }
    }

    #[test]
    fn a_feature_comes_after_those_that_it_implies() {
        assert!(Feature::ALL.iter().all(|feature| feature.implies().iter().all(|implied| implied < feature)));
    }
}
