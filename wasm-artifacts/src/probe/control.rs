//! Probes of calls and exceptions.

use wasm_encoder::{BlockType, Catch, TagKind, TagType, ValType::I32};

use super::command::{Command, input};

/// Results in the wrong order give -42.
pub(super) fn multivalue(command: &mut Command) {
    command.inputs(&[8, 50]);
    let signature = command.signature(&[I32, I32], &[I32, I32]);
    let swap = command.function(signature, &[], |function| {
        function.instructions().local_get(1).local_get(0);
    });
    command.answer(&[], |code| {
        input(code, 0);
        input(code, 1).call(swap).i32_sub();
    });
}

/// Recurses deeply enough to exhaust the stack of an engine that makes ordinary calls.
pub(super) fn tail_call(command: &mut Command) {
    const DEPTH: i32 = 1_000_000;
    command.inputs(&[DEPTH, 42 - DEPTH]);
    let signature = command.signature(&[I32, I32], &[I32]);
    let count = command.next_function();
    command.function(signature, &[], |function| {
        let mut code = function.instructions();
        code.local_get(0).i32_eqz().if_(BlockType::Empty).local_get(1).return_().end();
        code.local_get(0).i32_const(1).i32_sub().local_get(1).i32_const(1).i32_add().return_call(count);
    });
    command.answer(&[], |code| {
        input(code, 0);
        input(code, 1).call(count);
    });
}

pub(super) fn exception_handling(command: &mut Command) {
    let throw = thrower(command);
    command.answer(&[], |code| {
        code.block(BlockType::Result(I32));
        code.try_table(BlockType::Empty, [Catch::One { tag: 0, label: 0 }]).call(throw).end();
        code.i32_const(0).end();
    });
}

pub(super) fn legacy_exceptions(command: &mut Command) {
    let throw = thrower(command);
    command.answer(&[], |code| {
        code.try_(BlockType::Result(I32)).call(throw).i32_const(0).catch(0).end();
    });
}

/// Adds a function that throws the answer under tag 0, so that catching it unwinds a frame.
fn thrower(command: &mut Command) -> u32 {
    command.inputs(&[6, 7]);
    let payload = command.signature(&[I32], &[]);
    command.tags.tag(TagType { kind: TagKind::Exception, func_type_idx: payload });
    let signature = command.signature(&[], &[]);
    command.function(signature, &[], |function| {
        let code = &mut function.instructions();
        input(code, 0);
        input(code, 1).i32_mul().throw(0);
    })
}
