//! Rewriting function bodies so that they call added imports, which a host then inlines.

use std::{convert::Infallible, iter};

use anyhow::Result;
use wasm_encoder::{
    CodeSection, EntityType, Function, ImportSection, Instruction, Module, SectionId, TypeSection, ValType,
    reencode::{Error, Reencode, utils},
};
use wasmparser::{FunctionBody, ImportSectionReader, Operator, Parser, Payload, TypeSectionReader};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Helper {
    pub(super) name: &'static str,
    pub(super) parameters: &'static [ValType],
    pub(super) results: &'static [ValType],
}

/// An instruction of a new body. Functions have their old indices.
pub(super) enum Step<'a> {
    Wasm(Operator<'a>),
    Call(Helper),
}

pub(super) struct OldBody<'a> {
    pub(super) function: u32,
    /// Not counting parameters.
    pub(super) locals: Vec<ValType>,
    pub(super) code: Vec<Operator<'a>>,
}

pub(super) struct NewBody<'a> {
    pub(super) added_locals: Vec<ValType>,
    pub(super) steps: Vec<Step<'a>>,
}

/// Imports `helpers` from `import_module`, and passes each body of a valid module through `rewrite`.
pub(super) fn with_helpers(
    module: &[u8],
    import_module: &str,
    helpers: &[Helper],
    rewrite: &dyn Fn(OldBody<'_>) -> NewBody<'_>,
) -> Result<Vec<u8>> {
    let mut first_type = 0;
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::TypeSection(groups) = payload? {
            for group in groups {
                first_type += group?.types().len() as u32;
            }
        }
    }
    let first_helper = crate::imports(module)?.iter().filter(|import| import.is_function).count() as u32;
    let mut adding = Adding {
        import_module,
        helpers,
        rewrite,
        first_type,
        first_helper,
        has_types: false,
        has_imports: false,
    };
    let mut rewritten = Module::new();
    adding.parse_core_module(&mut rewritten, Parser::new(0), module)?;
    Ok(rewritten.finish())
}

struct Adding<'a> {
    import_module: &'a str,
    helpers: &'a [Helper],
    rewrite: &'a dyn Fn(OldBody<'_>) -> NewBody<'_>,
    first_type: u32,
    first_helper: u32,
    has_types: bool,
    has_imports: bool,
}

impl Adding<'_> {
    /// Neighbours with one signature share a type.
    fn by_signature(&self) -> impl Iterator<Item = &[Helper]> {
        self.helpers.chunk_by(|a, b| (a.parameters, a.results) == (b.parameters, b.results))
    }

    fn add_types(&mut self, types: &mut TypeSection) {
        for alike in self.by_signature() {
            types.ty().function(alike[0].parameters.iter().copied(), alike[0].results.iter().copied());
        }
        self.has_types = true;
    }

    fn add_imports(&mut self, imports: &mut ImportSection) {
        for (ty, alike) in (self.first_type..).zip(self.by_signature()) {
            for helper in alike {
                imports.import(self.import_module, helper.name, EntityType::Function(ty));
            }
        }
        self.has_imports = true;
    }
}

impl Reencode for Adding<'_> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(if index < self.first_helper { index } else { index + self.helpers.len() as u32 })
    }

    fn parse_function_body(
        &mut self,
        section: &mut CodeSection,
        body: FunctionBody<'_>,
    ) -> Result<(), Error> {
        let mut groups = Vec::new();
        for group in body.get_locals_reader()? {
            let (count, ty) = group?;
            groups.push((count, self.val_type(ty)?));
        }
        let NewBody { added_locals, steps } = (self.rewrite)(OldBody {
            function: self.first_helper + section.len(),
            locals: groups.iter().flat_map(|&(count, ty)| iter::repeat_n(ty, count as usize)).collect(),
            code: body.get_operators_reader()?.into_iter().collect::<Result<_, _>>()?,
        });
        groups.extend(added_locals.into_iter().map(|ty| (1, ty)));
        let mut function = Function::new(groups);
        for step in steps {
            function.instruction(&match step {
                Step::Wasm(operator) => self.instruction(operator)?,
                Step::Call(helper) => {
                    let index = self.helpers.iter().position(|listed| listed.name == helper.name);
                    Instruction::Call(self.first_helper + index.expect("a rewrite lists its helpers") as u32)
                }
            });
        }
        section.function(&function);
        Ok(())
    }

    fn parse_type_section(
        &mut self,
        types: &mut TypeSection,
        section: TypeSectionReader<'_>,
    ) -> Result<(), Error> {
        utils::parse_type_section(self, types, section)?;
        self.add_types(types);
        Ok(())
    }

    fn parse_import_section(
        &mut self,
        imports: &mut ImportSection,
        section: ImportSectionReader<'_>,
    ) -> Result<(), Error> {
        utils::parse_import_section(self, imports, section)?;
        self.add_imports(imports);
        Ok(())
    }

    /// Adds the two sections to a module that lacks them.
    fn intersperse_section_hook(
        &mut self,
        module: &mut Module,
        _: Option<SectionId>,
        next: Option<SectionId>,
    ) -> Result<(), Error> {
        if !self.has_types && next != Some(SectionId::Type) {
            let mut types = TypeSection::new();
            self.add_types(&mut types);
            module.section(&types);
        }
        if !self.has_imports && !matches!(next, Some(SectionId::Type | SectionId::Import)) {
            let mut imports = ImportSection::new();
            self.add_imports(&mut imports);
            module.section(&imports);
        }
        Ok(())
    }
}
