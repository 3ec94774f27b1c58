//! Joining a library and its driver into one module.
//!
//! The functions are, in order: the driver's imports from WASI, its definitions of the library's imports, the
//! library's own, and the rest of the driver's. So all of the library's move by the same amount. Its imported
//! memories, tables, globals and tags are defined in their places, and keep their indices.

mod indices;

use std::{collections::BTreeMap, convert::Infallible};

use anyhow::{Context, Result, bail};
use wasm_encoder::{
    CodeSection, ConstExpr, DataCountSection, DataSection, ElementSection, Elements, ExportKind,
    ExportSection, FunctionSection, GlobalSection, ImportSection, MemorySection, MemoryType, Module,
    StartSection, TableSection, TagSection, TypeSection, reencode::Reencode,
};
use wasmparser::{ExternalKind, KnownCustom, Name, Operator, Payload, TypeRef};

use super::layout::Layout;
use crate::{
    command::WASI,
    rewrite::{
        custom::{self, Renaming},
        edit::{Edit, Located, instructions},
        parsed::{Parsed, parser},
    },
};
use indices::{DriverIndices, LibraryIndices};

#[derive(Default)]
struct Sections {
    types: TypeSection,
    imports: ImportSection,
    functions: FunctionSection,
    tables: TableSection,
    /// Not yet a section, as one may have to grow.
    memories: Vec<MemoryType>,
    tags: TagSection,
    globals: GlobalSection,
    elements: ElementSection,
    data: DataSection,
}

pub(super) fn link(library: &Parsed<'_>, layout: &Layout, driver: &Parsed<'_>) -> Result<Vec<u8>> {
    let shift = driver.imports.iter().filter(|import| import.module == WASI).count() as u32;
    let mut of_library = LibraryIndices { shift, constants: Vec::new() };
    let mut sections = Sections::default();
    sections.define_imports(library, layout, &mut of_library)?;
    sections.append(library, &mut of_library, 0)?;
    let mut of_driver = DriverIndices::new(library, driver, shift, layout.memory, sections.data.len())?;
    for &import in driver.imports.iter().filter(|import| import.module == WASI) {
        of_driver.parse_import(&mut sections.imports, import)?;
    }
    sections.append(driver, &mut of_driver, library.first_defined() as usize)?;
    if !layout.slots.is_empty() {
        let functions = Elements::Functions(layout.slots.iter().map(|index| index + shift).collect());
        sections.elements.active(None, &ConstExpr::i32_const(layout.first_slot as i32), functions);
    }

    let mut exports = ExportSection::new();
    exports.export("memory", ExportKind::Memory, layout.memory);
    of_driver.parse_export(&mut exports, driver.exports[0])?;
    // Engines call some exports by themselves, so none keeps its name. They stay, as `ref.func` may rely on that.
    for export in library.exports.iter().filter(|export| export.kind == ExternalKind::Func) {
        exports.export(&format!("library.{}", export.name), ExportKind::Func, export.index + shift);
    }

    let edits = shifted_bodies(library, shift)?;
    let (mut code, mut bodies) = (CodeSection::new(), driver.bodies().map(|(_, body)| body.clone()));
    for body in bodies.by_ref().take(library.first_defined() as usize) {
        of_driver.parse_function_body(&mut code, body)?;
    }
    edits.values().for_each(|edit| _ = code.raw(&edit.bytes()));
    bodies.try_for_each(|body| of_driver.parse_function_body(&mut code, body))?;

    let Sections { types, imports, functions, tables, memories, tags, globals, elements, data } = sections;
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&functions).section(&tables);
    module.section(&with_room(memories, layout));
    if !tags.is_empty() {
        module.section(&tags);
    }
    module.section(&globals).section(&exports);
    if let Some(start) = library.start {
        module.section(&StartSection { function_index: start + shift });
    }
    module.section(&elements).section(&DataCountSection { count: data.len() });
    let moved = |function: u32| function.checked_add(shift);
    // Engines ignore malformed names and hints, so those are dropped and are no error.
    if let Some(KnownCustom::BranchHints(hints)) = custom_section(library, "metadata.code.branch_hint")
        && let Ok(hints) = custom::branch_hints(hints, &edits, moved)
    {
        module.section(&hints);
    }
    module.section(&code).section(&data);
    let added = added_names(library, driver, &mut of_driver, shift)?;
    let renaming = Renaming { moved: &moved, added: &added };
    let names = match custom_section(library, "name") {
        Some(KnownCustom::Name(names)) if function_names(library).next().is_some() => {
            renaming.apply(names).ok()
        }
        _ => None,
    };
    module.section(&names.unwrap_or_else(|| renaming.only_added()));
    Ok(module.finish())
}

impl Sections {
    fn define_imports(
        &mut self,
        library: &Parsed<'_>,
        layout: &Layout,
        indices: &mut LibraryIndices,
    ) -> Result<()> {
        for import in &library.imports {
            let needs_an_object = || {
                let (module, name) = (import.module.escape_debug(), import.name.escape_debug());
                format!(
                    "the import {module}.{name} must hold an object of its host's, so the module cannot be loaded"
                )
            };
            match import.ty {
                TypeRef::Func(ty) | TypeRef::FuncExact(ty) => _ = self.functions.function(ty),
                TypeRef::Memory(ty) => self.memories.push(indices.memory_type(ty)?),
                TypeRef::Tag(ty) => _ = self.tags.tag(indices.tag_type(ty)?),
                TypeRef::Table(ty) if !ty.element_type.is_nullable() => bail!(needs_an_object()),
                TypeRef::Table(mut ty) => {
                    if self.tables.is_empty() {
                        ty.initial = ty.initial.max(layout.first_slot + layout.slots.len() as u64);
                        ty.maximum = ty.maximum.map(|maximum| maximum.max(ty.initial));
                    }
                    self.tables.table(indices.table_type(ty)?);
                }
                TypeRef::Global(ty) => {
                    let ty = indices.global_type(ty)?;
                    let constant = indices::constant(ty.val_type, layout.values[indices.constants.len()]);
                    let constant = constant.with_context(needs_an_object)?;
                    self.globals.global(ty, &ConstExpr::extended([constant.clone()]));
                    indices.constants.push(constant);
                }
            }
        }
        Ok(())
    }

    /// Adds all that `module` defines, but for its code, and for the types of its first `skipped` functions.
    fn append(
        &mut self,
        module: &Parsed<'_>,
        indices: &mut impl Reencode<Error = Infallible>,
        skipped: usize,
    ) -> Result<()> {
        for payload in parser().parse_all(module.bytes) {
            match payload? {
                Payload::TypeSection(all) => indices.parse_type_section(&mut self.types, all)?,
                Payload::TableSection(all) => indices.parse_table_section(&mut self.tables, all)?,
                Payload::TagSection(all) => indices.parse_tag_section(&mut self.tags, all)?,
                Payload::GlobalSection(all) => indices.parse_global_section(&mut self.globals, all)?,
                Payload::ElementSection(all) => indices.parse_element_section(&mut self.elements, all)?,
                Payload::DataSection(all) => indices.parse_data_section(&mut self.data, all)?,
                Payload::FunctionSection(all) => {
                    for ty in all.into_iter().skip(skipped) {
                        self.functions.function(indices.type_index(ty?)?);
                    }
                }
                Payload::MemorySection(all) => {
                    for ty in all {
                        self.memories.push(indices.memory_type(ty?)?);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn with_room(mut memories: Vec<MemoryType>, layout: &Layout) -> MemorySection {
    let empty =
        MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None };
    memories.resize(memories.len().max(1), empty);
    let memory = &mut memories[layout.memory as usize];
    memory.minimum = memory.minimum.max(layout.least_pages);
    memory.maximum = memory.maximum.map(|maximum| maximum.max(memory.minimum));
    let mut section = MemorySection::new();
    memories.into_iter().for_each(|memory| _ = section.memory(memory));
    section
}

fn shifted_bodies<'a>(library: &Parsed<'a>, shift: u32) -> Result<BTreeMap<u32, Edit<'a>>> {
    let bodies = library.bodies().map(|(index, body)| {
        let mut edit = Edit::new(body);
        for Located { operator, range } in instructions(body)? {
            match operator {
                Operator::Call { function_index: old } => {
                    edit.replace(range, |code| _ = code.call(old + shift))
                }
                Operator::ReturnCall { function_index: old } => {
                    edit.replace(range, |code| _ = code.return_call(old + shift));
                }
                Operator::RefFunc { function_index: old } => {
                    edit.replace(range, |code| _ = code.ref_func(old + shift));
                }
                _ => {}
            }
        }
        Ok((index, edit))
    });
    bodies.collect()
}

fn custom_section<'a>(module: &Parsed<'a>, name: &str) -> Option<KnownCustom<'a>> {
    parser().parse_all(module.bytes).find_map(|payload| match payload {
        Ok(Payload::CustomSection(section)) if section.name() == name => Some(section.as_known()),
        _ => None,
    })
}

pub(super) fn function_names<'a>(module: &Parsed<'a>) -> impl Iterator<Item = (u32, &'a str)> + use<'a> {
    let names = match custom_section(module, "name") {
        Some(KnownCustom::Name(names)) => {
            names.into_iter().map_while(Result::ok).find_map(|names| match names {
                Name::Function(names) => Some(names),
                _ => None,
            })
        }
        _ => None,
    };
    names.into_iter().flatten().map_while(Result::ok).map(|naming| (naming.index, naming.name))
}

/// By new index, the names of the driver's functions, and of the library's exported ones that have none.
fn added_names(
    library: &Parsed<'_>,
    driver: &Parsed<'_>,
    indices: &mut DriverIndices,
    shift: u32,
) -> Result<Vec<(u32, String)>> {
    let named: BTreeMap<u32, &str> = function_names(library).collect();
    let exports = library
        .exports
        .iter()
        .filter(|one| one.kind == ExternalKind::Func && !named.contains_key(&one.index));
    let mut names = Vec::from_iter(exports.map(|export| (export.index + shift, export.name.to_owned())));
    for (index, name) in function_names(driver).filter(|&(index, _)| index >= driver.first_defined()) {
        names.push((indices.function_index(index)?, format!("wasmgap_driver.{name}")));
    }
    Ok(names)
}
