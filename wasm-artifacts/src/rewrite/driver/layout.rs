//! What a loader would decide for a library: the values of its imported globals, and the room that it needs.
//!
//! The names are those of WebAssembly's dynamic linking, which Emscripten's main and side modules use.

use anyhow::{Result, ensure};
use wasmparser::{Dylink0Subsection, ExternalKind, KnownCustom, MemInfo, Operator, Payload, TypeRef};

use super::function;
use crate::rewrite::parsed::{Parsed, parser};

const PAGE_BYTES: u64 = 1 << 16;
/// Emscripten's own choice, which keeps data away from the null pointer.
const MEMORY_BASE: u64 = 1024;
const STACK_BYTES: u64 = 5 << 20;

#[derive(Default)]
pub(super) struct Layout {
    /// The memory that calls and WASI use.
    pub(super) memory: u32,
    pub(super) least_pages: u64,
    /// Of each imported global.
    pub(super) values: Vec<u64>,
    /// The functions whose addresses are imported. They lie in the first table, from `first_slot`.
    pub(super) slots: Vec<u32>,
    pub(super) first_slot: u64,
    pub(super) notes: Vec<String>,
}

impl Layout {
    pub(super) fn new(library: &Parsed<'_>) -> Result<Self> {
        let types = library.types.as_ref();
        let exported = |name: &str, kind| {
            library
                .exports
                .iter()
                .find(|export| export.name == name && export.kind == kind)
                .map(|one| one.index)
        };
        let memory = exported("memory", ExternalKind::Memory).unwrap_or(0);
        let memory_type = (types.memory_count() > 0).then(|| types.memory_at(memory));
        ensure!(
            memory_type.is_none_or(|ty| !ty.memory64 && ty.page_size_log2.is_none_or(|log| log == 16)),
            "WASI preview 1 needs a 32-bit memory with pages of 64 KiB; build the module for wasm32"
        );
        let (needs, constants) = read(library)?;
        let data_end = match needs {
            Some(needs) => MEMORY_BASE + u64::from(needs.memory_size),
            None => memory_type.map_or(0, |ty| ty.initial * PAGE_BYTES),
        };
        let stack_low = data_end.next_multiple_of(16);
        let stack_high = stack_low + STACK_BYTES;
        let table_base = u64::from(needs.is_some());
        let first_slot = table_base + needs.map_or(0, |needs| needs.table_size.into());
        // The driver borrows a few bytes of the first page.
        let least_pages = data_end.div_ceil(PAGE_BYTES).max(1);
        let mut layout = Self { memory, least_pages, first_slot, ..Self::default() };

        let globals =
            Vec::from_iter(library.imports.iter().filter(|one| matches!(one.ty, TypeRef::Global(_))));
        let mut unknown = Vec::new();
        for import in &globals {
            let value = match (import.module, import.name) {
                (_, "__memory_base" | "memoryBase") => Some(MEMORY_BASE),
                (_, "__table_base" | "tableBase") => Some(table_base),
                (_, "__stack_low") => Some(stack_low),
                (_, "__stack_pointer" | "__stack_high" | "__heap_base") => {
                    layout.least_pages = stack_high.div_ceil(PAGE_BYTES);
                    Some(stack_high)
                }
                ("GOT.mem", name) => exported(name, ExternalKind::Global)
                    .and_then(|global| *constants.get((global as usize).checked_sub(globals.len())?)?)
                    .map(|offset| MEMORY_BASE + u64::from(offset)),
                ("GOT.func", name) => {
                    function(library, name).filter(|_| types.table_count() > 0).map(|index| {
                        layout.slots.push(index);
                        first_slot + layout.slots.len() as u64 - 1
                    })
                }
                _ => None,
            };
            unknown.extend(value.is_none().then(|| format!("{}.{}", import.module, import.name)));
            layout.values.push(value.unwrap_or(0));
        }
        if !unknown.is_empty() {
            layout.notes.push(format!("These imported globals are zero here: {}.", unknown.join(", ")));
        }
        Ok(layout)
    }
}

/// The room that a relocatable module asks for, and the value of each defined global that is a plain `i32`.
fn read(library: &Parsed<'_>) -> Result<(Option<MemInfo>, Vec<Option<u32>>)> {
    let (mut needs, mut constants) = (None, Vec::new());
    for payload in parser().parse_all(library.bytes) {
        match payload? {
            Payload::CustomSection(section) => match section.as_known() {
                KnownCustom::Dylink0(subsections) => {
                    for subsection in subsections {
                        if let Dylink0Subsection::MemInfo(info) = subsection? {
                            needs = Some(info);
                        }
                    }
                }
                // The older section starts with the same four numbers.
                _ if section.name() == "dylink" => {
                    let mut reader = wasmparser::BinaryReader::new(section.data(), 0);
                    needs = Some(MemInfo {
                        memory_size: reader.read_var_u32()?,
                        memory_alignment: reader.read_var_u32()?,
                        table_size: reader.read_var_u32()?,
                        table_alignment: reader.read_var_u32()?,
                    });
                }
                _ => {}
            },
            Payload::GlobalSection(globals) => {
                for global in globals {
                    constants.push(match global?.init_expr.get_operators_reader().read()? {
                        Operator::I32Const { value } => Some(value.cast_unsigned()),
                        _ => None,
                    });
                }
            }
            _ => {}
        }
    }
    Ok((needs, constants))
}
