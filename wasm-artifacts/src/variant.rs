//! The four builds of a workload.

use std::{fmt, str::FromStr};

use anyhow::{Context, Error};

/// A build of a workload for wasm32-wasi, named by the features that the compiler may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variant {
    /// Zig's default target.
    Baseline,
    /// The Lime1 feature set.
    Lime1,
    /// Lime1 and 128-bit SIMD.
    Simd,
    /// Lime1, 128-bit SIMD and wide arithmetic.
    Wide,
}

impl Variant {
    /// Every variant, from the fewest features to the most.
    pub const ALL: [Self; 4] = [Self::Baseline, Self::Lime1, Self::Simd, Self::Wide];

    /// The full name, which is also Zig's name for the target CPU.
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Lime1 => "lime1",
            Self::Simd => "lime1+simd128",
            Self::Wide => "lime1+simd128+wide_arithmetic",
        }
    }

    /// The name used in row ids.
    pub fn short_name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Lime1 => "lime1",
            Self::Simd => "simd",
            Self::Wide => "wide",
        }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Variant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let typed = text.trim().to_ascii_lowercase().replace('-', "_");
        Self::ALL
            .into_iter()
            .find(|variant| typed == variant.name() || typed == variant.short_name())
            .with_context(|| {
                format!(
                    "unknown variant {text:?}; the variants are baseline, lime1, simd ({}), wide ({}) and all",
                    Self::Simd,
                    Self::Wide
                )
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_dashes_do_not_matter() {
        for text in ["wide", "WIDE", "Lime1+SIMD128+wide-arithmetic"] {
            assert_eq!(text.parse::<Variant>().unwrap(), Variant::Wide);
        }
    }

    #[test]
    fn an_unknown_variant_lists_the_valid_ones() {
        let message = "fast".parse::<Variant>().unwrap_err().to_string();
        assert!(Variant::ALL.iter().all(|v| message.contains(v.name())));
    }
}
