//! Writing an access as a call of its helper.

use wasmparser::{
    Operator::{self, I32Const, I32x4Splat, I64ExtendI32U, LocalGet},
    ValType,
};

use super::access::{Access, Bounds, Kind};
use crate::rewrite::writer::Writer;

impl<'a> Writer<'a> {
    pub(super) fn get_as_i64(&mut self, local_index: u32) {
        let is_narrow = self.local_types()[local_index as usize] == ValType::I32;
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
                let lane = self.set_aside(access.access_type.ty());
                self.add([vector, lane, insert.clone()]);
            }
            Kind::Store(before) => {
                self.add(before.clone());
                if readdress.len() > 0 {
                    let value = self.set_aside(access.access_type.ty());
                    self.add(readdress.chain([value]));
                }
                self.add(offset);
                self.call(helper);
            }
        }
    }
}
