//! What a module says about itself: declared features, producers and function names.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use wasmparser::{
    BinaryReader, CustomSectionReader, ExportSectionReader, ExternalKind, Name, NameSectionReader,
    ProducersSectionReader,
};

use super::{Evidence, Function};

#[derive(Default)]
pub(super) struct CustomSections<'a> {
    pub(super) declared: Option<Vec<String>>,
    pub(super) producers: Vec<String>,
    pub(super) warnings: Vec<String>,
    names: Option<NameSectionReader<'a>>,
    exports: Option<ExportSectionReader<'a>>,
}

impl<'a> CustomSections<'a> {
    pub(super) fn read(&mut self, section: &CustomSectionReader<'a>) {
        let reader = BinaryReader::new(section.data(), section.data_offset());
        let outcome = match section.name() {
            "target_features" => self.read_target_features(reader),
            "producers" => self.read_producers(reader),
            "name" => return self.names = Some(NameSectionReader::new(reader)),
            _ => return,
        };
        self.warn_of(section.name(), outcome);
    }

    /// Exports name some functions of a module that has no name section.
    pub(super) fn fall_back_on(&mut self, exports: ExportSectionReader<'a>) {
        self.exports = Some(exports);
    }

    /// Looks up only the few functions that the evidence mentions.
    pub(super) fn name_functions(&mut self, evidence: &mut [Evidence]) {
        let mut functions: Vec<&mut Function> = Vec::new();
        for Evidence { first, top_functions, .. } in evidence {
            functions.extend(&mut first.function);
            functions.extend(top_functions.iter_mut().map(|(function, _)| function));
        }
        let mut names: BTreeMap<u32, Option<&str>> =
            functions.iter().map(|function| (function.index, None)).collect();
        let mut offer = |index: u32, name: &'a str| {
            if let Some(slot) = names.get_mut(&index).filter(|_| !name.is_empty()) {
                slot.get_or_insert(name);
            }
        };
        let outcome = self.names.take().map_or(Ok(()), |section| read_function_names(section, &mut offer));
        self.warn_of("name", outcome);
        for export in self.exports.take().into_iter().flatten().flatten() {
            if export.kind == ExternalKind::Func {
                offer(export.index, export.name);
            }
        }
        for function in functions {
            function.name = names[&function.index].map(demangle);
        }
    }

    fn read_target_features(&mut self, mut reader: BinaryReader<'_>) -> Result<()> {
        let mut enabled = BTreeSet::new();
        for _ in 0..reader.read_var_u32()? {
            match (reader.read_u8()?, reader.read_string()?) {
                // `=` is from older linkers: used here, and required of every object linked with it.
                (b'+' | b'=', name) => _ = enabled.insert(name.to_owned()),
                (b'-', _) => {}
                (prefix, _) => bail!("unknown prefix {prefix:#04x}"),
            }
        }
        ensure!(reader.eof(), "bytes follow its last entry");
        enabled.extend(self.declared.take().into_iter().flatten());
        self.declared = Some(enabled.into_iter().collect());
        Ok(())
    }

    fn read_producers(&mut self, reader: BinaryReader<'_>) -> Result<()> {
        for field in ProducersSectionReader::new(reader)? {
            for value in field?.values {
                let value = value?;
                self.producers.push(format!("{} {}", value.name, value.version).trim_end().to_owned());
            }
        }
        Ok(())
    }

    fn warn_of(&mut self, section: &str, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.warnings.push(format!("the {section} section is malformed: {error}"));
        }
    }
}

fn read_function_names<'a>(
    section: NameSectionReader<'a>,
    mut offer: impl FnMut(u32, &'a str),
) -> Result<()> {
    for subsection in section {
        if let Name::Function(names) = subsection? {
            for naming in names {
                let naming = naming?;
                offer(naming.index, naming.name);
            }
            break;
        }
    }
    Ok(())
}

/// A Rust or C++ symbol as its source names it. Any other stays as it is.
pub fn demangle(name: &str) -> String {
    // Rust first: its older scheme is also valid C++, but only Rust's reader drops the hash.
    if let Ok(symbol) = rustc_demangle::try_demangle(name) {
        return format!("{symbol:#}");
    }
    // Without the prefix, a plain name such as `f` would be read as the type `float`.
    let cpp = name.starts_with("_Z").then(|| demangle_cpp(name)).flatten();
    cpp.unwrap_or_else(|| name.to_owned())
}

fn demangle_cpp(name: &str) -> Option<String> {
    let mut text = BoundedText::default();
    cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut text, &Default::default()).ok()?;
    Some(text.0)
}

/// Back-references let a short C++ symbol expand exponentially.
#[derive(Default)]
struct BoundedText(String);

impl std::fmt::Write for BoundedText {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        const MAX_BYTES: usize = 1 << 16;
        self.0.push_str(text);
        if self.0.len() > MAX_BYTES { Err(std::fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rust_and_cpp_names_are_demangled_and_others_kept() {
        assert_eq!(demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
        assert_eq!(demangle("_RNvCs1234_5crate4work"), "crate::work");
        assert_eq!(demangle("_ZN3geo4areaEid"), "geo::area(int, double)");
        assert_eq!(demangle("f"), "f");
        assert_eq!(demangle("_Z!"), "_Z!");
    }
}
