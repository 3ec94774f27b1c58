//! Probes of arithmetic.

use wasm_encoder::{InstructionSink, ValType};

use super::command::{Command, input, word};

pub(super) fn mvp(command: &mut Command) {
    command.inputs(&[6, 7]);
    command.answer(&[], |code| {
        input(code, 0);
        input(code, 1).i32_mul();
    });
}

/// The low bits of the inputs are -6 and -7.
pub(super) fn sign_ext(command: &mut Command) {
    command.inputs(&[0x1fa, 0x1_fff9]);
    command.answer(&[], |code| {
        input(code, 0).i32_extend8_s();
        input(code, 1).i32_extend16_s().i32_mul();
    });
}

/// Too large a number saturates, and NaN becomes 0.
pub(super) fn nontrapping_fptoint(command: &mut Command) {
    command.inputs(&[1e30_f32, f32::NAN].map(|number| number.to_bits().cast_signed()));
    command.answer(&[], |code| {
        code.i32_const(0).f32_load(word(0)).i32_trunc_sat_f32_s();
        code.i32_const(0).f32_load(word(1)).i32_trunc_sat_f32_s().i32_add();
        code.i32_const(i32::MAX - 42).i32_sub();
    });
}

/// The third lanes are 6 and 7.
pub(super) fn simd128(command: &mut Command) {
    command.inputs(&[1, 2, 6, 3, 4, 5, 7, 8]);
    command.answer(&[], |code| {
        code.i32_const(0).v128_load(word(0)).i32_const(0).v128_load(word(4));
        code.i32x4_mul().i32x4_extract_lane(2);
    });
}

/// 5 × 8 + 2 is exact, so it does not matter whether the engine fuses the two steps.
pub(super) fn relaxed_simd(command: &mut Command) {
    command.inputs(&[5_f32, 8.0, 2.0].map(|number| number.to_bits().cast_signed()));
    command.answer(&[], |code| {
        for index in 0..3 {
            code.i32_const(0).f32_load(word(index)).f32x4_splat();
        }
        code.f32x4_relaxed_madd().f32x4_extract_lane(1).i32_trunc_f32_s();
    });
}

/// Chains the four instructions so that each sign, the carry and the borrow reach the high half.
pub(super) fn wide_arithmetic(command: &mut Command) {
    fn long(code: &mut InstructionSink<'_>, index: u64) {
        input(code, index).i64_extend_i32_s();
    }
    command.inputs(&[-1, 50, 3, -20, 6]);
    command.answer(&[ValType::I64], |code| {
        // As (low, high): (2^64 - 1) × 50 = (-50, 49).
        long(code, 0);
        long(code, 1);
        code.i64_mul_wide_u();
        // -1 × 3 = (-3, -1), and the sum carries: (-53, 49).
        long(code, 0);
        long(code, 2);
        code.i64_mul_wide_s().i64_add128();
        // Taking (-20, 6) borrows: (-33, 42).
        long(code, 3);
        long(code, 4);
        code.i64_sub128().local_set(0);
        code.i64_const(-33).i64_eq().local_get(0).i32_wrap_i64().i32_mul();
    });
}
