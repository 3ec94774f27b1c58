//! Taking the names that a module's author chose for its exports out of the C.

use anyhow::Result;
use wasm_encoder::{ExportSection, Module, RawSection};
use wasmparser::{ExternalKind, Payload};

use crate::rewrite::parsed::parser;

/// Renames each export to `e` and its position, except for the function `_start` and the memory `memory`, which are all
/// that an executable uses.
///
/// WABT makes a C name of each export first, and renames whatever else would have had that name. An export could
/// therefore displace a name that our own C relies on, or repeat an export that a repair adds.
pub fn number_exports(module: &[u8]) -> Result<Vec<u8>> {
    let mut renamed = Module::new();
    for payload in parser().parse_all(module) {
        let payload = payload?;
        if let Payload::ExportSection(exports) = payload {
            let mut section = ExportSection::new();
            for (position, export) in exports.into_iter().enumerate() {
                let export = export?;
                let name = match (export.name, export.kind) {
                    ("_start", ExternalKind::Func) | ("memory", ExternalKind::Memory) => {
                        export.name.to_owned()
                    }
                    _ => format!("e{position}"),
                };
                section.export(&name, export.kind.into(), export.index);
            }
            renamed.section(&section);
        } else if let Some((id, range)) = payload.as_section() {
            renamed.section(&RawSection { id, data: &module[range.start as usize..range.end as usize] });
        }
    }
    Ok(renamed.finish())
}
