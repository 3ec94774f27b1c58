//! Changes to one function body that leave its other bytes as they are.

use std::ops::Range;

use anyhow::Result;
use wasm_encoder::InstructionSink;
use wasmparser::{FunctionBody, Operator};

/// An instruction, and where it lies from the start of its body.
pub(super) struct Located<'a> {
    pub(super) operator: Operator<'a>,
    pub(super) range: Range<usize>,
}

pub(super) fn instructions<'a>(body: &FunctionBody<'a>) -> Result<Vec<Located<'a>>> {
    let mut reader = body.get_operators_reader()?;
    let within = |position: u64| (position - body.range().start) as usize;
    let mut all = Vec::new();
    while !reader.eof() {
        let start = within(reader.original_position());
        let operator = reader.read()?;
        all.push(Located { operator, range: start..within(reader.original_position()) });
    }
    Ok(all)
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
