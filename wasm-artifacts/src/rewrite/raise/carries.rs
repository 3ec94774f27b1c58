//! The 128-bit addition that compilers spell out in plain WebAssembly, as `i64.add128`.
//!
//! They write `low = a + b` and `high = (a_high + b_high) + (low < a)`. A C compiler that is given just that
//! reorders the sums, and can then no longer use the CPU's carry flag.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use wasmparser::{
    Operator::{
        self, Drop, I64Add, I64Add128, I64Const, I64ExtendI32U, I64GtU, I64LtU, LocalGet, LocalSet, LocalTee,
    },
    ValType::I64,
};

use super::{
    MOST_BODY_BYTES, MOST_LOCALS,
    tracker::{Tracker, Value},
};
use crate::rewrite::{parsed::Parsed, rebuild::Rebuild, writer::Writer};

/// More than one addition adds to a body.
const BYTES_PER_ADDITION: usize = 100;

/// An `i64.add` that adds a carry. Other instructions are given by their places in the code.
#[derive(Clone, Copy)]
struct HighAddition {
    /// The addition of the low halves, which the carry comes from.
    low: usize,
    /// The addition that made its other operand, if one did.
    high: Option<usize>,
    is_carry_on_top: bool,
}

/// Returns `None` if the module has no such addition. Every result stays as it was.
pub fn raise_carries(module: &[u8]) -> Result<Option<Vec<u8>>> {
    let parsed = Parsed::new(module)?;
    let sizes = BTreeMap::from_iter(parsed.bodies().map(|(index, body)| (index, body.as_bytes().len())));
    let (mut rebuild, mut is_changed) = (Rebuild::new(&parsed, "", &[]), false);
    rebuild.rewrite_bodies(|_, function, code, writer| {
        let mut additions = find(code);
        let has_room = writer.local_types().len() + 4 * additions.len() < MOST_LOCALS as usize
            && sizes[&function] + BYTES_PER_ADDITION * additions.len() < MOST_BODY_BYTES;
        additions.retain(|_, _| has_room);
        is_changed |= !additions.is_empty();
        write(writer, code, &additions);
        Ok(())
    })?;
    is_changed.then(|| rebuild.finish()).transpose()
}

/// The tracker forgets every value at a branch or a label, so all that one match names has run just before it.
fn find(code: &[Operator<'_>]) -> BTreeMap<usize, HighAddition> {
    let (mut tracker, mut additions) = (Tracker::default(), BTreeMap::new());
    // By result: the place and the operands of a sum, and the place of the sum that a carry is of.
    let mut sums = BTreeMap::<Value, (usize, [Value; 2])>::new();
    let (mut flags, mut carries) = (BTreeMap::<Value, usize>::new(), BTreeMap::<Value, usize>::new());
    for (at, operator) in code.iter().enumerate() {
        let [below, top] = tracker.peek();
        tracker.step(operator);
        let [result] = tracker.peek();
        match operator {
            I64LtU | I64GtU => {
                let (lesser, greater) = if *operator == I64LtU { (below, top) } else { (top, below) };
                let sum = sums.get(&lesser).filter(|(_, operands)| operands.contains(&greater));
                flags.extend(sum.map(|&(low, _)| (result, low)));
            }
            I64ExtendI32U => carries.extend(flags.get(&top).map(|&low| (result, low))),
            I64Add => {
                let with_carry = |carry, other, is_carry_on_top| {
                    let high =
                        sums.get(&other).map(|&(high, _)| high).filter(|high| !additions.contains_key(high));
                    Some(HighAddition { low: *carries.get(&carry)?, high, is_carry_on_top })
                };
                let addition = with_carry(top, below, true).or_else(|| with_carry(below, top, false));
                additions.extend(addition.map(|addition| (at, addition)));
                sums.insert(result, (at, [below, top]));
            }
            _ => {}
        }
    }
    additions
}

fn write<'a>(writer: &mut Writer<'a>, code: &[Operator<'a>], additions: &BTreeMap<usize, HighAddition>) {
    let named =
        BTreeSet::from_iter(additions.values().flat_map(|found| found.high.into_iter().chain([found.low])));
    // The locals that keep the operands of each of those.
    let kept = BTreeMap::from_iter(named.into_iter().map(|at| (at, [(); 2].map(|()| writer.add_local(I64)))));
    let get = |local_index| LocalGet { local_index };
    for (at, operator) in code.iter().enumerate() {
        if let Some(&[below, top]) = kept.get(&at) {
            writer.add([LocalSet { local_index: top }, LocalTee { local_index: below }, get(top)]);
        }
        let Some(&HighAddition { low, high, is_carry_on_top }) = additions.get(&at) else {
            writer.add([operator.clone()]);
            continue;
        };
        writer.add(is_carry_on_top.then_some(Drop));
        let other = writer.set_aside(I64);
        writer.add((!is_carry_on_top).then_some(Drop));
        let [a, b] = kept[&low].map(get);
        let [a_high, b_high] = high.map_or([other, I64Const { value: 0 }], |high| kept[&high].map(get));
        writer.add([a, a_high, b, b_high, I64Add128]);
        let result = writer.set_aside(I64);
        writer.add([Drop, result]);
    }
}
