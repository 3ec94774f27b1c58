//! A module in the form that wasm2c can take.

use std::{borrow::Cow, collections::BTreeSet};

use anyhow::{Result, bail};
use harness::Refusal;
use toolbox::ProfileTools;
use wasm_artifacts::{
    Analysis, Feature, FeatureSet, analyze, check_command, imports,
    rewrite::{
        self, Streamlining,
        constant_table::{ConstantTable, constant_table},
        repair::{self, DataFile, MoveData},
    },
};
use wasmparser::{Parser, Payload, Validator, WasmFeatures};

use crate::{Pipeline, TuningStep, wabt::SWITCHES};

/// The features that wasm2c translates without a flag, and those that we lower before it sees the module.
const TRANSLATED: [Feature; 9] = [
    Feature::TailCall,
    Feature::MutableGlobals,
    Feature::SignExt,
    Feature::NontrappingFptoint,
    Feature::Multivalue,
    Feature::BulkMemory,
    Feature::ReferenceTypes,
    Feature::Simd128,
    Feature::WideArithmetic,
];

/// Nothing is inlined from one of WABT's own pieces into another, so those are only for code that would take many
/// minutes.
/// libsodium's modules, on which published figures rest, are smaller than this even with their data.
const MOST_CODE_IN_ONE_UNIT: usize = 2 << 20;
/// Fixed, so that the executable does not depend on the number of cores.
const CODE_PER_PIECE: usize = 512 << 10;
/// The tuning's pieces cost no speed. Each takes about ten seconds to compile, of which headers take up to one.
const CODE_PER_TUNED_PIECE: usize = 128 << 10;

const WASI: &str = "wasi_snapshot_preview1";
/// The modules from which the helpers of `runtime/memory.h` and `runtime/wide.h` are imported.
const MEMORY_HELPERS: &str = "memory";
const WIDE_HELPERS: &str = "wide";

/// What a module is built into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Product {
    /// An executable has one instance and our WASI, and a trap ends its process.
    Executable,
    /// A shared library can have any number of instances, and its embedder supplies the imports.
    Library,
}

/// A build's part in profile-guided optimisation.
#[derive(Default)]
pub(crate) enum Guidance {
    #[default]
    None,
    /// It counts how often each branch and call is taken.
    Counting(ProfileTools),
    /// It is compiled for those counts.
    Profile(Vec<u8>),
}

pub(crate) struct Guest {
    pub(crate) module: Vec<u8>,
    pub(crate) pipeline: Pipeline,
    pub(crate) product: Product,
    pub(crate) features: FeatureSet,
    /// How many translation units it is compiled in.
    pub(crate) pieces: usize,
    /// Whether compiling it takes minutes.
    pub(crate) is_large: bool,
    pub(crate) constant_table: Option<ConstantTable>,
    /// The C that instantiates and runs it.
    pub(crate) entry: Cow<'static, str>,
    pub(crate) rewrites: Vec<String>,
    pub(crate) data: Option<DataFile>,
    /// Whether its C is compiled with debug information, which does not change the machine code.
    pub(crate) has_line_tables: bool,
    pub(crate) guidance: Guidance,
    /// Whether WABT's runtime keeps one of its memories on the heap, where growing may move it.
    pub(crate) has_moving_memory: bool,
    /// The initial size of its memory, if it was streamlined.
    streamlined_bytes: Option<u64>,
    /// The size of its largest exception, if it uses exceptions.
    payload_bytes: Option<u32>,
}

impl Guest {
    pub(crate) fn of_command(module: &[u8], pipeline: Pipeline) -> Result<Self> {
        check_command(module, &[]).map_err(unsupported)?;
        Self::new(module, pipeline, Product::Executable, MoveData::IfLarge)
    }

    /// The data stays in the module, as our helpers track dropped segments for one instance only.
    pub(crate) fn of_library(module: &[u8], embedding: &str, pipeline: Pipeline) -> Result<Self> {
        let guest = Self::new(module, pipeline, Product::Library, MoveData::Never)?;
        Ok(Self { entry: embedding.to_owned().into(), ..guest })
    }

    /// Any module, with the repairs that wasm2c needs and the rewrites that the pipeline asks for.
    pub(crate) fn new(
        module: &[u8],
        pipeline: Pipeline,
        product: Product,
        move_data: MoveData,
    ) -> Result<Self> {
        let analysis = analyze(module)?;
        let mut features = translatable_features(&analysis)?;
        let code = code_size(module)?;
        let mut module = repair::tidy(module).map_err(unsupported)?;
        if product == Product::Executable {
            module = repair::number_exports(&module)?;
        }
        let mut rewrites = Vec::new();
        // Raising can take a function beyond the engines' limits, which is no fault of the module's.
        if pipeline.takes(TuningStep::Raise)
            && let Ok(raised) = rewrite::raise_wide(&module)
            && !raised.changes.is_empty()
        {
            (module, features) = (raised.module, features.iter().chain([Feature::WideArithmetic]).collect());
            rewrites.push("raise-wide");
        }
        if pipeline.takes(TuningStep::Raise)
            && let Some(raised) = rewrite::raise_carries(&module)?
        {
            (module, features) = (raised, features.iter().chain([Feature::WideArithmetic]).collect());
            rewrites.push("raise-carries");
        }
        let repaired = repair::repair(module, move_data).map_err(unsupported)?;
        rewrites.extend(repaired.repairs);
        let mut guest = Self {
            has_moving_memory: has_moving_memory(&repaired.module)?,
            module: repaired.module,
            pipeline,
            product,
            features,
            pieces: 1,
            is_large: code > MOST_CODE_IN_ONE_UNIT,
            constant_table: None,
            entry: include_str!("../runtime/instance.c").into(),
            rewrites: rewrites.into_iter().map(str::to_owned).collect(),
            data: repaired.data,
            has_line_tables: false,
            guidance: Guidance::None,
            streamlined_bytes: None,
            payload_bytes: repaired.payload_bytes,
        };
        guest.rewrite_accesses()?;
        if guest.has_wide_imports() {
            guest.module = rewrite::wide_to_imports(&guest.module, WIDE_HELPERS)?;
            guest.rewrites.push("lower-wide".to_owned());
        }
        if guest.has_tuned_c() {
            guest.pieces = code.div_ceil(CODE_PER_TUNED_PIECE).max(1);
            guest.constant_table = constant_table(&guest.module)?;
        } else if guest.is_large && wabt_can_split(&analysis) {
            guest.pieces = code.div_ceil(CODE_PER_PIECE);
        }
        Ok(guest)
    }

    /// Whether we change the C that WABT writes. That relies on there being one instance.
    pub(crate) fn has_tuned_c(&self) -> bool {
        self.pipeline != Pipeline::Stock && self.product == Product::Executable
    }

    fn rewrite_accesses(&mut self) -> Result<()> {
        let takes = |step| self.pipeline.takes(step);
        let steps = Streamlining { proofs: takes(TuningStep::Proofs), loops: takes(TuningStep::Loops) };
        if takes(TuningStep::Streamline)
            && self.product == Product::Executable
            && let Some(streamlined) = rewrite::streamline(&self.module, MEMORY_HELPERS, steps)?
        {
            (self.module, self.streamlined_bytes) = (streamlined.module, Some(streamlined.initial_bytes));
            self.rewrites.push("streamline".to_owned());
        } else if takes(TuningStep::Segue) {
            // With Segue, WABT's own stores too are ones that the compiler may move.
            self.module = rewrite::fence_loops(&self.module, MEMORY_HELPERS)?;
        }
        Ok(())
    }

    pub(crate) fn is_streamlined(&self) -> bool {
        self.streamlined_bytes.is_some()
    }

    pub(crate) fn has_wide_imports(&self) -> bool {
        self.features.contains(Feature::WideArithmetic)
    }

    /// The text of `config.h`: what the C around the module must know.
    pub(crate) fn configuration(&self) -> Result<String> {
        let modules: BTreeSet<String> =
            imports(&self.module)?.into_iter().map(|import| import.module).collect();
        let switches = [
            ("HAS_WIDE_IMPORTS", self.has_wide_imports()),
            ("HAS_SIMD", self.features.contains(Feature::Simd128)),
            ("CALLS_WASI", modules.contains(WASI)),
            ("IS_LIBRARY", self.product == Product::Library),
        ];
        let mut macros = Vec::from(switches.map(|(name, is_on)| format!("{name} {}", u8::from(is_on))));
        macros.push(self.instantiate_arguments(&modules));
        macros.extend(self.streamlined_bytes.map(|bytes| format!("STREAMLINED_BYTES {bytes}")));
        macros.extend(self.payload_bytes.map(|bytes| format!("PAYLOAD_BYTES {bytes}")));
        if let Some(data) = &self.data {
            let memories =
                (0..data.memories).map(|index| format!("w2c_guest_{}{index},", repair::MEMORY_EXPORT));
            macros.push(format!("MEMORIES {}", memories.collect::<String>()));
            macros.push(format!("DATA_SEGMENTS {}", data.segments));
        }
        Ok(macros.iter().map(|definition| format!("#define GUEST_{definition}\n")).collect())
    }

    /// wasm2c's function takes one argument for each import module, in the order of their names. Our own
    /// modules get the instance.
    fn instantiate_arguments(&self, modules: &BTreeSet<String>) -> String {
        let (mut parameters, mut arguments) = ("instance".to_owned(), "instance".to_owned());
        for (index, module) in modules.iter().enumerate() {
            let is_helpers = [MEMORY_HELPERS, WIDE_HELPERS, repair::IMPORT_MODULE].contains(&module.as_str());
            if is_helpers || self.product == Product::Executable {
                arguments += ", (void *) (instance)";
            } else {
                [&mut parameters, &mut arguments]
                    .into_iter()
                    .for_each(|list| *list += &format!(", import{index}"));
            }
        }
        format!("INSTANTIATE_ARGUMENTS({parameters}) {arguments}")
    }
}

fn unsupported(error: anyhow::Error) -> Refusal {
    Refusal::Unsupported(format!("{error:#}"))
}

/// The module's features. It is an error if WABT cannot translate one of them, since WABT itself often fails with no
/// message.
fn translatable_features(analysis: &Analysis) -> Result<FeatureSet> {
    let lacking = untranslatable(analysis);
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

pub(crate) fn untranslatable(analysis: &Analysis) -> FeatureSet {
    analysis.beyond(TRANSLATED.into_iter().chain(SWITCHES.map(|(feature, _)| feature)).collect())
}

/// WABT's C for `ref.func` names a wrapper that only its first piece declares.
fn wabt_can_split(analysis: &Analysis) -> bool {
    analysis.opcodes.iter().all(|opcode| opcode.name != "ref.func")
}

/// This looks at the memories and not at the module's features, because a 64-bit table also needs `memory64`.
fn has_moving_memory(module: &[u8]) -> Result<bool> {
    let types = Validator::new_with_features(WasmFeatures::all()).validate_all(module)?;
    let mut memories = (0..types.as_ref().memory_count()).map(|index| types.as_ref().memory_at(index));
    Ok(memories.any(|memory| memory.memory64 || memory.page_size_log2.is_some()))
}

fn code_size(module: &[u8]) -> Result<usize> {
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::CodeSectionStart { size, .. } = payload? {
            return Ok(size as usize);
        }
    }
    Ok(0)
}
