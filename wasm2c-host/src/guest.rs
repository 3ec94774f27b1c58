//! A module in the form that wasm2c can take.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use harness::Refusal;
use wasm_artifacts::{Feature, FeatureSet, analyze, check_command, imports, rewrite};
use wasmparser::{Parser, Payload};

use crate::{Tuning, wabt::SWITCHES};

/// What wasm2c translates unasked, and wide arithmetic, which we lower for it.
const TRANSLATED: [Feature; 8] = [
    Feature::MutableGlobals,
    Feature::SignExt,
    Feature::NontrappingFptoint,
    Feature::Multivalue,
    Feature::BulkMemory,
    Feature::ReferenceTypes,
    Feature::Simd128,
    Feature::WideArithmetic,
];

/// Nothing is inlined from one piece into another, so pieces are only for code that would take many minutes.
/// libsodium's modules, on which published figures rest, are smaller than this even with their data.
const MOST_CODE_IN_ONE_UNIT: usize = 2 << 20;
/// Fixed, so that the executable does not depend on the number of cores.
const CODE_PER_PIECE: usize = 512 << 10;

pub(crate) struct Guest {
    pub(crate) module: Vec<u8>,
    pub(crate) features: FeatureSet,
    /// How many translation units it is compiled in.
    pub(crate) pieces: usize,
    is_raised: bool,
    calls_wasi: bool,
    /// How many modules it imports from.
    import_modules: usize,
}

impl Guest {
    fn of_command(module: Vec<u8>) -> Result<Self> {
        check_command(&module, &[]).map_err(|error| Refusal::Unsupported(error.to_string()))?;
        Self::of_any_module(module)
    }

    pub(crate) fn of_any_module(mut module: Vec<u8>) -> Result<Self> {
        let features = translatable_features(&module)?;
        let calls_wasi = !imports(&module)?.is_empty();
        if features.contains(Feature::WideArithmetic) {
            module = rewrite::wide_to_imports(&module, "wide")?;
        }
        let import_modules =
            imports(&module)?.into_iter().map(|import| import.module).collect::<BTreeSet<_>>().len();
        let code = code_size(&module)?;
        let pieces = if code > MOST_CODE_IN_ONE_UNIT { code.div_ceil(CODE_PER_PIECE) } else { 1 };
        Ok(Self { module, features, pieces, is_raised: false, calls_wasi, import_modules })
    }

    /// A WASI command, with the rewrites that the tuning asks for.
    pub(crate) fn tuned(module: Vec<u8>, tuning: Tuning) -> Result<Self> {
        // A module that cannot be raised can still be translated, or has its fault named below.
        let raised = (tuning == Tuning::Tuned).then(|| rewrite::raise_wide(&module).ok()).flatten();
        match raised.filter(|raised| !raised.changes.is_empty()) {
            Some(raised) => Ok(Self { is_raised: true, ..Self::of_command(raised.module)? }),
            None => Self::of_command(module),
        }
    }

    pub(crate) fn rewrites(&self) -> Vec<String> {
        let steps = [(self.is_raised, "raise-wide"), (self.has_wide_imports(), "lower-wide")];
        steps.into_iter().filter(|(is_taken, _)| *is_taken).map(|(_, step)| step.to_owned()).collect()
    }

    pub(crate) fn has_wide_imports(&self) -> bool {
        self.features.contains(Feature::WideArithmetic)
    }

    /// Whether WABT's runtime keeps a memory of its on the heap, where growing may move it.
    pub(crate) fn has_moving_memory(&self) -> bool {
        self.features.contains(Feature::Memory64) || self.features.contains(Feature::CustomPageSizes)
    }

    /// What `guest.c` and `instance.c` must know.
    pub(crate) fn defines(&self) -> [String; 4] {
        let has_exceptions = self.features.contains(Feature::ExceptionHandling)
            || self.features.contains(Feature::LegacyExceptions);
        [
            format!("-DGUEST_HAS_WIDE_IMPORTS={}", u8::from(self.has_wide_imports())),
            format!("-DGUEST_HAS_EXCEPTIONS={}", u8::from(has_exceptions)),
            format!("-DGUEST_CALLS_WASI={}", u8::from(self.calls_wasi)),
            format!("-DGUEST_IMPORT_ARGUMENTS={}", ",0".repeat(self.import_modules)),
        ]
    }
}

/// The module's features, unless there is one at which WABT would fail, often without a word.
fn translatable_features(module: &[u8]) -> Result<FeatureSet> {
    let analysis = analyze(module)?;
    let lacking =
        analysis.beyond(TRANSLATED.into_iter().chain(SWITCHES.map(|(feature, _)| feature)).collect());
    if lacking.is_empty() {
        return Ok(analysis.required.with_implied());
    }
    let uses = analysis.evidence.iter().filter(|evidence| lacking.contains(evidence.feature));
    let uses: Vec<String> =
        uses.map(|evidence| format!("{} ({})", evidence.feature, evidence.first)).collect();
    let cause = match lacking.contains(Feature::Atomics) {
        true => "the in-tree WASI has no threads or shared memory",
        false => "wasm2c cannot translate the module",
    };
    bail!(Refusal::Unsupported(format!("{cause}: it uses {}; build it without that", uses.join(" and "))))
}

fn code_size(module: &[u8]) -> Result<usize> {
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::CodeSectionStart { size, .. } = payload? {
            return Ok(size as usize);
        }
    }
    Ok(0)
}
