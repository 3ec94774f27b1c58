//! What each index of the library and of the driver becomes.

use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::{
    ConstExpr, Instruction, ValType,
    reencode::{Error, Reencode},
};
use wasmparser::Operator;

use crate::{command::WASI, rewrite::parsed::Parsed};

pub(super) struct LibraryIndices {
    /// What is added to the index of a function.
    pub(super) shift: u32,
    /// The value of each global that was imported.
    pub(super) constants: Vec<Instruction<'static>>,
}

impl Reencode for LibraryIndices {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(index + self.shift)
    }

    /// Most engines let a constant expression read a global only if that is imported, so it gets the value itself.
    fn const_expr(&mut self, old: wasmparser::ConstExpr<'_>) -> Result<ConstExpr, Error> {
        let (mut reader, mut instructions) = (old.get_operators_reader(), Vec::new());
        while !reader.is_end_then_eof() {
            instructions.push(match reader.read()? {
                Operator::GlobalGet { global_index: at } if (at as usize) < self.constants.len() => {
                    self.constants[at as usize].clone()
                }
                other => self.instruction(other)?,
            });
        }
        Ok(ConstExpr::extended(instructions))
    }
}

/// `value` is for an integer, and any other type gets its default. `None` for a type that has none.
pub(super) fn constant(ty: ValType, value: u64) -> Option<Instruction<'static>> {
    Some(match ty {
        ValType::I32 => Instruction::I32Const(value as i32),
        ValType::I64 => Instruction::I64Const(value as i64),
        ValType::F32 => Instruction::F32Const(0.0.into()),
        ValType::F64 => Instruction::F64Const(0.0.into()),
        ValType::V128 => Instruction::V128Const(0),
        ValType::Ref(ty) => ty.nullable.then_some(Instruction::RefNull(ty.heap_type))?,
    })
}

pub(super) struct DriverIndices {
    functions: Vec<u32>,
    memory: u32,
    first_type: u32,
    first_table: u32,
    first_global: u32,
    first_data: u32,
}

impl DriverIndices {
    pub(super) fn new(
        library: &Parsed<'_>,
        driver: &Parsed<'_>,
        shift: u32,
        memory: u32,
        first_data: u32,
    ) -> Result<Self> {
        let (counts, mut functions) = (library.types.as_ref(), Vec::new());
        for (index, import) in (0..).zip(driver.imported_functions()) {
            // Those of WASI come first. One of the library's is named by its index there.
            functions.push(if import.module == WASI { index } else { shift + import.name.parse::<u32>()? });
        }
        let places = (0..library.first_defined()).chain(counts.function_count()..);
        functions.extend(driver.bodies().zip(places).map(|(_, place)| shift + place));
        Ok(Self {
            functions,
            memory,
            first_type: counts.core_type_count_in_module(),
            first_table: counts.table_count(),
            first_global: counts.global_count(),
            first_data,
        })
    }
}

impl Reencode for DriverIndices {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.functions[index as usize])
    }

    fn memory_index(&mut self, _: u32) -> Result<u32, Error> {
        Ok(self.memory)
    }

    fn type_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.first_type + index)
    }

    fn table_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.first_table + index)
    }

    fn global_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.first_global + index)
    }

    fn data_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.first_data + index)
    }
}
