//! Probes of tables and references.

use wasm_encoder::{
    BlockType, ConstExpr, Elements, FieldType, HeapType, RefType, StorageType, TableType, ValType,
};

use super::command::{Command, input};

pub(super) fn call_indirect_overlong(command: &mut Command) {
    const CALL_INDIRECT: u8 = 0x11;
    const PADDED_TABLE_ZERO: [u8; 5] = [0x80, 0x80, 0x80, 0x80, 0];
    let Table { signature, .. } = table(command);
    command.inputs(&[1]);
    command.function(signature, &[], |function| {
        input(&mut function.instructions(), 0);
        function.raw([CALL_INDIRECT, signature as u8]).raw(PADDED_TABLE_ZERO);
    });
}

/// Grows the table by a reference to the right function, and calls the new entry.
pub(super) fn reference_types(command: &mut Command) {
    let Table { signature, right, .. } = table(command);
    command.inputs(&[1]);
    command.answer(&[], |code| {
        code.ref_func(right);
        input(code, 0).table_grow(0).call_indirect(0, signature);
    });
}

pub(super) fn function_references(command: &mut Command) {
    let Table { signature, wrong, right } = table(command);
    command.inputs(&[1]);
    command.answer(&[], |code| {
        input(code, 0).if_(BlockType::Result(reference(signature)));
        code.ref_func(right).else_().ref_func(wrong).end().call_ref(signature);
    });
}

pub(super) fn gc(command: &mut Command) {
    command.inputs(&[50, 8]);
    let pair = command.types.len();
    let field = FieldType { element_type: StorageType::Val(ValType::I32), mutable: true };
    command.types.ty().struct_([field, field]);
    command.answer(&[reference(pair)], |code| {
        input(code, 0);
        input(code, 1).struct_new(pair).local_tee(0).struct_get(pair, 0);
        code.local_get(0).struct_get(pair, 1).i32_sub();
    });
}

fn reference(type_index: u32) -> ValType {
    ValType::Ref(RefType { nullable: true, heap_type: HeapType::Concrete(type_index) })
}

/// Two functions of one type, at entries 0 and 1 of a table. The second returns the answer.
struct Table {
    signature: u32,
    wrong: u32,
    right: u32,
}

fn table(command: &mut Command) -> Table {
    let signature = command.signature(&[], &[ValType::I32]);
    let [wrong, right] = [0, 42].map(|result| {
        command.function(signature, &[], |function| {
            function.instructions().i32_const(result);
        })
    });
    command.tables.table(TableType {
        element_type: RefType::FUNCREF,
        table64: false,
        minimum: 2,
        maximum: Some(3),
        shared: false,
    });
    command.elements.active(None, &ConstExpr::i32_const(0), Elements::Functions([wrong, right][..].into()));
    Table { signature, wrong, right }
}
