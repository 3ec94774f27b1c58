//! Leaving out what a valid module may hold, does not need, and WABT rejects.

use std::{
    collections::{BTreeMap, HashSet},
    convert::Infallible,
};

use anyhow::{Result, ensure};
use wasm_encoder::{
    Module, NameMap, NameSection,
    reencode::{Error, Reencode, utils},
};
use wasmparser::{AbstractHeapType, CustomSectionReader, KnownCustom, Name};

use crate::rewrite::parsed::{Parsed, parser};

/// Drops every custom section but the names of functions, since WABT fails on one that is malformed. Writes
/// `nullexnref`, which WABT does not know, as `exnref`. Refuses a module that nests too deeply.
pub fn tidy(module: &[u8]) -> Result<Vec<u8>> {
    let parsed = Parsed::new(module)?;
    super::flatten::check_nesting(&parsed)?;
    let mut tidying = Tidying { names: BTreeMap::new(), has_null_type: false };
    let mut tidied = Module::new();
    tidying.parse_core_module(&mut tidied, parser(), module)?;
    let mut names = NameMap::new();
    let functions = tidying.names.range(..parsed.types.as_ref().function_count());
    functions.for_each(|(&index, name)| names.append(index, name));
    if !names.is_empty() {
        let mut section = NameSection::new();
        section.functions(&names);
        tidied.section(&section);
    }
    let tidied = tidied.finish();
    // `call_indirect` would no longer tell the two types apart.
    ensure!(
        !tidying.has_null_type || distinct_types(&parsed) == distinct_types(&Parsed::new(&tidied)?),
        "two of its function types differ only in nullexnref and exnref; use exnref in both"
    );
    Ok(tidied)
}

fn distinct_types(parsed: &Parsed<'_>) -> usize {
    let types = parsed.types.as_ref();
    (0..types.core_type_count_in_module())
        .map(|index| types.core_type_at_in_module(index))
        .collect::<HashSet<_>>()
        .len()
}

struct Tidying {
    names: BTreeMap<u32, String>,
    has_null_type: bool,
}

impl Reencode for Tidying {
    type Error = Infallible;

    fn abstract_heap_type(&mut self, ty: AbstractHeapType) -> Result<wasm_encoder::AbstractHeapType, Error> {
        let is_null = ty == AbstractHeapType::NoExn;
        self.has_null_type |= is_null;
        Ok(utils::abstract_heap_type(self, if is_null { AbstractHeapType::Exn } else { ty }))
    }

    fn parse_custom_section(
        &mut self,
        _: &mut Module,
        section: CustomSectionReader<'_>,
    ) -> Result<(), Error> {
        let KnownCustom::Name(subsections) = section.as_known() else { return Ok(()) };
        for subsection in subsections.map_while(Result::ok) {
            if let Name::Function(names) = subsection {
                let names = names.into_iter().map_while(Result::ok).filter(|naming| !naming.name.is_empty());
                self.names.extend(names.map(|naming| (naming.index, naming.name.to_owned())));
            }
        }
        Ok(())
    }
}
