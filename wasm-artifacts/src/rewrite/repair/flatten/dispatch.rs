//! The functions that hold a flattened function's states, and the loop that calls them.
//!
//! The states are spread over several *parts*, as the C compiler's time grows faster than a function's size. The
//! parts share the locals as globals. The function itself keeps those globals' earlier values, which belong to a
//! call of it that has not returned yet.

use std::ops::Range;

use anyhow::Result;
use wasmparser::{BlockType, FuncType, Operator, Operator::*, ValType};

use crate::rewrite::{
    rebuild::Rebuild,
    writer::{Step, Writer},
};

const STATES_PER_PART: usize = 64;

/// A state that may not have its place in the code yet.
#[derive(Clone, Copy)]
pub(super) struct Label(usize);

enum Piece<'a> {
    Step(Step<'a>),
    /// Pushes that state's number.
    Number(Label),
    /// Goes to the state whose number is on the stack, from within so many of this state's own blocks.
    Jump(u32),
}

/// The states in the order of their numbers. Each runs on into the next.
pub(super) struct Dispatch<'a> {
    states: Vec<Vec<Piece<'a>>>,
    numbers: Vec<usize>,
}

impl<'a> Dispatch<'a> {
    pub(super) fn new() -> Self {
        Self { states: vec![Vec::new()], numbers: Vec::new() }
    }

    pub(super) fn label(&mut self) -> Label {
        self.numbers.push(0);
        Label(self.numbers.len() - 1)
    }

    /// What `writer` gets from now on is that label's state.
    pub(super) fn begin(&mut self, writer: &mut Writer<'a>, label: Label) {
        self.take(writer, None);
        self.numbers[label.0] = self.states.len();
        self.states.push(Vec::new());
    }

    pub(super) fn push_number(&mut self, writer: &mut Writer<'a>, label: Label) {
        self.take(writer, Some(Piece::Number(label)));
    }

    pub(super) fn jump(&mut self, writer: &mut Writer<'a>, open_blocks: u32) {
        self.take(writer, Some(Piece::Jump(open_blocks)));
    }

    fn take(&mut self, writer: &mut Writer<'a>, then: Option<Piece<'a>>) {
        let last = self.states.len() - 1;
        self.states[last].extend(writer.steps.drain(..).map(Piece::Step).chain(then));
    }

    /// Writes the whole body. The last state has no code: reaching it returns the values of the locals `results`.
    pub(super) fn finish(
        mut self,
        rebuild: &mut Rebuild<'a>,
        writer: &mut Writer<'a>,
        parameters: usize,
        results: &[u32],
    ) -> Result<()> {
        let types = writer.local_types().to_vec();
        let globals: Vec<u32> = types.iter().map(|&ty| rebuild.add_global(ty)).collect();
        let (last, part_type) = (self.states.len() - 1, FuncType::new([ValType::I32], [ValType::I32]));
        let mut parts = Vec::new();
        for first in (0..last).step_by(STATES_PER_PART) {
            let states = first..last.min(first + STATES_PER_PART);
            parts.push(rebuild.add_function(&part_type, |part| self.write_part(part, states, &globals))?);
        }

        for (local_index, &global_index) in (0..).zip(&globals) {
            writer.add([GlobalGet { global_index }]);
            match (local_index as usize) < parameters {
                true => writer.add([LocalGet { local_index }]),
                false => writer.push_zeros(&[types[local_index as usize]]),
            }
            writer.add([GlobalSet { global_index }, LocalSet { local_index }]);
        }
        // Through a table, so that the compiler does not inline the parts into one function again.
        let type_index = rebuild.type_index(part_type.params(), part_type.results());
        let (local_index, table_index) = (writer.add_local(ValType::I32), rebuild.add_table(parts));
        writer.add([Loop { blockty: BlockType::Empty }, LocalGet { local_index }, LocalGet { local_index }]);
        writer.add([constant(STATES_PER_PART), I32DivU, CallIndirect { type_index, table_index }]);
        writer.add([LocalTee { local_index }, constant(last), I32Ne, BrIf { relative_depth: 0 }, End]);
        writer.add(results.iter().map(|&local| GlobalGet { global_index: globals[local as usize] }));
        for (local_index, &global_index) in (0..).zip(&globals) {
            writer.add([LocalGet { local_index }, GlobalSet { global_index }]);
        }
        writer.add([End]);
        Ok(())
    }

    /// A part takes the number of one of its states, and returns that of the first state to run that it lacks.
    fn write_part(&mut self, part: &mut Writer<'a>, states: Range<usize>, globals: &[u32]) {
        let (count, local_index) = (states.len() as u32, 0);
        part.add([Loop { blockty: BlockType::Empty }]);
        part.add((0..=count).map(|_| Block { blockty: BlockType::Empty }));
        part.add([LocalGet { local_index }, constant(states.start), I32Sub]);
        part.branch_table((0..count).collect(), count);
        for (state, depth) in states.clone().zip((1..=count).rev()) {
            part.add([End]);
            for piece in std::mem::take(&mut self.states[state]) {
                let global = |local: u32| globals[local as usize];
                match piece {
                    Piece::Step(Step::Wasm(LocalGet { local_index })) => {
                        part.add([GlobalGet { global_index: global(local_index) }])
                    }
                    Piece::Step(Step::Wasm(LocalSet { local_index })) => {
                        part.add([GlobalSet { global_index: global(local_index) }])
                    }
                    Piece::Step(Step::Wasm(LocalTee { local_index })) => {
                        let global_index = global(local_index);
                        part.add([GlobalSet { global_index }, GlobalGet { global_index }]);
                    }
                    Piece::Step(step) => part.steps.push(step),
                    Piece::Number(label) => part.add([constant(self.numbers[label.0])]),
                    Piece::Jump(open) => {
                        part.add([LocalSet { local_index }, Br { relative_depth: depth + open }])
                    }
                }
            }
        }
        part.add([constant(states.end), Return, End, End, LocalGet { local_index }]);
    }
}

fn constant(value: usize) -> Operator<'static> {
    I32Const { value: value as i32 }
}
