//! Wide arithmetic as calls to the host.

use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::{
    EntityType, ImportSection, Instruction, Module, SectionId, TypeSection, ValType,
    reencode::{Error, Reencode, utils},
};
use wasmparser::{ImportSectionReader, Operator, Parser, Payload, TypeSectionReader};

/// Each import's name, and which of the two added types it has.
const IMPORTS: [(&str, u32); 4] = [("add128", 0), ("sub128", 0), ("mul_wide_s", 1), ("mul_wide_u", 1)];

/// Replaces the four wide-arithmetic instructions of a valid module with calls to `add128`,
/// `sub128`, `mul_wide_s` and `mul_wide_u`, imported from `import_module`. Each has the type of its
/// instruction.
pub fn wide_to_imports(module: &[u8], import_module: &str) -> Result<Vec<u8>> {
    let mut first_type = 0;
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::TypeSection(groups) = payload? {
            for group in groups {
                first_type += group?.types().len() as u32;
            }
        }
    }
    let first_function = crate::imports(module)?.iter().filter(|import| import.is_function).count() as u32;
    let mut lowering =
        Lowering { import_module, first_type, first_function, has_types: false, has_imports: false };
    let mut lowered = Module::new();
    lowering.parse_core_module(&mut lowered, Parser::new(0), module)?;
    Ok(lowered.finish())
}

struct Lowering<'a> {
    import_module: &'a str,
    first_type: u32,
    first_function: u32,
    has_types: bool,
    has_imports: bool,
}

impl Lowering<'_> {
    fn add_types(&mut self, types: &mut TypeSection) {
        types.ty().function([ValType::I64; 4], [ValType::I64; 2]);
        types.ty().function([ValType::I64; 2], [ValType::I64; 2]);
        self.has_types = true;
    }

    fn add_imports(&mut self, imports: &mut ImportSection) {
        for (name, ty) in IMPORTS {
            imports.import(self.import_module, name, EntityType::Function(self.first_type + ty));
        }
        self.has_imports = true;
    }
}

impl Reencode for Lowering<'_> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(if index < self.first_function { index } else { index + IMPORTS.len() as u32 })
    }

    fn instruction<'a>(&mut self, operator: Operator<'a>) -> Result<Instruction<'a>, Error> {
        let import = match operator {
            Operator::I64Add128 => 0,
            Operator::I64Sub128 => 1,
            Operator::I64MulWideS => 2,
            Operator::I64MulWideU => 3,
            _ => return utils::instruction(self, operator),
        };
        Ok(Instruction::Call(self.first_function + import))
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
