//! A declared limit on a module's memory.

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::{MemorySection, MemoryType, Module, RawSection};
use wasmparser::{Parser, Payload};

/// All that a 32-bit memory can address.
const MOST_PAGES: u32 = 65536;

/// Sets the maximum size of the one memory that `module` defines. Other sections are copied as they are.
///
/// # Errors
///
/// `pages` is below the memory's initial size or above 65536, or `module` is not a core module that
/// defines exactly one memory.
pub fn declare_max_memory(module: &[u8], pages: u32) -> Result<Vec<u8>> {
    ensure!(
        pages <= MOST_PAGES,
        "a maximum memory of {pages} pages is too large; choose at most {MOST_PAGES}"
    );
    ensure!(
        Parser::is_core_wasm(module),
        "only a core module in the binary format can be given a maximum memory"
    );
    let mut rewritten = Module::new();
    let mut has_memory = false;
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload.context("the module is malformed")?;
        if let Payload::MemorySection(memories) = payload {
            let memories = memories.into_iter().collect::<Result<Vec<_>, _>>()?;
            let [memory] = memories[..] else {
                bail!(
                    "the module defines {} memories; a maximum can be declared for only one",
                    memories.len()
                );
            };
            ensure!(
                u64::from(pages) >= memory.initial,
                "a maximum memory of {pages} pages is below the module's initial size; choose at least {}",
                memory.initial
            );
            let limited = MemoryType { maximum: Some(pages.into()), ..memory.into() };
            rewritten.section(MemorySection::new().memory(limited));
            has_memory = true;
        } else if let Some((id, range)) = payload.as_section() {
            let data =
                module.get(range.start as usize..range.end as usize).context("the module is cut short")?;
            rewritten.section(&RawSection { id, data });
        }
    }
    ensure!(has_memory, "the module defines no memory; an imported one gets its maximum from the host");
    Ok(rewritten.finish())
}
