//! Deeply nested control flow as a state machine.
//!
//! WABT and clang both recurse on nested code, and take time that grows with the square of its depth. In a
//! function that is too deep, the innermost scopes stay as they are, and the outer ones are *flattened*: each
//! place that a branch to one of them leads to becomes a numbered state. Values that lay on the operand stack
//! there pass through locals.

mod dispatch;
mod states;

use std::collections::HashMap;

use anyhow::{Result, ensure};
use wasmparser::{Operator, ValidPayload, Validator};

use crate::{
    FeatureSet,
    rewrite::{
        parsed::{Parsed, parser},
        rebuild::Rebuild,
        scope::{closes_scope, opens_scope},
    },
};

/// The deepest nesting that is built.
const MOST_NESTING: usize = 16_384;

/// WABT stops at 16,384, and streamlining adds a few more. Blocks cost little, as each is only a label in C.
const MOST_DEPTH_KEPT: usize = 16_300;
/// Each `if` and `loop` indents the C further, and clang takes at most 2,048 nested braces. Blocks with code
/// between their starts count too, as they slow its optimiser just as much. The blocks of a `switch` do not.
const MOST_INDENTS_KEPT: usize = 1_000;
/// LLVM's loop passes slow down much sooner.
const MOST_LOOPS_KEPT: usize = 100;
/// In a function that is flattened, a scope stays if no more than this many levels lie in it.
const LEVELS_KEPT: usize = 16;

/// Refuses a module that nests deeper than [`MOST_NESTING`].
pub(super) fn check_nesting(parsed: &Parsed<'_>) -> Result<()> {
    for (function, Depths { all, .. }) in deepest(parsed)? {
        ensure!(
            all <= MOST_NESTING,
            "function {function} nests blocks {all} deep, and the limit is {MOST_NESTING}; split that function"
        );
    }
    Ok(())
}

pub(super) fn flatten(parsed: &Parsed<'_>) -> Result<Option<Vec<u8>>> {
    let mut too_deep = deepest(parsed)?;
    too_deep.retain(|_, depths| {
        depths.all > MOST_DEPTH_KEPT || depths.indents > MOST_INDENTS_KEPT || depths.loops > MOST_LOOPS_KEPT
    });
    (!too_deep.is_empty())
        .then(|| flatten_functions(parsed, |index| too_deep.contains_key(&index), LEVELS_KEPT))
        .transpose()
}

pub(super) fn flatten_functions(
    parsed: &Parsed<'_>,
    is_chosen: impl Fn(u32) -> bool,
    levels_kept: usize,
) -> Result<Vec<u8>> {
    // Only a validator knows the types on the operand stack.
    let (mut validator, mut functions) =
        (Validator::new_with_features(FeatureSet::all().flags()), HashMap::new());
    for payload in parser().parse_all(parsed.bytes) {
        if let ValidPayload::Func(function, body) = validator.payload(&payload?)?
            && is_chosen(function.index)
        {
            let mut function = function.into_validator(Default::default());
            function.read_locals(&mut body.get_binary_reader())?;
            functions.insert(function.index(), function);
        }
    }
    let mut rebuild = Rebuild::new(parsed, "", &[]);
    rebuild.rewrite_bodies(|rebuild, function, code, writer| match functions.remove(&function) {
        Some(validator) => {
            states::write(parsed, rebuild, validator, code, &flattened_scopes(code, levels_kept), writer)
        }
        None => {
            writer.add(code.iter().cloned());
            Ok(())
        }
    })?;
    rebuild.finish()
}

#[derive(Clone, Copy, Default)]
struct Depths {
    all: usize,
    indents: usize,
    loops: usize,
}

/// The greatest depths in each function that has any scope.
fn deepest(parsed: &Parsed<'_>) -> Result<HashMap<u32, Depths>> {
    let (mut deepest, mut open) = (HashMap::<u32, Depths>::new(), Vec::<Depths>::new());
    let mut follows_block = false;
    parsed.visit_operators(|function, operator| {
        let is_block = matches!(operator, Operator::Block { .. });
        let is_in_run = std::mem::replace(&mut follows_block, is_block) && is_block;
        if opens_scope(operator) {
            let outer = open.last().copied().unwrap_or_default();
            let here = Depths {
                all: outer.all + 1,
                indents: outer.indents + usize::from(!is_in_run),
                loops: outer.loops + usize::from(matches!(operator, Operator::Loop { .. })),
            };
            open.push(here);
            let most = deepest.entry(function).or_default();
            *most = Depths {
                all: most.all.max(here.all),
                indents: most.indents.max(here.indents),
                loops: most.loops.max(here.loops),
            };
        } else if closes_scope(operator) {
            open.pop();
        }
    })?;
    Ok(deepest)
}

/// For each instruction, whether it opens a scope that is flattened.
fn flattened_scopes(code: &[Operator<'_>], levels_kept: usize) -> Vec<bool> {
    let (mut is_flattened, mut open) = (vec![false; code.len()], Vec::<usize>::new());
    for (at, operator) in code.iter().enumerate() {
        if opens_scope(operator) {
            open.push(at);
            if let Some(&outer) = open.iter().nth_back(levels_kept) {
                is_flattened[outer] = true;
            }
        } else if closes_scope(operator) {
            open.pop();
        }
    }
    is_flattened
}
