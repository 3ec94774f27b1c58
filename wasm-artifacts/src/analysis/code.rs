//! Scanning function bodies: locals, instructions and opcode counts.

use std::cmp::Reverse;

use wasmparser::{FunctionBody, OperatorsReader, OperatorsReaderAllocations, Result};

use super::{
    Opcode,
    findings::Findings,
    instruction::{Instruction, InstructionAt},
    needs::Needs,
};
use crate::FeatureSet;

pub(super) struct CodeScanner<'a> {
    file: &'a [u8],
    occurrences: [Occurrences; Instruction::ALL.len()],
    allocations: OperatorsReaderAllocations,
}

#[derive(Clone, Copy, Default)]
struct Occurrences {
    count: u64,
    /// The offset of the last occurrence. The opcode's encoding is read from there, so that we need no table of
    /// encodings.
    last_offset: u64,
}

impl<'a> CodeScanner<'a> {
    pub(super) fn new(file: &'a [u8]) -> Self {
        Self { file, occurrences: [Occurrences::default(); _], allocations: Default::default() }
    }

    pub(super) fn scan(
        &mut self,
        index: u32,
        body: &FunctionBody<'_>,
        findings: &mut Findings,
    ) -> Result<()> {
        let mut locals = body.get_locals_reader()?;
        for _ in 0..locals.get_count() {
            let offset = locals.original_position();
            let (_, ty) = locals.read()?;
            findings.note_local(Needs::of_value(ty), offset, index, || format!("local of type {ty}"));
        }

        let allocations = std::mem::take(&mut self.allocations);
        let mut reader = OperatorsReader::new_with_allocs(locals.get_binary_reader(), allocations);
        while !reader.eof() {
            let offset = reader.original_position();
            let (instruction, needs) =
                reader.visit_operator(&mut InstructionAt { file: self.file, offset })?;
            let occurrences = &mut self.occurrences[instruction as usize];
            *occurrences = Occurrences { count: occurrences.count + 1, last_offset: offset };
            if needs != Needs::NOTHING {
                findings.note_instruction(needs, offset, index, |feature| instruction.describe(feature));
            }
        }
        self.allocations = reader.into_allocations();
        findings.end_function(index);
        Ok(())
    }

    /// `used` settles which design of exceptions `throw` is listed under.
    pub(super) fn into_opcodes(self, used: FeatureSet) -> Vec<Opcode> {
        let mut opcodes: Vec<Opcode> = (Instruction::ALL.iter().zip(self.occurrences))
            .filter(|(_, occurrences)| occurrences.count > 0)
            .map(|(instruction, Occurrences { count, last_offset })| Opcode {
                name: instruction.name(),
                encoding: InstructionAt { file: self.file, offset: last_offset }.encoding(),
                feature: instruction.opcode_needs().features().iter().find(|&feature| used.contains(feature)),
                count,
            })
            .collect();
        opcodes.sort_by_key(|opcode| (opcode.feature.is_none(), opcode.feature, Reverse(opcode.count)));
        opcodes
    }
}
