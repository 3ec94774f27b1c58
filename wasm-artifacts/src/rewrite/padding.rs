//! Functions that never run, put before a module's own to move the machine code of those.

use std::{collections::BTreeMap, convert::Infallible};

use anyhow::{Result, ensure};
use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, Function, FunctionSection, Module, TypeSection, ValType,
    reencode::{Error, Reencode, utils},
};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, ExportSectionReader, FunctionSectionReader, KnownCustom,
    Operator, TypeSectionReader,
};

use super::{
    custom::{branch_hints, stale_contents},
    edit::{Edit, instructions},
    parsed::{Parsed, checked, parser},
};

/// `module` with `count` empty functions before its own.
///
/// An engine starts each function at a multiple of 16 or 32 bytes, and an empty function fits in one such step. So
/// each of them moves all later code by one step, whatever its size is. They are exported, or a compiler could drop them.
///
/// # Errors
///
/// `module` is invalid, or lacks functions or exports.
pub fn pad(module: &[u8], count: u32) -> Result<Vec<u8>> {
    let parsed = Parsed::new(module)?;
    ensure!(parsed.bodies().next().is_some() && !parsed.exports.is_empty(), "the module has no code to move");
    let mut padding = Padding { parsed: &parsed, count, bodies: BTreeMap::new() };
    for (function, body) in parsed.bodies() {
        let mut edit = Edit::new(body);
        for instruction in instructions(body)? {
            let range = instruction.range;
            match instruction.operator {
                Operator::Call { function_index } => {
                    edit.replace(range, |code| _ = code.call(padding.moved(function_index)))
                }
                Operator::ReturnCall { function_index } => {
                    edit.replace(range, |code| _ = code.return_call(padding.moved(function_index)))
                }
                Operator::RefFunc { function_index } => {
                    edit.replace(range, |code| _ = code.ref_func(padding.moved(function_index)))
                }
                _ => {}
            }
        }
        padding.bodies.insert(function, edit);
    }
    let mut padded = Module::new();
    padding.parse_core_module(&mut padded, parser(), module)?;
    checked(padded.finish())
}

struct Padding<'a> {
    parsed: &'a Parsed<'a>,
    count: u32,
    /// By their old indices. They are edited and not encoded again, so that branch hints can follow their branches.
    bodies: BTreeMap<u32, Edit<'a>>,
}

impl Padding<'_> {
    fn moved(&self, function: u32) -> u32 {
        if function < self.parsed.first_defined() { function } else { function + self.count }
    }
}

impl Reencode for Padding<'_> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.moved(index))
    }

    fn parse_type_section(&mut self, new: &mut TypeSection, old: TypeSectionReader<'_>) -> Result<(), Error> {
        utils::parse_type_section(self, new, old)?;
        new.ty().function([], []);
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        new: &mut FunctionSection,
        old: FunctionSectionReader<'_>,
    ) -> Result<(), Error> {
        let added_type = self.parsed.types.as_ref().core_type_count_in_module();
        for _ in 0..self.count {
            new.function(added_type);
        }
        utils::parse_function_section(self, new, old)
    }

    fn parse_export_section(
        &mut self,
        new: &mut ExportSection,
        old: ExportSectionReader<'_>,
    ) -> Result<(), Error> {
        utils::parse_export_section(self, new, old)?;
        let is_free = |name: &String| self.parsed.exports.iter().all(|export| export.name != name);
        let names = (0..u32::MAX).map(|number| format!("wasmgap_padding_{number}")).filter(is_free);
        for (offset, name) in (0..self.count).zip(names) {
            new.export(&name, ExportKind::Func, self.parsed.first_defined() + offset);
        }
        Ok(())
    }

    fn parse_code_section(&mut self, new: &mut CodeSection, _: CodeSectionReader<'_>) -> Result<(), Error> {
        // Winch spends four steps, a whole cache line, on an empty function. It clears even an unused local, which makes five.
        let mut empty = Function::new([(1, ValType::I64)]);
        empty.instructions().end();
        for _ in 0..self.count {
            new.function(&empty);
        }
        for body in self.bodies.values() {
            new.raw(&body.bytes());
        }
        Ok(())
    }

    fn parse_custom_section(&mut self, new: &mut Module, old: CustomSectionReader<'_>) -> Result<(), Error> {
        // Engines ignore a malformed custom section, so it is dropped and is no reason to refuse the module.
        match old.as_known() {
            KnownCustom::Name(names) => {
                if let Ok(names) = self.custom_name_section(names) {
                    new.section(&names);
                }
            }
            KnownCustom::BranchHints(hints) => {
                if let Ok(hints) = branch_hints(hints, &self.bodies, |function| Some(self.moved(function))) {
                    new.section(&hints);
                }
            }
            _ if stale_contents(old.name()).is_some() => {}
            _ => _ = new.section(&self.custom_section(old)?),
        }
        Ok(())
    }
}
