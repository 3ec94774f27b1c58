//! Sets of features.

use std::{fmt, str::FromStr};

use anyhow::{Error, anyhow, ensure};
use wasmparser::WasmFeatures;

use crate::{Feature, Level, Variant, feature::normalized};

/// A set of features. The empty set is the MVP.
///
/// It parses from levels and features joined by `+` or `,`, such as `lime1+simd128`, and holds only
/// what was named: see [`FeatureSet::with_implied`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct FeatureSet(u64);

impl FeatureSet {
    pub(crate) const MVP: Self = Self(0);

    pub(crate) fn all() -> Self {
        Feature::ALL.iter().copied().collect()
    }

    /// Whether the set has `feature` itself, whatever its members imply.
    pub fn contains(self, feature: Feature) -> bool {
        self.with(feature) == self
    }

    /// Whether this is the MVP.
    pub fn is_empty(self) -> bool {
        self == Self::MVP
    }

    /// The members, in the order of [`Feature::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let feature = *Feature::ALL.get(bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(feature)
        })
    }

    /// The members of either set.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The members that `other` lacks.
    #[must_use]
    pub fn difference(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The members and all that they imply: what an engine with these features is sure to have.
    #[must_use]
    pub fn with_implied(self) -> Self {
        let implied = self.iter().flat_map(|feature| feature.implies().iter().copied());
        let grown = self.union(implied.collect());
        if grown == self { self } else { grown.with_implied() }
    }

    pub(crate) const fn with(self, feature: Feature) -> Self {
        Self(self.0 | 1 << feature as u32)
    }

    pub(crate) fn without(self, feature: Feature) -> Self {
        self.difference(Self::MVP.with(feature))
    }

    /// Drops each member that is a piece of another.
    pub(crate) fn without_contained(self) -> Self {
        self.iter().filter(|&part| !self.iter().any(|whole| whole.contains(part))).collect()
    }

    pub(crate) fn flags(self) -> WasmFeatures {
        self.iter().fold(WasmFeatures::MVP, |flags, feature| flags | feature.flags())
    }
}

impl FromIterator<Feature> for FeatureSet {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        features.into_iter().fold(Self::MVP, Self::with)
    }
}

impl fmt::Display for FeatureSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self.iter().map(Feature::name).collect();
        f.write_str(&if names.is_empty() { "mvp".to_owned() } else { names.join(", ") })
    }
}

impl fmt::Debug for FeatureSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl FromStr for FeatureSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let words: Vec<&str> =
            text.split(['+', ',']).map(str::trim).filter(|word| !word.is_empty()).collect();
        ensure!(!words.is_empty(), "no feature is named; write `mvp` for none");
        words.into_iter().try_fold(Self::MVP, |set, word| Ok(set.union(parse_word(word)?)))
    }
}

fn parse_word(word: &str) -> Result<FeatureSet, Error> {
    // To a compiler, `-simd128` means "without". Reading it as "with" would open a gate.
    ensure!(!word.starts_with('-'), "cannot subtract {word:?}; name only the features to include");
    if let Some(level) = Level::from_spelling(word) {
        return Ok(level.features());
    }
    match normalized(word).as_str() {
        "mvp" => Ok(FeatureSet::MVP),
        "baseline" => Ok(Variant::Baseline.features()),
        _ => match word.parse() {
            Ok(feature) => Ok(FeatureSet::MVP.with(feature)),
            Err(error) => Err(anyhow!("{error}; the levels are mvp, wasm1, lime1, wasm2, wasm3")),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(text: &str) -> FeatureSet {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_and_separators_do_not_matter() {
        assert_eq!(set("+SIMD, wide_arithmetic+threads").to_string(), "simd128, wide-arithmetic, atomics");
        assert_eq!(set("Wasm 2.0"), Level::Wasm2.features());
        assert!(set("mvp").is_empty());
    }

    #[test]
    fn a_variant_s_name_parses_to_its_features() {
        for variant in Variant::ALL {
            assert_eq!(set(variant.name()), variant.features());
        }
    }

    #[test]
    fn empty_unknown_and_subtracted_names_are_errors() {
        for (text, cause) in [(" , ", "mvp"), ("lime1+smid", "simd128"), ("wasm2,-simd128", "subtract")] {
            assert!(text.parse::<FeatureSet>().unwrap_err().to_string().contains(cause));
        }
    }

    #[test]
    fn implication_is_transitive() {
        let expected = set("gc, function-references, reference-types, call-indirect-overlong");
        assert_eq!(set("gc").with_implied(), expected);
    }
}
