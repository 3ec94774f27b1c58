//! Which values in straight-line code are equal.

use std::collections::BTreeMap;

use wasmparser::Operator;

use crate::rewrite::arity::fixed_arity;

/// Values that compare equal here are equal when the code runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Value {
    Constant(i64),
    Unknown(u64),
    /// The unknown value with this number, after an arithmetic right shift by 63 bits.
    SignOf(u64),
}

impl Value {
    pub(super) fn sign(self) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(value >> 63),
            Self::Unknown(id) | Self::SignOf(id) => Self::SignOf(id),
        }
    }
}

/// The top of the stack and the locals, as far as straight-line code has shown them.
#[derive(Default)]
pub(super) struct Tracker {
    stack: Vec<Value>,
    locals: BTreeMap<u32, Value>,
    unknowns: u64,
}

impl Tracker {
    pub(super) fn step(&mut self, operator: &Operator<'_>) {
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

    /// The top of the stack, which stays there. The topmost value comes last.
    pub(super) fn peek<const N: usize>(&mut self) -> [Value; N] {
        let mut values = [(); N].map(|()| self.pop());
        values.reverse();
        self.stack.extend(values);
        values
    }

    pub(super) fn pop(&mut self) -> Value {
        self.stack.pop().unwrap_or_else(|| self.unknown())
    }

    fn unknown(&mut self) -> Value {
        self.unknowns += 1;
        Value::Unknown(self.unknowns)
    }
}
