//! Values as `entry.c` passes them, each in 128 bits, and what a script expects of an answer.

use std::fmt;

use wast::{
    WastArg, WastRet,
    core::{NanPattern, V128Pattern, WastArgCore, WastRetCore},
    token::{F32, F64},
};

/// Set in a reference that is not null. The bits below hold an external reference's number.
const NOT_NULL: u128 = 1 << 64;

/// Pairs of the start of a script's message for a trap, and a phrase of WABT's message for the same trap.
const TRAPS: [(&str, &str); 10] = [
    ("null", "Null reference"),
    ("out of bounds", "Out-of-bounds"),
    ("undefined", "call_indirect"),
    ("uninitialized", "call_indirect"),
    ("indirect call", "call_indirect"),
    ("integer divide by zero", "divide by zero"),
    ("integer overflow", "Integer overflow"),
    ("invalid conversion", "NaN to integer"),
    ("unreachable", "Unreachable"),
    ("call stack exhausted", "exhausted"),
];

/// Any value that has `bits` under `mask`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pattern {
    mask: u128,
    bits: u128,
}

#[derive(Debug)]
pub(super) enum Expected {
    /// For each result, the patterns of which it must match one.
    Results(Vec<Vec<Pattern>>),
    AnyResults,
    /// A trap whose message contains this phrase.
    Trap(String),
}

impl Expected {
    pub(super) fn results(results: &[WastRet<'_>]) -> Option<Self> {
        let core =
            |result: &WastRet<'_>| if let WastRet::Core(core) = result { patterns(core) } else { None };
        results.iter().map(core).collect::<Option<_>>().map(Self::Results)
    }

    pub(super) fn trap(message: &str) -> Self {
        let known = TRAPS.iter().find(|(start, _)| message.starts_with(start));
        Self::Trap(known.map_or(message, |(_, phrase)| phrase).to_owned())
    }

    /// An answer is `ok` and the results in hexadecimal, or `trap` and the reason.
    pub(super) fn is_met_by(&self, answer: &str) -> bool {
        match (self, answer.strip_prefix("ok")) {
            (Self::Trap(phrase), _) => answer.starts_with("trap") && answer.contains(phrase),
            (_, None) => false,
            (Self::AnyResults, Some(_)) => true,
            (Self::Results(expected), Some(results)) => {
                let results: Vec<u128> =
                    results.split_whitespace().map(|hex| u128::from_str_radix(hex, 16).unwrap()).collect();
                let fits = |(result, patterns): (&u128, &Vec<Pattern>)| {
                    patterns.iter().any(|pattern| result & pattern.mask == pattern.bits)
                };
                results.len() == expected.len() && results.iter().zip(expected).all(fits)
            }
        }
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self:x?}")
    }
}

pub(super) fn argument(argument: &WastArg<'_>) -> Option<u128> {
    let WastArg::Core(argument) = argument else { return None };
    Some(match argument {
        WastArgCore::I32(value) => value.cast_unsigned().into(),
        WastArgCore::I64(value) => value.cast_unsigned().into(),
        WastArgCore::F32(value) => value.bits.into(),
        WastArgCore::F64(value) => value.bits.into(),
        WastArgCore::V128(value) => u128::from_le_bytes(value.to_le_bytes()),
        WastArgCore::RefNull(_) => 0,
        WastArgCore::RefExtern(number) => NOT_NULL | u128::from(*number),
        WastArgCore::RefHost(_) => return None,
    })
}

fn patterns(result: &WastRetCore<'_>) -> Option<Vec<Pattern>> {
    Some(vec![match result {
        WastRetCore::I32(value) => exactly(value.cast_unsigned()),
        WastRetCore::I64(value) => exactly(value.cast_unsigned()),
        WastRetCore::F32(value) => single(value),
        WastRetCore::F64(value) => double(value),
        WastRetCore::V128(V128Pattern::I8x16(all)) => lanes(&all.map(|lane| exactly(lane.cast_unsigned()))),
        WastRetCore::V128(V128Pattern::I16x8(all)) => lanes(&all.map(|lane| exactly(lane.cast_unsigned()))),
        WastRetCore::V128(V128Pattern::I32x4(all)) => lanes(&all.map(|lane| exactly(lane.cast_unsigned()))),
        WastRetCore::V128(V128Pattern::I64x2(all)) => lanes(&all.map(|lane| exactly(lane.cast_unsigned()))),
        WastRetCore::V128(V128Pattern::F32x4(all)) => lanes(&all.each_ref().map(single)),
        WastRetCore::V128(V128Pattern::F64x2(all)) => lanes(&all.each_ref().map(double)),
        WastRetCore::RefNull(_) => exactly(0_u8),
        WastRetCore::RefExtern(Some(number)) => exactly(NOT_NULL | u128::from(*number)),
        WastRetCore::RefExtern(None) | WastRetCore::RefFunc(_) => Pattern { mask: NOT_NULL, bits: NOT_NULL },
        WastRetCore::Either(all) => {
            return Some(all.iter().map(patterns).collect::<Option<Vec<_>>>()?.concat());
        }
        _ => return None,
    }])
}

fn exactly(bits: impl Into<u128>) -> Pattern {
    Pattern { mask: u128::MAX, bits: bits.into() }
}

fn single(value: &NanPattern<F32>) -> Pattern {
    float(value, |value| value.bits.into(), 0x7fc0_0000, 0x7fff_ffff)
}

fn double(value: &NanPattern<F64>) -> Pattern {
    float(value, |value| value.bits.into(), 0x7ff8 << 48, u128::from(u64::MAX >> 1))
}

fn float<T>(value: &NanPattern<T>, bits: fn(&T) -> u128, quiet_nan: u128, all_but_sign: u128) -> Pattern {
    match value {
        NanPattern::Value(value) => exactly(bits(value)),
        NanPattern::CanonicalNan => Pattern { mask: all_but_sign, bits: quiet_nan },
        NanPattern::ArithmeticNan => Pattern { mask: quiet_nan, bits: quiet_nan },
    }
}

fn lanes(all: &[Pattern]) -> Pattern {
    let width = 128 / all.len();
    all.iter().rev().fold(Pattern { mask: 0, bits: 0 }, |whole, lane| Pattern {
        mask: whole.mask << width | lane.mask & (u128::MAX >> (128 - width)),
        bits: whole.bits << width | lane.bits,
    })
}
