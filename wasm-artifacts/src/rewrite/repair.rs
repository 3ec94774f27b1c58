//! Rewrites that take out of a module whatever wasm2c would translate wrongly or not at all.
//!
//! Each keeps the module's meaning exactly. Some call imports from [`IMPORT_MODULE`], which the headers in
//! `wasm2c-host/runtime/repair` define. `docs/wasm2c.md` lists the faults that they work around.

mod data;
mod exceptions;
mod exports;
mod flatten;
mod memory64;
mod simd;
mod tail_calls;
#[cfg(test)]
mod tests;
mod tidy;

use anyhow::Result;

use super::parsed::{Parsed, checked};
pub use data::{DataFile, MEMORY_EXPORT};
pub use exports::number_exports;
pub use tidy::tidy;

pub const IMPORT_MODULE: &str = "repair";
/// The name of the one repair that makes code markedly slower.
pub const FLATTEN: &str = "flatten";

/// When data segments are moved from the module into a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MoveData {
    /// Only if the segments are large enough to slow the C compiler.
    IfLarge,
    Always,
    Never,
}

#[derive(Debug, Default)]
pub struct Repaired {
    pub module: Vec<u8>,
    /// The name of each repair that the module needed.
    pub repairs: Vec<&'static str>,
    /// The size of the largest exception's payload, if the module uses exceptions.
    pub payload_bytes: Option<u32>,
    pub data: Option<DataFile>,
}

/// Takes a module that `tidy` returned. It must use neither typed function references nor GC.
pub fn repair(module: Vec<u8>, move_data: MoveData) -> Result<Repaired> {
    let mut repaired = Repaired { module, ..Repaired::default() };
    let (mut payload_bytes, mut data) = (None, None);
    // Exceptions come first: a tail call then never stands within a handler's reach.
    repaired.apply("lower-exceptions", |parsed| Ok(keep(exceptions::lower(parsed)?, &mut payload_bytes)))?;
    repaired.apply("lower-tail-calls", tail_calls::lower)?;
    repaired.apply("exact-simd", simd::replace_faulty)?;
    repaired.apply("check-memory64", memory64::add_checks)?;
    repaired.apply("data-file", |parsed| Ok(keep(data::move_out(parsed, move_data)?, &mut data)))?;
    // Last, because the others add blocks.
    repaired.apply(FLATTEN, flatten::flatten)?;
    Ok(Repaired { module: checked(repaired.module)?, payload_bytes, data, ..repaired })
}

impl Repaired {
    fn apply(
        &mut self,
        name: &'static str,
        repair: impl FnOnce(&Parsed<'_>) -> Result<Option<Vec<u8>>>,
    ) -> Result<()> {
        if let Some(module) = repair(&Parsed::new(&self.module)?)? {
            self.module = module;
            self.repairs.push(name);
        }
        Ok(())
    }
}

/// Sets aside what a repair made besides the module.
fn keep<T>(outcome: Option<(Vec<u8>, T)>, kept: &mut Option<T>) -> Option<Vec<u8>> {
    let module;
    (module, *kept) = outcome.unzip();
    module
}
