//! Checks that WABT lacks for 64-bit memories and tables.

use anyhow::{Result, ensure};
use wasmparser::{BlockType, MemArg, MemArgTarget, Operator, Operator::*, ValType};

use crate::rewrite::{parsed::Parsed, rebuild::Rebuild, streamline::access::Access, writer::Writer};

/// All that a process can address. WABT's own sum of a larger memory's bytes could wrap.
const MOST_INITIAL_BYTES: u128 = 1 << 47;
/// WABT counts a table's elements in 32 bits, and this is also how its `table.grow` says that it failed.
const MOST_ELEMENTS: i64 = u32::MAX as i64;

pub(super) fn add_checks(parsed: &Parsed<'_>) -> Result<Option<Vec<u8>>> {
    let types = parsed.types.as_ref();
    let memories = (0..types.memory_count()).map(|index| types.memory_at(index));
    let tables = (0..types.table_count()).map(|index| types.table_at(index));
    ensure!(
        memories
            .clone()
            .all(|memory| u128::from(memory.initial) << memory.page_size_log2.unwrap_or(16)
                <= MOST_INITIAL_BYTES),
        "it starts with a memory of more than 128 TiB; declare a smaller one"
    );
    ensure!(
        tables.clone().all(|table| table.initial < MOST_ELEMENTS as u64),
        "it starts with a table of {MOST_ELEMENTS} elements or more; declare a smaller one"
    );
    let may_wrap = |memarg: MemArg| {
        memarg.offset > 0
            && matches!(memarg.target, MemArgTarget::Memory(index) if types.memory_at(index).memory64)
    };
    let needs_check = |operator: &Operator<'_>| match *operator {
        TableGrow { table } => types.table_at(table).table64,
        _ => Access::of(operator).is_some_and(|access| may_wrap(access.memarg)),
    };
    let has_large_maximum = tables.clone().any(|table| table.maximum > Some(MOST_ELEMENTS as u64));
    if !has_large_maximum && !parsed.has_operator(needs_check)? {
        return Ok(None);
    }
    let mut rebuild = Rebuild::new(parsed, "", &[]);
    rebuild.most_table_elements = MOST_ELEMENTS as u64;
    rebuild.rewrite_bodies(|_, _, code, writer| {
        for operator in code {
            match Access::of(operator) {
                _ if !needs_check(operator) => writer.add([operator.clone()]),
                Some(access) => checked_access(writer, operator, &access),
                None => checked_growth(writer, operator),
            }
        }
        Ok(())
    })?;
    rebuild.finish().map(Some)
}

/// Where the address plus the offset would wrap, the sum becomes the last address, which is out of bounds.
fn checked_access<'a>(writer: &mut Writer<'a>, operator: &Operator<'a>, access: &Access) {
    let operand = operand_type(operator, access).map(|ty| writer.set_aside(ty));
    let local_index = writer.scratch(ValType::I64, 1);
    let highest = I64Const { value: (u64::MAX - access.memarg.offset).cast_signed() };
    writer.add([
        LocalTee { local_index },
        highest.clone(),
        LocalGet { local_index },
        highest,
        I64LeU,
        Select,
    ]);
    writer.add(operand.into_iter().chain([operator.clone()]));
}

/// The type of the value above the address, if there is one.
fn operand_type(operator: &Operator<'_>, access: &Access) -> Option<ValType> {
    access.has_operand().then_some(match operator {
        I32Store { .. } | I32Store8 { .. } | I32Store16 { .. } => ValType::I32,
        I64Store { .. } | I64Store8 { .. } | I64Store16 { .. } | I64Store32 { .. } => ValType::I64,
        F32Store { .. } => ValType::F32,
        F64Store { .. } => ValType::F64,
        _ => ValType::V128,
    })
}

/// A growth beyond 32 bits is asked for as the most that fits, and a failure is widened to 64 bits.
fn checked_growth<'a>(writer: &mut Writer<'a>, grow: &Operator<'a>) {
    let local_index = writer.scratch(ValType::I64, 1);
    let (get, most) = (LocalGet { local_index }, I64Const { value: MOST_ELEMENTS });
    writer.add([
        LocalTee { local_index },
        most.clone(),
        get.clone(),
        most.clone(),
        I64LeU,
        Select,
        grow.clone(),
    ]);
    writer.add([LocalTee { local_index }, most, I64Eq, If { blockty: BlockType::Type(ValType::I64) }]);
    writer.add([I64Const { value: -1 }, Else, get, End]);
}
