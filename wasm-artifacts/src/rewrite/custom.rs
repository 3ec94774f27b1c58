//! Custom sections that refer to functions or to places in their code.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use wasm_encoder::{
    BranchHint, BranchHints, Encode, IndirectNameMap, NameMap, NameSection,
    reencode::{Reencode, RoundtripReencoder},
};
use wasmparser::{BinaryReader, BranchHintSectionReader, Name, NameSectionReader};

use super::edit::Edit;

/// What a section of this name holds that a change to the code makes untrue, if anything.
pub(super) fn stale_contents(name: &str) -> Option<&'static str> {
    Some(match name {
        _ if name.starts_with(".debug_") => "DWARF for the old code",
        _ if name.starts_with("reloc.") => "relocations for the old code",
        _ if name.starts_with("metadata.code.") => "offsets into the old code",
        "linking" => "symbols for the old code's relocations",
        "external_debug_info" | "build_id" => "a link to the old code's debug information",
        "sourceMappingURL" => "a link to the old code's source map",
        "signature" | "signature_delimiter" => "a signature of the old code",
        _ => return None,
    })
}

/// Makes each hint follow its branch. `edits` is by old index, and `moved` gives the new one.
pub(super) fn branch_hints(
    section: BranchHintSectionReader<'_>,
    edits: &BTreeMap<u32, Edit<'_>>,
    moved: impl Fn(u32) -> Option<u32>,
) -> Result<BranchHints> {
    let mut all = BranchHints::new();
    for function in section {
        let function = function?;
        let mut hints = Vec::new();
        for hint in function.hints {
            let hint = hint?;
            let old = hint.func_offset as usize;
            if let Some(new) = edits.get(&function.func).map_or(Some(old), |edit| edit.moved(old)) {
                hints.push(BranchHint {
                    branch_func_offset: new.try_into()?,
                    branch_hint_value: hint.taken.into(),
                });
            }
        }
        if let Some(index) = moved(function.func).filter(|_| !hints.is_empty()) {
            all.function_hints(index, hints);
        }
    }
    Ok(all)
}

/// The contents of a `target_features` section, with `feature` listed as used or not at all.
pub(super) fn target_features(section: &[u8], feature: &str, is_used: bool) -> Result<Vec<u8>> {
    let mut reader = BinaryReader::new(section, 0);
    let mut entries = Vec::new();
    for _ in 0..reader.read_var_u32()? {
        entries.push((reader.read_u8()?, reader.read_string()?));
    }
    ensure!(reader.eof(), "bytes follow its last entry");
    entries.retain(|&(_, name)| name != feature);
    entries.extend(is_used.then_some((b'+', feature)));
    let mut contents = Vec::new();
    entries.len().encode(&mut contents);
    for (prefix, name) in entries {
        contents.push(prefix);
        name.encode(&mut contents);
    }
    Ok(contents)
}

/// How the name section has to change.
pub(super) struct Renaming<'a> {
    /// A function's new index, unless it is gone. The order of functions is kept.
    pub(super) moved: &'a dyn Fn(u32) -> Option<u32>,
    pub(super) added: &'a [(u32, String)],
}

impl Renaming<'_> {
    pub(super) fn apply(&self, section: NameSectionReader<'_>) -> Result<NameSection> {
        let mut names = NameSection::new();
        for subsection in section {
            match subsection? {
                Name::Function(old) => names.functions(&self.functions(old.collect::<Result<_, _>>()?)),
                Name::Local(old) => names.locals(&self.within_bodies(old)?),
                Name::Label(old) => names.labels(&self.within_bodies(old)?),
                other => RoundtripReencoder.parse_custom_name_subsection(&mut names, other)?,
            }
        }
        Ok(names)
    }

    /// For a module that names no function.
    pub(super) fn only_added(&self) -> NameSection {
        let mut names = NameSection::new();
        names.functions(&self.functions(Vec::new()));
        names
    }

    fn functions(&self, old: Vec<wasmparser::Naming<'_>>) -> NameMap {
        let mut sorted = BTreeMap::new();
        for naming in old {
            sorted.extend((self.moved)(naming.index).map(|index| (index, naming.name)));
        }
        sorted.extend(self.added.iter().map(|(index, name)| (*index, name.as_str())));
        let mut new = NameMap::new();
        sorted.into_iter().for_each(|(index, name)| new.append(index, name));
        new
    }

    fn within_bodies(&self, old: wasmparser::IndirectNameMap<'_>) -> Result<IndirectNameMap> {
        let mut new = IndirectNameMap::new();
        for function in old {
            let function = function?;
            if let Some(index) = (self.moved)(function.index) {
                let mut names = NameMap::new();
                for naming in function.names {
                    let naming = naming?;
                    names.append(naming.index, naming.name);
                }
                new.append(index, &names);
            }
        }
        Ok(new)
    }
}
