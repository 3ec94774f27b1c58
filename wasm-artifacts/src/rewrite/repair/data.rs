//! Data segments as a file that the linker takes in. As C text, each MiB costs the compiler seconds.

use anyhow::Result;
use wasmparser::{
    ConstExpr, DataKind, ExternalKind, FuncType, Operator,
    Operator::*,
    Payload,
    ValType::{I32, I64},
};

use super::{IMPORT_MODULE, MoveData};
use crate::rewrite::{
    parsed::{Parsed, parser},
    rebuild::Rebuild,
    writer::Helper,
};

/// Each memory is exported under this name and its index, so that the helpers can reach it.
pub const MEMORY_EXPORT: &str = "wasmgapMemory";

const MOST_BYTES_AS_TEXT: usize = 64 << 10;
const MOST_SEGMENTS_AS_TEXT: usize = 100;

/// Copies the active segments into their memories.
const LOAD: Helper = Helper { name: "load_data", parameters: &[], results: &[] };
/// `memory.init`, with a 64-bit address, and then the indices of the segment and the memory.
const INIT: Helper = Helper { name: "memory_init", parameters: &[I64, I32, I32, I32, I32], results: &[] };
const DROP: Helper = Helper { name: "data_drop", parameters: &[I32], results: &[] };

/// `wasm2c-host/runtime/repair/data.h` reads this.
#[derive(Debug)]
pub struct DataFile {
    /// Four little-endian `u64` for each segment, and then the segments' bytes. The four are the offset of its
    /// bytes in this file, their length, its address, and its memory, which is all ones for a passive segment.
    pub bytes: Vec<u8>,
    pub segments: usize,
    pub memories: u32,
}

pub(super) fn move_out(parsed: &Parsed<'_>, when: MoveData) -> Result<Option<(Vec<u8>, DataFile)>> {
    let mut segments = Vec::new();
    for payload in parser().parse_all(parsed.bytes) {
        if let Payload::DataSection(all) = payload? {
            segments = all.into_iter().collect::<Result<_, _>>()?;
        }
    }
    let is_large = segments.len() > MOST_SEGMENTS_AS_TEXT
        || segments.iter().map(|segment| segment.data.len()).sum::<usize>() > MOST_BYTES_AS_TEXT;
    if segments.is_empty() || when == MoveData::Never || (when == MoveData::IfLarge && !is_large) {
        return Ok(None);
    }
    let (mut bytes, mut start) = (Vec::new(), segments.len() * size_of::<[u64; 4]>());
    for segment in &segments {
        let place = match &segment.kind {
            DataKind::Passive => [0, u64::MAX],
            DataKind::Active { memory_index, offset_expr } => match evaluate(offset_expr) {
                Some(address) => [address, u64::from(*memory_index)],
                None => return Ok(None),
            },
        };
        bytes.extend(
            [start as u64, segment.data.len() as u64].into_iter().chain(place).flat_map(u64::to_le_bytes),
        );
        start += segment.data.len();
    }
    segments.iter().for_each(|segment| bytes.extend(segment.data));
    let file = DataFile { bytes, segments: segments.len(), memories: parsed.types.as_ref().memory_count() };
    Ok(Some((without_data(parsed)?, file)))
}

fn without_data(parsed: &Parsed<'_>) -> Result<Vec<u8>> {
    let types = parsed.types.as_ref();
    let mut rebuild = Rebuild::new(parsed, IMPORT_MODULE, &[LOAD, INIT, DROP]);
    rebuild.omits_data = true;
    let memories = (0..types.memory_count())
        .map(|index| (format!("{MEMORY_EXPORT}{index}"), ExternalKind::Memory, index));
    rebuild.exports.extend(memories);
    rebuild.rewrite_bodies(|_, _, code, writer| {
        let constant = |index: u32| I32Const { value: index.cast_signed() };
        for operator in code {
            match *operator {
                MemoryInit { data_index, mem } => {
                    let (from, length) = (writer.scratch(I32, 0), writer.scratch(I32, 1));
                    writer.add([length, from].map(|local_index| LocalSet { local_index }));
                    writer.add((!types.memory_at(mem).memory64).then_some(I64ExtendI32U));
                    writer.add([from, length].map(|local_index| LocalGet { local_index }));
                    writer.add([constant(data_index), constant(mem)]);
                    writer.call(INIT);
                }
                DataDrop { data_index } => {
                    writer.add([constant(data_index)]);
                    writer.call(DROP);
                }
                _ => writer.add([operator.clone()]),
            }
        }
        Ok(())
    })?;
    let start = rebuild.add_function(&FuncType::new([], []), |writer| {
        writer.call(LOAD);
        writer.add(parsed.start.map(|function_index| Call { function_index }));
    })?;
    rebuild.start = Some(start);
    rebuild.finish()
}

/// `None` if the address depends on an imported global.
fn evaluate(expression: &ConstExpr<'_>) -> Option<u64> {
    let (mut stack, mut mask) = (Vec::new(), u64::MAX);
    for operator in expression.get_operators_reader() {
        let operator: Operator<'_> = operator.ok()?;
        let value = match operator {
            I32Const { value } => {
                mask = u32::MAX.into();
                value.cast_unsigned().into()
            }
            I64Const { value } => value.cast_unsigned(),
            I32Add | I64Add => u64::wrapping_add(stack.pop()?, stack.pop()?),
            I32Mul | I64Mul => u64::wrapping_mul(stack.pop()?, stack.pop()?),
            I32Sub | I64Sub => u64::wrapping_add(stack.pop().map(u64::wrapping_neg)?, stack.pop()?),
            End => break,
            _ => return None,
        };
        stack.push(value & mask);
    }
    stack.pop()
}
