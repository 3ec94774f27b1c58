//! Putting edited bodies back into their module, and saying what changed.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use wasm_encoder::{CodeSection, CustomSection, Module, RawSection};
use wasmparser::{CustomSectionReader, KnownCustom, Payload};

use super::{
    custom,
    edit::Edit,
    parsed::{Parsed, checked, parser},
};

/// A module in the binary format, and how it differs from the one that it was made from.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rewritten {
    pub module: Vec<u8>,
    /// When there are none, a binary module is the same byte for byte.
    pub changes: Vec<Change>,
}

/// One thing that a rewrite did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// Each use of a wide instruction became plain ones.
    Lowered { instruction: &'static str, count: usize },
    /// A function that multiplies got a body with a wide instruction.
    Raised { function: u32 },
    /// Calls of a raised function were replaced by what it does.
    Inlined { function: u32, count: usize },
    /// A custom section was brought up to date.
    Updated { section: String },
    /// A custom section would have been untrue.
    Dropped { section: String, held: &'static str },
}

/// New code for a module. No function, type or other item moves, so only code offsets go stale.
pub(super) struct Patch<'a> {
    pub(super) edits: BTreeMap<u32, Edit<'a>>,
    pub(super) changes: Vec<Change>,
    pub(super) uses_wide_arithmetic: bool,
}

impl Patch<'_> {
    pub(super) fn apply(mut self, original: &[u8], parsed: &Parsed<'_>) -> Result<Rewritten> {
        if self.edits.is_empty() {
            return Ok(Rewritten { module: original.to_vec(), changes: Vec::new() });
        }
        ensure!(
            parsed.imports.iter().all(|import| (import.module, import.name) != ("env", "__linear_memory")),
            "this is an object file, which could not be linked afterwards; link it, then rewrite the result"
        );
        let mut module = Module::new();
        for payload in parser().parse_all(original) {
            match payload? {
                Payload::CodeSectionStart { .. } => _ = module.section(&self.code(parsed)),
                Payload::CustomSection(section) => self.carry(&section, &mut module),
                other => {
                    if let Some((id, range)) = other.as_section() {
                        let data = &original[range.start as usize..range.end as usize];
                        module.section(&RawSection { id, data });
                    }
                }
            }
        }
        Ok(Rewritten { module: checked(module.finish())?, changes: self.changes })
    }

    fn code(&self, parsed: &Parsed<'_>) -> CodeSection {
        let mut code = CodeSection::new();
        for (index, body) in parsed.bodies() {
            match self.edits.get(&index) {
                Some(edit) => code.raw(&edit.bytes()),
                None => code.raw(body.as_bytes()),
            };
        }
        code
    }

    fn carry(&mut self, old: &CustomSectionReader<'_>, module: &mut Module) {
        let section = old.name().to_owned();
        if let KnownCustom::BranchHints(hints) = old.as_known()
            && let Ok(hints) = custom::branch_hints(hints, &self.edits, Some)
        {
            module.section(&hints);
            return self.changes.push(Change::Updated { section });
        }
        if let Some(held) = custom::stale_contents(&section) {
            return self.changes.push(Change::Dropped { section, held });
        }
        let mut data = old.data().to_vec();
        if section == "target_features" {
            match custom::target_features(&data, "wide-arithmetic", self.uses_wide_arithmetic) {
                Ok(updated) if updated == data => {}
                Ok(updated) => {
                    data = updated;
                    self.changes.push(Change::Updated { section });
                }
                Err(_) => return self.changes.push(Change::Dropped { section, held: "a malformed list" }),
            }
        }
        module.section(&CustomSection { name: old.name().into(), data: data.into() });
    }
}
