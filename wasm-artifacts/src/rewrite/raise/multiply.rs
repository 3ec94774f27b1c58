//! What a 128-bit multiply function does, and wide code that does the same.

use wasm_encoder::{InstructionSink, MemArg, ValType};

/// The `i64` parameters of `__multi3`, which follow its pointer. An optimiser may remove constant ones.
pub(super) const MOST_FACTOR_PARAMETERS: u32 = 4;
/// Inlined code keeps the arguments here: a 32-bit pointer, a 64-bit one, and the rest.
pub(super) const SPARE_LOCALS: [(u32, ValType); 2] =
    [(1, ValType::I32), (1 + MOST_FACTOR_PARAMETERS, ValType::I64)];
pub(super) const SPARE_LOCAL_COUNT: u32 = SPARE_LOCALS[0].0 + SPARE_LOCALS[1].0;

/// Sixty-four bits of a factor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Half {
    /// The index of a parameter, where 0 is the first one after the pointer.
    Parameter(u32),
    Constant(u64),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Factor {
    pub(super) low: Half,
    pub(super) high: Half,
}

/// An `i64.store` near the pointer.
#[derive(Debug, Clone, Copy)]
pub(super) struct Store {
    /// Added to the pointer first. Unlike the offset in `memarg`, this wraps around.
    pub(super) added: u64,
    pub(super) memarg: MemArg,
}

/// A function whose only effect is to store the low 128 bits of a product through its first parameter.
#[derive(Debug, Clone, Copy)]
pub(super) struct Multiply {
    pub(super) has_64_bit_pointer: bool,
    /// The number of parameters after the pointer.
    pub(super) parameters: u32,
    pub(super) factors: [Factor; 2],
    /// The high halves only extend the signs of the low ones.
    pub(super) is_signed: bool,
    /// In the function's own order, since the second may trap after the first took effect.
    pub(super) stores: [Store; 2],
    pub(super) stores_low_first: bool,
}

impl Multiply {
    /// `spare` is an `i64` local that is no parameter.
    pub(super) fn write_body(&self, code: &mut InstructionSink<'_>, spare: u32) {
        self.write(code, 0, 1, spare);
        code.end();
    }

    /// Takes the arguments from the stack, as a call would.
    pub(super) fn write_inline(&self, code: &mut InstructionSink<'_>, first_spare: u32) {
        let (pointer, first) = (first_spare + u32::from(self.has_64_bit_pointer), first_spare + 2);
        for parameter in (0..self.parameters).rev() {
            code.local_set(first + parameter);
        }
        code.local_set(pointer);
        self.write(code, pointer, first, first + 1);
    }

    /// The parameters are the locals from `first` on. Once they are read, `first` and `spare` are overwritten.
    fn write(&self, code: &mut InstructionSink<'_>, pointer: u32, first: u32, spare: u32) {
        let push = |code: &mut InstructionSink<'_>, half| match half {
            Half::Parameter(index) => _ = code.local_get(first + index),
            Half::Constant(value) => _ = code.i64_const(value.cast_signed()),
        };
        let [a, b] = self.factors;
        self.write_address(code, pointer, 0);
        push(code, a.low);
        push(code, b.low);
        if self.is_signed {
            code.i64_mul_wide_s();
        } else {
            code.i64_mul_wide_u();
            for (high, low) in [(a.high, b.low), (b.high, a.low)] {
                if high != Half::Constant(0) {
                    push(code, high);
                    push(code, low);
                    code.i64_mul().i64_add();
                }
            }
        }
        // The half that is stored second waits in `first`.
        if self.stores_low_first {
            code.local_set(first);
        } else {
            code.local_set(spare).local_set(first).local_get(spare);
        }
        code.i64_store(self.stores[0].memarg);
        self.write_address(code, pointer, 1);
        code.local_get(first).i64_store(self.stores[1].memarg);
    }

    fn write_address(&self, code: &mut InstructionSink<'_>, pointer: u32, store: usize) {
        code.local_get(pointer);
        match self.stores[store].added {
            0 => {}
            added if self.has_64_bit_pointer => _ = code.i64_const(added.cast_signed()).i64_add(),
            added => _ = code.i32_const(added as i32).i32_add(),
        }
    }
}
