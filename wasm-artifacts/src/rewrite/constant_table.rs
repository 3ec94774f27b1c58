//! Finding that a module's table holds the same functions for as long as the module runs.

use std::collections::HashMap;

use anyhow::Result;
use wasmparser::{ConstExpr, Element, ElementItems, ElementKind, Operator, Payload, RefType, TableInit};

use super::parsed::{Parsed, parser};

/// As in the JavaScript API.
const MOST_ELEMENTS: u64 = 10_000_000;
/// Each null before the last function is written out as C, and costs compile time and bytes in the executable. Go leaves
/// the first 4,096 elements empty.
const MOST_NULLS: usize = 1 << 16;

/// What `call_indirect` can reach.
#[derive(Debug, PartialEq, Eq)]
pub struct ConstantTable {
    /// `None` for a null. The nulls after the last function are left out.
    pub elements: Vec<Option<Target>>,
    /// By the index of a type, the index of the first type that equals it.
    pub canonical_types: Vec<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Target {
    /// Its place among the functions that the module defines.
    pub function: usize,
    /// One of [`ConstantTable::canonical_types`].
    pub ty: u32,
}

/// `None` unless the module defines just one table, fills it at constant places with its own functions, and has no
/// instruction that changes it. The caller must see to it that no embedder changes it through an export.
/// A table with very many nulls among its functions gives `None` too, since it is cheaper to fill at run time.
pub fn constant_table(module: &[u8]) -> Result<Option<ConstantTable>> {
    use Operator::{TableCopy, TableFill, TableGrow, TableInit as Init, TableSet};
    let parsed = Parsed::new(module)?;
    let types = parsed.types.as_ref();
    let changes = |operator: &Operator<'_>| {
        matches!(
            operator,
            TableSet { .. } | TableGrow { .. } | TableFill { .. } | TableCopy { .. } | Init { .. }
        )
    };
    if types.table_count() != 1 || parsed.has_operator(changes)? {
        return Ok(None);
    }
    let (table, mut is_defined, mut functions) = (types.table_at(0), false, Vec::new());
    for payload in parser().parse_all(module) {
        match payload? {
            Payload::TableSection(tables) => {
                is_defined = matches!(tables.into_iter().next().transpose()?, Some(own) if matches!(own.init, TableInit::RefNull));
            }
            Payload::ElementSection(segments) => {
                for segment in segments {
                    if place(&segment?, table.initial.min(MOST_ELEMENTS), &mut functions).is_none() {
                        return Ok(None);
                    }
                }
            }
            _ => {}
        }
    }
    let has_import = functions.iter().flatten().any(|&function| function < parsed.first_defined());
    if !is_defined || has_import || table.table64 || table.element_type != RefType::FUNCREF {
        return Ok(None);
    }
    if functions.iter().filter(|function| function.is_none()).count() > MOST_NULLS {
        return Ok(None);
    }
    let ids = Vec::from_iter(
        (0..types.core_type_count_in_module()).map(|index| types.core_type_at_in_module(index)),
    );
    let first = HashMap::<_, _>::from_iter(ids.iter().zip(0..ids.len() as u32).rev());
    let target = |function: u32| Target {
        function: (function - parsed.first_defined()) as usize,
        ty: first[&types.core_function_at(function)],
    };
    Ok(Some(ConstantTable {
        elements: functions.into_iter().map(|function| function.map(target)).collect(),
        canonical_types: ids.iter().map(|id| first[id]).collect(),
    }))
}

/// Writes an active segment into `functions`. `None` if it is not constant, or does not fit.
fn place(segment: &Element<'_>, size: u64, functions: &mut Vec<Option<u32>>) -> Option<()> {
    let ElementKind::Active { offset_expr, .. } = &segment.kind else { return Some(()) };
    let Operator::I32Const { value } = only_operator(offset_expr)? else { return None };
    let items: Vec<Option<u32>> = match segment.items.clone() {
        ElementItems::Functions(indices) => {
            indices.into_iter().map(|index| index.ok().map(Some)).collect::<Option<_>>()
        }
        ElementItems::Expressions(_, expressions) => expressions
            .into_iter()
            .map(|expression| match only_operator(&expression.ok()?)? {
                Operator::RefFunc { function_index } => Some(Some(function_index)),
                Operator::RefNull { .. } => Some(None),
                _ => None,
            })
            .collect::<Option<_>>(),
    }?;
    let start = value.cast_unsigned() as usize;
    let end = Some(start + items.len()).filter(|&end| end as u64 <= size)?;
    functions.resize(functions.len().max(end), None);
    functions[start..end].copy_from_slice(&items);
    Some(())
}

fn only_operator<'a>(expression: &ConstExpr<'a>) -> Option<Operator<'a>> {
    let mut reader = expression.get_operators_reader();
    reader.read().ok().filter(|_| reader.is_end_then_eof())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(fields: &str) -> Option<ConstantTable> {
        let text = format!("(module {fields} (func $a (type 2)) (func $b (type 1)))");
        let types = "(module (type (func)) (type (func (param i32))) (type (func))";
        constant_table(&wat::parse_str(text.replace("(module", types)).unwrap()).unwrap()
    }

    #[test]
    fn later_segments_prevail_and_equal_types_are_one() {
        let table = of(
            r#"(import "m" "f" (func (type 0))) (table 9 funcref) (elem (i32.const 1) $b $b $b) (elem func $a)
            (elem (i32.const 2) funcref (ref.null func) (ref.func $a))"#,
        );
        let (a, b) = (Some(Target { function: 0, ty: 0 }), Some(Target { function: 1, ty: 1 }));
        assert_eq!(
            table,
            Some(ConstantTable { elements: vec![None, b, None, a], canonical_types: vec![0, 1, 0] })
        );
    }

    #[test]
    fn a_sparse_table_is_not_written_out() {
        let with_function_at =
            |index: u32| of(&format!("(table 3000000 funcref) (elem (i32.const {index}) $a)"));
        assert_eq!(with_function_at(4096).unwrap().elements.len(), 4097);
        assert!(with_function_at(2_999_999).is_none());
    }

    #[test]
    fn a_table_that_may_hold_anything_else_is_not_constant() {
        let changes = [
            "(table.set (i32.const 0) (ref.null func))",
            "(drop (table.grow (ref.null func) (i32.const 1)))",
            "(table.fill (i32.const 0) (ref.null func) (i32.const 1))",
            "(table.copy (i32.const 0) (i32.const 1) (i32.const 1))",
            "(table.init 0 (i32.const 0) (i32.const 0) (i32.const 1))",
        ];
        let others = [
            r#"(import "m" "t" (table 2 funcref))"#,
            r#"(import "m" "f" (func)) (table 2 funcref) (elem (i32.const 0) 0)"#,
            r#"(import "m" "g" (global i32)) (table 2 funcref) (elem (global.get 0) $a)"#,
            "(table 2 funcref) (elem (i32.add (i32.const 0) (i32.const 1)) $a)",
            "(table 2 funcref) (elem (i32.const -1) $a)",
            "(table 2 funcref (ref.func $a))",
            "(table 2 funcref) (table 2 funcref)",
            "(table i64 2 funcref)",
        ];
        let changed = changes.map(|code| format!("(table 2 funcref) (elem func $a) (func {code})"));
        for fields in changed.iter().map(String::as_str).chain(others) {
            assert_eq!(of(fields), None, "{fields}");
        }
    }
}
