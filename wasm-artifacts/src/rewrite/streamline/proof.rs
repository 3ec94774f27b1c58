//! What other accesses prove about each one.
//!
//! An *anchor* is an address that is known to lie in the memory. Then the anchor plus less than a page does
//! not wrap, so that addition can move into the access's offset. A memory never shrinks, so all bytes from
//! the anchor up to the end of an access that has succeeded stay within bounds.
//!
//! A *stretch* of code has no branch, call or other trap. Once it starts, all its accesses happen or one
//! traps, so a later access in it may vouch for an earlier one.

use std::collections::{BTreeMap, BTreeSet};

use wasmparser::Operator;

use super::{
    PAGE_BYTES,
    access::Access,
    machine::{Machine, is_control},
    sum::{Sum, Terms, signed_half},
};
use crate::rewrite::scope::{closes_scope, opens_scope};

/// A compiler keeps a stored value for a later load from that place, if it may. With more values than registers, it
/// then stores each a second time, on its own stack. So a load that comes this many stores later is left as it is.
const MOST_KEPT_VALUES: usize = 6;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Proof {
    /// This much can be taken from the address and added to the offset.
    pub(super) shift: u32,
    /// If this load is out of bounds then another access traps, so a compiler may drop or narrow it.
    pub(super) is_covered: bool,
}

/// Returns one proof for each instruction of `code`.
pub(super) fn of_function(code: &[Operator<'_>], initial_bytes: u64) -> Vec<Proof> {
    let mut walk = Walk { proofs: vec![Proof::default(); code.len()], ..Walk::default() };
    for (at, operator) in code.iter().enumerate() {
        if let Some((access, address)) = walk.machine.step(at, operator) {
            walk.note(at, access, address, initial_bytes);
        } else if let Some(local) = assigned_by(operator) {
            if let Some(scope) = walk.scopes.last_mut() {
                scope.assigned.insert(local);
            }
        } else if is_control(operator) || may_trap_or_grow(operator) {
            walk.end_stretch();
            walk.follow_scopes(&code[at..]);
        }
    }
    walk.proofs
}

#[derive(Default)]
struct Walk {
    machine: Machine,
    proofs: Vec<Proof>,
    /// The accesses of the current stretch, by the unknown part of their addresses.
    stretch: BTreeMap<Terms, Vec<Pending>>,
    anchors: BTreeMap<Terms, Vec<Anchor>>,
    /// The addresses for which anchors were added, in order, so that those added within a branch can be removed after
    /// it.
    added: Vec<Terms>,
    scopes: Vec<Scope>,
}

struct Pending {
    at: usize,
    constant: i64,
    access: Access,
}

/// The address of some terms plus `constant` has `bytes` within bounds.
#[derive(Clone, Copy)]
struct Anchor {
    constant: i64,
    bytes: u64,
}

struct Scope {
    is_loop: bool,
    anchors_before: usize,
    assigned: BTreeSet<u32>,
}

impl Walk {
    fn note(&mut self, at: usize, access: Access, address: Sum, initial_bytes: u64) {
        if let Some(address) = address.as_constant() {
            self.proofs[at].is_covered = u64::from(address as u32) + access.end() <= initial_bytes;
        } else if access.memarg.offset < PAGE_BYTES {
            let constant = signed_half(address.constant);
            self.stretch.entry(address.terms).or_default().push(Pending { at, constant, access });
        }
    }

    fn end_stretch(&mut self) {
        for (terms, mut accesses) in std::mem::take(&mut self.stretch) {
            // Highest first, so that the lowest is the one that may become an anchor.
            accesses.sort_by_key(|pending| -pending.constant);
            while let Some(lowest) = accesses.last().map(|pending| pending.constant) {
                let known = self.anchors.entry(terms.clone()).or_default();
                let is_near =
                    |anchor: i64, constant: i64| (0..PAGE_BYTES as i64).contains(&(constant - anchor));
                let near = known.iter().find(|anchor| is_near(anchor.constant, lowest));
                let constant = near.map_or(lowest, |anchor| anchor.constant);
                let proven =
                    known.iter().rfind(|anchor| anchor.constant == constant).map_or(0, |anchor| anchor.bytes);

                let far = accesses.partition_point(|pending| !is_near(constant, pending.constant));
                let bytes =
                    prove(accesses.split_off(far), Anchor { constant, bytes: proven }, &mut self.proofs);
                if bytes > proven {
                    known.push(Anchor { constant, bytes });
                    self.added.push(terms.clone());
                }
            }
        }
    }

    /// Where paths meet, only what held before they parted is kept. `code` starts at the current instruction.
    fn follow_scopes(&mut self, code: &[Operator<'_>]) {
        use Operator::{Catch, CatchAll, Delegate, Else, End, Loop};
        if is_control(&code[0]) {
            self.machine.stack.clear();
        }
        if opens_scope(&code[0]) {
            let is_loop = matches!(code[0], Loop { .. });
            if is_loop {
                self.forget(scope_at(code).iter().filter_map(assigned_by));
            }
            self.scopes.push(Scope { is_loop, anchors_before: self.added.len(), assigned: BTreeSet::new() });
        } else if matches!(code[0], Else | Catch { .. } | CatchAll | End | Delegate { .. })
            && let Some(scope) = self.scopes.pop()
        {
            // No branch leads to the end of a loop.
            if !scope.is_loop {
                self.forget(scope.assigned.iter().copied());
                for terms in self.added.split_off(scope.anchors_before) {
                    self.anchors.get_mut(&terms).and_then(Vec::pop);
                }
            }
            if !closes_scope(&code[0]) {
                self.scopes.push(scope);
            } else if let Some(outer) = self.scopes.last_mut() {
                outer.assigned.extend(scope.assigned);
            }
        }
    }

    fn forget(&mut self, locals: impl Iterator<Item = u32>) {
        for local in locals {
            self.machine.locals.remove(&local);
        }
    }
}

/// Writes the proofs of one stretch's accesses near `anchor`. Returns how many bytes it has after them.
fn prove(mut accesses: Vec<Pending>, anchor: Anchor, proofs: &mut [Proof]) -> u64 {
    accesses.sort_by_key(|pending| pending.at);
    let shift = |pending: &Pending| (pending.constant - anchor.constant) as u32;
    let end = |pending: &Pending| u64::from(shift(pending)) + pending.access.end();
    let furthest_load = accesses.iter().filter(|pending| !pending.access.is_store()).map(end).max();
    let mut proven = anchor.bytes;
    // By the end of each store, how many came before it.
    let (mut stores, mut count) = (BTreeMap::<u64, usize>::new(), 0);
    for pending in &accesses {
        let is_spilled = stores.get(&end(pending)).is_some_and(|before| count - before > MOST_KEPT_VALUES);
        if pending.access.is_store() {
            stores.insert(end(pending), count);
            count += 1;
        }
        // A later store cannot vouch for it: a compiler drops a store of what was just loaded.
        let is_witness = Some(end(pending)) == furthest_load && end(pending) > proven;
        proofs[pending.at] = Proof { shift: shift(pending), is_covered: !is_witness && !is_spilled };
        if is_witness || pending.access.is_store() {
            proven = proven.max(end(pending));
        }
    }
    proven
}

/// The scope that `code` opens with, up to its end.
fn scope_at<'c, 'a>(code: &'c [Operator<'a>]) -> &'c [Operator<'a>] {
    let mut depth = 0;
    let end = code.iter().position(|operator| {
        depth += i32::from(opens_scope(operator)) - i32::from(closes_scope(operator));
        depth == 0
    });
    &code[..end.unwrap_or(code.len())]
}

fn assigned_by(operator: &Operator<'_>) -> Option<u32> {
    match operator {
        Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => Some(*local_index),
        _ => None,
    }
}

fn may_trap_or_grow(operator: &Operator<'_>) -> bool {
    use Operator::*;
    matches!(operator, I32DivS | I32DivU | I32RemS | I32RemU | I64DivS | I64DivU | I64RemS | I64RemU)
        || matches!(operator, I32TruncF32S | I32TruncF32U | I32TruncF64S | I32TruncF64U)
        || matches!(operator, I64TruncF32S | I64TruncF32U | I64TruncF64S | I64TruncF64U)
        || matches!(operator, MemoryGrow { .. } | MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. })
        || matches!(operator, TableGet { .. } | TableSet { .. } | TableFill { .. })
        || matches!(operator, TableCopy { .. } | TableInit { .. })
}
