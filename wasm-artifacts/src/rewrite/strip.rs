//! Leaving out custom sections.

use anyhow::{Context, Result};
use wasm_encoder::{Module, RawSection};
use wasmparser::Payload;

use super::parsed::parser;

/// `module` without the custom sections whose names `is_dropped` picks.
///
/// # Errors
///
/// `module` is malformed.
pub fn without_custom_sections(module: &[u8], is_dropped: impl Fn(&str) -> bool) -> Result<Vec<u8>> {
    let mut stripped = Module::new();
    for payload in parser().parse_all(module) {
        let payload = payload?;
        let is_kept = !matches!(&payload, Payload::CustomSection(section) if is_dropped(section.name()));
        if let Some((id, range)) = payload.as_section().filter(|_| is_kept) {
            let data = module.get(range.start as usize..range.end as usize);
            stripped.section(&RawSection { id, data: data.context("the module is cut short")? });
        }
    }
    Ok(stripped.finish())
}
