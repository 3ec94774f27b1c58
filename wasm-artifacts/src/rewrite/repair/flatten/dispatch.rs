//! The loop that runs a flattened function's states.

use wasmparser::{BlockType, Operator::*};

use crate::rewrite::writer::{Step, Writer};

/// One `br_table` chooses among at most this many states, or groups of states.
const FAN_OUT: usize = 256;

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

    /// Writes the whole body. The last state must not run on.
    pub(super) fn finish(mut self, writer: &mut Writer<'a>) {
        self.take(writer, None);
        let state = writer.add_local(wasmparser::ValType::I32);
        let mut span = 1;
        while span * FAN_OUT < self.states.len() {
            span *= FAN_OUT;
        }
        writer.add([Loop { blockty: BlockType::Empty }]);
        self.write_group(writer, state, 0, span, 0);
        writer.add([End, Unreachable, End]);
    }

    /// Writes the states from `first` on, as up to [`FAN_OUT`] parts of `span` states each.
    fn write_group(&mut self, writer: &mut Writer<'a>, state: u32, first: usize, span: usize, depth: u32) {
        let parts = (self.states.len() - first).div_ceil(span).min(FAN_OUT) as u32;
        let constant = |value: usize| I32Const { value: value as i32 };
        writer.add((0..parts).map(|_| Block { blockty: BlockType::Empty }));
        writer.add([LocalGet { local_index: state }, constant(first), I32Sub, constant(span), I32DivU]);
        writer.branch_table((0..parts - 1).collect(), parts - 1);
        for part in 0..parts {
            let (first, depth) = (first + part as usize * span, depth + parts - 1 - part);
            // The next part may be a group, which looks at the number again.
            writer.add([constant(first), LocalSet { local_index: state }].into_iter().filter(|_| span > 1));
            writer.add([End]);
            if span > 1 {
                self.write_group(writer, state, first, span / FAN_OUT, depth);
                continue;
            }
            for piece in std::mem::take(&mut self.states[first]) {
                match piece {
                    Piece::Step(step) => writer.steps.push(step),
                    Piece::Number(label) => writer.add([constant(self.numbers[label.0])]),
                    Piece::Jump(open) => {
                        writer.add([LocalSet { local_index: state }, Br { relative_depth: depth + open }]);
                    }
                }
            }
        }
    }
}
