//! Polynomials with integer coefficients, in a normal form: equal ones compare equal.
//!
//! The arithmetic is exact. An operation gives `None` rather than overflow or grow without bound.

use std::collections::BTreeMap;

const MOST_TERMS: usize = 128;
const HIGHEST_DEGREE: usize = 4;

/// Stands for a non-negative integer.
pub(super) type Variable = usize;

/// Each product of variables, sorted, with its coefficient, which is never zero.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Polynomial(BTreeMap<Vec<Variable>, i128>);

impl Polynomial {
    pub(super) fn constant(value: u64) -> Self {
        Self::of([(Vec::new(), value.into())])
    }

    pub(super) fn variable(variable: Variable) -> Self {
        Self::of([(vec![variable], 1)])
    }

    /// Builds a polynomial from terms, no two of which may have the same product of variables.
    fn of(terms: impl IntoIterator<Item = (Vec<Variable>, i128)>) -> Self {
        Self(terms.into_iter().filter(|&(_, coefficient)| coefficient != 0).collect())
    }

    pub(super) fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn as_constant(&self) -> Option<u64> {
        self.0.keys().all(Vec::is_empty).then(|| self.coefficient(&[]).try_into().ok())?
    }

    pub(super) fn coefficient(&self, product: &[Variable]) -> i128 {
        self.0.get(product).copied().unwrap_or(0)
    }

    /// `self + factor * other`
    pub(super) fn plus(&self, factor: i128, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        for (product, coefficient) in &other.0 {
            sum.add_term(product.clone(), coefficient.checked_mul(factor)?)?;
        }
        Some(sum)
    }

    pub(super) fn times(&self, other: &Self) -> Option<Self> {
        let mut result = Self::default();
        for (left, left_coefficient) in &self.0 {
            for (right, right_coefficient) in &other.0 {
                let mut product = [&left[..], right].concat();
                product.sort_unstable();
                result.add_term(product, left_coefficient.checked_mul(*right_coefficient)?)?;
            }
        }
        Some(result)
    }

    fn add_term(&mut self, product: Vec<Variable>, coefficient: i128) -> Option<()> {
        let degree = product.len();
        match self.coefficient(&product).checked_add(coefficient)? {
            0 => self.0.remove(&product),
            sum => self.0.insert(product, sum),
        };
        (degree <= HIGHEST_DEGREE && self.0.len() <= MOST_TERMS).then_some(())
    }

    /// `(q, r)` such that `self = 2^bits * q + r`, where the coefficients of `r` are in `0..2^bits`.
    pub(super) fn split(&self, bits: u32) -> (Self, Self) {
        let part = |of: &dyn Fn(i128) -> i128| {
            Self::of(self.0.iter().map(|(product, &coefficient)| (product.clone(), of(coefficient))))
        };
        (part(&|coefficient| coefficient >> bits), part(&|coefficient| coefficient & ((1 << bits) - 1)))
    }

    /// How many low bits are zero in every coefficient, and so in every value.
    pub(super) fn trailing_zeros(&self) -> u32 {
        self.0.values().map(|coefficient| coefficient.trailing_zeros()).min().unwrap_or(i128::BITS)
    }

    /// No value is greater, where `most` bounds each variable. `None` is no bound at all.
    pub(super) fn upper_bound(&self, most: impl Fn(Variable) -> Option<u128>) -> Option<u128> {
        let mut positive = self.0.iter().filter(|&(_, &coefficient)| coefficient > 0);
        positive.try_fold(0, |sum: u128, (product, coefficient)| {
            let term = (product.iter())
                .try_fold(coefficient.unsigned_abs(), |term, &variable| term.checked_mul(most(variable)?));
            sum.checked_add(term?)
        })
    }

    #[cfg(test)]
    pub(super) fn evaluate(&self, values: &[i128]) -> Option<i128> {
        self.0.iter().try_fold(0, |sum: i128, (product, &coefficient)| {
            sum.checked_add(product.iter().try_fold(coefficient, |term, &at| term.checked_mul(values[at]))?)
        })
    }
}
