//! A counted loop twice: a copy that a compiler is free to optimise, behind checks, and the loop as it was.
//!
//! The copy takes its addresses and its count from the very locals that were checked against the memory's
//! size. So it stays within the memory even if the analysis is wrong.

use wasmparser::{BlockType, Operator, Operator::*, ValType};

use super::{
    BYTES,
    access::{Access, Bounds},
    counted::{CountedLoop, Role, Stream},
    sum::{Atom, Sum},
};
use crate::rewrite::writer::Writer;

/// Fewer rounds gain less than the checks cost.
const FEWEST_ROUNDS: u64 = 4;

const TO_THE_OLD_LOOP: Operator<'static> = BrIf { relative_depth: 0 };

pub(super) fn write<'a>(
    writer: &mut Writer<'a>,
    counted: &CountedLoop<'_, 'a>,
    old_loop: impl FnOnce(&mut Writer<'a>),
) {
    writer.add([Block { blockty: BlockType::Empty }, Block { blockty: BlockType::Empty }]);
    let mut guarded = Guarded { writer, counted, locals: 0, pinned: Vec::new() };
    guarded.load_pinned();
    let last_round = guarded.count();
    let starts: Vec<u32> = counted.streams.iter().map(|stream| guarded.check(stream, last_round)).collect();
    guarded.copy(&starts, last_round);
    writer.add([Br { relative_depth: 1 }, End]);
    old_loop(writer);
    writer.add([End]);
}

struct Guarded<'w, 'c, 'a> {
    writer: &'w mut Writer<'a>,
    counted: &'w CountedLoop<'c, 'a>,
    /// How many of the writer's `i64` locals are in use.
    locals: usize,
    /// The locals with each pinned load's address and value.
    pinned: Vec<(u32, u32)>,
}

impl Guarded<'_, '_, '_> {
    fn load_pinned(&mut self) {
        for pinned in &self.counted.pinned {
            let address = self.address(&pinned.address);
            self.writer.add(plus(address, pinned.access.end()));
            self.leave_if_beyond_memory();
            self.writer.add([get(address), I32WrapI64]);
            self.writer.access(
                &pinned.access,
                Bounds::Covered,
                &[],
                &[constant(pinned.access.memarg.offset)],
            );
            self.writer.add((!pinned.is_wide()).then_some(I64ExtendI32U));
            let value = self.keep();
            self.pinned.push((address, value));
        }
    }

    /// Returns the local with the number of the last round, which is below 2³¹.
    fn count(&mut self) -> u32 {
        let exit = &self.counted.exit;
        self.evaluate(&exit.distance);
        self.writer.add([I32WrapI64, I64ExtendI32U].into_iter().filter(|_| !exit.is_wide));
        let (distance, step) = (self.keep(), constant(exit.step));
        // First, so that a short loop pays for this check alone.
        let shortest = constant(exit.step.saturating_mul(FEWEST_ROUNDS - 1));
        self.writer.add([get(distance), shortest, I64LtU, TO_THE_OLD_LOOP]);
        for side in [&exit.left, &exit.right] {
            self.evaluate(side);
            self.writer.add((!exit.is_wide).then_some(I32WrapI64));
        }
        self.writer.add([exit.comparison.clone(), I32Eqz, TO_THE_OLD_LOOP]);
        self.writer.add([get(distance), step.clone(), I64RemU, I64Eqz, I32Eqz, TO_THE_OLD_LOOP]);
        self.writer.add([get(distance), step, I64DivU]);
        let last_round = self.keep();
        self.writer.add([get(last_round), constant(1 << 31), I64GeU, TO_THE_OLD_LOOP]);
        last_round
    }

    /// The stream must stay in the memory, and write no pinned load's place. Returns the local with its start.
    fn check(&mut self, stream: &Stream, last_round: u32) -> u32 {
        let first = self.address(&stream.start);
        self.writer.add([get(first), get(last_round), I64Const { value: stream.stride }, I64Mul, I64Add]);
        let last = self.keep();
        let (lowest, highest) = if stream.stride < 0 { (last, first) } else { (first, last) };
        self.writer.add([get(lowest), constant(0), I64LtS, TO_THE_OLD_LOOP]);
        self.writer.add(plus(highest, stream.bytes));
        self.leave_if_beyond_memory();

        if let Some((start, end)) = stream.written {
            for (pinned, &(address, _)) in self.counted.pinned.iter().zip(&self.pinned) {
                let is_above_start = [plus(lowest, start), plus(address, pinned.access.end())].concat();
                let is_below_end = [plus(address, pinned.access.memarg.offset), plus(highest, end)].concat();
                self.writer.add(is_above_start.into_iter().chain([I64LtU]));
                self.writer.add(is_below_end.into_iter().chain([I64LtU, I32And, TO_THE_OLD_LOOP]));
            }
        }
        first
    }

    fn copy(&mut self, starts: &[u32], last_round: u32) {
        self.writer.add([constant(0)]);
        let round = self.keep();
        self.writer.add([Loop { blockty: BlockType::Empty }]);
        for (at, operator) in self.counted.body.iter().enumerate() {
            match (Access::of(operator), self.counted.roles.get(&at)) {
                (Some(_), Some(&Role::Pinned(index))) => {
                    self.writer.add([Drop, get(self.pinned[index].1)]);
                    self.writer.add((!self.counted.pinned[index].is_wide()).then_some(I32WrapI64));
                }
                (Some(access), Some(&Role::Streamed(index, past))) => {
                    let stride = I64Const { value: self.counted.streams[index].stride };
                    let offset =
                        [&plus(starts[index], past)[..], &[get(round), stride, I64Mul, I64Add]].concat();
                    self.writer.access(&access, Bounds::Counted, &[Drop, I32Const { value: 0 }], &offset);
                }
                _ => super::write(self.writer, operator, super::Proof::default()),
            }
        }
        self.writer.add([Drop, get(round), get(last_round), I64Ne]);
        self.writer.add(plus(round, 1));
        self.writer.add([LocalSet { local_index: round }, BrIf { relative_depth: 0 }, End]);
    }

    fn leave_if_beyond_memory(&mut self) {
        self.writer.call(BYTES);
        self.writer.add([I64GtU, TO_THE_OLD_LOOP]);
    }

    /// Returns the local with the address, widened with zeros.
    fn address(&mut self, sum: &Sum) -> u32 {
        self.evaluate(sum);
        self.writer.add([I32WrapI64, I64ExtendI32U]);
        self.keep()
    }

    /// Pushes the sum's value in the first round, as an `i64`.
    fn evaluate(&mut self, sum: &Sum) {
        self.writer.add([constant(sum.constant)]);
        for (&atom, &multiple) in &sum.terms {
            match atom {
                Atom::Local { index, .. } => self.writer.get_as_i64(index),
                Atom::Made { .. } => {
                    let index = self.counted.pinned.iter().position(|pinned| pinned.atom == atom);
                    self.writer.add([get(self.pinned[index.expect("only a pinned load has a step")].1)]);
                }
            }
            self.writer.add([constant(multiple), I64Mul, I64Add]);
        }
    }

    /// Moves the `i64` on the stack into a local that is this loop's own.
    fn keep(&mut self) -> u32 {
        self.locals += 1;
        let local_index = self.writer.scratch(ValType::I64, self.locals);
        self.writer.add([LocalSet { local_index }]);
        local_index
    }
}

fn get(local_index: u32) -> Operator<'static> {
    LocalGet { local_index }
}

fn constant(value: u64) -> Operator<'static> {
    I64Const { value: value.cast_signed() }
}

fn plus(local: u32, bytes: u64) -> [Operator<'static>; 3] {
    [get(local), constant(bytes), I64Add]
}
