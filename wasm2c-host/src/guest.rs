//! A module in the form that wasm2c can take.

use std::{borrow::Cow, collections::BTreeSet};

use anyhow::{Result, bail};
use harness::Refusal;
use wasm_artifacts::{
    Feature, FeatureSet, analyze, check_command, imports,
    rewrite::{self, Streamlining},
};
use wasmparser::{Parser, Payload};

use crate::{Step, Tuning, wabt::SWITCHES};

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
    /// The C that instantiates and runs it.
    pub(crate) entry: Cow<'static, str>,
    pub(crate) rewrites: Vec<String>,
    /// The initial size of its memory, if it was streamlined.
    streamlined_bytes: Option<u64>,
    calls_wasi: bool,
    /// How many modules it imports from.
    import_modules: usize,
}

impl Guest {
    pub(crate) fn of_command(module: Vec<u8>, tuning: Tuning) -> Result<Self> {
        check_command(&module, &[]).map_err(|error| Refusal::Unsupported(error.to_string()))?;
        Self::new(module, tuning)
    }

    /// Any module, with the rewrites that wasm2c needs and those that the tuning asks for.
    pub(crate) fn new(mut module: Vec<u8>, tuning: Tuning) -> Result<Self> {
        let mut features = translatable_features(&module)?;
        let calls_wasi = !imports(&module)?.is_empty();
        let code = code_size(&module)?;
        let pieces = if code > MOST_CODE_IN_ONE_UNIT { code.div_ceil(CODE_PER_PIECE) } else { 1 };
        let (mut rewrites, mut streamlined_bytes) = (Vec::new(), None);
        // Raising can take a function beyond the engines' limits, which is no fault of the module's.
        if tuning.takes(Step::Raise)
            && let Ok(raised) = rewrite::raise_wide(&module)
            && !raised.changes.is_empty()
        {
            (module, features) = (raised.module, features.iter().chain([Feature::WideArithmetic]).collect());
            rewrites.push("raise-wide".to_owned());
        }
        let steps = Streamlining { proofs: tuning.takes(Step::Proofs), loops: tuning.takes(Step::Loops) };
        if tuning.takes(Step::Streamline)
            && let Some(streamlined) = rewrite::streamline(&module, "memory", steps)?
        {
            (module, streamlined_bytes) = (streamlined.module, Some(streamlined.initial_bytes));
            rewrites.push("streamline".to_owned());
        }
        if features.contains(Feature::WideArithmetic) {
            module = rewrite::wide_to_imports(&module, "wide")?;
            rewrites.push("lower-wide".to_owned());
        }
        let import_modules =
            imports(&module)?.into_iter().map(|import| import.module).collect::<BTreeSet<_>>().len();
        let entry = include_str!("../runtime/instance.c").into();
        Ok(Self { module, features, pieces, entry, rewrites, streamlined_bytes, calls_wasi, import_modules })
    }

    pub(crate) fn is_streamlined(&self) -> bool {
        self.streamlined_bytes.is_some()
    }

    pub(crate) fn has_wide_imports(&self) -> bool {
        self.features.contains(Feature::WideArithmetic)
    }

    /// Whether WABT's runtime keeps a memory of its on the heap, where growing may move it.
    pub(crate) fn has_moving_memory(&self) -> bool {
        self.features.contains(Feature::Memory64) || self.features.contains(Feature::CustomPageSizes)
    }

    /// What the C around the module must know.
    pub(crate) fn defines(&self) -> Vec<String> {
        let has_exceptions = self.features.contains(Feature::ExceptionHandling)
            || self.features.contains(Feature::LegacyExceptions);
        let mut defines = vec![
            format!("-DGUEST_HAS_WIDE_IMPORTS={}", u8::from(self.has_wide_imports())),
            format!("-DGUEST_HAS_EXCEPTIONS={}", u8::from(has_exceptions)),
            format!("-DGUEST_CALLS_WASI={}", u8::from(self.calls_wasi)),
            format!("-DGUEST_IMPORT_ARGUMENTS={}", ",0".repeat(self.import_modules)),
        ];
        defines.extend(self.streamlined_bytes.map(|bytes| format!("-DGUEST_STREAMLINED_BYTES={bytes}")));
        defines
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
