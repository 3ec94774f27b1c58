//! Probes of memories and globals.

use wasm_encoder::{ConstExpr, ExportKind, GlobalType, MemArg, MemArgTarget, ValType};

use super::command::{Command, ONE_PAGE, input, word};

const MUTABLE_I32: GlobalType = GlobalType { val_type: ValType::I32, mutable: true, shared: false };

/// The feature is the export: the MVP already has mutable globals that stay private.
pub(super) fn mutable_globals(command: &mut Command) {
    command.inputs(&[7]);
    command.globals.global(MUTABLE_I32, &ConstExpr::i32_const(6));
    command.exports.export("answer", ExportKind::Global, 0);
    command.answer(&[], |code| {
        input(code, 0).global_get(0).i32_mul().global_set(0).global_get(0);
    });
}

pub(super) fn extended_const(command: &mut Command) {
    let product = ConstExpr::i32_const(5).with_i32_const(10).with_i32_mul();
    command.globals.global(MUTABLE_I32, &product.with_i32_const(8).with_i32_sub());
    command.answer(&[], |code| {
        code.global_get(0);
    });
}

/// Moves two words up by one, over themselves, then overwrites the low byte of the first with 7.
pub(super) fn bulk_memory_opt(command: &mut Command) {
    command.inputs(&[1, 6, 3, 8]);
    command.answer(&[], |code| {
        code.i32_const(4).i32_const(0);
        input(code, 3).memory_copy(0, 0);
        code.i32_const(0).i32_const(7).i32_const(1).memory_fill(0);
        input(code, 0);
        input(code, 2).i32_mul();
    });
}

/// The input picks one byte of a passive segment.
pub(super) fn bulk_memory(command: &mut Command) {
    command.inputs(&[2]);
    command.data.passive([1, 2, 42, 3]);
    command.has_data_count = true;
    command.answer(&[], |code| {
        code.i32_const(4);
        input(code, 0).i32_const(1).memory_init(0, 1).data_drop(1);
        input(code, 1);
    });
}

/// The memory is shared, as it is in any module that has a use for atomics.
pub(super) fn atomics(command: &mut Command) {
    command.memories[0].shared = true;
    command.inputs(&[6]);
    command.answer(&[], |code| {
        code.i32_const(0).i32_const(1).i32_atomic_rmw_add(word(0));
        code.i32_const(0).i32_atomic_load(word(0)).i32_mul();
    });
}

pub(super) fn memory64(command: &mut Command) {
    command.memories[0].memory64 = true;
    command.inputs(&[8, 0, 41]);
    command.answer(&[], |code| {
        code.i64_const(0).i64_load(word(0)).i32_load(word(0));
        code.memory_size(0).i32_wrap_i64().i32_add();
    });
}

/// An engine that takes both memories for one overwrites the input.
pub(super) fn multimemory(command: &mut Command) {
    command.memories.push(ONE_PAGE);
    command.inputs(&[6]);
    command.answer(&[], |code| {
        let second = MemArg { target: MemArgTarget::Memory(1), ..word(0) };
        code.i32_const(0).i32_const(7).i32_store(second);
        input(code, 0).i32_const(0).i32_load(second).i32_mul();
    });
}
