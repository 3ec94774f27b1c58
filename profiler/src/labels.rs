//! Every engine mangles, shortens and renumbers a module's functions in its own way. So each function is renamed to a
//! plain label, which survives all that, and says which function of which module it is.

use std::{
    collections::HashMap,
    fs,
    sync::{Mutex, PoisonError},
};

use anyhow::Result;
use harness::{
    Program, rewrites,
    workload::{Built, Instrumented},
};
use run_format::profile::{Frame, LABELS, Language, ModuleIdentity, Operation, Owner};
use toolbox::Cache;
use wasm_artifacts::functions::{self, Function, Functions};

use crate::names;

const PREFIX: &str = "wgfn";
const HASH_DIGITS: usize = 8;
/// A product of 128 bits takes four multiplications of halves, or three for a square.
const SPLIT_MULTIPLIES: u32 = 3;

/// The modules that were labelled, by the start of their hash.
#[derive(Default)]
pub struct Labels(Mutex<HashMap<String, Module>>);

struct Module {
    functions: Functions,
    language: Language,
}

impl Labels {
    /// The program with labels for its functions' names, and with the same code. A native one stays as it is.
    pub fn apply(&self, program: Program, cache: &Cache) -> Result<Program> {
        if program.target.is_native() {
            return Ok(program);
        }
        let (module, hash) = (fs::read(&program.path)?, program.sha256[..HASH_DIGITS].to_owned());
        let functions = functions::of(&module)?;
        let labelled = functions::renamed(&module, &functions, |at| format!("{PREFIX}{hash}n{at}"))?;
        let known = Module { language: language(&functions), functions };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(hash, known);
        rewrites::rewritten(program, LABELS, &labelled, cache)
    }

    /// The function whose label is within `symbol`.
    pub(crate) fn find(&self, symbol: &str) -> Option<(Frame, ModuleIdentity)> {
        let (hash, rest) = symbol.split_once(PREFIX)?.1.split_at_checked(HASH_DIGITS)?;
        let at: usize =
            rest.strip_prefix('n')?.split(|digit: char| !digit.is_ascii_digit()).next()?.parse().ok()?;
        let modules = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Module { functions, language } = modules.get(hash)?;
        let function = functions.defined.get(at)?;
        let name = |at: usize| names::plain(&functions.name(at));
        let frame = Frame {
            name: name(at),
            owner: Owner::Program,
            callees: function.callees.iter().copied().map(name).collect(),
            operations: operations(function).collect(),
            bytes: Some(function.bytes),
        };
        Some((frame, ModuleIdentity { hash: hash.to_owned(), language: *language }))
    }
}

/// A timer or driver renumbers a module's functions. So those that have no name first get their own index as one.
pub fn with_indices(built: Built, cache: &Cache) -> Result<Built> {
    let Some(Instrumented { original, again }) = built.instrumented.clone() else { return Ok(built) };
    let functions = functions::of(&original)?;
    let named = functions::renamed(&original, &functions, |at| functions.name(at))?;
    let program = rewrites::rewritten(built.program, LABELS, &again(&named)?, cache)?;
    Ok(Built { program, instrumented: Some(Instrumented { original: named.into(), again }), ..built })
}

fn operations(function: &Function) -> impl Iterator<Item = Operation> {
    let is_split =
        function.i64_multiplies >= SPLIT_MULTIPLIES && function.i64_shifts_by_32 >= SPLIT_MULTIPLIES;
    let all = [
        (function.has_simd, Operation::Vector),
        (function.has_wide_multiply, Operation::WideMultiply),
        (is_split, Operation::SplitMultiply),
        (function.has_indirect_branches, Operation::Indirect),
        (function.has_bulk_memory, Operation::BulkMemory),
        (function.grows_memory, Operation::GrowMemory),
        (function.calls_imports, Operation::CallImport),
    ];
    all.into_iter().filter_map(|(is_present, operation)| is_present.then_some(operation))
}

/// By the names of its standard library.
fn language(functions: &Functions) -> Language {
    let has = |part: &str| {
        functions.defined.iter().flat_map(|function| &function.name).any(|name| name.contains(part))
    };
    if has("runtime.mallocgc") {
        Language::Go
    } else if has("4core") || has("core::") {
        Language::Rust
    } else {
        Language::C
    }
}
