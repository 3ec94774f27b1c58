//! Joining the guest and the timer's code into one module.

use std::{collections::BTreeMap, convert::Infallible};

use anyhow::Result;
use wasm_encoder::{
    CodeSection, EntityType, ExportKind, ExportSection, FunctionSection, GlobalSection, ImportSection,
    MemorySection, MemoryType, Module, SectionId, TypeSection,
    reencode::{Error, Reencode, utils},
};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, ExportSectionReader, FunctionBody, FunctionSectionReader,
    GlobalSectionReader, ImportSectionReader, KnownCustom, Operator, Payload, TypeSectionReader,
};

use super::plan::{Plan, WASI};
use crate::rewrite::{
    custom::{self, Renaming},
    edit::{Edit, Located, instructions},
    parsed::{Parsed, is_function, parser},
};

const ONE_PAGE: MemoryType =
    MemoryType { minimum: 1, maximum: Some(1), memory64: false, shared: false, page_size_log2: None };

pub(super) fn merge(module: &[u8], guest: &Parsed<'_>, plan: &Plan) -> Result<Vec<u8>> {
    let timer = wat::parse_str(&plan.text)?;
    let mut merger = Merger {
        guest,
        plan,
        timer: TimerCode::new(&timer, guest, plan)?,
        edits: BTreeMap::new(),
        refers_to_start: false,
    };
    for (index, body) in guest.bodies() {
        merger.redirect(index, body)?;
    }
    let mut timed = Module::new();
    merger.parse_core_module(&mut timed, parser(), module)?;
    Ok(timed.finish())
}

/// The parts of `runtime.wat` that this guest needs.
struct TimerCode<'a> {
    types: TypeSectionReader<'a>,
    globals: GlobalSectionReader<'a>,
    functions: Vec<(u32, FunctionBody<'a>)>,
    indices: TimerIndices<'a>,
}

impl<'a> TimerCode<'a> {
    fn new(bytes: &'a [u8], guest: &Parsed<'_>, plan: &'a Plan) -> Result<Self> {
        let (mut types, mut globals, mut signatures, mut bodies) = (None, None, Vec::new(), Vec::new());
        for payload in parser().parse_all(bytes) {
            match payload? {
                Payload::TypeSection(section) => types = Some(section),
                Payload::GlobalSection(section) => globals = Some(section),
                Payload::FunctionSection(all) => signatures = all.into_iter().collect::<Result<_, _>>()?,
                Payload::CodeSectionEntry(body) => bodies.push(body),
                _ => {}
            }
        }
        let places = &plan.runtime[plan.runtime.len() - bodies.len()..];
        let functions = signatures.into_iter().zip(bodies).zip(places);
        let counts = guest.types.as_ref();
        Ok(Self {
            types: types.expect("runtime.wat has types"),
            globals: globals.expect("runtime.wat has globals"),
            functions: functions.filter_map(|(function, place)| place.and(Some(function))).collect(),
            indices: TimerIndices {
                plan,
                first_type: counts.core_type_count_in_module(),
                first_global: counts.global_count(),
            },
        })
    }

    fn add_globals(&mut self, globals: &mut GlobalSection) -> Result<(), Error> {
        self.indices.parse_global_section(globals, self.globals.clone())
    }

    fn add_imports(&self, imports: &mut ImportSection) {
        for (name, ty) in &self.indices.plan.added_imports {
            imports.import(WASI, name, EntityType::Function(self.indices.first_type + ty));
        }
    }
}

struct TimerIndices<'a> {
    plan: &'a Plan,
    first_type: u32,
    first_global: u32,
}

impl Reencode for TimerIndices<'_> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.plan.runtime[index as usize].expect("a hook is added only with the import that it calls"))
    }

    fn global_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.first_global + index)
    }

    fn memory_index(&mut self, _: u32) -> Result<u32, Error> {
        Ok(self.plan.memory.unwrap_or(0))
    }
}

struct Merger<'a> {
    guest: &'a Parsed<'a>,
    plan: &'a Plan,
    timer: TimerCode<'a>,
    edits: BTreeMap<u32, Edit<'a>>,
    refers_to_start: bool,
}

impl<'a> Merger<'a> {
    fn redirect(&mut self, index: u32, body: &FunctionBody<'a>) -> Result<()> {
        let (plan, mut edit) = (self.plan, Edit::new(body));
        for Located { operator, range } in instructions(body)? {
            match operator {
                Operator::Call { function_index } => {
                    edit.replace(range, |code| _ = code.call(plan.callee(function_index)));
                }
                Operator::ReturnCall { function_index } => {
                    edit.replace(range, |code| _ = code.return_call(plan.callee(function_index)));
                }
                Operator::RefFunc { function_index } => {
                    self.refers_to_start |= function_index == plan.guest_start;
                    edit.replace(range, |code| _ = code.ref_func(plan.callee(function_index)));
                }
                _ => {}
            }
        }
        self.edits.insert(index, edit);
        Ok(())
    }
}

impl Reencode for Merger<'_> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.plan.callee(index))
    }

    /// The timer calls the guest's function itself, so that its work is timed and its output lies between the marks.
    fn start_section(&mut self, _: u32) -> Result<u32, Error> {
        Ok(self.plan.nothing)
    }

    fn parse_type_section(&mut self, new: &mut TypeSection, old: TypeSectionReader<'_>) -> Result<(), Error> {
        utils::parse_type_section(self, new, old)?;
        utils::parse_type_section(self, new, self.timer.types.clone())
    }

    fn parse_import_section(
        &mut self,
        new: &mut ImportSection,
        _: ImportSectionReader<'_>,
    ) -> Result<(), Error> {
        let mut functions = 0;
        for import in &self.guest.imports {
            let is_gone = is_function(import) && self.plan.moved(functions).is_none();
            functions += u32::from(is_function(import));
            if !is_gone {
                self.parse_import(new, *import)?;
            }
        }
        self.timer.add_imports(new);
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        new: &mut FunctionSection,
        old: FunctionSectionReader<'_>,
    ) -> Result<(), Error> {
        utils::parse_function_section(self, new, old)?;
        for (ty, _) in &self.timer.functions {
            new.function(self.timer.indices.first_type + ty);
        }
        Ok(())
    }

    fn parse_global_section(
        &mut self,
        new: &mut GlobalSection,
        old: GlobalSectionReader<'_>,
    ) -> Result<(), Error> {
        utils::parse_global_section(self, new, old)?;
        self.timer.add_globals(new)
    }

    fn parse_export_section(
        &mut self,
        new: &mut ExportSection,
        _: ExportSectionReader<'_>,
    ) -> Result<(), Error> {
        for export in &self.guest.exports {
            match export.name {
                "_start" => _ = new.export("_start", ExportKind::Func, self.plan.timed_start),
                _ => self.parse_export(new, *export)?,
            }
        }
        if self.plan.memory.is_none() {
            new.export("memory", ExportKind::Memory, 0);
        }
        // Its export may have been all that allowed `ref.func` to name it.
        if self.refers_to_start {
            new.export("wasmgap_timer.guest", ExportKind::Func, self.plan.callee(self.plan.guest_start));
        }
        Ok(())
    }

    fn parse_code_section(&mut self, new: &mut CodeSection, _: CodeSectionReader<'_>) -> Result<(), Error> {
        for edit in self.edits.values() {
            new.raw(&edit.bytes());
        }
        let TimerCode { functions, indices, .. } = &mut self.timer;
        functions.iter().try_for_each(|(_, body)| indices.parse_function_body(new, body.clone()))
    }

    /// Engines ignore malformed names and hints, so those are dropped and are no error.
    fn parse_custom_section(
        &mut self,
        module: &mut Module,
        old: CustomSectionReader<'_>,
    ) -> Result<(), Error> {
        let moved = |function| self.plan.moved(function);
        match old.as_known() {
            KnownCustom::Name(names) => {
                let renaming = Renaming { moved: &moved, added: &self.plan.added_names };
                if let Ok(names) = renaming.apply(names) {
                    module.section(&names);
                }
            }
            KnownCustom::BranchHints(hints) => {
                if let Ok(hints) = custom::branch_hints(hints, &self.edits, moved) {
                    module.section(&hints);
                }
            }
            _ if custom::stale_contents(old.name()).is_some() => {}
            _ => _ = module.section(&self.custom_section(old)?),
        }
        Ok(())
    }

    /// Adds the sections that the guest lacks. Every guest has types, functions, exports and code.
    fn intersperse_section_hook(
        &mut self,
        module: &mut Module,
        last: Option<SectionId>,
        next: Option<SectionId>,
    ) -> Result<(), Error> {
        use SectionId::{Export, Function, Global, Memory, Table, Tag, Type};
        if (last, next) == (Some(Type), Some(Function)) {
            let mut imports = ImportSection::new();
            self.timer.add_imports(&mut imports);
            module.section(&imports);
        }
        let passes_memory = matches!((last, next), (Some(Function | Table), Some(Tag | Global | Export)));
        if passes_memory && self.guest.types.as_ref().memory_count() == 0 {
            module.section(MemorySection::new().memory(ONE_PAGE));
        }
        if matches!((last, next), (Some(Function | Table | Memory | Tag), Some(Export))) {
            let mut globals = GlobalSection::new();
            self.timer.add_globals(&mut globals)?;
            module.section(&globals);
        }
        Ok(())
    }
}
