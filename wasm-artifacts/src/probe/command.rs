//! The WASI command around a probe's computation.

use wasm_encoder::{
    CodeSection, ConstExpr, DataCountSection, DataSection, ElementSection, EntityType, ExportKind,
    ExportSection, Function, FunctionSection, GlobalSection, ImportSection, InstructionSink, MemArg,
    MemArgTarget, MemorySection, MemoryType, Module, TableSection, TagSection, TypeSection, ValType,
};

use super::EXIT_STATUS;

pub(super) const ONE_PAGE: MemoryType =
    MemoryType { minimum: 1, maximum: Some(1), memory64: false, shared: false, page_size_log2: None };

/// A module under construction. The last function added takes nothing and returns the answer.
pub(super) struct Command {
    pub types: TypeSection,
    pub tables: TableSection,
    pub memories: Vec<MemoryType>,
    pub tags: TagSection,
    pub globals: GlobalSection,
    pub exports: ExportSection,
    pub elements: ElementSection,
    pub data: DataSection,
    pub has_data_count: bool,
    functions: FunctionSection,
    code: CodeSection,
}

impl Command {
    pub(super) fn new() -> Self {
        Self {
            types: TypeSection::new(),
            tables: TableSection::new(),
            memories: vec![ONE_PAGE],
            tags: TagSection::new(),
            globals: GlobalSection::new(),
            exports: ExportSection::new(),
            elements: ElementSection::new(),
            data: DataSection::new(),
            has_data_count: false,
            functions: FunctionSection::new(),
            code: CodeSection::new(),
        }
    }

    /// Puts `words` at address 0, where no compiler can fold them into constants.
    pub(super) fn inputs(&mut self, words: &[i32]) {
        let start = if self.memories[0].memory64 { ConstExpr::i64_const(0) } else { ConstExpr::i32_const(0) };
        self.data.active(0, &start, words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    }

    /// Adds a function type, and returns its index.
    pub(super) fn signature(&mut self, params: &[ValType], results: &[ValType]) -> u32 {
        self.types.ty().function(params.iter().copied(), results.iter().copied());
        self.types.len() - 1
    }

    /// The index of the next function to be added. `proc_exit` is function 0.
    pub(super) fn next_function(&self) -> u32 {
        self.functions.len() + 1
    }

    /// Adds a function, and returns its index.
    pub(super) fn function(
        &mut self,
        signature: u32,
        locals: &[ValType],
        body: impl FnOnce(&mut Function),
    ) -> u32 {
        let index = self.next_function();
        let mut function = Function::new_with_locals_types(locals.iter().copied());
        body(&mut function);
        function.instructions().end();
        self.functions.function(signature);
        self.code.function(&function);
        index
    }

    /// Adds the function that computes the answer.
    pub(super) fn answer(&mut self, locals: &[ValType], body: impl FnOnce(&mut InstructionSink<'_>)) {
        let signature = self.signature(&[], &[ValType::I32]);
        self.function(signature, locals, |function| body(&mut function.instructions()));
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        let answer = self.next_function() - 1;
        let mut imports = ImportSection::new();
        let exit = self.signature(&[ValType::I32], &[]);
        imports.import("wasi_snapshot_preview1", "proc_exit", EntityType::Function(exit));

        let signature = self.signature(&[], &[]);
        let start = self.function(signature, &[ValType::I32], |function| {
            let mut code = function.instructions();
            // An exit status keeps only its low byte, which a wrong answer may share with the right one.
            code.call(answer).local_tee(0).i32_const(1);
            code.local_get(0).i32_const(EXIT_STATUS).i32_eq().select().call(0);
        });
        self.exports.export("_start", ExportKind::Func, start).export("memory", ExportKind::Memory, 0);

        let mut memories = MemorySection::new();
        for &memory in &self.memories {
            memories.memory(memory);
        }
        // Even an empty section can need a feature.
        let mut module = Module::new();
        module.section(&self.types).section(&imports).section(&self.functions);
        if !self.tables.is_empty() {
            module.section(&self.tables);
        }
        module.section(&memories);
        if !self.tags.is_empty() {
            module.section(&self.tags);
        }
        module.section(&self.globals).section(&self.exports).section(&self.elements);
        if self.has_data_count {
            module.section(&DataCountSection { count: self.data.len() });
        }
        module.section(&self.code).section(&self.data);
        module.finish()
    }
}

/// The place of input word `index`, from address 0 of the first memory.
pub(super) fn word(index: u64) -> MemArg {
    MemArg { offset: 4 * index, align: 2, target: MemArgTarget::Memory(0), ordering: None }
}

/// Pushes input word `index`.
pub(super) fn input<'a, 'b>(code: &'a mut InstructionSink<'b>, index: u64) -> &'a mut InstructionSink<'b> {
    code.i32_const(0).i32_load(word(index))
}
