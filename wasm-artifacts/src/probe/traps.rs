//! A probe of a trap that an optimiser is tempted to remove.

use wasm_encoder::{BlockType, ValType};

use super::{
    EXIT_STATUS,
    command::{Command, input, word},
};

/// Enough for an engine that compiles in tiers to optimise the function that loads.
const WARM_UP_CALLS: i32 = 1_000_000;

/// A WASI command that loads from `address`, drops the result, and exits with [`EXIT_STATUS`]. Its memory
/// is one page, so the specification requires a trap for any address beyond that.
pub fn unused_load(address: i32) -> Vec<u8> {
    let mut command = Command::new();
    command.inputs(&[0, address]);
    let signature = command.signature(&[ValType::I32], &[]);
    let load = command.function(signature, &[], |function| {
        function.instructions().local_get(0).i32_load(word(0)).drop();
    });
    // One call site serves for every address, so the last call reaches the code that the others warmed.
    command.answer(&[ValType::I32], |code| {
        code.loop_(BlockType::Empty);
        input(code, 0);
        input(code, 1).local_get(0).i32_const(WARM_UP_CALLS).i32_lt_u().select().call(load);
        code.local_get(0)
            .i32_const(1)
            .i32_add()
            .local_tee(0)
            .i32_const(WARM_UP_CALLS)
            .i32_le_u()
            .br_if(0)
            .end();
        code.i32_const(EXIT_STATUS);
    });
    command.finish()
}
