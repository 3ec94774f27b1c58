//! What a module needs outside its function bodies.

use wasmparser::{
    CompositeInnerType, ConstExpr, Data, DataKind, Element, ElementItems, ElementKind, ExportSectionReader,
    ExternalKind, FromReader, GlobalType, Imports, MemoryType, Payload, RecGroup, RefType, Result,
    SectionLimited, StorageType, SubType, Table, TableInit, TableType, TagType, TypeRef, ValType,
};

use super::{
    findings::Findings,
    instruction::{Instruction, InstructionAt},
    needs::Needs,
};
use crate::Feature::{self, *};

/// Runs before validation, so it trusts no index.
#[derive(Default)]
pub(super) struct SectionScanner<'a> {
    file: &'a [u8],
    type_has_results: Vec<bool>,
    global_is_mutable: Vec<bool>,
    imported_functions: u32,
    imported_globals: usize,
    has_table: bool,
    has_memory: bool,
}

/// The findings, at the offset of the entry being scanned.
struct Entry<'a> {
    findings: &'a mut Findings,
    offset: u64,
}

impl Entry<'_> {
    fn at(&mut self, offset: u64) -> Entry<'_> {
        Entry { findings: self.findings, offset }
    }

    fn needs(&mut self, needs: Needs, what: impl Fn() -> String) {
        if needs != Needs::NOTHING {
            self.findings.note(needs, self.offset, what);
        }
    }

    fn needs_feature(&mut self, feature: Feature, what: &str) {
        self.needs(Needs::of(feature), || what.to_owned());
    }

    fn needs_if(&mut self, condition: bool, feature: Feature, what: &str) {
        self.needs(Needs::when(condition, feature), || what.to_owned());
    }

    fn has_type(&mut self, ty: ValType, holder: &str) {
        self.needs(Needs::of_value(ty), || format!("{holder} of type {ty}"));
    }
}

fn each<'a, T: FromReader<'a>>(
    section: SectionLimited<'a, T>,
    findings: &mut Findings,
    mut scan: impl FnMut(T, &mut Entry<'_>) -> Result<()>,
) -> Result<()> {
    section.into_iter_with_offsets().try_for_each(|item| {
        let (offset, item) = item?;
        scan(item, &mut Entry { findings, offset })
    })
}

impl<'a> SectionScanner<'a> {
    pub(super) fn new(file: &'a [u8]) -> Self {
        Self { file, ..Self::default() }
    }

    pub(super) fn imported_functions(&self) -> u32 {
        self.imported_functions
    }

    pub(super) fn scan(&mut self, payload: Payload<'_>, findings: &mut Findings) -> Result<()> {
        match payload {
            Payload::TypeSection(section) => each(section, findings, |group, entry| {
                self.rec_group(group, entry);
                Ok(())
            }),
            Payload::ImportSection(section) => {
                each(section, findings, |group, entry| self.imports(group, entry))
            }
            Payload::TableSection(section) => {
                each(section, findings, |table, entry| self.table(table, entry))
            }
            Payload::MemorySection(section) => each(section, findings, |ty, entry| {
                self.memory_type(ty, entry);
                Ok(())
            }),
            Payload::TagSection(section) => {
                findings.note(Needs::EITHER_EXCEPTIONS, section.range().start, || "tag section".to_owned());
                each(section, findings, |ty, entry| {
                    self.tag_type(ty, entry);
                    Ok(())
                })
            }
            Payload::GlobalSection(section) => each(section, findings, |global, entry| {
                self.global_type(global.ty, entry);
                self.constant(&global.init_expr, entry)
            }),
            Payload::ElementSection(section) => {
                each(section, findings, |segment, entry| self.element_segment(segment, entry))
            }
            Payload::DataCountSection { range, .. } => {
                findings.note(Needs::of(BulkMemory), range.start, || "DataCount section".to_owned());
                Ok(())
            }
            Payload::DataSection(section) => {
                each(section, findings, |segment, entry| self.data_segment(segment, entry))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn exports(&self, section: ExportSectionReader<'_>, findings: &mut Findings) -> Result<()> {
        each(section, findings, |export, entry| {
            let is_mutable_global = export.kind == ExternalKind::Global
                && self.global_is_mutable.get(export.index as usize) == Some(&true);
            entry.needs(Needs::when(is_mutable_global, MutableGlobals), || {
                format!("export of mutable global {}", export.name)
            });
            Ok(())
        })
    }

    fn rec_group(&mut self, group: RecGroup, entry: &mut Entry<'_>) {
        entry.needs_if(group.is_explicit_rec_group(), Gc, "recursion group");
        for (offset, ty) in group.into_types_and_offsets() {
            entry.offset = offset;
            self.defined_type(&ty, entry);
        }
    }

    fn defined_type(&mut self, ty: &SubType, entry: &mut Entry<'_>) {
        // Once decoded, `sub final` with no supertype looks like a plain type.
        let has_sub_prefix = matches!(self.file.get(entry.offset as usize), Some(0x4f | 0x50));
        entry.needs_if(has_sub_prefix, Gc, "subtype declaration");
        let ty = &ty.composite_type;
        entry.needs_if(ty.shared, SharedEverythingThreads, "shared type");
        let has_descriptor = ty.descriptor_idx.is_some() || ty.describes_idx.is_some();
        entry.needs_if(has_descriptor, CustomDescriptors, "descriptor clause");

        let own_index = self.type_has_results.len();
        let member = |ty: ValType, holder: &str, entry: &mut Entry<'_>| {
            entry.has_type(ty, holder);
            let target = ty.as_reference_type().and_then(|ty| ty.type_index()?.as_module_index());
            entry.needs_if(target.is_some_and(|index| index as usize >= own_index), Gc, "recursive type");
        };
        let field = |ty: StorageType, entry: &mut Entry<'_>| member(ty.unpack(), "field", entry);
        let mut has_results = false;
        match &ty.inner {
            CompositeInnerType::Func(signature) => {
                signature.params().iter().for_each(|&ty| member(ty, "parameter", entry));
                signature.results().iter().for_each(|&ty| member(ty, "result", entry));
                entry.needs_if(
                    signature.results().len() > 1,
                    Multivalue,
                    "function type with several results",
                );
                has_results = !signature.results().is_empty();
            }
            CompositeInnerType::Array(array) => {
                entry.needs_feature(Gc, "array type");
                field(array.0.element_type, entry);
            }
            CompositeInnerType::Struct(structure) => {
                entry.needs_feature(Gc, "struct type");
                structure.fields.iter().for_each(|member| field(member.element_type, entry));
            }
            CompositeInnerType::Cont(_) => entry.needs_feature(StackSwitching, "continuation type"),
        }
        self.type_has_results.push(has_results);
    }

    fn imports(&mut self, group: Imports<'_>, entry: &mut Entry<'_>) -> Result<()> {
        entry.needs_if(!matches!(group, Imports::Single(..)), CompactImports, "compact group of imports");
        for import in group {
            let (offset, import) = import?;
            entry.offset = offset;
            match import.ty {
                TypeRef::Func(_) | TypeRef::FuncExact(_) => {
                    let is_exact = matches!(import.ty, TypeRef::FuncExact(_));
                    entry.needs_if(is_exact, CustomDescriptors, "exact function import");
                    self.imported_functions = self.imported_functions.saturating_add(1);
                }
                TypeRef::Table(ty) => self.table_type(ty, entry),
                TypeRef::Memory(ty) => self.memory_type(ty, entry),
                TypeRef::Tag(ty) => self.tag_type(ty, entry),
                TypeRef::Global(ty) => {
                    entry.needs(Needs::when(ty.mutable, MutableGlobals), || {
                        format!("import of mutable global {}.{}", import.module, import.name)
                    });
                    self.global_type(ty, entry);
                    self.imported_globals += 1;
                }
            }
        }
        Ok(())
    }

    fn table(&mut self, table: Table<'_>, entry: &mut Entry<'_>) -> Result<()> {
        self.table_type(table.ty, entry);
        let TableInit::Expr(initializer) = table.init else { return Ok(()) };
        entry.needs_feature(FunctionReferences, "table with an initializer");
        self.constant(&initializer, entry)
    }

    fn table_type(&mut self, ty: TableType, entry: &mut Entry<'_>) {
        entry.needs_if(std::mem::replace(&mut self.has_table, true), ReferenceTypes, "second table");
        if ty.element_type != RefType::FUNCREF {
            entry.has_type(ty.element_type.into(), "table");
        }
        entry.needs_if(ty.table64, Memory64, "64-bit table");
        entry.needs_if(ty.shared, SharedEverythingThreads, "shared table");
    }

    fn memory_type(&mut self, ty: MemoryType, entry: &mut Entry<'_>) {
        entry.needs_if(std::mem::replace(&mut self.has_memory, true), Multimemory, "second memory");
        entry.needs_if(ty.memory64, Memory64, "64-bit memory");
        entry.needs_if(ty.shared, Atomics, "shared memory");
        entry.needs_if(ty.page_size_log2.is_some(), CustomPageSizes, "memory with a page size");
    }

    fn tag_type(&self, ty: TagType, entry: &mut Entry<'_>) {
        entry.needs(Needs::EITHER_EXCEPTIONS, || "tag".to_owned());
        let has_results = self.type_has_results.get(ty.func_type_idx as usize) == Some(&true);
        entry.needs_if(has_results, StackSwitching, "tag with results");
    }

    fn global_type(&mut self, ty: GlobalType, entry: &mut Entry<'_>) {
        entry.has_type(ty.content_type, "global");
        entry.needs_if(ty.shared, SharedEverythingThreads, "shared global");
        self.global_is_mutable.push(ty.mutable);
    }

    fn element_segment(&self, segment: Element<'_>, entry: &mut Entry<'_>) -> Result<()> {
        match &segment.kind {
            ElementKind::Passive => entry.needs_feature(BulkMemory, "passive element segment"),
            ElementKind::Declared => entry.needs_feature(BulkMemory, "declarative element segment"),
            ElementKind::Active { offset_expr, .. } => self.constant(offset_expr, entry)?,
        }
        let ElementItems::Expressions(ty, items) = segment.items else { return Ok(()) };
        entry.has_type(ty.into(), "element segment with expressions");
        items.into_iter().try_for_each(|item| self.constant(&item?, entry))
    }

    fn data_segment(&self, segment: Data<'_>, entry: &mut Entry<'_>) -> Result<()> {
        entry.needs_if(matches!(segment.kind, DataKind::Passive), BulkMemory, "passive data segment");
        let DataKind::Active { offset_expr, .. } = segment.kind else { return Ok(()) };
        self.constant(&offset_expr, entry)
    }

    fn constant(&self, expression: &ConstExpr<'_>, entry: &mut Entry<'_>) -> Result<()> {
        use Instruction::*;
        let mut reader = expression.get_operators_reader();
        while !reader.eof() {
            let mut start = reader.get_binary_reader();
            let offset = start.original_position();
            let (instruction, mut needs) =
                reader.visit_operator(&mut InstructionAt { file: self.file, offset })?;
            match instruction {
                I32Add | I32Sub | I32Mul | I64Add | I64Sub | I64Mul => needs |= Needs::of(ExtendedConst),
                StructNewDesc | StructNewDefaultDesc => needs |= Needs::of(Gc),
                GlobalGet => {
                    let index = start.read_u8().and_then(|_| start.read_var_u32())?;
                    entry.at(offset).needs_if(
                        index as usize >= self.imported_globals,
                        Gc,
                        "global.get of a non-imported global in a constant expression",
                    );
                }
                _ => {}
            }
            entry.at(offset).needs(needs, || format!("{} in a constant expression", instruction.name()));
        }
        Ok(())
    }
}
