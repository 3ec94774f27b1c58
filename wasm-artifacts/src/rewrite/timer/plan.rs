//! Whether a module can be timed, and the index that each function gets.

use anyhow::{Context, Result, bail, ensure};
use wasmparser::{
    ExternalKind, Import,
    ValType::{self, I32, I64},
};

use super::hooks;
use crate::rewrite::parsed::Parsed;

pub(super) const WASI: &str = "wasi_snapshot_preview1";
pub(super) const BENCH: &str = "bench";
const BORROWED_BYTES: u64 = 136;

/// An import's module, name, parameters and results.
type Signature = (&'static str, &'static str, &'static [ValType], &'static [ValType]);

/// The first imports of `runtime.wat`, which a guest gains if it lacks them.
const NEEDED: [Signature; 2] =
    [(WASI, "clock_time_get", &[I32, I64, I32], &[I32]), (WASI, "fd_write", &[I32; 4], &[I32])];
/// The first functions of `runtime.wat`, which every guest gains.
const COMMON: [&str; 11] = [
    "nothing",
    "now",
    "put_number",
    "write_mark",
    "borrow_and_write",
    "silence",
    "count",
    "count_file_call",
    "note_refusal",
    "finish",
    "start",
];
/// The guest's imports that the remaining functions of `runtime.wat` replace. The WASI functions among them are that
/// file's next imports.
const HOOKED: [Signature; 9] = [
    (BENCH, "start", &[], &[]),
    (BENCH, "end", &[], &[]),
    (WASI, "proc_exit", &[I32], &[]),
    (WASI, "fd_close", &[I32], &[I32]),
    (WASI, "fd_renumber", &[I32, I32], &[I32]),
    (WASI, "fd_seek", &[I32, I64, I32, I32], &[I32]),
    (WASI, "fd_pread", &[I32, I32, I32, I64, I32], &[I32]),
    (WASI, "fd_filestat_get", &[I32, I32], &[I32]),
    (WASI, "poll_oneoff", &[I32; 4], &[I32]),
];

pub(super) struct Plan {
    /// The timer's code for this guest, in the text format.
    pub(super) text: String,
    /// The new index of each of the guest's functions, unless it is gone.
    moved: Vec<Option<u32>>,
    /// For each of the guest's functions, the index that replaces it wherever the guest refers to it.
    callees: Vec<u32>,
    /// The new index of each of the runtime's functions, unless this guest has no use for it.
    pub(super) runtime: Vec<Option<u32>>,
    /// The name of each import to add, and the index of its type in the runtime.
    pub(super) added_imports: Vec<(&'static str, u32)>,
    pub(super) added_names: Vec<(u32, String)>,
    pub(super) guest_start: u32,
    pub(super) timed_start: u32,
    /// A function that does nothing.
    pub(super) nothing: u32,
    /// The memory that the guest exports for WASI, if it does.
    pub(super) memory: Option<u32>,
}

impl Plan {
    pub(super) fn new(guest: &Parsed<'_>) -> Result<Self> {
        let guest_start = entry_point(guest)?;
        let memory = wasi_memory(guest)?;
        let imports: Vec<_> = guest.imported_functions().collect();
        let mut count = 0;
        let mut next = || {
            count += 1;
            count - 1
        };
        let mut added_names = Vec::new();
        let mut name = |index: u32, name: &str| {
            added_names.push((index, format!("wasmgap_timer.{name}")));
            index
        };

        let written = hooks::of(guest)?;
        let mut moved = Vec::new();
        for (index, import) in imports.iter().enumerate() {
            let has_stand_in = written.iter().any(|hook| hook.import == index && hook.declaration.is_none());
            moved.push(if has_stand_in || marks_region(import) { None } else { Some(next()) });
        }
        let passed_on = written.iter().filter(|hook| hook.declaration.is_some());
        let mut runtime = Vec::from_iter(passed_on.map(|hook| moved[hook.import]));
        let mut added_imports = Vec::new();
        for (ty, needed) in (0..).zip(&NEEDED) {
            runtime.push(match find(guest, needed)?.first() {
                Some(&index) => moved[index],
                None => {
                    added_imports.push((needed.1, ty));
                    Some(name(next(), needed.1))
                }
            });
        }
        moved.extend(guest.bodies().map(|_| Some(next())));
        let common = COMMON.map(|function| name(next(), function));

        let mut callees = moved.clone();
        let mut hooks = Vec::new();
        for hooked in &HOOKED {
            let found = find(guest, hooked)?;
            let hook = (!found.is_empty()).then(|| name(next(), &format!("on_{}", hooked.1)));
            found.iter().for_each(|&index| callees[index] = hook);
            hooks.push(hook);
            if hooked.0 == WASI {
                runtime.push(found.first().and_then(|&index| moved[index]));
            }
        }
        for hook in &written {
            callees[hook.import] = Some(name(next(), &hook.name));
            hooks.push(callees[hook.import]);
        }
        let [nothing, .., timed_start] = common;
        runtime.push(guest.start.map_or(Some(nothing), |function| callees[function as usize]));
        runtime.push(moved[guest_start as usize]);
        runtime.extend(common.map(Some).into_iter().chain(hooks));
        let callees = callees.into_iter().collect::<Option<_>>().expect("what is gone has a hook");
        Ok(Self {
            text: hooks::with_runtime(&written),
            moved,
            callees,
            runtime,
            added_imports,
            added_names,
            guest_start,
            timed_start,
            nothing,
            memory,
        })
    }

    pub(super) fn moved(&self, function: u32) -> Option<u32> {
        *self.moved.get(function as usize)?
    }

    pub(super) fn callee(&self, function: u32) -> u32 {
        self.callees[function as usize]
    }
}

fn marks_region(import: &Import<'_>) -> bool {
    import.module == BENCH && matches!(import.name, "start" | "end")
}

/// The indices of the functions imported under this name, of which there may be several.
fn find(guest: &Parsed<'_>, &(module, name, params, results): &Signature) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for (index, import) in guest.imported_functions().enumerate() {
        if (import.module, import.name) == (module, name) {
            let ty = guest.signature(index as u32);
            ensure!(
                (ty.params(), ty.results()) == (params, results),
                "the module imports {module}.{name} as {ty}; declare it as {}",
                wasmparser::FuncType::new(params.iter().copied(), results.iter().copied())
            );
            found.push(index);
        }
    }
    Ok(found)
}

fn entry_point(guest: &Parsed<'_>) -> Result<u32> {
    let start = (guest.exports.iter())
        .find(|export| export.name == "_start" && export.kind == ExternalKind::Func)
        .context("the module exports no `_start` function; build it as a WASI command, with a `main`")?;
    let ty = guest.signature(start.index);
    ensure!(
        ty.params().is_empty() && ty.results().is_empty(),
        "the module's `_start` is {ty}; a WASI command's takes and returns nothing"
    );
    ensure!(
        start.index >= guest.first_defined(),
        "the module's `_start` is an import; define it in the module"
    );
    Ok(start.index)
}

/// Checks the memory that WASI will use: the one exported as `memory`, or else the first.
fn wasi_memory(guest: &Parsed<'_>) -> Result<Option<u32>> {
    let exported = match guest.exports.iter().find(|export| export.name == "memory") {
        Some(export) if export.kind == ExternalKind::Memory => Some(export.index),
        Some(_) => bail!("the module's export `memory` is not a memory, as WASI needs it to be; rename it"),
        None => None,
    };
    let types = guest.types.as_ref();
    if types.memory_count() > 0 {
        let memory = types.memory_at(exported.unwrap_or(0));
        ensure!(
            !memory.memory64,
            "the module's memory is 64-bit, and WASI preview 1 is not; build for wasm32"
        );
        ensure!(
            memory.initial << memory.page_size_log2.unwrap_or(16) >= BORROWED_BYTES,
            "the module's memory starts with no room to read the clock into; give it a page of 64 KiB"
        );
        ensure!(
            !memory.shared || guest.imported_functions().all(|import| import.name != "thread-spawn"),
            "the module starts threads, which would see the timer use their memory; build it without threads"
        );
    }
    Ok(exported)
}
