//! Which features a core module needs, and where.
//!
//! Two passes, however many features there are. A scan notes each construct that wasmparser's
//! validator gates behind a feature. Then the validator runs under exactly the features noted, which
//! shows both that the module is valid and that they are enough.

mod code;
mod custom_sections;
mod findings;
mod instruction;
mod needs;
mod report;
mod sections;
mod validation;

use std::ops::Range;

use anyhow::{Result, ensure};
use wasmparser::{Parser, Payload, WasmFeatures};

pub use custom_sections::demangle;
pub use report::{Analysis, Evidence, Function, Opcode, Site};
pub(crate) use validation::{explain, validate_outside_bodies};

use crate::FeatureSet;
use code::CodeScanner;
use custom_sections::CustomSections;
use findings::Findings;
use sections::SectionScanner;

/// Validates a core module in the binary format, and says what it needs and where.
///
/// # Errors
///
/// `module` is not a valid core module under any set of features.
pub fn analyze(module: &[u8]) -> Result<Analysis> {
    ensure!(!Parser::is_component(module), "this is a component, not a core module");
    crate::file::ensure_binary(module)?;
    analyze_within(module, 0..module.len())
}

/// The smallest set of features under which a core module validates.
///
/// # Errors
///
/// As for [`analyze`].
pub fn required_features(module: &[u8]) -> Result<FeatureSet> {
    Ok(analyze(module)?.required)
}

/// Analyses the core module at `range`, giving offsets from the start of `file`.
pub(crate) fn analyze_within(file: &[u8], range: Range<usize>) -> Result<Analysis> {
    let module = Module { file, range };
    scan_and_validate(&module).map_err(|error| {
        // An earlier fault, which only validation finds, may be what derailed the scan.
        explain(&validation::validate(&module, FeatureSet::all()).err().unwrap_or(error))
    })
}

struct Module<'a> {
    file: &'a [u8],
    range: Range<usize>,
}

impl<'a> Module<'a> {
    fn payloads(&self, flags: WasmFeatures) -> impl Iterator<Item = wasmparser::Result<Payload<'a>>> {
        let mut parser = Parser::new(self.range.start as u64);
        parser.set_features(flags);
        parser.parse_all(&self.file[self.range.clone()])
    }
}

fn scan_and_validate(module: &Module<'_>) -> wasmparser::Result<Analysis> {
    let mut findings = Findings::default();
    let mut sections = SectionScanner::new(module.file);
    let mut code = CodeScanner::new(module.file);
    let mut custom = CustomSections::default();
    let mut next_function = 0_u32;
    for payload in module.payloads(FeatureSet::all().flags()) {
        match payload? {
            Payload::CodeSectionStart { .. } => next_function = sections.imported_functions(),
            Payload::CodeSectionEntry(body) => {
                code.scan(next_function, &body, &mut findings)?;
                next_function = next_function.saturating_add(1);
            }
            Payload::CustomSection(section) => custom.read(&section),
            Payload::ExportSection(exports) => {
                sections.exports(exports.clone(), &mut findings)?;
                custom.fall_back_on(exports);
            }
            payload => sections.scan(payload, &mut findings)?,
        }
    }
    validation::confirm(module, &mut findings)?;

    let used = findings.used();
    let either_exceptions = findings.takes_either_exception_design();
    let mut evidence = findings.into_evidence();
    custom.name_functions(&mut evidence);
    Ok(Analysis {
        required: used.without_contained(),
        used,
        evidence,
        opcodes: code.into_opcodes(used),
        declared: custom.declared,
        producers: custom.producers,
        warnings: custom.warnings,
        either_exceptions,
    })
}
