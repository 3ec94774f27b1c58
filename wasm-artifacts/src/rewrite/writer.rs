//! A new function body, and the locals that it adds.

use std::collections::HashMap;

use wasmparser::{Operator, ValType};

/// An imported function that the host defines in C and inlines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Helper {
    pub(super) name: &'static str,
    pub(super) parameters: &'static [ValType],
    pub(super) results: &'static [ValType],
}

/// An instruction of a new body.
pub(super) enum Step<'a> {
    Wasm(Operator<'a>),
    Call(Helper),
    /// wasmparser's own `br_table` can only be read from a module.
    BrTable {
        targets: Vec<u32>,
        default: u32,
    },
}

pub(super) struct Writer<'a> {
    parameters: usize,
    /// The parameters, the function's own locals, and then the added ones.
    locals: Vec<ValType>,
    scratch: HashMap<(ValType, usize), u32>,
    pub(super) steps: Vec<Step<'a>>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(parameters: &[ValType], locals: Vec<ValType>) -> Self {
        let locals = [parameters, &locals].concat();
        Self { parameters: parameters.len(), locals, scratch: HashMap::new(), steps: Vec::new() }
    }

    pub(super) fn add(&mut self, operators: impl IntoIterator<Item = Operator<'a>>) {
        self.steps.extend(operators.into_iter().map(Step::Wasm));
    }

    pub(super) fn call(&mut self, helper: Helper) {
        self.steps.push(Step::Call(helper));
    }

    pub(super) fn branch_table(&mut self, targets: Vec<u32>, default: u32) {
        self.steps.push(Step::BrTable { targets, default });
    }

    pub(super) fn local_types(&self) -> &[ValType] {
        &self.locals
    }

    pub(super) fn add_local(&mut self, ty: ValType) -> u32 {
        self.locals.push(ty);
        self.locals.len() as u32 - 1
    }

    /// The `nth` scratch local of a type, which is added when it is first asked for.
    pub(super) fn scratch(&mut self, ty: ValType, nth: usize) -> u32 {
        let next = self.locals.len() as u32;
        let index = *self.scratch.entry((ty, nth)).or_insert(next);
        self.locals.extend((index == next).then_some(ty));
        index
    }

    /// Moves the top value into scratch local 0 of its type. Returns what pushes it again.
    pub(super) fn set_aside(&mut self, ty: ValType) -> Operator<'a> {
        let local_index = self.scratch(ty, 0);
        self.add([Operator::LocalSet { local_index }]);
        Operator::LocalGet { local_index }
    }

    /// Pushes a zero or a null of each type, by reading a local that is never set.
    pub(super) fn push_zeros(&mut self, types: &[ValType]) {
        for &ty in types {
            let local_index = self.scratch(ty, usize::MAX);
            self.add([Operator::LocalGet { local_index }]);
        }
    }

    /// The locals after the parameters, and the code.
    pub(super) fn finish(mut self) -> (Vec<ValType>, Vec<Step<'a>>) {
        (self.locals.split_off(self.parameters), self.steps)
    }
}
