//! Modules that import from each other, merged into the one module that an executable holds.

use std::{collections::HashMap, convert::Infallible};

use anyhow::{Context, Result};
use wasm_encoder::{
    CodeSection, ConstExpr, DataCountSection, DataSection, ElementSection, Encode, ExportSection, Function,
    FunctionSection, GlobalSection, ImportSection, InstructionSink, MemorySection, Module, StartSection,
    TableSection, TagSection, TypeSection,
    reencode::{Error, Reencode},
};
use wasmparser::{
    DataKind, ElementItems, ElementKind, ExternalKind, Import, Operator, Parser, Payload, TypeRef,
};

/// A function, table, memory, global or tag of the merged module.
pub(super) type Item = (ExternalKind, u32);

#[derive(Clone)]
pub(super) struct Part {
    pub(super) module: Vec<u8>,
    /// For each import, the earlier part that exports it. A function with none stays an import.
    pub(super) exporters: Vec<Option<usize>>,
    /// Whether it is instantiated with the merged module. Otherwise [`Linked::instantiation`] does that.
    pub(super) starts_at_once: bool,
}

#[derive(Default)]
pub(super) struct Linked {
    types: TypeSection,
    imports: ImportSection,
    functions: FunctionSection,
    tables: TableSection,
    memories: MemorySection,
    tags: TagSection,
    globals: GlobalSection,
    start: Option<u32>,
    elements: ElementSection,
    code: CodeSection,
    data: DataSection,
    imported_functions: u32,
    /// The code of each global's first value. It stands in for a `global.get` in another constant.
    initial_values: Vec<Vec<u8>>,
    exports: Vec<HashMap<String, Item>>,
    instantiations: Vec<u32>,
}

/// Where one part's indices lie in the merged module.
#[derive(Default)]
struct Indices {
    items: Vec<Item>,
    first_type: u32,
    first_element: u32,
    first_data: u32,
    initial_values: Vec<Vec<u8>>,
}

impl Linked {
    pub(super) fn new(parts: &[Part]) -> Result<Self> {
        let kept = parts.iter().flat_map(|part| &part.exporters).filter(|exporter| exporter.is_none());
        let mut linked = Self { imported_functions: kept.count() as u32, ..Self::default() };
        parts.iter().try_for_each(|part| linked.add(part))?;
        Ok(linked)
    }

    pub(super) fn export(&self, part: usize, name: &str) -> Result<Item> {
        self.exports[part].get(name).copied().with_context(|| format!("no export {name:?}"))
    }

    /// The function that writes a part's active segments and calls its start function.
    pub(super) fn instantiation(&self, part: usize) -> Item {
        (ExternalKind::Func, self.instantiations[part])
    }

    fn add(&mut self, part: &Part) -> Result<()> {
        let mut own = Indices {
            first_type: self.types.len(),
            first_element: self.elements.len(),
            first_data: self.data.len(),
            initial_values: self.initial_values.clone(),
            ..Indices::default()
        };
        let (mut exports, mut start, mut instantiate) = (HashMap::new(), None, Vec::new());
        for payload in Parser::new(0).parse_all(&part.module) {
            match payload? {
                Payload::TypeSection(all) => own.parse_type_section(&mut self.types, all)?,
                Payload::ImportSection(all) => {
                    for (import, exporter) in all.into_imports().zip(&part.exporters) {
                        let item = self.resolve(&import?, *exporter, &mut own)?;
                        own.items.push(item);
                    }
                }
                Payload::FunctionSection(all) => {
                    own.define(
                        ExternalKind::Func,
                        self.imported_functions + self.functions.len(),
                        all.count(),
                    );
                    own.parse_function_section(&mut self.functions, all)?;
                }
                Payload::TableSection(all) => {
                    own.define(ExternalKind::Table, self.tables.len(), all.count());
                    own.parse_table_section(&mut self.tables, all)?;
                }
                Payload::MemorySection(all) => {
                    own.define(ExternalKind::Memory, self.memories.len(), all.count());
                    own.parse_memory_section(&mut self.memories, all)?;
                }
                Payload::TagSection(all) => {
                    own.define(ExternalKind::Tag, self.tags.len(), all.count());
                    own.parse_tag_section(&mut self.tags, all)?;
                }
                Payload::GlobalSection(all) => {
                    own.define(ExternalKind::Global, self.globals.len(), all.count());
                    for global in all.clone() {
                        self.initial_values.push(own.constant(&global?.init_expr)?);
                    }
                    own.parse_global_section(&mut self.globals, all)?;
                }
                Payload::ExportSection(all) => {
                    for export in all {
                        let export = export?;
                        exports.insert(
                            export.name.to_owned(),
                            (export.kind, own.index(export.kind, export.index)),
                        );
                    }
                }
                Payload::StartSection { func, .. } => start = Some(own.function_index(func)?),
                Payload::ElementSection(all) => {
                    for element in all {
                        let mut element = element?;
                        if let (ElementKind::Active { table_index, offset_expr }, false) =
                            (&element.kind, part.starts_at_once)
                        {
                            let (table, index) =
                                (own.table_index(table_index.unwrap_or(0))?, self.elements.len());
                            let count = match &element.items {
                                ElementItems::Functions(items) => items.count(),
                                ElementItems::Expressions(_, items) => items.count(),
                            };
                            instantiate.extend(own.constant(offset_expr)?);
                            let mut code = InstructionSink::new(&mut instantiate);
                            code.i32_const(0)
                                .i32_const(count as i32)
                                .table_init(table, index)
                                .elem_drop(index);
                            element.kind = ElementKind::Passive;
                        }
                        own.parse_element(&mut self.elements, element)?;
                    }
                }
                Payload::DataSection(all) => {
                    for data in all {
                        let mut data = data?;
                        if let (DataKind::Active { memory_index, offset_expr }, false) =
                            (&data.kind, part.starts_at_once)
                        {
                            let (memory, index) = (own.memory_index(*memory_index)?, self.data.len());
                            instantiate.extend(own.constant(offset_expr)?);
                            let mut code = InstructionSink::new(&mut instantiate);
                            code.i32_const(0)
                                .i32_const(data.data.len() as i32)
                                .memory_init(memory, index)
                                .data_drop(index);
                            data.kind = DataKind::Passive;
                        }
                        own.parse_data(&mut self.data, data)?;
                    }
                }
                Payload::CodeSectionEntry(body) => own.parse_function_body(&mut self.code, body)?,
                _ => {}
            }
        }
        match start {
            Some(_) if part.starts_at_once => self.start = start,
            Some(start) => _ = InstructionSink::new(&mut instantiate).call(start),
            None => {}
        }
        self.instantiations.push(self.imported_functions + self.functions.len());
        self.functions.function(self.types.len());
        self.types.ty().function([], []);
        let mut function = Function::new([]);
        function.raw(instantiate).instructions().end();
        self.code.function(&function);
        self.exports.push(exports);
        Ok(())
    }

    fn resolve(&mut self, import: &Import<'_>, exporter: Option<usize>, own: &mut Indices) -> Result<Item> {
        if let Some(part) = exporter {
            return self.export(part, import.name);
        }
        assert!(matches!(import.ty, TypeRef::Func(_)));
        self.imports.import(import.module, import.name, own.entity_type(import.ty)?);
        Ok((ExternalKind::Func, self.imports.len() - 1))
    }

    pub(super) fn finish(mut self, exported: &[(String, Item)]) -> Vec<u8> {
        let mut exports = ExportSection::new();
        exported.iter().for_each(|(name, (kind, index))| _ = exports.export(name, (*kind).into(), *index));
        // `ref.func` may name a function that was only exported.
        let functions =
            self.exports.iter().flat_map(HashMap::values).filter(|(kind, _)| *kind == ExternalKind::Func);
        let mut declared: Vec<u32> = functions.map(|&(_, index)| index).collect();
        declared.sort_unstable();
        self.elements.declared(wasm_encoder::Elements::Functions(declared.into()));

        let mut module = Module::new();
        module.section(&self.types).section(&self.imports).section(&self.functions);
        module.section(&self.tables).section(&self.memories);
        (!self.tags.is_empty()).then(|| module.section(&self.tags));
        module.section(&self.globals).section(&exports);
        self.start.map(|function_index| module.section(&StartSection { function_index }));
        module.section(&self.elements).section(&DataCountSection { count: self.data.len() });
        module.section(&self.code).section(&self.data);
        module.finish()
    }
}

impl Indices {
    fn define(&mut self, kind: ExternalKind, first: u32, count: u32) {
        self.items.extend((first..first + count).map(|index| (kind, index)));
    }

    fn index(&self, kind: ExternalKind, old: u32) -> u32 {
        self.items.iter().filter(|item| item.0 == kind).nth(old as usize).expect("the module is valid").1
    }

    /// The expression's code, without its `end`.
    fn constant(&mut self, expression: &wasmparser::ConstExpr<'_>) -> Result<Vec<u8>, Error> {
        let mut code = Vec::new();
        for operator in expression.get_operators_reader() {
            match operator? {
                Operator::End => {}
                Operator::GlobalGet { global_index } => {
                    code.extend(
                        &self.initial_values[self.index(ExternalKind::Global, global_index) as usize],
                    );
                }
                other => self.instruction(other)?.encode(&mut code),
            }
        }
        Ok(code)
    }
}

macro_rules! item_indices {
    ($($method:ident $kind:ident),*) => {
        $(fn $method(&mut self, old: u32) -> Result<u32, Error> { Ok(self.index(ExternalKind::$kind, old)) })*
    };
}

macro_rules! shifted_indices {
    ($($method:ident $first:ident),*) => {
        $(fn $method(&mut self, old: u32) -> Result<u32, Error> { Ok(self.$first + old) })*
    };
}

impl Reencode for Indices {
    type Error = Infallible;

    item_indices!(function_index Func, table_index Table, memory_index Memory, global_index Global, tag_index Tag);
    shifted_indices!(type_index first_type, element_index first_element, data_index first_data);

    fn const_expr(&mut self, expression: wasmparser::ConstExpr<'_>) -> Result<ConstExpr, Error> {
        self.constant(&expression).map(ConstExpr::raw)
    }
}
