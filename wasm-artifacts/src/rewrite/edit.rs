//! Changes to one function body that leave its other bytes as they are.

use std::ops::Range;

use anyhow::Result;
use wasm_encoder::{Encode, InstructionSink, ValType};
use wasmparser::{FuncType, FunctionBody, Operator};

/// An instruction, and where it lies from the start of its body.
pub(super) struct Located<'a> {
    pub(super) operator: Operator<'a>,
    pub(super) range: Range<usize>,
}

pub(super) fn instructions<'a>(body: &FunctionBody<'a>) -> Result<Vec<Located<'a>>> {
    let mut reader = body.get_operators_reader()?;
    let mut all = Vec::new();
    while !reader.eof() {
        let start = offset_in(body, reader.original_position());
        let operator = reader.read()?;
        all.push(Located { operator, range: start..offset_in(body, reader.original_position()) });
    }
    Ok(all)
}

fn offset_in(body: &FunctionBody<'_>, position: u64) -> usize {
    (position - body.range().start) as usize
}

/// A body being rewritten from its start to its end.
pub(super) struct Edit<'a> {
    old: &'a [u8],
    new: Vec<u8>,
    /// Each range of the old body that is gone, and where the bytes after it now start.
    replaced: Vec<(Range<usize>, usize)>,
}

impl<'a> Edit<'a> {
    pub(super) fn new(body: &FunctionBody<'a>) -> Self {
        Self { old: body.as_bytes(), new: Vec::new(), replaced: Vec::new() }
    }

    /// Starts by declaring more locals after the function's own. Also gives the index of the first.
    pub(super) fn with_locals(
        body: &FunctionBody<'a>,
        signature: &FuncType,
        added: &[(u32, ValType)],
    ) -> Result<(Self, u32)> {
        let mut reader = body.get_locals_reader()?;
        let groups_start = offset_in(body, reader.original_position());
        let groups = reader.get_count();
        let mut first = signature.params().len() as u32;
        for _ in 0..groups {
            first += reader.read()?.0;
        }
        let code_start = offset_in(body, reader.original_position());

        let mut edit = Self::new(body);
        (groups as usize + added.len()).encode(&mut edit.new);
        edit.new.extend(&edit.old[groups_start..code_start]);
        for (count, ty) in added {
            count.encode(&mut edit.new);
            ty.encode(&mut edit.new);
        }
        edit.replaced.push((0..code_start, edit.new.len()));
        Ok((edit, first))
    }

    /// Puts other instructions in the place of `range`, which follows every range replaced so far.
    pub(super) fn replace(&mut self, range: Range<usize>, write: impl FnOnce(&mut InstructionSink<'_>)) {
        self.new.extend(&self.old[self.copied()..range.start]);
        write(&mut InstructionSink::new(&mut self.new));
        self.replaced.push((range, self.new.len()));
    }

    /// Where the instruction at `offset` is now, unless it was replaced.
    pub(super) fn moved(&self, offset: usize) -> Option<usize> {
        let before = self.replaced.partition_point(|(range, _)| range.start <= offset);
        match self.replaced[..before].last() {
            Some((range, resumed)) => Some(resumed + offset.checked_sub(range.end)?),
            None => Some(offset),
        }
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        [&self.new, &self.old[self.copied()..]].concat()
    }

    fn copied(&self) -> usize {
        self.replaced.last().map_or(0, |(range, _)| range.end)
    }
}
