//! Every load and store, as a plain one with other instructions around it.

use wasmparser::{
    MemArg, Operator,
    ValType::{self, F32, F64, I32, I64, V128},
};

use crate::rewrite::writer::Helper;

/// The type of the value that a helper loads or stores. A narrow integer is extended to 32 bits.
///
/// Signed loads have helpers of their own. After an unsigned load and a separate extension, the C compiler keeps both
/// values, and no longer sees that expressions which use them are alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum AccessType {
    U8,
    S8,
    U16,
    S16,
    U32,
    U64,
    F32,
    F64,
    V128,
}

pub(in crate::rewrite) struct Access {
    pub(super) access_type: AccessType,
    pub(in crate::rewrite) memarg: MemArg,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    /// A load, and the instructions that convert the loaded value into the result.
    Load(Vec<Operator<'static>>),
    /// A load into one lane. `insert` puts the loaded value into the vector operand, or into a vector of zeros if
    /// there is no operand.
    LoadLane { insert: Operator<'static>, has_operand: bool },
    /// A store, and the instruction that converts the operand into the stored value, if one is needed.
    Store(Option<Operator<'static>>),
}

/// What is known of an access's address.
#[derive(Clone, Copy)]
pub(super) enum Bounds {
    Unknown,
    /// If it is out of bounds then another access traps.
    Covered,
    /// It was checked before its loop began, and is all in the offset.
    Counted,
}

macro_rules! helpers {
    ($suffix:literal, $ty:expr) => {{
        let load = Helper { name: concat!("load", $suffix), parameters: &[I32, I64], results: &[$ty] };
        let store = Helper { name: concat!("store", $suffix), parameters: &[I32, $ty, I64], results: &[] };
        [
            load,
            Helper { name: concat!("covered_load", $suffix), ..load },
            Helper { name: concat!("counted_load", $suffix), ..load },
            store,
            Helper { name: concat!("counted_store", $suffix), ..store },
        ]
    }};
}

impl AccessType {
    pub(super) const ALL: [Self; 9] =
        [Self::U8, Self::S8, Self::U16, Self::S16, Self::U32, Self::U64, Self::F32, Self::F64, Self::V128];

    /// Each takes an address first and an offset last.
    pub(super) fn helpers(self) -> [Helper; 5] {
        match self {
            Self::U8 => helpers!("_u8", I32),
            Self::S8 => helpers!("_s8", I32),
            Self::U16 => helpers!("_u16", I32),
            Self::S16 => helpers!("_s16", I32),
            Self::U32 => helpers!("_u32", I32),
            Self::U64 => helpers!("_u64", I64),
            Self::F32 => helpers!("_f32", F32),
            Self::F64 => helpers!("_f64", F64),
            Self::V128 => helpers!("_v128", V128),
        }
    }

    pub(super) fn ty(self) -> ValType {
        self.helpers()[0].results[0]
    }

    fn bytes(self) -> u64 {
        match self {
            Self::U8 | Self::S8 => 1,
            Self::U16 | Self::S16 => 2,
            Self::U32 | Self::F32 => 4,
            Self::U64 | Self::F64 => 8,
            Self::V128 => 16,
        }
    }
}

impl Access {
    pub(in crate::rewrite) fn of(operator: &Operator<'_>) -> Option<Self> {
        use AccessType::{S8, S16, U8, U16, U32, U64};
        use Operator::*;
        let new = |access_type, memarg: MemArg, kind| Self { access_type, memarg, kind };
        let load = |access_type, memarg, after: &[Operator<'static>]| {
            new(access_type, memarg, Kind::Load(after.to_vec()))
        };
        let lane = |access_type, memarg, insert, has_operand| {
            new(access_type, memarg, Kind::LoadLane { insert, has_operand })
        };
        let store = |access_type, memarg, before| new(access_type, memarg, Kind::Store(before));
        Some(match *operator {
            I32Load { memarg } => load(U32, memarg, &[]),
            I64Load { memarg } => load(U64, memarg, &[]),
            F32Load { memarg } => load(AccessType::F32, memarg, &[]),
            F64Load { memarg } => load(AccessType::F64, memarg, &[]),
            V128Load { memarg } => load(AccessType::V128, memarg, &[]),
            I32Load8U { memarg } => load(U8, memarg, &[]),
            I32Load8S { memarg } => load(S8, memarg, &[]),
            I32Load16U { memarg } => load(U16, memarg, &[]),
            I32Load16S { memarg } => load(S16, memarg, &[]),
            I64Load8U { memarg } => load(U8, memarg, &[I64ExtendI32U]),
            I64Load8S { memarg } => load(S8, memarg, &[I64ExtendI32S]),
            I64Load16U { memarg } => load(U16, memarg, &[I64ExtendI32U]),
            I64Load16S { memarg } => load(S16, memarg, &[I64ExtendI32S]),
            I64Load32U { memarg } => load(U32, memarg, &[I64ExtendI32U]),
            I64Load32S { memarg } => load(U32, memarg, &[I64ExtendI32S]),
            V128Load8Splat { memarg } => load(U8, memarg, &[I8x16Splat]),
            V128Load16Splat { memarg } => load(U16, memarg, &[I16x8Splat]),
            V128Load32Splat { memarg } => load(U32, memarg, &[I32x4Splat]),
            V128Load64Splat { memarg } => load(U64, memarg, &[I64x2Splat]),
            V128Load8x8S { memarg } => load(U64, memarg, &[I64x2Splat, I16x8ExtendLowI8x16S]),
            V128Load8x8U { memarg } => load(U64, memarg, &[I64x2Splat, I16x8ExtendLowI8x16U]),
            V128Load16x4S { memarg } => load(U64, memarg, &[I64x2Splat, I32x4ExtendLowI16x8S]),
            V128Load16x4U { memarg } => load(U64, memarg, &[I64x2Splat, I32x4ExtendLowI16x8U]),
            V128Load32x2S { memarg } => load(U64, memarg, &[I64x2Splat, I64x2ExtendLowI32x4S]),
            V128Load32x2U { memarg } => load(U64, memarg, &[I64x2Splat, I64x2ExtendLowI32x4U]),
            V128Load32Zero { memarg } => lane(U32, memarg, I32x4ReplaceLane { lane: 0 }, false),
            V128Load64Zero { memarg } => lane(U64, memarg, I64x2ReplaceLane { lane: 0 }, false),
            V128Load8Lane { memarg, lane: at } => lane(U8, memarg, I8x16ReplaceLane { lane: at }, true),
            V128Load16Lane { memarg, lane: at } => lane(U16, memarg, I16x8ReplaceLane { lane: at }, true),
            V128Load32Lane { memarg, lane: at } => lane(U32, memarg, I32x4ReplaceLane { lane: at }, true),
            V128Load64Lane { memarg, lane: at } => lane(U64, memarg, I64x2ReplaceLane { lane: at }, true),
            I32Store { memarg } => store(U32, memarg, None),
            I64Store { memarg } => store(U64, memarg, None),
            F32Store { memarg } => store(AccessType::F32, memarg, None),
            F64Store { memarg } => store(AccessType::F64, memarg, None),
            V128Store { memarg } => store(AccessType::V128, memarg, None),
            I32Store8 { memarg } => store(U8, memarg, None),
            I32Store16 { memarg } => store(U16, memarg, None),
            I64Store8 { memarg } => store(U8, memarg, Some(I32WrapI64)),
            I64Store16 { memarg } => store(U16, memarg, Some(I32WrapI64)),
            I64Store32 { memarg } => store(U32, memarg, Some(I32WrapI64)),
            V128Store8Lane { memarg, lane } => store(U8, memarg, Some(I8x16ExtractLaneU { lane })),
            V128Store16Lane { memarg, lane } => store(U16, memarg, Some(I16x8ExtractLaneU { lane })),
            V128Store32Lane { memarg, lane } => store(U32, memarg, Some(I32x4ExtractLane { lane })),
            V128Store64Lane { memarg, lane } => store(U64, memarg, Some(I64x2ExtractLane { lane })),
            _ => return None,
        })
    }

    pub(super) fn helper(&self, bounds: Bounds) -> Helper {
        let [load, covered_load, counted_load, store, counted_store] = self.access_type.helpers();
        match (self.is_store(), bounds) {
            (false, Bounds::Unknown) => load,
            (false, Bounds::Covered) => covered_load,
            (false, Bounds::Counted) => counted_load,
            (true, Bounds::Counted) => counted_store,
            (true, _) => store,
        }
    }

    pub(super) fn is_store(&self) -> bool {
        matches!(self.kind, Kind::Store(_))
    }

    /// Whether a value lies on the stack above the address.
    pub(in crate::rewrite) fn has_operand(&self) -> bool {
        matches!(self.kind, Kind::Store(_) | Kind::LoadLane { has_operand: true, .. })
    }

    /// How far past its address operand it reaches.
    pub(super) fn end(&self) -> u64 {
        self.memarg.offset + self.access_type.bytes()
    }
}
