//! Memory accesses as calls to helpers, with what can be proved of each. `docs/tuning.md` has the argument.

pub(super) mod access;
mod counted;
mod guarded;
mod machine;
mod proof;
mod sum;
mod writer;

use anyhow::Result;
use wasmparser::{
    MemoryType, Operator, TypeRef,
    ValType::{I32, I64},
};

use super::{
    declare_max_memory,
    parsed::Parsed,
    rebuild::Rebuild,
    writer::{Helper, Writer},
};
use access::{Access, AccessType, Bounds};
use counted::CountedLoop;
use proof::Proof;

const PAGE_BYTES: u64 = 1 << 16;
/// One page short of 4 GiB, so that an address in the memory plus less than a page cannot wrap.
const MOST_PAGES: u64 = (1 << 16) - 1;

const COPY: Helper = Helper { name: "copy", parameters: &[I32; 3], results: &[] };
const FILL: Helper = Helper { name: "fill", ..COPY };
const BYTES: Helper = Helper { name: "bytes", parameters: &[], results: &[I64] };
const RESIZED: Helper = Helper { name: "resized", parameters: &[I32], results: &[] };
/// Makes the compiler finish every earlier store. It may otherwise move a store, and so its trap, past a loop
/// that never ends.
const FENCE: Helper = Helper { name: "fence", parameters: &[], results: &[] };

/// The steps that can be left out.
#[derive(Debug, Clone, Copy)]
pub struct Streamlining {
    /// Move constant additions into offsets, and let the compiler optimise a load when a nearby access already checks
    /// the same bytes.
    pub proofs: bool,
    /// Check a counted loop's bounds once, before it starts.
    pub loops: bool,
}

/// A module that reaches its memory only through the helpers of `wasm2c-host/runtime/memory.h`.
#[derive(Debug)]
pub struct Streamlined {
    pub module: Vec<u8>,
    /// What the helper `bytes` must give until `resized` is called.
    pub initial_bytes: u64,
}

/// Replaces loads, stores, `memory.copy` and `memory.fill` with calls to imports from `import_module`.
///
/// The result traps whenever the module would, before any further call. What the memory holds after a trap
/// may differ, and it cannot grow into the last page of 4 GiB. `None` means that the module does not define
/// exactly one memory, 32-bit, unshared, with pages of 64 KiB.
pub fn streamline(module: &[u8], import_module: &str, steps: Streamlining) -> Result<Option<Streamlined>> {
    let parsed = Parsed::new(module)?;
    let Some(memory) = only_memory(&parsed) else { return Ok(None) };
    let initial_bytes = memory.initial * PAGE_BYTES;

    let mut helpers = vec![COPY, FILL, BYTES, RESIZED, FENCE];
    let has_vectors = parsed.has_operator(|operator| {
        Access::of(operator).is_some_and(|access| access.access_type == AccessType::V128)
    })?;
    helpers.extend(
        AccessType::ALL
            .into_iter()
            .filter(|&access_type| has_vectors || access_type != AccessType::V128)
            .flat_map(AccessType::helpers),
    );
    let mut rebuild = Rebuild::new(&parsed, import_module, &helpers);
    rebuild.rewrite_bodies(|_, _, code, writer| {
        rewrite(writer, code, initial_bytes, steps);
        Ok(())
    })?;
    let module = rebuild.finish()?;
    let most_pages = memory.maximum.unwrap_or(u64::MAX).min(MOST_PAGES);
    Ok(Some(Streamlined { module: declare_max_memory(&module, most_pages as u32)?, initial_bytes }))
}

/// Starts each loop with a call of the import `fence`, as [`streamline`] does, and changes nothing else.
pub fn fence_loops(module: &[u8], import_module: &str) -> Result<Vec<u8>> {
    let parsed = Parsed::new(module)?;
    let mut rebuild = Rebuild::new(&parsed, import_module, &[FENCE]);
    rebuild.rewrite_bodies(|_, _, code, writer| {
        for operator in code {
            writer.add([operator.clone()]);
            if matches!(operator, Operator::Loop { .. }) {
                writer.call(FENCE);
            }
        }
        Ok(())
    })?;
    rebuild.finish()
}

fn only_memory(parsed: &Parsed<'_>) -> Option<MemoryType> {
    let types = parsed.types.as_ref();
    let is_imported = parsed.imports.iter().any(|import| matches!(import.ty, TypeRef::Memory(_)));
    let memory = (types.memory_count() == 1 && !is_imported).then(|| types.memory_at(0))?;
    let is_plain = !memory.memory64 && !memory.shared && memory.page_size_log2.is_none();
    (is_plain && memory.initial <= MOST_PAGES).then_some(memory)
}

fn rewrite<'a>(writer: &mut Writer<'a>, code: &[Operator<'a>], initial_bytes: u64, steps: Streamlining) {
    let proofs = if steps.proofs {
        proof::of_function(code, initial_bytes)
    } else {
        vec![Proof::default(); code.len()]
    };
    let mut at = 0;
    while at < code.len() {
        let counted = steps.loops.then(|| CountedLoop::starting(&code[at..])).flatten();
        let end = at + counted.as_ref().map_or(1, CountedLoop::length);
        let as_it_is = |writer: &mut _| (at..end).for_each(|at| write(writer, &code[at], proofs[at]));
        match counted {
            Some(counted) => guarded::write(writer, &counted, as_it_is),
            None => as_it_is(writer),
        }
        at = end;
    }
}

fn write<'a>(writer: &mut Writer<'a>, operator: &Operator<'a>, proof: Proof) {
    if let Some(access) = Access::of(operator) {
        let offset = (access.memarg.offset + u64::from(proof.shift)).cast_signed();
        let lower = [Operator::I32Const { value: proof.shift.cast_signed() }, Operator::I32Sub];
        let lower = if proof.shift == 0 { &[][..] } else { &lower };
        let bounds = if proof.is_covered { Bounds::Covered } else { Bounds::Unknown };
        return writer.access(&access, bounds, lower, &[Operator::I64Const { value: offset }]);
    }
    match operator {
        Operator::MemoryCopy { .. } => writer.call(COPY),
        Operator::MemoryFill { .. } => writer.call(FILL),
        Operator::MemoryGrow { mem } => {
            writer.add([operator.clone(), Operator::MemorySize { mem: *mem }]);
            writer.call(RESIZED);
        }
        Operator::Loop { .. } => {
            writer.add([operator.clone()]);
            writer.call(FENCE);
        }
        _ => writer.add([operator.clone()]),
    }
}
