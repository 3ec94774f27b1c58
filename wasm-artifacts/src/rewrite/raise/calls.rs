//! The calls of a multiply, and what the code just before each shows of its arguments.
//!
//! Most calls widen two 64-bit numbers with zeros or with their signs, and one instruction does that.

use std::{collections::BTreeMap, ops::Range};

use wasmparser::Operator;

use super::multiply::{Factor, Half, Multiply};
use crate::rewrite::{arity::fixed_arity, edit::Located};

pub(super) struct Call {
    pub(super) function: u32,
    pub(super) range: Range<usize>,
    /// What this call does, given its arguments.
    pub(super) multiply: Multiply,
}

pub(super) fn find(code: Vec<Located<'_>>, multiplies: &BTreeMap<u32, Multiply>) -> Vec<Call> {
    let mut tracker = Tracker::default();
    let mut calls = Vec::new();
    for Located { operator, range } in code {
        if let Operator::Call { function_index: function } = operator
            && let Some(multiply) = multiplies.get(&function)
        {
            let mut arguments: Vec<_> = (0..multiply.parameters).map(|_| tracker.pop()).collect();
            arguments.reverse();
            let _pointer = tracker.pop();
            calls.push(Call { function, range, multiply: specialised(multiply, &arguments) });
        } else {
            tracker.step(&operator);
        }
    }
    calls
}

fn specialised(multiply: &Multiply, arguments: &[Value]) -> Multiply {
    let value = |half| match half {
        Half::Parameter(index) => arguments[index as usize],
        Half::Constant(constant) => Value::Constant(constant.cast_signed()),
    };
    let is_zero = |half| value(half) == Value::Constant(0);
    let factors = multiply.factors.map(|Factor { low, high }| Factor {
        low,
        high: if is_zero(high) { Half::Constant(0) } else { high },
    });
    let is_signed = factors.iter().all(|factor| value(factor.high) == value(factor.low).sign());
    Multiply { factors, is_signed, ..*multiply }
}

/// Values that compare equal here are equal when the code runs.
#[derive(Clone, Copy, PartialEq)]
enum Value {
    Constant(i64),
    Unknown(u64),
    /// The unknown value with this number, after an arithmetic right shift by 63 bits.
    SignOf(u64),
}

impl Value {
    fn sign(self) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(value >> 63),
            Self::Unknown(id) | Self::SignOf(id) => Self::SignOf(id),
        }
    }
}

/// The top of the stack and the locals, as far as straight-line code has shown them.
#[derive(Default)]
struct Tracker {
    stack: Vec<Value>,
    locals: BTreeMap<u32, Value>,
    unknowns: u64,
}

impl Tracker {
    fn step(&mut self, operator: &Operator<'_>) {
        use Operator::{Block, Catch, CatchAll, Delegate, Else, End, If, Loop, Try, TryTable};
        match *operator {
            Operator::I64Const { value } => self.stack.push(Value::Constant(value)),
            Operator::LocalGet { local_index } => {
                let unknown = self.unknown();
                self.stack.push(*self.locals.entry(local_index).or_insert(unknown));
            }
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                let value = self.pop();
                self.locals.insert(local_index, value);
                self.stack.extend(matches!(operator, Operator::LocalTee { .. }).then_some(value));
            }
            Operator::I64ShrS if self.stack.last() == Some(&Value::Constant(63)) => {
                self.stack.pop();
                let sign = self.pop().sign();
                self.stack.push(sign);
            }
            Block { .. } | Loop { .. } | If { .. } | Else | End => self.forget(),
            Try { .. } | TryTable { .. } | Catch { .. } | CatchAll | Delegate { .. } => self.forget(),
            _ => match fixed_arity(operator) {
                Some((taken, given)) => {
                    self.stack.truncate(self.stack.len().saturating_sub(taken as usize));
                    for _ in 0..given {
                        let unknown = self.unknown();
                        self.stack.push(unknown);
                    }
                }
                None => self.forget(),
            },
        }
    }

    fn forget(&mut self) {
        self.stack.clear();
        self.locals.clear();
    }

    fn pop(&mut self) -> Value {
        self.stack.pop().unwrap_or_else(|| self.unknown())
    }

    fn unknown(&mut self) -> Value {
        self.unknowns += 1;
        Value::Unknown(self.unknowns)
    }
}
