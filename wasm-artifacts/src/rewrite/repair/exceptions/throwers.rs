//! Which calls may end in an exception.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use wasmparser::{FuncType, Operator, Operator::*};

use crate::rewrite::parsed::Parsed;

/// An indirect call may reach any function of its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee<'p> {
    Function(u32),
    AnyOfType(&'p FuncType),
}

pub(super) struct Throwers<'p> {
    parsed: &'p Parsed<'p>,
    throwing: HashSet<Callee<'p>>,
}

impl<'p> Throwers<'p> {
    pub(super) fn of(parsed: &'p Parsed<'p>) -> Result<Self> {
        let mut throwers = Self { parsed, throwing: HashSet::new() };
        let (mut callers, mut found) = (HashMap::<_, HashSet<u32>>::new(), Vec::new());
        parsed.visit_operators(|function, operator| {
            if let Some(callee) = throwers.callee(operator) {
                callers.entry(callee).or_default().insert(function);
            } else if matches!(operator, Throw { .. } | ThrowRef | Rethrow { .. }) {
                found.push(function);
            }
        })?;
        while let Some(function) = found.pop() {
            for callee in [Callee::Function(function), Callee::AnyOfType(parsed.signature(function))] {
                if throwers.throwing.insert(callee) {
                    found.extend(callers.remove(&callee).unwrap_or_default());
                }
            }
        }
        Ok(throwers)
    }

    pub(super) fn is_call_that_may_throw(&self, operator: &Operator<'_>) -> bool {
        self.callee(operator).is_some_and(|callee| self.throwing.contains(&callee))
    }

    fn callee(&self, operator: &Operator<'_>) -> Option<Callee<'p>> {
        match *operator {
            Call { function_index } | ReturnCall { function_index } => Some(Callee::Function(function_index)),
            CallIndirect { type_index, .. } | ReturnCallIndirect { type_index, .. } => {
                Some(Callee::AnyOfType(self.parsed.function_type(type_index)))
            }
            _ => None,
        }
    }
}
