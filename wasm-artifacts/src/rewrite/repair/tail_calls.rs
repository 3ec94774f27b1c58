//! Tail calls as returns to a trampoline: a loop that makes each call after the previous one has returned.
//!
//! A tail call leaves its arguments in globals, and the number of its target in the global `next`. If the
//! trampoline called this function, the function then returns to it. Otherwise it starts a trampoline.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use wasmparser::{BlockType, FuncType, Operator, Operator::*, ValType};

use crate::rewrite::{parsed::Parsed, rebuild::Rebuild, writer::Writer};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Function(u32),
    Indirect { type_index: u32, table_index: u32 },
}

impl Target {
    fn of(operator: &Operator<'_>) -> Option<Self> {
        match *operator {
            ReturnCall { function_index } => Some(Self::Function(function_index)),
            ReturnCallIndirect { type_index, table_index } => {
                Some(Self::Indirect { type_index, table_index })
            }
            _ => None,
        }
    }

    fn plain_call(self) -> Operator<'static> {
        match self {
            Self::Function(function_index) => Call { function_index },
            Self::Indirect { type_index, table_index } => CallIndirect { type_index, table_index },
        }
    }

    fn operands(self, parsed: &Parsed<'_>) -> Vec<ValType> {
        match self {
            Self::Function(function) => parsed.signature(function).params().to_vec(),
            Self::Indirect { type_index, table_index } => {
                let index = parsed.types.as_ref().table_at(table_index).index_type();
                [parsed.function_type(type_index).params(), &[index]].concat()
            }
        }
    }
}

/// There is one trampoline for each list of result types, because a tail call's target has the same results as its
/// caller.
struct Trampoline {
    results: Vec<ValType>,
    /// The functions that this trampoline can call, each with the globals that hold its operands. They are numbered
    /// from 1.
    targets: Vec<(Target, Vec<u32>)>,
    numbers: HashMap<Target, usize>,
}

struct Lowering<'p> {
    parsed: &'p Parsed<'p>,
    /// The functions that hold a tail call.
    tail_callers: HashSet<u32>,
    trampolines: Vec<Trampoline>,
    /// The globals for operands, by their type and place.
    operands: HashMap<(ValType, usize), u32>,
    next: u32,
    /// The global that is set from a trampoline's call until the callee's first instruction.
    from_trampoline: u32,
}

pub(super) fn lower(parsed: &Parsed<'_>) -> Result<Option<Vec<u8>>> {
    let (mut tail_callers, mut indirect_types) = (HashSet::new(), HashSet::new());
    parsed.visit_operators(|function, operator| {
        tail_callers.extend(Target::of(operator).map(|_| function));
        if let ReturnCallIndirect { type_index, .. } = *operator {
            indirect_types.insert(parsed.function_type(type_index));
        }
    })?;
    if tail_callers.is_empty() {
        return Ok(None);
    }
    let mut rebuild = Rebuild::new(parsed, "", &[]);
    let (next, from_trampoline) = (rebuild.add_global(ValType::I32), rebuild.add_global(ValType::I32));
    let mut lowering = Lowering {
        parsed,
        tail_callers,
        trampolines: Vec::new(),
        operands: HashMap::new(),
        next,
        from_trampoline,
    };
    rebuild.rewrite_bodies(|rebuild, function, code, writer| {
        if lowering.tail_callers.contains(&function) {
            lowering.tail_caller(rebuild, parsed.signature(function).results(), code, writer);
            return Ok(());
        }
        // What this function calls must not take itself for the trampoline's callee.
        if indirect_types.contains(parsed.signature(function)) {
            writer.add(set(from_trampoline, 0));
        }
        writer.add(code.iter().cloned());
        Ok(())
    })?;
    for trampoline in &lowering.trampolines {
        let signature = FuncType::new([], trampoline.results.iter().copied());
        rebuild.add_function(&signature, |writer| lowering.trampoline(trampoline, writer))?;
    }
    // A trap may have left them set, and a host may call again after a trap.
    rebuild.wrap_entry_points(|writer, call| {
        writer.add(set(next, 0).into_iter().chain(set(from_trampoline, 0)).chain(call));
    })?;
    rebuild.finish().map(Some)
}

impl<'p> Lowering<'p> {
    fn tail_caller(
        &mut self,
        rebuild: &mut Rebuild<'p>,
        results: &[ValType],
        code: &[Operator<'p>],
        writer: &mut Writer<'p>,
    ) {
        let has_trampoline = writer.add_local(ValType::I32);
        writer.add([
            GlobalGet { global_index: self.from_trampoline },
            LocalSet { local_index: has_trampoline },
        ]);
        writer.add(set(self.from_trampoline, 0));
        for operator in code {
            match Target::of(operator) {
                None => writer.add([operator.clone()]),
                // The chain of tail calls ends there, so a plain call cannot fill the stack.
                Some(target @ Target::Function(callee)) if !self.tail_callers.contains(&callee) => {
                    writer.add([target.plain_call(), Return]);
                }
                Some(target) => {
                    let (trampoline, number) = self.register(rebuild, results, target);
                    let (_, operands) = &self.trampolines[trampoline].targets[number - 1];
                    writer.add(operands.iter().rev().map(|&global_index| GlobalSet { global_index }));
                    writer.add(set(self.next, number as i32));
                    writer.add([LocalGet { local_index: has_trampoline }, If { blockty: BlockType::Empty }]);
                    writer.push_zeros(results);
                    let function_index = rebuild.next_function() + trampoline as u32;
                    writer.add([Return, End, Call { function_index }, Return]);
                }
            }
        }
    }

    /// Returns the place of the target's trampoline, and the target's number in it.
    fn register(&mut self, rebuild: &mut Rebuild<'p>, results: &[ValType], target: Target) -> (usize, usize) {
        let place = self.trampolines.iter().position(|known| known.results == results).unwrap_or_else(|| {
            self.trampolines.push(Trampoline {
                results: results.to_vec(),
                targets: Vec::new(),
                numbers: HashMap::new(),
            });
            self.trampolines.len() - 1
        });
        let Trampoline { targets, numbers, .. } = &mut self.trampolines[place];
        let number = *numbers.entry(target).or_insert_with(|| {
            let operands = target.operands(self.parsed).into_iter().enumerate();
            let globals = operands
                .map(|(at, ty)| *self.operands.entry((ty, at)).or_insert_with(|| rebuild.add_global(ty)));
            targets.push((target, globals.collect()));
            targets.len()
        });
        (place, number)
    }

    /// `loop`, a block for each target around a `br_table`, and then each target's call.
    fn trampoline(&self, trampoline: &Trampoline, writer: &mut Writer<'p>) {
        let count = trampoline.targets.len() as u32;
        writer.add([Loop { blockty: BlockType::Empty }]);
        writer.add((0..count).map(|_| Block { blockty: BlockType::Empty }));
        writer.add([GlobalGet { global_index: self.next }, I32Const { value: 1 }, I32Sub]);
        writer.add(set(self.next, 0).into_iter().chain(set(self.from_trampoline, 1)));
        writer.branch_table((0..count - 1).collect(), count - 1);
        for ((target, operands), relative_depth) in trampoline.targets.iter().zip((0..count).rev()) {
            writer.add([End]);
            writer.add(operands.iter().map(|&global_index| GlobalGet { global_index }));
            // An import in a table does not clear the flag.
            writer.add([target.plain_call()].into_iter().chain(set(self.from_trampoline, 0)));
            writer.add([GlobalGet { global_index: self.next }, BrIf { relative_depth }, Return]);
        }
        writer.add([End, Unreachable]);
    }
}

fn set(global_index: u32, value: i32) -> [Operator<'static>; 2] {
    [I32Const { value }, GlobalSet { global_index }]
}
