//! A valid core module, with what rewrites look up in it.

use anyhow::{Result, bail, ensure};
use wasmparser::{
    Export, FuncType, FunctionBody, Import, Operator, Parser, Payload, TypeRef, Validator, types::Types,
};

use crate::{FeatureSet, analysis::explain, file::ensure_binary};

pub(crate) struct Parsed<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) start: Option<u32>,
    pub(super) types: Types,
    pub(super) imports: Vec<Import<'a>>,
    pub(crate) exports: Vec<Export<'a>>,
    bodies: Vec<FunctionBody<'a>>,
}

impl<'a> Parsed<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Result<Self> {
        ensure!(
            !Parser::is_component(bytes),
            "this is a component; only a core module can be rewritten, so take the one that it was made from"
        );
        ensure_binary(bytes)?;
        let types = validate(bytes).map_err(|error| explain(&error))?;
        let mut parsed =
            Self { bytes, start: None, types, imports: Vec::new(), exports: Vec::new(), bodies: Vec::new() };
        for payload in parser().parse_all(bytes) {
            match payload? {
                Payload::ImportSection(all) => {
                    parsed.imports = all.into_imports().collect::<Result<_, _>>()?
                }
                Payload::ExportSection(all) => parsed.exports = all.into_iter().collect::<Result<_, _>>()?,
                Payload::StartSection { func, .. } => parsed.start = Some(func),
                Payload::CodeSectionEntry(body) => parsed.bodies.push(body),
                _ => {}
            }
        }
        Ok(parsed)
    }

    /// The imported functions, in the order of their indices.
    pub(super) fn imported_functions(&self) -> impl Iterator<Item = &Import<'a>> {
        self.imports.iter().filter(|import| is_function(import))
    }

    pub(crate) fn first_defined(&self) -> u32 {
        self.types.as_ref().function_count() - self.bodies.len() as u32
    }

    /// Each defined function's index and body.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = (u32, &FunctionBody<'a>)> {
        (self.first_defined()..).zip(&self.bodies)
    }

    pub(super) fn signature(&self, function: u32) -> &FuncType {
        self.types[self.types.as_ref().core_function_at(function)].unwrap_func()
    }

    pub(super) fn function_type(&self, type_index: u32) -> &FuncType {
        self.types[self.types.as_ref().core_type_at_in_module(type_index)].unwrap_func()
    }

    /// Calls `visit` with every instruction, and the index of its function.
    pub(super) fn visit_operators(&self, mut visit: impl FnMut(u32, &Operator<'a>)) -> Result<()> {
        for (function, body) in self.bodies() {
            for operator in body.get_operators_reader()? {
                visit(function, &operator?);
            }
        }
        Ok(())
    }

    pub(super) fn has_operator(&self, is_sought: impl Fn(&Operator<'a>) -> bool) -> Result<bool> {
        let mut is_found = false;
        self.visit_operators(|_, operator| is_found |= is_sought(operator))?;
        Ok(is_found)
    }
}

pub(super) fn is_function(import: &Import<'_>) -> bool {
    matches!(import.ty, TypeRef::Func(_) | TypeRef::FuncExact(_))
}

pub(crate) fn parser() -> Parser {
    let mut parser = Parser::new(0);
    parser.set_features(FeatureSet::all().flags());
    parser
}

/// Passes on what a rewrite made, unless it went beyond one of the limits that engines share.
pub(super) fn checked(rewritten: Vec<u8>) -> Result<Vec<u8>> {
    match validate(&rewritten) {
        Ok(_) => Ok(rewritten),
        Err(error) => bail!("engines would refuse the rewritten module: {}", error.message()),
    }
}

fn validate(module: &[u8]) -> wasmparser::Result<Types> {
    Validator::new_with_features(FeatureSet::all().flags()).validate_all(module)
}
