//! Runs straight-line code on [`Sum`]s.

use std::collections::BTreeMap;

use wasmparser::Operator;

use super::{
    access::Access,
    sum::{Atom, Sum},
};
use crate::rewrite::{arity::fixed_arity, scope::opens_scope};

/// A longer sum is data, not an address.
const MOST_TERMS: usize = 4;

/// The top of the stack and the locals, as far as the code has shown them.
#[derive(Default)]
pub(super) struct Machine {
    pub(super) stack: Vec<Sum>,
    pub(super) locals: BTreeMap<u32, Sum>,
    at: usize,
    made: u32,
}

impl Machine {
    /// Runs the instruction at that place. Of a load or store, it gives the address operand.
    pub(super) fn step(&mut self, at: usize, operator: &Operator<'_>) -> Option<(Access, Sum)> {
        use Operator::*;
        (self.at, self.made) = (at, 0);
        if let Some(access) = Access::of(operator) {
            if access.has_operand() {
                self.pop();
            }
            let address = self.pop().narrowed();
            let result = self.unknown();
            self.stack.extend((!access.is_store()).then_some(result));
            return Some((access, address));
        }
        match *operator {
            I32Const { value } => self.stack.push(Sum::constant(i64::from(value).cast_unsigned())),
            I64Const { value } => self.stack.push(Sum::constant(value.cast_unsigned())),
            LocalGet { local_index: index } => {
                let value = self.locals.entry(index).or_insert_with(|| Sum::atom(Atom::Local { index, at }));
                self.stack.push(value.clone());
            }
            LocalSet { local_index } | LocalTee { local_index } => {
                let value = self.pop();
                self.stack.extend(matches!(operator, LocalTee { .. }).then(|| value.clone()));
                self.locals.insert(local_index, value);
            }
            I32WrapI64 => {}
            I32Add | I64Add => self.combine(|a, b| Some(a.plus(&b))),
            I32Sub | I64Sub => self.combine(|a, b| Some(a.minus(&b))),
            I32Mul | I64Mul => self.combine(|a, b| Some(a.times(b.as_constant()?))),
            I32Shl => self.combine(|a, b| Some(a.times(1 << (b.as_constant()? % 32)))),
            I64Shl => self.combine(|a, b| Some(a.times(1 << (b.as_constant()? % 64)))),
            _ => {
                let (taken, given) = fixed_arity(operator).unwrap_or((u32::MAX, 0));
                self.stack.truncate(self.stack.len().saturating_sub(taken as usize));
                for _ in 0..given {
                    let result = self.unknown();
                    self.stack.push(result);
                }
            }
        }
        None
    }

    fn combine(&mut self, operation: impl Fn(Sum, Sum) -> Option<Sum>) {
        let (right, left) = (self.pop(), self.pop());
        let result = operation(left, right).filter(|sum| sum.terms.len() <= MOST_TERMS);
        let result = result.unwrap_or_else(|| self.unknown());
        self.stack.push(result);
    }

    fn pop(&mut self) -> Sum {
        self.stack.pop().unwrap_or_else(|| self.unknown())
    }

    fn unknown(&mut self) -> Sum {
        self.made += 1;
        Sum::atom(Atom::Made { at: self.at, nth: self.made })
    }
}

/// Whether control may arrive from elsewhere, or go elsewhere, at this instruction.
pub(super) fn is_control(operator: &Operator<'_>) -> bool {
    use Operator::*;
    // Calls and branches have no arity without the module.
    fixed_arity(operator).is_none()
        || opens_scope(operator)
        || matches!(operator, Else | End | Catch { .. } | CatchAll | Delegate { .. })
        || matches!(operator, Unreachable | Rethrow { .. } | ThrowRef)
}
