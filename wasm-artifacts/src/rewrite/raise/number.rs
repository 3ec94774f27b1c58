//! Unsigned 64-bit arithmetic on unknown inputs, as exact polynomials.
//!
//! The variables are the 32-bit limbs of the inputs, and a quotient `⌊p / 2^k⌋` for each carry, shift
//! or mask that the ranges cannot decide. Equal quotients share a variable, so a carry that is taken
//! out of one word and added to the next cancels. An operation that has no such form gives `None`.

#[cfg(test)]
mod tests;

use super::polynomial::{Polynomial, Variable};

/// For every input, the value is exactly `polynomial`, and lies in `0..=most`.
#[derive(Debug, Clone, Default)]
pub(super) struct Number {
    pub(super) polynomial: Polynomial,
    most: u64,
}

impl Number {
    pub(super) fn constant(value: u64) -> Self {
        Self { polynomial: Polynomial::constant(value), most: value }
    }

    pub(super) fn as_constant(&self) -> Option<u64> {
        self.polynomial.as_constant()
    }

    fn fits(&self, bits: u32) -> bool {
        u64::BITS - self.most.leading_zeros() <= bits
    }
}

#[derive(Debug, PartialEq)]
enum Meaning {
    Limb,
    Quotient { dividend: Polynomial, bits: u32 },
}

/// What each variable stands for, and its greatest value if one is known.
#[derive(Debug, Default)]
pub(super) struct Algebra(Vec<(Meaning, Option<u128>)>);

impl Algebra {
    /// A new unknown, and the variable that is its low limb.
    pub(super) fn input(&mut self) -> Option<(Number, Variable)> {
        let [low, high] = [(); 2].map(|()| self.declare(Meaning::Limb, Some(u32::MAX.into())));
        let polynomial = Polynomial::variable(low).plus(1 << 32, &Polynomial::variable(high))?;
        Some((Number { polynomial, most: u64::MAX }, low))
    }

    pub(super) fn add(&mut self, a: &Number, b: &Number) -> Option<Number> {
        self.wrap(a.polynomial.plus(1, &b.polynomial)?, a.most.checked_add(b.most))
    }

    pub(super) fn subtract(&mut self, a: &Number, b: &Number) -> Option<Number> {
        self.remainder(&a.polynomial.plus(-1, &b.polynomial)?, 64)
    }

    pub(super) fn multiply(&mut self, a: &Number, b: &Number) -> Option<Number> {
        self.wrap(a.polynomial.times(&b.polynomial)?, a.most.checked_mul(b.most))
    }

    pub(super) fn shift_left(&mut self, a: &Number, count: &Number) -> Option<Number> {
        let count = (count.as_constant()? % 64) as u32;
        let kept = self.low_bits(a, 64 - count)?;
        self.multiply(&kept, &Number::constant(1 << count))
    }

    pub(super) fn shift_right(&mut self, a: &Number, count: &Number) -> Option<Number> {
        let count = (count.as_constant()? % 64) as u32;
        Some(Number { polynomial: self.quotient(&a.polynomial, count)?, most: a.most >> count })
    }

    /// One side must be a constant whose ones are all together.
    pub(super) fn and(&mut self, a: &Number, b: &Number) -> Option<Number> {
        let (value, mask) = b.as_constant().map(|mask| (a, mask)).or_else(|| Some((b, a.as_constant()?)))?;
        if let Some(value) = value.as_constant() {
            return Some(Number::constant(value & mask));
        }
        let skipped = mask.trailing_zeros() % 64;
        if (mask >> skipped).trailing_ones() != mask.count_ones() {
            return None;
        }
        let skipped = Number::constant(skipped.into());
        let shifted = self.shift_right(value, &skipped)?;
        let kept = self.low_bits(&shifted, mask.count_ones())?;
        self.shift_left(&kept, &skipped)
    }

    /// Both `or` and `xor`, where all the bits of one side lie below those of the other.
    pub(super) fn join(&mut self, a: &Number, b: &Number) -> Option<Number> {
        let is_below = |low: &Number, high: &Number| low.fits(high.polynomial.trailing_zeros());
        let (low, high) = [(a, b), (b, a)].into_iter().find(|(low, high)| is_below(low, high))?;
        let most = low.most.saturating_add(high.most);
        Some(Number { polynomial: low.polynomial.plus(1, &high.polynomial)?, most })
    }

    /// `⌊(a - b) / 2^64⌋` is -1 just when `a < b`, and otherwise 0.
    pub(super) fn is_less(&mut self, a: &Number, b: &Number) -> Option<Number> {
        let borrow = self.quotient(&a.polynomial.plus(-1, &b.polynomial)?, 64)?;
        Some(Number { polynomial: Polynomial::default().plus(-1, &borrow)?, most: 1 })
    }

    pub(super) fn low_bits(&mut self, a: &Number, bits: u32) -> Option<Number> {
        if a.fits(bits) { Some(a.clone()) } else { self.remainder(&a.polynomial, bits) }
    }

    /// `most` is `None` if the exact result may not fit in 64 bits.
    fn wrap(&mut self, polynomial: Polynomial, most: Option<u64>) -> Option<Number> {
        match most {
            Some(most) => Some(Number { polynomial, most }),
            None => self.remainder(&polynomial, 64),
        }
    }

    /// `dividend mod 2^bits`
    fn remainder(&mut self, dividend: &Polynomial, bits: u32) -> Option<Number> {
        let (_, rest) = dividend.split(bits);
        let most = self.upper_bound(&rest).unwrap_or(u128::MAX).min((1 << bits) - 1) as u64;
        Some(Number { polynomial: rest.plus(-(1 << bits), &self.quotient(&rest, bits)?)?, most })
    }

    /// `⌊dividend / 2^bits⌋`
    fn quotient(&mut self, dividend: &Polynomial, bits: u32) -> Option<Polynomial> {
        // Variables are whole and not negative, so `whole` passes through the floor and `rest >= 0`.
        let (whole, rest) = dividend.split(bits);
        let most = self.upper_bound(&rest).map(|most| most >> bits);
        if most == Some(0) {
            return Some(whole);
        }
        let common = rest.trailing_zeros();
        let meaning = Meaning::Quotient { dividend: rest.split(common).0, bits: bits - common };
        let known = self.0.iter().position(|(other, _)| *other == meaning);
        whole.plus(1, &Polynomial::variable(known.unwrap_or_else(|| self.declare(meaning, most))))
    }

    fn upper_bound(&self, polynomial: &Polynomial) -> Option<u128> {
        polynomial.upper_bound(|variable| self.0[variable].1)
    }

    fn declare(&mut self, meaning: Meaning, most: Option<u128>) -> Variable {
        self.0.push((meaning, most));
        self.0.len() - 1
    }
}
