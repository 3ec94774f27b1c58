//! Each instruction's name and needs, generated from wasmparser's list of operators.

use wasmparser::{BinaryReader, MemArg, MemArgTarget, Ordering, VisitOperator, VisitSimdOperator};

use super::needs::Needs;
use crate::Feature;

/// What an opcode needs, given its proposal. A proposal that wasmparser adds fails to compile here.
#[rustfmt::skip]
macro_rules! opcode_needs {
    (bulk_memory MemoryCopy) => { Needs::of(Feature::BulkMemoryOpt) };
    (bulk_memory MemoryFill) => { Needs::of(Feature::BulkMemoryOpt) };
    (exceptions Throw) => { Needs::EITHER_EXCEPTIONS };
    (mvp $op:ident) => { Needs::NOTHING };
    (acquire_release_atomics $op:ident) => { Needs::of(Feature::AcquireReleaseAtomics) };
    (bulk_memory $op:ident) => { Needs::of(Feature::BulkMemory) };
    (custom_descriptors $op:ident) => { Needs::of(Feature::CustomDescriptors) };
    (exceptions $op:ident) => { Needs::of(Feature::ExceptionHandling) };
    (function_references $op:ident) => { Needs::of(Feature::FunctionReferences) };
    (gc $op:ident) => { Needs::of(Feature::Gc) };
    (legacy_exceptions $op:ident) => { Needs::of(Feature::LegacyExceptions) };
    (memory_control $op:ident) => { Needs::of(Feature::MemoryControl) };
    (reference_types $op:ident) => { Needs::of(Feature::ReferenceTypes) };
    (relaxed_simd $op:ident) => { Needs::of(Feature::RelaxedSimd) };
    (saturating_float_to_int $op:ident) => { Needs::of(Feature::NontrappingFptoint) };
    (shared_everything_threads $op:ident) => { Needs::of(Feature::SharedEverythingThreads) };
    (sign_extension $op:ident) => { Needs::of(Feature::SignExt) };
    (simd $op:ident) => { Needs::of(Feature::Simd128) };
    (stack_switching $op:ident) => { Needs::of(Feature::StackSwitching) };
    (tail_call $op:ident) => { Needs::of(Feature::TailCall) };
    (threads $op:ident) => { Needs::of(Feature::Atomics) };
    (wide_arithmetic $op:ident) => { Needs::of(Feature::WideArithmetic) };
}

/// What an immediate needs, given the instruction and wasmparser's name for the immediate.
#[rustfmt::skip]
macro_rules! immediate_needs {
    ($at:ident CallIndirect table_index $index:ident) => { $at.table_index_needs() };
    ($at:ident MemorySize mem $index:ident) => { $at.memory_index_needs() };
    ($at:ident MemoryGrow mem $index:ident) => { $at.memory_index_needs() };
    ($at:ident AtomicFence ordering $ordering:ident) => {
        Needs::when($ordering == Ordering::AcqRel, Feature::AcquireReleaseAtomics)
    };
    ($at:ident RefTestNonNull hty $ty:ident) => { Needs::of_heap($ty, false) };
    ($at:ident RefCastNonNull hty $ty:ident) => { Needs::of_heap($ty, false) };
    ($at:ident RefCastDescEqNonNull hty $ty:ident) => { Needs::of_heap($ty, false) };
    ($at:ident $op:ident hty $ty:ident) => { Needs::of_heap($ty, true) };
    ($at:ident $op:ident from_ref_type $ty:ident) => { Needs::of_reference($ty) };
    ($at:ident $op:ident to_ref_type $ty:ident) => { Needs::of_reference($ty) };
    ($at:ident $op:ident ty $ty:ident) => { Needs::of_value($ty) };
    ($at:ident $op:ident blockty $ty:ident) => { Needs::of_block($ty) };
    ($at:ident $op:ident try_table $table:ident) => { Needs::of_block($table.ty) };
    ($at:ident $op:ident memarg $memarg:ident) => { $at.memarg_needs($memarg) };
    ($at:ident $op:ident $other:ident $value:ident) => { Needs::NOTHING };
}

macro_rules! define_instructions {
    ($(@$proposal:ident $op:ident $({ $($arg:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {
        /// An operator without its immediates.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(super) enum Instruction {
            $($op,)*
        }

        impl Instruction {
            pub(super) const ALL: &[Self] = &[$(Self::$op),*];
            const VISIT_METHODS: &[&str] = &[$(stringify!($visit)),*];
            const OPCODE_NEEDS: &[Needs] = &[$(opcode_needs!($proposal $op)),*];
        }
    };
}
wasmparser::for_each_operator!(define_instructions);

/// The text format follows up to three leading words with a dot, as in `i32.atomic.rmw8.add_u`.
const DOTTED_WORDS: [&[&str]; 3] = [
    &[
        "i32", "i64", "f32", "f64", "v128", "i8x16", "i16x8", "i32x4", "i64x2", "f32x4", "f64x2", "local",
        "global", "memory", "table", "data", "elem", "ref", "struct", "array", "i31", "any", "extern",
        "cont",
    ],
    &["atomic"],
    &["rmw", "rmw8", "rmw16", "rmw32"],
];

impl Instruction {
    /// What the opcode needs, whatever its immediates.
    pub(super) fn opcode_needs(self) -> Needs {
        Self::OPCODE_NEEDS[self as usize]
    }

    /// The name in the text format.
    pub(super) fn name(self) -> String {
        if matches!(self, Self::TypedSelect | Self::TypedSelectMulti) {
            return "select".to_owned();
        }
        let mut rest = Self::VISIT_METHODS[self as usize].trim_start_matches("visit_");
        if rest.starts_with("ref_test") || rest.starts_with("ref_cast") {
            rest = rest.trim_end_matches("_non_null").trim_end_matches("_nullable");
        }
        let mut name = String::new();
        for words in DOTTED_WORDS {
            if let Some((word, tail)) = rest.split_once('_').filter(|(word, _)| words.contains(word)) {
                name.extend([word, "."]);
                rest = tail;
            }
        }
        name + rest
    }

    /// The name and, if the opcode is not what needs `feature`, the immediate that does.
    pub(super) fn describe(self, feature: Feature) -> String {
        let immediate = match feature {
            _ if self.opcode_needs().features().contains(feature) => return self.name(),
            Feature::CallIndirectOverlong => "a padded or non-zero table index",
            Feature::Multimemory => "an explicit, padded or non-zero memory index",
            Feature::Memory64 => "a 64-bit offset",
            Feature::Multivalue => "a type index as its block type",
            Feature::AcquireReleaseAtomics => "a memory ordering",
            Feature::MultibyteArrayAccess => "an array operand",
            _ => "a type of this feature",
        };
        format!("{} with {immediate}", self.name())
    }
}

/// Visits one instruction. It has the bytes too, because decoding hides how an index was encoded.
pub(super) struct InstructionAt<'a> {
    pub(super) file: &'a [u8],
    pub(super) offset: u64,
}

impl<'a> InstructionAt<'a> {
    /// The opcode in hexadecimal, after its prefix if it has one.
    pub(super) fn encoding(&self) -> String {
        match self.split_opcode() {
            (byte, None, _) => format!("{byte:#04x}"),
            (prefix, Some(code), _) => format!("{prefix:#04x}{code:02x}"),
        }
    }

    /// The first byte, the sub-opcode and a reader at the immediates. wasmparser has just decoded
    /// these bytes, so reading them again cannot fail.
    #[inline]
    fn split_opcode(&self) -> (u8, Option<u32>, BinaryReader<'a>) {
        let mut reader = BinaryReader::new(&self.file[self.offset as usize..], self.offset);
        let first = reader.read_u8().unwrap_or_default();
        let code = if first >= 0xfb { reader.read_var_u32().ok() } else { None };
        (first, code, reader)
    }

    fn table_index_needs(&self) -> Needs {
        let (.., mut immediates) = self.split_opcode();
        let after_type_index = immediates.read_var_u32().and_then(|_| immediates.read_u8());
        Needs::when(after_type_index.is_ok_and(|byte| byte != 0), Feature::CallIndirectOverlong)
    }

    fn memory_index_needs(&self) -> Needs {
        let (.., mut immediates) = self.split_opcode();
        Needs::when(immediates.read_u8().is_ok_and(|byte| byte != 0), Feature::Multimemory)
    }

    fn memarg_needs(&self, memarg: MemArg) -> Needs {
        const HAS_MEMORY_INDEX: u32 = 1 << 6;
        let (.., mut immediates) = self.split_opcode();
        let has_memory = immediates.read_var_u32().is_ok_and(|flags| flags & HAS_MEMORY_INDEX != 0);
        let has_array = matches!(memarg.target, MemArgTarget::Array(_));
        if has_memory || has_array {
            let _index = immediates.read_var_u32();
        }
        if memarg.ordering.is_some() {
            let _ordering = immediates.read_u8();
        }
        Needs::when(has_memory, Feature::Multimemory)
            | Needs::when(has_array, Feature::MultibyteArrayAccess)
            | Needs::when(memarg.ordering.is_some(), Feature::AcquireReleaseAtomics)
            | Needs::when(immediates.read_var_u32().is_err(), Feature::Memory64)
    }
}

macro_rules! define_visits {
    ($(@$proposal:ident $op:ident $({ $($arg:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {$(
        #[allow(unused_variables, reason = "most immediates need nothing")]
        #[inline]
        fn $visit(&mut self $($(, $arg: $ty)*)?) -> Self::Output {
            (Instruction::$op, opcode_needs!($proposal $op) $($(| immediate_needs!(self $op $arg $arg))*)?)
        }
    )*};
}

impl<'a> VisitOperator<'a> for InstructionAt<'_> {
    type Output = (Instruction, Needs);

    fn simd_visitor(&mut self) -> Option<&mut dyn VisitSimdOperator<'a, Output = Self::Output>> {
        Some(self)
    }

    wasmparser::for_each_visit_operator!(define_visits);
}

impl VisitSimdOperator<'_> for InstructionAt<'_> {
    wasmparser::for_each_visit_simd_operator!(define_visits);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_format_knows(name: &str) -> bool {
        // Most instructions fail for want of immediates, but only after their name.
        let at_the_name = |error: wat::Error| error.to_string().contains("<anon>:2:1\n");
        !wat::parse_str(format!("(module (func\n{name} ))"))
            .is_err_and(|error| error.to_string().starts_with("unknown operator") && at_the_name(error))
    }

    #[test]
    fn every_name_is_one_that_the_text_format_knows() {
        assert!(!text_format_knows("i32.atomic_load"));
        let names = Instruction::ALL.iter().map(|instruction| instruction.name());
        assert_eq!(names.filter(|name| !text_format_knows(name)).collect::<Vec<_>>(), [""; 0]);
    }
}
