//! What a profiler must know of each function of a module.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use wasm_encoder::{NameMap, NameSection, Section};
use wasmparser::{ExternalKind, FunctionBody, KnownCustom, Name, Operator, Payload};

use crate::rewrite::{
    parsed::{Parsed, parser},
    without_custom_sections,
};

#[derive(Debug, Clone, Default)]
pub struct Functions {
    /// How many are imported. They come before `defined` in the module's indices.
    pub imported: u32,
    pub defined: Vec<Function>,
}

#[derive(Debug, Clone, Default)]
pub struct Function {
    /// From the name section, or else that of its export.
    pub name: Option<String>,
    pub bytes: u64,
    /// Those that it calls directly, as indices into `defined`.
    pub callees: BTreeSet<usize>,
    pub calls_imports: bool,
    /// It has `call_indirect`, `br_table` or the like.
    pub has_indirect_branches: bool,
    pub has_simd: bool,
    pub has_wide_multiply: bool,
    pub i64_multiplies: u32,
    pub i64_shifts_by_32: u32,
    pub has_bulk_memory: bool,
    pub grows_memory: bool,
}

impl Functions {
    /// `at` is an index into `defined`. A function that has no name goes by its index in the module.
    pub fn name(&self, at: usize) -> String {
        self.defined[at].name.clone().unwrap_or_else(|| format!("func[{}]", self.imported as usize + at))
    }
}

pub fn of(module: &[u8]) -> Result<Functions> {
    let parsed = Parsed::new(module)?;
    let exports = parsed.exports.iter().filter(|export| export.kind == ExternalKind::Func);
    let mut names: HashMap<u32, &str> = exports.map(|export| (export.index, export.name)).collect();
    for payload in parser().parse_all(module) {
        let Payload::CustomSection(section) = payload? else { continue };
        let KnownCustom::Name(subsections) = section.as_known() else { continue };
        // A malformed name section leaves a module valid.
        for subsection in subsections.map_while(Result::ok) {
            if let Name::Function(all) = subsection {
                names.extend(all.into_iter().map_while(Result::ok).map(|naming| (naming.index, naming.name)));
            }
        }
    }
    let imported = parsed.first_defined();
    let defined = parsed.bodies().map(|(index, body)| {
        Ok(Function { name: names.get(&index).map(|&name| name.to_owned()), ..read(body, imported)? })
    });
    Ok(Functions { imported, defined: defined.collect::<Result<_>>()? })
}

fn read(body: &FunctionBody<'_>, imported: u32) -> Result<Function> {
    let mut function = Function { bytes: body.as_bytes().len() as u64, ..Function::default() };
    let mut previous = Operator::Nop;
    for operator in body.get_operators_reader()? {
        let operator = operator?;
        match operator {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                match function_index.checked_sub(imported) {
                    Some(defined) => _ = function.callees.insert(defined as usize),
                    None => function.calls_imports = true,
                }
            }
            Operator::CallIndirect { .. }
            | Operator::ReturnCallIndirect { .. }
            | Operator::CallRef { .. }
            | Operator::ReturnCallRef { .. }
            | Operator::BrTable { .. } => function.has_indirect_branches = true,
            Operator::I64MulWideU | Operator::I64MulWideS => function.has_wide_multiply = true,
            Operator::I64Mul => function.i64_multiplies += 1,
            Operator::I64ShrU if matches!(previous, Operator::I64Const { value: 32 }) => {
                function.i64_shifts_by_32 += 1;
            }
            Operator::MemoryCopy { .. } | Operator::MemoryFill { .. } => function.has_bulk_memory = true,
            Operator::MemoryGrow { .. } => function.grows_memory = true,
            _ => function.has_simd |= is_simd(&operator),
        }
        previous = operator;
    }
    Ok(function)
}

fn is_simd(operator: &Operator<'_>) -> bool {
    macro_rules! is_among {
        ($(@$proposal:ident $op:ident $({ $($arguments:tt)* })? => $visit:ident ($($arity:tt)*))*) => {
            matches!(operator, $(Operator::$op { .. })|*)
        };
    }
    wasmparser::for_each_visit_simd_operator!(is_among)
}

/// The module with a new name for each defined function, and no other names. Its code stays as it is, byte for byte.
pub fn renamed(module: &[u8], functions: &Functions, name_of: impl Fn(usize) -> String) -> Result<Vec<u8>> {
    let mut renamed = without_custom_sections(module, |name| name == "name")?;
    let (mut names, mut section) = (NameMap::new(), NameSection::new());
    (0..functions.defined.len()).for_each(|at| names.append(functions.imported + at as u32, &name_of(at)));
    section.functions(&names);
    section.append_to(&mut renamed);
    Ok(renamed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renaming_keeps_the_facts() {
        let text = r#"(module (import "a" "b" (func)) (memory 1)
            (func $spin call 0 call 2 (drop (i8x16.splat (i32.const 1))))
            (func (export "grow") (drop (memory.grow (i32.const 1)))))"#;
        let module = wat::parse_str(text).unwrap();
        let before = of(&module).unwrap();
        let after = of(&renamed(&module, &before, |at| format!("f{at}")).unwrap()).unwrap();
        for (functions, names) in [(before, ["spin", "grow"]), (after, ["f0", "f1"])] {
            let [spin, grow] = &functions.defined[..] else { panic!() };
            assert_eq!([spin, grow].map(|function| function.name.clone().unwrap()), names);
            assert!(spin.calls_imports && spin.has_simd && spin.callees == BTreeSet::from([1]));
            assert!(grow.grows_memory && !grow.has_simd && !grow.calls_imports);
        }
    }
}
