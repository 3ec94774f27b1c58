//! Loops whose number of rounds, and whose addresses, can be worked out before they start.

use std::collections::BTreeMap;

use wasmparser::{BlockType, Operator};

use super::{
    PAGE_BYTES,
    access::{Access, AccessType},
    machine::{Machine, is_control},
    sum::{Atom, Sum, signed_half},
};

/// A loop is written twice, and its checks must cost less than they save.
const MOST_INSTRUCTIONS: usize = 500;
const MOST_STREAMS: usize = 6;
const MOST_PINNED: usize = 4;

/// `loop`, straight-line code, `br_if 0` and `end`.
pub(super) struct CountedLoop<'c, 'a> {
    /// The straight-line code, which leaves the condition on the stack.
    pub(super) body: &'c [Operator<'a>],
    pub(super) exit: Exit,
    /// The loads that can be hoisted, in an order in which each address depends only on earlier ones.
    pub(super) pinned: Vec<Pinned>,
    pub(super) streams: Vec<Stream>,
    /// The role of each access, by its instruction's index. An access with no role is a load whose address is
    /// unknown.
    pub(super) roles: BTreeMap<usize, Role>,
}

/// The loop goes on while `left` and `right` compare so. They come `step` closer in each round.
pub(super) struct Exit {
    pub(super) comparison: Operator<'static>,
    pub(super) is_wide: bool,
    pub(super) left: Sum,
    pub(super) right: Sum,
    /// How far apart they are at the end of the first round.
    pub(super) distance: Sum,
    pub(super) step: u64,
}

/// A load from one place in every round, which a compiler cannot hoist because a store might change it.
pub(super) struct Pinned {
    pub(super) atom: Atom,
    pub(super) address: Sum,
    pub(super) access: Access,
}

/// Accesses that move together, and lie within `bytes` of `start` in the first round.
pub(super) struct Stream {
    pub(super) start: Sum,
    pub(super) stride: i64,
    pub(super) bytes: u64,
    /// Where the first of its stores begins, and the last ends.
    pub(super) written: Option<(u64, u64)>,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    Pinned(usize),
    /// The index of the access's stream, and its offset in bytes from that stream's start.
    Streamed(usize, u64),
}

struct Seen {
    at: usize,
    access: Access,
    address: Sum,
}

impl<'c, 'a> CountedLoop<'c, 'a> {
    /// The loop that `code` opens with, if it is one that can be counted.
    pub(super) fn starting(code: &'c [Operator<'a>]) -> Option<Self> {
        let [Operator::Loop { blockty: BlockType::Empty }, rest @ ..] = code else { return None };
        let (body, after) = rest.split_at(rest.iter().take(MOST_INSTRUCTIONS).position(is_control)?);
        let [Operator::BrIf { relative_depth: 0 }, Operator::End, ..] = after else { return None };
        let is_sized = |operator: &Operator<'_>| {
            matches!(operator, Operator::MemoryGrow { .. } | Operator::MemoryInit { .. })
                || matches!(operator, Operator::MemoryCopy { .. } | Operator::MemoryFill { .. })
        };
        if body.iter().any(is_sized) {
            return None;
        }

        let mut steps = Steps::of(body);
        let (mut machine, mut pinned, mut roles) =
            (Machine::default(), Vec::<Pinned>::new(), BTreeMap::new());
        let (mut others, mut exit) = (Vec::new(), None);
        let (test_at, comparison, is_wide) = test_of(body)?;
        for (at, operator) in body.iter().enumerate() {
            if at == test_at {
                exit = Exit::new(comparison.clone(), is_wide, &operands(&machine, operator)?, &steps);
            }
            let Some((access, address)) = machine.step(at, operator) else { continue };
            if !steps.is_pinned(operator, &access, &address) {
                others.push(Seen { at, access, address });
                continue;
            }
            let is_same = |other: &Pinned| {
                other.address == address
                    && (other.access.memarg.offset, other.access.access_type)
                        == (access.memarg.offset, access.access_type)
            };
            let index = pinned.iter().position(is_same).unwrap_or_else(|| {
                pinned.push(Pinned { atom: Atom::Made { at, nth: 0 }, address: address.clone(), access });
                pinned.len() - 1
            });
            *machine.stack.last_mut()? = Sum::atom(pinned[index].atom);
            steps.by_atom.insert(pinned[index].atom, 0);
            roles.insert(at, Role::Pinned(index));
        }
        if test_at == body.len() {
            exit = Exit::new(comparison, is_wide, &[machine.stack.pop()?, Sum::default()], &steps);
        }

        // The checked copy of a loop is faster because the compiler may optimise or hoist its loads. A loop with no
        // load would only pay for the checks.
        let has_load = !pinned.is_empty() || others.iter().any(|seen| !seen.access.is_store());
        let streams = streams(others, &steps, &mut roles)?;
        let is_worthwhile = has_load && streams.iter().any(|stream| stream.stride != 0);
        let is_small = streams.len() <= MOST_STREAMS && pinned.len() <= MOST_PINNED;
        (is_worthwhile && is_small).then_some(Self { body, exit: exit?, pinned, streams, roles })
    }

    /// In instructions, from `loop` to `end`.
    pub(super) fn length(&self) -> usize {
        self.body.len() + 3
    }
}

/// Where the condition's operands are on the stack, how they are compared, and whether they have 64 bits.
fn test_of(body: &[Operator<'_>]) -> Option<(usize, Operator<'static>, bool)> {
    use Operator::*;
    let last = body.len().checked_sub(1)?;
    Some(match body {
        [.., I64Eqz, I32Eqz] => (last - 1, I64Ne, true),
        [.., I32Ne] => (last, I32Ne, false),
        [.., I32LtU] => (last, I32LtU, false),
        [.., I32LtS] => (last, I32LtS, false),
        [.., I32GtU] => (last, I32GtU, false),
        [.., I32GtS] => (last, I32GtS, false),
        [.., I64Ne] => (last, I64Ne, true),
        [.., I64LtU] => (last, I64LtU, true),
        [.., I64LtS] => (last, I64LtS, true),
        [.., I64GtU] => (last, I64GtU, true),
        [.., I64GtS] => (last, I64GtS, true),
        _ => (body.len(), I32Ne, false),
    })
}

fn operands(machine: &Machine, test: &Operator<'_>) -> Option<[Sum; 2]> {
    match test {
        Operator::I64Eqz => Some([machine.stack.last()?.clone(), Sum::default()]),
        _ => machine.stack.last_chunk().cloned(),
    }
}

impl Exit {
    fn new(
        comparison: Operator<'static>,
        is_wide: bool,
        [left, right]: &[Sum; 2],
        steps: &Steps,
    ) -> Option<Self> {
        use Operator::{I32GtS, I32GtU, I32Ne, I64GtS, I64GtU, I64Ne};
        let signed = |step: u64| if is_wide { step.cast_signed() } else { signed_half(step) };
        let (left_step, right_step) = (signed(steps.of_sum(left)?), signed(steps.of_sum(right)?));
        // If one side of the comparison is constant, the other reaches it before it can wrap around.
        let closing = (left_step == 0 || right_step == 0).then(|| left_step.checked_sub(right_step))??;
        let is_left_above = match comparison {
            I32Ne | I64Ne => closing < 0,
            _ => matches!(comparison, I32GtS | I32GtU | I64GtS | I64GtU),
        };
        let distance = if is_left_above { left.clone().minus(right) } else { right.clone().minus(left) };
        let (left, right, step) = (left.clone(), right.clone(), closing.unsigned_abs());
        (closing != 0 && is_left_above == (closing < 0)).then_some(Self {
            comparison,
            is_wide,
            left,
            right,
            distance,
            step,
        })
    }
}

/// What a first look at the body shows.
struct Steps {
    /// How much an atom grows from one round to the next, where that is a constant.
    by_atom: BTreeMap<Atom, u64>,
    stores: Vec<Seen>,
}

impl Steps {
    fn of(body: &[Operator<'_>]) -> Self {
        let mut machine = Machine::default();
        let seen = body.iter().enumerate().filter_map(|(at, operator)| {
            machine.step(at, operator).map(|(access, address)| Seen { at, access, address })
        });
        let stores = seen.filter(|seen| seen.access.is_store()).collect();
        let by_atom = body.iter().enumerate().filter_map(|(at, operator)| {
            let Operator::LocalGet { local_index: index } = *operator else { return None };
            let atom = Atom::Local { index, at };
            Some((atom, machine.locals.get(&index)?.clone().minus(&Sum::atom(atom)).as_constant()?))
        });
        Self { by_atom: by_atom.collect(), stores }
    }

    fn of_sum(&self, sum: &Sum) -> Option<u64> {
        sum.terms.iter().try_fold(0_u64, |total, (atom, multiple)| {
            Some(total.wrapping_add(self.by_atom.get(atom)?.wrapping_mul(*multiple)))
        })
    }

    fn stride(&self, address: &Sum) -> Option<i64> {
        self.of_sum(address).map(signed_half)
    }

    /// A load that the loop plainly overwrites would only ever fail its check.
    fn is_pinned(&self, operator: &Operator<'_>, load: &Access, address: &Sum) -> bool {
        let span = |access: &Access, address: &Sum| {
            [access.memarg.offset, access.end()]
                .map(|bytes| signed_half(address.constant) + bytes.cast_signed())
        };
        let [start, end] = span(load, address);
        let overlaps = |store: &Seen| {
            let [store_start, store_end] = span(&store.access, &store.address);
            store.address.terms == address.terms && store_start < end && start < store_end
        };
        matches!(operator, Operator::I32Load { .. } | Operator::I64Load { .. })
            && self.stride(address) == Some(0)
            && !self.stores.iter().any(overlaps)
    }
}

/// `None` if a store might go anywhere.
fn streams(mut accesses: Vec<Seen>, steps: &Steps, roles: &mut BTreeMap<usize, Role>) -> Option<Vec<Stream>> {
    accesses.sort_by_key(|seen| signed_half(seen.address.constant));
    let mut streams: Vec<Stream> = Vec::new();
    for Seen { at, access, address } in accesses {
        let Some(stride) = steps.stride(&address) else {
            if access.is_store() {
                return None;
            }
            continue;
        };
        let past = |stream: &Stream| address.clone().minus(&stream.start).as_constant();
        let near = streams.iter().position(|stream| past(stream).is_some_and(|past| past < PAGE_BYTES));
        let index = near.unwrap_or_else(|| {
            streams.push(Stream { start: address.clone(), stride, bytes: 0, written: None });
            streams.len() - 1
        });
        let stream = &mut streams[index];
        let (start, end) = (past(stream)? + access.memarg.offset, past(stream)? + access.end());
        stream.bytes = stream.bytes.max(end);
        if access.is_store() {
            stream.written =
                Some(stream.written.map_or((start, end), |(low, high)| (low.min(start), high.max(end))));
        }
        roles.insert(at, Role::Streamed(index, start));
    }
    Some(streams)
}

impl Pinned {
    pub(super) fn is_wide(&self) -> bool {
        self.access.access_type == AccessType::U64
    }
}
