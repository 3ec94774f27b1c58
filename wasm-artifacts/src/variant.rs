//! The four builds of a workload.

use std::{fmt, str::FromStr};

use anyhow::{Context, Error, Result, ensure};

use crate::{Feature, FeatureSet, Level, analyze};

/// 0xfc13 to 0xfc16.
const WIDE_INSTRUCTIONS: [&str; 4] = ["i64.add128", "i64.sub128", "i64.mul_wide_s", "i64.mul_wide_u"];

/// A build of a workload for wasm32-wasi, named by the features that the compiler may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variant {
    /// Zig's default target, which in Zig 0.17 has the features of Lime1.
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

    /// The features that the compiler may use.
    pub fn features(self) -> FeatureSet {
        let lime1 = Level::Lime1.features();
        match self {
            // See `baseline` in Zig's lib/std/Target.zig.
            Self::Baseline | Self::Lime1 => lime1,
            Self::Simd => lime1.with(Feature::Simd128),
            Self::Wide => lime1.with(Feature::Simd128).with(Feature::WideArithmetic),
        }
    }

    /// Confirms that a core module is what this variant's name says.
    ///
    /// # Errors
    ///
    /// The module is invalid, needs a feature outside the variant, or lacks the variant's own
    /// instructions: SIMD for `simd` and `wide`, and all four of wide arithmetic for `wide`.
    pub fn check(self, module: &[u8]) -> Result<()> {
        let analysis = analyze(module).with_context(|| format!("cannot check the {self} module"))?;
        let excess = analysis.beyond(self.features());
        let excess: Vec<String> = (analysis.evidence.iter())
            .filter(|evidence| excess.contains(evidence.feature))
            .map(|evidence| format!("{} ({})", evidence.feature, evidence.first))
            .collect();
        ensure!(
            excess.is_empty(),
            "the {self} module needs features outside its variant: {}; \
             build every object and library in it for this variant",
            excess.join(", ")
        );
        if self.features().contains(Feature::Simd128) {
            ensure!(
                analysis.opcodes.iter().any(|opcode| opcode.feature == Some(Feature::Simd128)),
                "the {self} module has no SIMD instruction; check that the compiler was given simd128"
            );
        }
        if self.features().contains(Feature::WideArithmetic) {
            let missing: Vec<&str> = (WIDE_INSTRUCTIONS.into_iter())
                .filter(|name| analysis.opcodes.iter().all(|opcode| opcode.name != *name))
                .collect();
            ensure!(
                missing.is_empty(),
                "the {self} module has no {}; check that the compiler was given wide_arithmetic",
                missing.join(", no ")
            );
        }
        Ok(())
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

    const SIMD: &str = "v128.const i64x2 0 0 drop";
    const WIDE_WITHOUT_SUB: &str = "i64.const 1 i64.const 2 i64.mul_wide_s i64.mul_wide_u \
                                    i64.const 3 i64.const 4 i64.add128 drop drop";
    const SUB: &str = "i64.const 1 i64.const 2 i64.const 3 i64.const 4 i64.sub128 drop drop";

    fn check(variant: Variant, code: &[&str]) -> Result<(), String> {
        let module = wat::parse_str(format!("(module (func $work {}))", code.join(" "))).unwrap();
        variant.check(&module).map_err(|error| error.to_string())
    }

    #[test]
    fn each_variant_accepts_its_own_module() {
        let lime1 = "i32.const 1 i32.extend8_s drop";
        assert_eq!(check(Variant::Baseline, &[lime1]), Ok(()));
        assert_eq!(check(Variant::Lime1, &[lime1]), Ok(()));
        assert_eq!(check(Variant::Simd, &[lime1, SIMD]), Ok(()));
        assert_eq!(check(Variant::Wide, &[lime1, SIMD, WIDE_WITHOUT_SUB, SUB]), Ok(()));
    }

    #[test]
    fn a_feature_outside_the_variant_is_named_and_located() {
        let message = check(Variant::Lime1, &[SIMD]).unwrap_err();
        assert!(message.contains("simd128 (v128.const at 0x17 in work)"), "{message}");
        assert!(check(Variant::Simd, &[SIMD, SUB]).unwrap_err().contains("wide-arithmetic (i64.sub128"));
    }

    #[test]
    fn a_variant_without_its_instructions_fails() {
        assert!(check(Variant::Simd, &["(local v128)"]).unwrap_err().contains("no SIMD"));
        assert!(check(Variant::Wide, &[WIDE_WITHOUT_SUB, SUB]).unwrap_err().contains("no SIMD"));
        assert!(check(Variant::Wide, &[SIMD, WIDE_WITHOUT_SUB]).unwrap_err().contains("no i64.sub128;"));
    }
}
