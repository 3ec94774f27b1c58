//! What to build from a Cargo project.

use serde::{Deserialize, Serialize};

/// The fields are Cargo's flags of the same names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CargoRecipe {
    /// A `Cargo.toml`, or its folder.
    pub path: String,
    pub package: Option<String>,
    /// At most one of these three is set. With none, it is the program that `cargo run` would start.
    pub bin: Option<String>,
    pub example: Option<String>,
    pub bench: Option<String>,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    /// `None` means `release`, or `bench` for benchmarks.
    pub profile: Option<String>,
}

impl crate::Recipe {
    /// Whether its cases are the benchmarks of one executable, instead of whole programs.
    pub fn is_benchmarks(&self) -> bool {
        matches!(self, Self::Cargo(CargoRecipe { bench: Some(_), .. }))
    }
}

impl CargoRecipe {
    /// The flags that choose features, as Cargo and `bench` both spell them.
    pub fn feature_flags(&self) -> Vec<String> {
        let switches =
            [("--all-features", self.all_features), ("--no-default-features", self.no_default_features)];
        let switches = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned());
        self.features.iter().map(|features| format!("--features={features}")).chain(switches).collect()
    }
}
