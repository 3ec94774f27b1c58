//! A new function body, and the locals that it adds.

use wasm_encoder::ValType;
use wasmparser::Operator::{self, I32Const, I32x4Splat, I64ExtendI32U, LocalGet, LocalSet};

use super::access::{Access, Bounds, Kind};
use crate::rewrite::helpers::{Helper, NewBody, Step};

pub(super) struct Writer<'a> {
    /// The types of the function's own parameters and locals.
    own_locals: Vec<ValType>,
    added_locals: Vec<(ValType, usize)>,
    steps: Vec<Step<'a>>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(own_locals: Vec<ValType>) -> Self {
        Self { own_locals, added_locals: Vec::new(), steps: Vec::new() }
    }

    pub(super) fn add(&mut self, operators: impl IntoIterator<Item = Operator<'a>>) {
        self.steps.extend(operators.into_iter().map(Step::Wasm));
    }

    pub(super) fn call(&mut self, helper: Helper) {
        self.steps.push(Step::Call(helper));
    }

    /// The `nth` added local of a type. Number 0 is for [`Self::access`].
    pub(super) fn scratch(&mut self, ty: ValType, nth: usize) -> u32 {
        let index = self.added_locals.iter().position(|&local| local == (ty, nth)).unwrap_or_else(|| {
            self.added_locals.push((ty, nth));
            self.added_locals.len() - 1
        });
        (self.own_locals.len() + index) as u32
    }

    pub(super) fn get_as_i64(&mut self, local_index: u32) {
        let is_narrow = self.own_locals[local_index as usize] == ValType::I32;
        self.add([LocalGet { local_index }].into_iter().chain(is_narrow.then_some(I64ExtendI32U)));
    }

    /// Does `access` to the operands on the stack. `readdress` changes the address, and `offset` pushes an `i64`.
    pub(super) fn access(
        &mut self,
        access: &Access,
        bounds: Bounds,
        readdress: &[Operator<'a>],
        offset: &[Operator<'a>],
    ) {
        let helper = access.helper(bounds);
        let (readdress, offset) = (readdress.iter().cloned(), offset.iter().cloned());
        match &access.kind {
            Kind::Load(after) => {
                self.add(readdress.chain(offset));
                self.call(helper);
                self.add(after.iter().cloned());
            }
            Kind::LoadLane { insert, has_operand } => {
                self.add([I32Const { value: 0 }, I32x4Splat].into_iter().filter(|_| !has_operand));
                let vector = self.set_aside(ValType::V128);
                self.add(readdress.chain(offset));
                self.call(helper);
                let lane = self.set_aside(access.cell.ty());
                self.add([vector, lane, insert.clone()]);
            }
            Kind::Store(before) => {
                self.add(before.clone());
                if readdress.len() > 0 {
                    let value = self.set_aside(access.cell.ty());
                    self.add(readdress.chain([value]));
                }
                self.add(offset);
                self.call(helper);
            }
        }
    }

    pub(super) fn finish(self) -> NewBody<'a> {
        NewBody { added_locals: self.added_locals.into_iter().map(|(ty, _)| ty).collect(), steps: self.steps }
    }

    /// Takes the top value off the stack. Returns what pushes it again.
    fn set_aside(&mut self, ty: ValType) -> Operator<'a> {
        let local_index = self.scratch(ty, 0);
        self.add([LocalSet { local_index }]);
        LocalGet { local_index }
    }
}
