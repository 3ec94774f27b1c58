//! The calls of a multiply, and what the code just before each shows of its arguments.
//!
//! Most calls widen two 64-bit numbers with zeros or with their signs, and one instruction does that.

use std::{collections::BTreeMap, ops::Range};

use wasmparser::Operator;

use super::{
    multiply::{Factor, Half, Multiply},
    tracker::{Tracker, Value},
};
use crate::rewrite::edit::Located;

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
