//! Wide arithmetic as plain instructions.

use std::collections::BTreeMap;

use anyhow::Result;
use wasm_encoder::{InstructionSink, ValType};
use wasmparser::Operator;

use super::{
    Change, Rewritten,
    edit::{Edit, Located, instructions},
    parsed::Parsed,
    rewritten::Patch,
};

/// Writes what an instruction does, given four spare `i64` locals.
type Sequence = fn(&mut InstructionSink<'_>, [u32; 4]);

/// Replaces each wide-arithmetic instruction of a core module, binary or text, where it stands.
///
/// The new code is MVP instructions with no branch and no call, so its time does not depend on data.
///
/// # Errors
///
/// `contents` is not a valid core module, is an object file, or would outgrow a limit of engines.
pub fn lower_wide(contents: &[u8]) -> Result<Rewritten> {
    let module = crate::file::to_binary(contents)?;
    let parsed = Parsed::new(&module)?;
    let (mut edits, mut counts) = (BTreeMap::new(), BTreeMap::new());
    for (index, body) in parsed.bodies() {
        let uses: Vec<_> = (instructions(body)?.into_iter())
            .filter_map(|Located { operator, range }| Some((lowering(&operator)?, range)))
            .collect();
        if uses.is_empty() {
            continue;
        }
        let (mut edit, first) = Edit::with_locals(body, parsed.signature(index), &[(4, ValType::I64)])?;
        for ((instruction, sequence), range) in uses {
            *counts.entry(instruction).or_default() += 1;
            edit.replace(range, |code| sequence(code, [first, first + 1, first + 2, first + 3]));
        }
        edits.insert(index, edit);
    }
    let changes = counts.into_iter().map(|(instruction, count)| Change::Lowered { instruction, count });
    Patch { edits, changes: changes.collect(), uses_wide_arithmetic: false }.apply(&module, &parsed)
}

fn lowering(operator: &Operator<'_>) -> Option<(&'static str, Sequence)> {
    Some(match operator {
        Operator::I64Add128 => ("i64.add128", add),
        Operator::I64Sub128 => ("i64.sub128", subtract),
        Operator::I64MulWideS => ("i64.mul_wide_s", |code, spare| multiply(code, spare, true)),
        Operator::I64MulWideU => ("i64.mul_wide_u", |code, spare| multiply(code, spare, false)),
        _ => return None,
    })
}

fn add(code: &mut InstructionSink<'_>, [sum, a_high, b_low, b_high]: [u32; 4]) {
    code.local_set(b_high).local_set(b_low).local_set(a_high);
    code.local_get(b_low).i64_add().local_tee(sum);
    code.local_get(a_high).local_get(b_high).i64_add();
    code.local_get(sum).local_get(b_low).i64_lt_u().i64_extend_i32_u().i64_add();
}

fn subtract(code: &mut InstructionSink<'_>, [a_low, a_high, b_low, b_high]: [u32; 4]) {
    code.local_set(b_high).local_set(b_low).local_set(a_high);
    code.local_tee(a_low).local_get(b_low).i64_sub();
    code.local_get(a_high).local_get(b_high).i64_sub();
    code.local_get(a_low).local_get(b_low).i64_lt_u().i64_extend_i32_u().i64_sub();
}

/// Long multiplication in 32-bit digits. For signed numbers, upper digits and carries have a sign.
fn multiply(code: &mut InstructionSink<'_>, [a, b, middle, a_upper]: [u32; 4], is_signed: bool) {
    const DIGIT: i64 = 0xffff_ffff;
    let upper = |code: &mut InstructionSink<'_>| {
        code.i64_const(32);
        _ = if is_signed { code.i64_shr_s() } else { code.i64_shr_u() };
    };
    code.local_set(b).local_tee(a).local_get(b).i64_mul();

    upper(code.local_get(a));
    code.local_tee(a_upper).local_get(b).i64_const(DIGIT).i64_and().i64_mul();
    code.local_get(a).i64_const(DIGIT).i64_and().local_tee(a);
    code.local_get(b).i64_const(DIGIT).i64_and().i64_mul().i64_const(32).i64_shr_u();
    upper(code.i64_add().local_tee(middle));

    upper(code.local_get(b));
    code.local_tee(b).local_get(a).i64_mul();
    upper(code.local_get(middle).i64_const(DIGIT).i64_and().i64_add());

    code.i64_add().local_get(a_upper).local_get(b).i64_mul().i64_add();
}
