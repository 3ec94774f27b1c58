//! What one construct needs, and the rules for types.

use std::ops::{BitOr, BitOrAssign};

use wasmparser::{AbstractHeapType, BlockType, HeapType, RefType, ValType};

use crate::{Feature, FeatureSet};

/// The features that one construct needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Needs {
    /// No other feature would do.
    pub(super) strictly: FeatureSet,
    /// Another feature would do as well. `Findings::used` chooses, once the whole module is known.
    pub(super) loosely: FeatureSet,
}

impl Needs {
    pub(super) const NOTHING: Self = Self { strictly: FeatureSet::MVP, loosely: FeatureSet::MVP };

    /// Tags and `throw` are in both designs of exceptions.
    pub(super) const EITHER_EXCEPTIONS: Self = Self {
        loosely: FeatureSet::MVP.with(Feature::ExceptionHandling).with(Feature::LegacyExceptions),
        ..Self::NOTHING
    };

    /// `gc` also allows a reference to a type index.
    const TYPE_INDEX: Self =
        Self { loosely: FeatureSet::MVP.with(Feature::FunctionReferences), ..Self::NOTHING };

    pub(super) const fn of(feature: Feature) -> Self {
        Self { strictly: FeatureSet::MVP.with(feature), ..Self::NOTHING }
    }

    pub(super) fn when(condition: bool, feature: Feature) -> Self {
        if condition { Self::of(feature) } else { Self::NOTHING }
    }

    pub(super) fn features(self) -> FeatureSet {
        self.strictly.union(self.loosely)
    }

    pub(super) fn of_block(ty: BlockType) -> Self {
        match ty {
            BlockType::Empty => Self::NOTHING,
            BlockType::Type(ty) => Self::of_value(ty),
            BlockType::FuncType(_) => Self::of(Feature::Multivalue),
        }
    }

    pub(super) fn of_value(ty: ValType) -> Self {
        match ty {
            ValType::I32 | ValType::I64 | ValType::F32 | ValType::F64 => Self::NOTHING,
            ValType::V128 => Self::of(Feature::Simd128),
            ValType::Ref(ty) => Self::of_reference(ty),
        }
    }

    pub(super) fn of_reference(ty: RefType) -> Self {
        Self::of_heap(ty.heap_type(), ty.is_nullable())
    }

    pub(super) fn of_heap(ty: HeapType, nullable: bool) -> Self {
        use AbstractHeapType::*;
        let heap = match ty {
            HeapType::Concrete(_) => Self::TYPE_INDEX,
            HeapType::Exact(_) => Self::of(Feature::CustomDescriptors),
            HeapType::Abstract { shared, ty } => {
                let unshared = match ty {
                    Func | Extern => Self::when(!nullable, Feature::FunctionReferences),
                    Any | None | Eq | Struct | Array | I31 | NoExtern | NoFunc => Self::of(Feature::Gc),
                    Exn | NoExn => Self::of(Feature::ExceptionHandling),
                    Cont | NoCont => Self::of(Feature::StackSwitching),
                };
                unshared | Self::when(shared, Feature::SharedEverythingThreads)
            }
        };
        heap | Self::of(Feature::ReferenceTypes)
    }
}

impl BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { strictly: self.strictly.union(other.strictly), loosely: self.loosely.union(other.loosely) }
    }
}

impl BitOrAssign for Needs {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}
