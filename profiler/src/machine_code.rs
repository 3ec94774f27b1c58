//! What a function's x86-64 instructions call and do.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{CpuidFeature, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind};
use run_format::profile::Operation;

use crate::binary::{Binary, Slot, Symbol};

/// A sample lands a little after the instruction that took the time, so so many on either side count.
const NEARBY: usize = 6;
/// Scalar code has the odd vector instruction too, to copy or to clear. Vector code has at least this share.
const VECTOR_SHARE: f64 = 0.3;
const SPECIAL_FEATURES: [CpuidFeature; 7] = {
    use CpuidFeature::{AES, GFNI, PCLMULQDQ, RDRAND, SHA, VAES, VPCLMULQDQ};
    [AES, VAES, SHA, PCLMULQDQ, VPCLMULQDQ, GFNI, RDRAND]
};

pub(crate) struct Disassembly {
    /// Each instruction's address, and its kind if that matters.
    instructions: Vec<(u64, Option<Operation>)>,
    /// By return address. A jump to another function counts too.
    pub(crate) calls: BTreeMap<u64, Callee>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Callee {
    /// The start of a function of the same file.
    Own(u64),
    /// A library's function.
    Imported(String),
}

impl Disassembly {
    pub(crate) fn of(symbol: &Symbol, binary: &Binary) -> Self {
        let (mut instructions, mut calls) = (Vec::new(), BTreeMap::new());
        let within = |instruction: &Instruction| instruction.ip() < symbol.addresses.end;
        for instruction in decode(binary, symbol.addresses.start).take_while(within) {
            let callee = callee(&instruction, binary);
            instructions.push((instruction.ip(), operation(&instruction).filter(|_| callee.is_none())));
            calls.extend(callee.map(|callee| (instruction.next_ip(), callee)));
        }
        Self { instructions, calls }
    }

    pub(crate) fn operations_near(&self, address: u64) -> BTreeSet<Operation> {
        let at = self.instructions.partition_point(|&(start, _)| start < address);
        let near = &self.instructions[at.saturating_sub(NEARBY)..self.instructions.len().min(at + NEARBY)];
        let operations = near.iter().filter_map(|&(_, operation)| operation);
        let vectors = operations.clone().filter(|&operation| operation == Operation::Vector).count();
        let is_vector_code = vectors as f64 >= VECTOR_SHARE * near.len() as f64;
        operations.filter(|&operation| operation != Operation::Vector || is_vector_code).collect()
    }
}

fn decode(binary: &Binary, address: u64) -> impl Iterator<Item = Instruction> {
    Decoder::with_ip(64, binary.code_from(address).unwrap_or_default(), address, DecoderOptions::NONE)
        .into_iter()
}

fn callee(instruction: &Instruction, binary: &Binary) -> Option<Callee> {
    if !matches!(instruction.mnemonic(), Mnemonic::Call | Mnemonic::Jmp) {
        return None;
    }
    if instruction.op0_kind() != OpKind::NearBranch64 {
        return through_slot(instruction, binary);
    }
    let target = instruction.near_branch_target();
    match binary.symbol_at(target) {
        Some(symbol) => (symbol.addresses.start == target).then_some(Callee::Own(target)),
        // A stub of the procedure linkage table, which may begin with `endbr64`.
        None => decode(binary, target).take(2).find_map(|jump| through_slot(&jump, binary)),
    }
}

fn through_slot(instruction: &Instruction, binary: &Binary) -> Option<Callee> {
    let slot = instruction.is_ip_rel_memory_operand().then(|| instruction.ip_rel_memory_address())?;
    Some(match binary.slot(slot)? {
        Slot::Own(address) => Callee::Own(*address),
        Slot::Imported(name) => Callee::Imported(name.clone()),
    })
}

fn operation(instruction: &Instruction) -> Option<Operation> {
    let (mnemonic, features) = (instruction.mnemonic(), instruction.cpuid_features());
    let registers = || (0..instruction.op_count()).map(|operand| instruction.op_register(operand));
    let is_wide = mnemonic == Mnemonic::Mulx
        || matches!(mnemonic, Mnemonic::Mul | Mnemonic::Imul) && instruction.op_count() == 1;
    if is_wide && instruction.memory_size().size() == 8 {
        Some(Operation::WideMultiply)
    } else if matches!(mnemonic, Mnemonic::Crc32 | Mnemonic::Pdep | Mnemonic::Pext)
        || features.iter().any(|feature| SPECIAL_FEATURES.contains(feature))
    {
        Some(Operation::Special)
    } else if features.contains(&CpuidFeature::FPU)
        || features.contains(&CpuidFeature::FMA) && !instruction.memory_size().is_packed()
    {
        Some(Operation::HardwareMath)
    } else if matches!(instruction.flow_control(), FlowControl::IndirectBranch | FlowControl::IndirectCall) {
        Some(Operation::Indirect)
    } else {
        let is_packed =
            instruction.memory_size().is_packed() || registers().any(|register| register.size() > 16);
        (is_packed && !is_scalar_idiom(instruction)).then_some(Operation::Vector)
    }
}

/// Scalar floating point uses whole vector registers to copy, clear and negate its values.
fn is_scalar_idiom(instruction: &Instruction) -> bool {
    use Mnemonic::{
        Andpd, Andps, Movapd, Movaps, Vandpd, Vandps, Vmovapd, Vmovaps, Vxorpd, Vxorps, Xorpd, Xorps,
    };
    let idioms =
        [Movaps, Movapd, Vmovaps, Vmovapd, Xorps, Xorpd, Vxorps, Vxorpd, Andps, Andpd, Vandps, Vandpd];
    idioms.contains(&instruction.mnemonic()) && instruction.op0_register().is_xmm()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_have_their_kinds() {
        let kinds = [
            (&[0x48, 0xf7, 0xe1][..], Some(Operation::WideMultiply), "mul rcx"),
            (&[0xf7, 0xe1], None, "mul ecx"),
            (&[0x48, 0x0f, 0xaf, 0xc1], None, "imul rax, rcx"),
            (&[0x66, 0x0f, 0xfe, 0xc1], Some(Operation::Vector), "paddd xmm0, xmm1"),
            (&[0xf2, 0x0f, 0x58, 0xc1], None, "addsd xmm0, xmm1"),
            (&[0x0f, 0x28, 0xc1], None, "movaps xmm0, xmm1"),
            (&[0x66, 0x0f, 0x38, 0xdc, 0xc1], Some(Operation::Special), "aesenc xmm0, xmm1"),
            (&[0xc4, 0xe2, 0xf1, 0xb9, 0xc2], Some(Operation::HardwareMath), "vfmadd231sd xmm0, xmm1, xmm2"),
            (&[0xff, 0xe0], Some(Operation::Indirect), "jmp rax"),
        ];
        for (bytes, kind, text) in kinds {
            assert_eq!(operation(&Decoder::new(64, bytes, DecoderOptions::NONE).decode()), kind, "{text}");
        }
    }
}
