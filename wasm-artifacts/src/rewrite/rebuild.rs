//! Putting a module together again with new function bodies, and with added imports, functions, tables and globals.

use std::{collections::HashMap, convert::Infallible, iter};

use anyhow::Result;
use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, ElementSection, Elements, EntityType, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, ImportSection, Instruction, MemorySection, Module,
    StartSection, TableSection, TagSection, TypeSection,
    reencode::{Error, Reencode, utils},
};
use wasmparser::{ExternalKind, FuncType, FunctionBody, Operator, Payload, TableType, ValType};

use super::{
    parsed::{Parsed, parser},
    writer::{Helper, Step, Writer},
};

/// A module being rebuilt. Functions keep their old indices until [`Self::finish`], and added ones follow them.
pub(super) struct Rebuild<'p> {
    parsed: &'p Parsed<'p>,
    import_module: &'p str,
    /// The imported helpers, each with the index of its type.
    helpers: Vec<(Helper, u32)>,
    types: HashMap<FuncType, u32>,
    globals: Vec<ValType>,
    /// The functions in each added table.
    tables: Vec<Vec<u32>>,
    /// Each added function, after the index of its type.
    functions: Vec<(u32, Function)>,
    code: CodeSection,
    pub(super) exports: Vec<(String, ExternalKind, u32)>,
    pub(super) start: Option<u32>,
    pub(super) omits_tags: bool,
    pub(super) omits_data: bool,
    /// A larger maximum of a table is lowered to this.
    pub(super) most_table_elements: u64,
}

impl<'p> Rebuild<'p> {
    /// The new module imports `helpers` from `import_module`.
    pub(super) fn new(parsed: &'p Parsed<'p>, import_module: &'p str, helpers: &[Helper]) -> Self {
        let mut rebuild = Self {
            parsed,
            import_module,
            helpers: Vec::new(),
            types: HashMap::new(),
            globals: Vec::new(),
            tables: Vec::new(),
            functions: Vec::new(),
            code: CodeSection::new(),
            exports: parsed.exports.iter().map(|old| (old.name.to_owned(), old.kind, old.index)).collect(),
            start: parsed.start,
            omits_tags: false,
            omits_data: false,
            most_table_elements: u64::MAX,
        };
        for &helper in helpers {
            let ty = rebuild.type_index(helper.parameters, helper.results);
            rebuild.helpers.push((helper, ty));
        }
        rebuild
    }

    /// Passes each of the module's own bodies through `rewrite`. Call it once.
    pub(super) fn rewrite_bodies(
        &mut self,
        mut rewrite: impl FnMut(&mut Self, u32, &[Operator<'p>], &mut Writer<'p>) -> Result<()>,
    ) -> Result<()> {
        let parsed = self.parsed;
        for (function, body) in parsed.bodies() {
            let code: Vec<_> = body.get_operators_reader()?.into_iter().collect::<Result<_, _>>()?;
            let mut writer = Writer::new(parsed.signature(function).params(), locals_of(body)?);
            rewrite(self, function, &code, &mut writer)?;
            let body = self.encode(writer)?;
            self.code.function(&body);
        }
        Ok(())
    }

    pub(super) fn type_index(&mut self, parameters: &[ValType], results: &[ValType]) -> u32 {
        let next = self.parsed.types.as_ref().core_type_count_in_module() + self.types.len() as u32;
        *self.types.entry(FuncType::new(parameters.iter().copied(), results.iter().copied())).or_insert(next)
    }

    /// A mutable global that starts as zero or null.
    pub(super) fn add_global(&mut self, ty: ValType) -> u32 {
        self.globals.push(ty);
        self.parsed.types.as_ref().global_count() + self.globals.len() as u32 - 1
    }

    pub(super) fn add_table(&mut self, functions: Vec<u32>) -> u32 {
        self.tables.push(functions);
        self.parsed.types.as_ref().table_count() + self.tables.len() as u32 - 1
    }

    /// The index that [`Self::add_function`] gives next.
    pub(super) fn next_function(&self) -> u32 {
        self.parsed.types.as_ref().function_count() + self.functions.len() as u32
    }

    pub(super) fn add_function(
        &mut self,
        signature: &FuncType,
        write: impl FnOnce(&mut Writer<'p>),
    ) -> Result<u32> {
        let (index, ty) = (self.next_function(), self.type_index(signature.params(), signature.results()));
        let mut writer = Writer::new(signature.params(), Vec::new());
        write(&mut writer);
        writer.add([Operator::End]);
        let body = self.encode(writer)?;
        self.functions.push((ty, body));
        Ok(index)
    }

    /// Makes the host enter the module only through wrappers: those of its exports and of its start function.
    ///
    /// `write` gets the call of the wrapped function, to put its own code around.
    pub(super) fn wrap_entry_points(
        &mut self,
        write: impl Fn(&mut Writer<'p>, Vec<Operator<'p>>),
    ) -> Result<()> {
        let wrap = |rebuild: &mut Self, function_index: u32| {
            let signature = rebuild.parsed.signature(function_index);
            let arguments =
                (0..signature.params().len() as u32).map(|local_index| Operator::LocalGet { local_index });
            let call = arguments.chain([Operator::Call { function_index }]).collect();
            rebuild.add_function(signature, |writer| write(writer, call))
        };
        for at in 0..self.exports.len() {
            if let (_, ExternalKind::Func, function) = self.exports[at] {
                self.exports[at].2 = wrap(self, function)?;
            }
        }
        self.start = self.start.map(|function| wrap(self, function)).transpose()?;
        Ok(())
    }

    fn encode(&mut self, writer: Writer<'_>) -> Result<Function> {
        let (locals, steps) = writer.finish();
        let mut function = Function::new_with_locals_types(self.val_types(locals)?);
        for step in steps {
            function.instruction(&match step {
                Step::Wasm(operator) => self.instruction(operator)?,
                Step::BrTable { targets, default } => Instruction::BrTable(targets.into(), default),
                Step::Call(helper) => {
                    let index = self.helpers.iter().position(|(listed, _)| listed.name == helper.name);
                    Instruction::Call(
                        self.parsed.first_defined() + index.expect("a rewrite lists its helpers") as u32,
                    )
                }
            });
        }
        Ok(function)
    }

    pub(super) fn finish(mut self) -> Result<Vec<u8>> {
        let mut sections = Sections::default();
        let mut customs = Vec::new();
        for payload in parser().parse_all(self.parsed.bytes) {
            match payload? {
                Payload::TypeSection(old) => self.parse_type_section(&mut sections.types, old)?,
                Payload::ImportSection(old) => self.parse_import_section(&mut sections.imports, old)?,
                Payload::FunctionSection(old) => self.parse_function_section(&mut sections.functions, old)?,
                Payload::TableSection(old) => self.parse_table_section(&mut sections.tables, old)?,
                Payload::MemorySection(old) => self.parse_memory_section(&mut sections.memories, old)?,
                Payload::TagSection(old) if !self.omits_tags => {
                    self.parse_tag_section(&mut sections.tags, old)?
                }
                Payload::GlobalSection(old) => self.parse_global_section(&mut sections.globals, old)?,
                Payload::ElementSection(old) => self.parse_element_section(&mut sections.elements, old)?,
                Payload::DataSection(old) if !self.omits_data => {
                    self.parse_data_section(&mut sections.data, old)?
                }
                Payload::DataCountSection { .. } => sections.has_data_count = !self.omits_data,
                Payload::CustomSection(old) => customs.push(old),
                _ => {}
            }
        }
        self.add_to(&mut sections)?;
        let start = self.start.map(|function| self.function_index(function)).transpose()?;
        let mut module = sections.in_order(start, &self.code);
        for custom in customs {
            self.parse_custom_section(&mut module, custom)?;
        }
        Ok(module.finish())
    }

    fn add_to(&mut self, sections: &mut Sections) -> Result<()> {
        let mut types = Vec::from_iter(std::mem::take(&mut self.types));
        types.sort_by_key(|&(_, index)| index);
        for (ty, _) in types {
            sections.types.ty().func_type(&self.func_type(ty)?);
        }
        for (helper, ty) in &self.helpers {
            sections.imports.import(self.import_module, helper.name, EntityType::Function(*ty));
        }
        for (ty, body) in &self.functions {
            sections.functions.function(*ty);
            self.code.function(body);
        }
        for (table, functions) in
            (self.parsed.types.as_ref().table_count()..).zip(std::mem::take(&mut self.tables))
        {
            let (minimum, element_type) = (functions.len() as u64, wasm_encoder::RefType::FUNCREF);
            sections.tables.table(wasm_encoder::TableType {
                element_type,
                table64: false,
                minimum,
                maximum: Some(minimum),
                shared: false,
            });
            let functions = functions
                .into_iter()
                .map(|function| self.function_index(function))
                .collect::<Result<_, _>>()?;
            sections.elements.active(Some(table), &ConstExpr::i32_const(0), Elements::Functions(functions));
        }
        for ty in std::mem::take(&mut self.globals) {
            let val_type = self.val_type(ty)?;
            sections.globals.global(GlobalType { val_type, mutable: true, shared: false }, &zero(val_type));
        }
        for (name, kind, index) in std::mem::take(&mut self.exports) {
            let index = if kind == ExternalKind::Func { self.function_index(index)? } else { index };
            if !(self.omits_tags && kind == ExternalKind::Tag) {
                sections.exports.export(&name, kind.into(), index);
            }
        }
        // `ref.func` may name only a function that is exported or listed in a segment.
        let mut unexported = Vec::new();
        for export in self.parsed.exports.iter().filter(|export| export.kind == ExternalKind::Func) {
            unexported.push(self.function_index(export.index)?);
        }
        if !self.functions.is_empty() && !unexported.is_empty() && self.takes_references()? {
            sections.elements.declared(Elements::Functions(unexported.into()));
        }
        Ok(())
    }

    fn takes_references(&self) -> Result<bool> {
        self.parsed.has_operator(|operator| matches!(operator, Operator::RefFunc { .. }))
    }
}

impl Reencode for Rebuild<'_> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(if index < self.parsed.first_defined() { index } else { index + self.helpers.len() as u32 })
    }

    fn table_type(&mut self, ty: TableType) -> Result<wasm_encoder::TableType, Error> {
        let maximum = ty.maximum.map(|maximum| maximum.min(self.most_table_elements));
        utils::table_type(self, TableType { maximum, ..ty })
    }
}

#[derive(Default)]
struct Sections {
    types: TypeSection,
    imports: ImportSection,
    functions: FunctionSection,
    tables: TableSection,
    memories: MemorySection,
    tags: TagSection,
    globals: GlobalSection,
    exports: ExportSection,
    elements: ElementSection,
    has_data_count: bool,
    data: DataSection,
}

impl Sections {
    /// An empty section is left out, as some need a feature even then.
    fn in_order(&self, start: Option<u32>, code: &CodeSection) -> Module {
        let mut module = Module::new();
        macro_rules! unless_empty {
            ($($section:expr),*) => { $(if !$section.is_empty() { module.section($section); })* };
        }
        unless_empty!(&self.types, &self.imports, &self.functions, &self.tables, &self.memories);
        unless_empty!(&self.tags, &self.globals, &self.exports);
        start.map(|function_index| module.section(&StartSection { function_index }));
        unless_empty!(&self.elements);
        if self.has_data_count {
            module.section(&wasm_encoder::DataCountSection { count: self.data.len() });
        }
        unless_empty!(code, &self.data);
        module
    }
}

fn locals_of(body: &FunctionBody<'_>) -> Result<Vec<ValType>> {
    let groups = body.get_locals_reader()?.into_iter().collect::<Result<Vec<_>, _>>()?;
    Ok(groups.into_iter().flat_map(|(count, ty)| iter::repeat_n(ty, count as usize)).collect())
}

fn zero(ty: wasm_encoder::ValType) -> ConstExpr {
    use wasm_encoder::ValType::{F32, F64, I32, I64, Ref, V128};
    match ty {
        I32 => ConstExpr::i32_const(0),
        I64 => ConstExpr::i64_const(0),
        F32 => ConstExpr::f32_const(0.0.into()),
        F64 => ConstExpr::f64_const(0.0.into()),
        V128 => ConstExpr::v128_const(0),
        Ref(reference) => ConstExpr::ref_null(reference.heap_type),
    }
}

/// The module with each instruction that `helper_for` names replaced by a call of that import.
pub(super) fn replace_with_calls(
    parsed: &Parsed<'_>,
    import_module: &str,
    helpers: &[Helper],
    helper_for: impl Fn(&Operator<'_>) -> Option<Helper>,
) -> Result<Vec<u8>> {
    let mut rebuild = Rebuild::new(parsed, import_module, helpers);
    rebuild.rewrite_bodies(|_, _, code, writer| {
        for operator in code {
            match helper_for(operator) {
                Some(helper) => writer.call(helper),
                None => writer.add([operator.clone()]),
            }
        }
        Ok(())
    })?;
    rebuild.finish()
}
