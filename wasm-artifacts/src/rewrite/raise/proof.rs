//! Proving that a function is a 128-bit multiply.
//!
//! The function is run once, on unknowns. Only instructions that can neither trap nor branch are
//! followed, and `i64.store` through the pointer. So the stores are all that the function does, and it
//! remains to compare the polynomials stored with those of a product.

use std::collections::BTreeMap;

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasmparser::{FuncType, FunctionBody, MemArg, MemArgTarget, Operator, ValType};

use super::{
    multiply::{Factor, Half, MOST_FACTOR_PARAMETERS, Multiply, Store},
    number::{Algebra, Number},
    polynomial::{Polynomial, Variable},
};

/// These limits are several times the size of a compiler's multiply function. They keep any function from making the
/// proof slow.
const MOST_BYTES: usize = 2048;
const MOST_LOCALS: u32 = 1024;

pub(super) fn prove(signature: &FuncType, body: &FunctionBody<'_>) -> Option<Multiply> {
    let (&pointer, rest) = signature.params().split_first()?;
    let parameters = rest.len() as u32;
    let is_candidate = matches!(pointer, ValType::I32 | ValType::I64)
        && (1..=MOST_FACTOR_PARAMETERS).contains(&parameters)
        && rest.iter().all(|&ty| ty == ValType::I64)
        && signature.results().is_empty()
        && body.as_bytes().len() <= MOST_BYTES
        && body.get_locals_reader().ok()?.into_iter().flatten().map(|(count, _)| count).sum::<u32>()
            <= MOST_LOCALS;
    if !is_candidate {
        return None;
    }
    let mut machine = Machine::default();
    let inputs: Vec<_> = rest.iter().map(|_| machine.algebra.input()).collect::<Option<_>>()?;
    let [(first, first_value), (second, second_value)] = machine.run(&inputs, body)?.try_into().ok()?;

    let place = |store: Store| store.added.checked_add(store.memarg.offset);
    let (low, high, stores_low_first) = match (place(first)?, place(second)?) {
        _ if first.memarg.target != second.memarg.target => return None,
        (0, 8) => (first_value, second_value, true),
        (8, 0) => (second_value, first_value, false),
        _ => return None,
    };
    Some(Multiply {
        has_64_bit_pointer: pointer == ValType::I64,
        parameters,
        factors: Stored { inputs: &inputs, low: low.polynomial, high: high.polynomial }.factors()?,
        is_signed: false,
        stores: [first, second],
        stores_low_first,
    })
}

#[derive(Clone)]
enum Value {
    /// The pointer in the first parameter, plus this many bytes.
    Pointer(u64),
    Number(Number),
}

#[derive(Default)]
struct Machine {
    algebra: Algebra,
    stack: Vec<Value>,
    locals: BTreeMap<u32, Value>,
    stores: Vec<(Store, Number)>,
}

impl Machine {
    fn run(mut self, inputs: &[(Number, Variable)], body: &FunctionBody<'_>) -> Option<Vec<(Store, Number)>> {
        self.locals.insert(0, Value::Pointer(0));
        self.locals.extend((1..).zip(inputs.iter().map(|(input, _)| Value::Number(input.clone()))));
        for operator in body.get_operators_reader().ok()? {
            match operator.ok()? {
                Operator::End | Operator::Return => break,
                operator => self.step(&operator)?,
            }
        }
        Some(self.stores)
    }

    /// An `i32` is a number below 2^32. The module is valid, so no `i64` instruction meets one.
    fn step(&mut self, operator: &Operator<'_>) -> Option<()> {
        match *operator {
            Operator::Nop => {}
            Operator::Drop => _ = self.stack.pop()?,
            Operator::LocalGet { local_index } => {
                let zero = Value::Number(Number::default());
                self.stack.push(self.locals.get(&local_index).cloned().unwrap_or(zero));
            }
            Operator::LocalSet { local_index } => _ = self.locals.insert(local_index, self.stack.pop()?),
            Operator::LocalTee { local_index } => {
                _ = self.locals.insert(local_index, self.stack.last()?.clone())
            }
            Operator::I32Const { value } => self.push(Number::constant(value.cast_unsigned().into())),
            Operator::I64Const { value } => self.push(Number::constant(value.cast_unsigned())),
            Operator::I64ExtendI32U => self.unary(|_, number| Some(number))?,
            Operator::I32WrapI64 => self.unary(|algebra, number| algebra.low_bits(&number, 32))?,
            Operator::I32Add => self.advance_pointer()?,
            Operator::I64Add if matches!(self.stack[..], [.., Value::Pointer(_), _]) => {
                self.advance_pointer()?
            }
            Operator::I64Add => self.binary(Algebra::add)?,
            Operator::I64Sub => self.binary(Algebra::subtract)?,
            Operator::I64Mul => self.binary(Algebra::multiply)?,
            Operator::I64Shl => self.binary(Algebra::shift_left)?,
            Operator::I64ShrU => self.binary(Algebra::shift_right)?,
            Operator::I64And => self.binary(Algebra::and)?,
            Operator::I64Or | Operator::I64Xor => self.binary(Algebra::join)?,
            Operator::I64LtU => self.binary(Algebra::is_less)?,
            Operator::I64GtU => self.binary(|algebra, a, b| algebra.is_less(b, a))?,
            Operator::I64Store {
                memarg: memarg @ MemArg { target: MemArgTarget::Memory(_), ordering: None, .. },
            } => {
                let (value, added) = (self.pop_number()?, self.pop_pointer()?);
                let memarg = RoundtripReencoder.mem_arg(memarg).ok()?;
                self.stores.push((Store { added, memarg }, value));
            }
            _ => return None,
        }
        Some(())
    }

    fn advance_pointer(&mut self) -> Option<()> {
        let added = self.pop_number()?.as_constant()?.checked_add(self.pop_pointer()?)?;
        self.stack.push(Value::Pointer(added));
        Some(())
    }

    fn unary(&mut self, operation: fn(&mut Algebra, Number) -> Option<Number>) -> Option<()> {
        let operand = self.pop_number()?;
        operation(&mut self.algebra, operand).map(|result| self.push(result))
    }

    fn binary(&mut self, operation: fn(&mut Algebra, &Number, &Number) -> Option<Number>) -> Option<()> {
        let (b, a) = (self.pop_number()?, self.pop_number()?);
        operation(&mut self.algebra, &a, &b).map(|result| self.push(result))
    }

    fn push(&mut self, number: Number) {
        self.stack.push(Value::Number(number));
    }

    fn pop_number(&mut self) -> Option<Number> {
        if let Value::Number(number) = self.stack.pop()? { Some(number) } else { None }
    }

    fn pop_pointer(&mut self) -> Option<u64> {
        if let Value::Pointer(added) = self.stack.pop()? { Some(added) } else { None }
    }
}

/// The two words that a function stores, in terms of its inputs.
struct Stored<'a> {
    inputs: &'a [(Number, Variable)],
    low: Polynomial,
    high: Polynomial,
}

impl Stored<'_> {
    /// Tries every way to read the parameters as factors, since an optimiser may have removed some.
    fn factors(&self) -> Option<[Factor; 2]> {
        let parameters = || (0..self.inputs.len() as u32).map(Half::Parameter);
        let candidates: Vec<_> = parameters()
            .flat_map(|low| parameters().chain([Half::Constant(0)]).map(move |high| Factor { low, high }))
            .collect();
        candidates.iter().find_map(|&a| {
            let mut others = candidates.iter().copied().chain(self.constant_beside(a));
            others.find(|&b| self.is_product(a, b) == Some(true)).map(|b| [a, b])
        })
    }

    /// The only constant that `factor` could have been multiplied by, unless a shift would do for it.
    fn constant_beside(&self, factor: Factor) -> Option<Factor> {
        let Half::Parameter(index) = factor.low else { return None };
        let limb = [self.inputs[index as usize].1];
        let value = self.low.coefficient(&limb).wrapping_add(self.high.coefficient(&limb) << 64);
        let (low, high) = (Half::Constant(value as u64), Half::Constant((value >> 64) as u64));
        ((value as u64).count_ones() > 1).then_some(Factor { low, high })
    }

    /// Whether `low + 2^64 high = a b` modulo 2^128. Both words are in `0..2^64`, so that fixes each.
    fn is_product(&self, a: Factor, b: Factor) -> Option<bool> {
        let [a_low, a_high, b_low, b_high] = [a.low, a.high, b.low, b.high].map(|half| match half {
            Half::Parameter(index) => self.inputs[index as usize].0.polynomial.clone(),
            Half::Constant(value) => Polynomial::constant(value),
        });
        let (carried, low_error) = a_low.times(&b_low)?.plus(-1, &self.low)?.split(64);
        if !low_error.is_zero() {
            return Some(false);
        }
        let high = carried.plus(1, &a_low.times(&b_high)?)?.plus(1, &a_high.times(&b_low)?)?;
        let (_, high_error) = high.plus(-1, &self.high)?.split(64);
        Some(high_error.is_zero())
    }
}
