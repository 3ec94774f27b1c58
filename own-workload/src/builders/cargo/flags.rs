//! The flags that rustc gets for a target: the project's own, and ours.

use std::{env, path::Path};

use anyhow::{Context, Result};
use cargo_config2::{Config, PathAndArgs, ResolveOptions};
use harness::Target;
use toolbox::{ProjectRust, progress};
use wasm_artifacts::{Feature, Variant};

/// A native program's stack on Linux. Rust gives a module only 1 MiB.
const STACK: &str = "-Clink-arg=-zstack-size=8388608";
/// It overrides the profile. Function names stay, for profilers; debug information would only swell the module.
const STRIP: &str = "-Cstrip=debuginfo";
/// Those that only some variants have, with rustc's names for them.
const FEATURES: [(Feature, &str); 2] =
    [(Feature::Simd128, "simd128"), (Feature::WideArithmetic, "wide-arithmetic")];

/// The `rustflags` of the project's configuration. Cargo drops those when it is given others, so we pass them on.
pub(super) struct Users {
    native: Vec<String>,
    wasm: Vec<String>,
}

impl Users {
    pub(super) fn read(rust: &ProjectRust, folder: &Path) -> Result<Self> {
        let read = || {
            let variables = env::vars_os().filter(|(name, _)| name == "CARGO_HOME");
            let options = ResolveOptions::default().env(variables).rustc(PathAndArgs::new(rust.rustc()));
            let config = Config::load_with_options(folder, options.host_triple(rust.host()))?;
            let of = |triple: &str| config.rustflags(triple).map(|flags| flags.unwrap_or_default().flags);
            anyhow::Ok(Self { native: of(rust.host())?, wasm: of(ProjectRust::WASI)? })
        };
        read().context("cannot read the project's .cargo/config.toml")
    }

    pub(super) fn settings(&self) -> Vec<String> {
        vec![format!("native: {:?}", self.native), format!("wasm: {:?}", self.wasm)]
    }

    /// Later flags prevail. The project may choose its native CPU, but a variant's features are what its row says.
    pub(super) fn with_ours(&self, target: Target) -> Vec<String> {
        let Some(variant) = target.variant() else {
            return [&["-Ctarget-cpu=native".to_owned()], &self.native[..], &[STRIP.to_owned()]].concat();
        };
        let cpu = if variant == Variant::Baseline { "generic" } else { "lime1" };
        let mut ours = vec![format!("-Ctarget-cpu={cpu}"), STRIP.to_owned()];
        for (feature, name) in FEATURES {
            if variant.features().contains(feature) {
                ours.push(format!("-Ctarget-feature=+{name}"));
            } else if self.asks_for(name) {
                ours.push(format!("-Ctarget-feature=-{name}"));
            }
        }
        [&[STACK.to_owned()], &self.wasm[..], &ours].concat()
    }

    /// What a reader must know about a target's row.
    pub(super) fn notes(&self, target: Target) -> Vec<String> {
        let own = if target.is_native() { &self.native } else { &self.wasm };
        let mut notes = Vec::from_iter(
            (!own.is_empty()).then(|| format!("It has the project's rustflags: {}", own.join(" "))),
        );
        let Some(variant) = target.variant() else { return notes };
        let (added, absent): (Vec<_>, Vec<_>) =
            FEATURES.into_iter().partition(|(feature, _)| variant.features().contains(*feature));
        for (_, name) in absent.into_iter().filter(|(_, name)| self.asks_for(name)) {
            notes.push(format!(
                "The project's rustflags turn on {name}, but this variant is built without it."
            ));
        }
        if !added.is_empty() {
            notes.push(format!(
                "Rust's standard library was not built with {}; only its generic and inlined code can use that.",
                Vec::from_iter(added.into_iter().map(|(_, name)| name)).join(" or ")
            ));
        }
        notes
    }

    fn asks_for(&self, feature: &str) -> bool {
        self.wasm.iter().any(|flag| flag.contains(&format!("+{feature}")))
    }
}

/// A Rust user expects these variables to count, so it must be said that they do not.
pub(super) fn warn_of_variables() -> Option<String> {
    let is_set = |(name, value): &(String, String)| {
        (name.ends_with("RUSTFLAGS") || name.starts_with("CARGO_PROFILE_")) && !value.is_empty()
    };
    let variables =
        env::vars_os().map(|(name, value)| (name.display().to_string(), value.display().to_string()));
    let names = Vec::from_iter(variables.filter(is_set).map(|(name, _)| name)).join(", ");
    (!names.is_empty()).then(|| {
        progress::say(&format!(
            "warning: ignoring {names}; put such settings in .cargo/config.toml or Cargo.toml"
        ));
        format!("The shell's settings for Cargo were not used: {names}.")
    })
}
