//! Integers as a constant plus multiples of unknowns.

use std::collections::BTreeMap;

/// A value that the analysis cannot take apart. Equal atoms are equal when the code runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Atom {
    /// What a local held when the instruction `at` read it.
    Local { index: u32, at: usize },
    /// The `nth` value that was made up at the instruction `at`.
    Made { at: usize, nth: u32 },
}

/// Each atom's multiple, which is not zero.
pub(super) type Terms = BTreeMap<Atom, u64>;

/// The arithmetic wraps at 64 bits. Of an `i32`, only the low half has a meaning.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Sum {
    pub(super) terms: Terms,
    pub(super) constant: u64,
}

impl Sum {
    pub(super) fn constant(constant: u64) -> Self {
        Self { terms: Terms::new(), constant }
    }

    pub(super) fn atom(atom: Atom) -> Self {
        Self { terms: Terms::from([(atom, 1)]), constant: 0 }
    }

    pub(super) fn as_constant(&self) -> Option<u64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub(super) fn plus(mut self, other: &Self) -> Self {
        for (atom, multiple) in &other.terms {
            let own = self.terms.entry(*atom).or_default();
            *own = own.wrapping_add(*multiple);
        }
        self.constant = self.constant.wrapping_add(other.constant);
        self.map(|number| number)
    }

    pub(super) fn minus(self, other: &Self) -> Self {
        self.plus(&other.clone().times(u64::MAX))
    }

    pub(super) fn times(self, factor: u64) -> Self {
        self.map(|number| number.wrapping_mul(factor))
    }

    /// The same `i32`, written in the one way that equal ones share.
    pub(super) fn narrowed(self) -> Self {
        self.map(|number| signed_half(number).cast_unsigned())
    }

    fn map(mut self, change: impl Fn(u64) -> u64) -> Self {
        self.terms.retain(|_, multiple| {
            *multiple = change(*multiple);
            *multiple != 0
        });
        Self { terms: self.terms, constant: change(self.constant) }
    }
}

pub(super) fn signed_half(number: u64) -> i64 {
    (number as i32).into()
}
