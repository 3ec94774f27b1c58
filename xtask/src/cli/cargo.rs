//! The flags of `bench` that name a Cargo package, and what to build from it.

use clap::{ArgGroup, Args};
use run_format::CargoRecipe;

#[derive(Debug, Args)]
#[command(
    next_help_heading = "Cargo packages",
    // clap waives `requires` when another kind of program is named, and would then ignore these flags.
    group = ArgGroup::new("cargo_flags")
        .multiple(true)
        .args(["package", "bin", "example", "bench", "features", "all_features", "no_default_features"])
        .args(["profile", "release"])
        .conflicts_with_all(["source", "module", "build", "program", "go"])
)]
pub(crate) struct Cargo {
    /// A Cargo package or workspace, to build for native and for each variant.
    #[arg(long, value_name = "PATH", group = "own")]
    #[arg(conflicts_with_all = ["native", "include", "define", "cflags"])]
    #[arg(conflicts_with_all = ["native_cflags", "wasm_cflags", "portable_cflags"])]
    cargo: Option<String>,
    /// The package, in a workspace.
    #[arg(short, long, value_name = "NAME", requires = "cargo")]
    package: Option<String>,
    /// The binary [default: the one that `cargo run` starts].
    #[arg(long, value_name = "NAME", requires = "cargo", group = "cargo_target")]
    bin: Option<String>,
    /// An example, instead of a binary.
    #[arg(long, value_name = "NAME", requires = "cargo", group = "cargo_target")]
    example: Option<String>,
    /// A target of Criterion or libtest benchmarks. Each benchmark becomes a case; --cases chooses among them.
    #[arg(long, value_name = "NAME", requires = "cargo", group = "cargo_target")]
    bench: Option<String>,
    /// Features to turn on, separated by commas or spaces.
    #[arg(short = 'F', long, value_name = "FEATURES", requires = "cargo")]
    features: Vec<String>,
    /// Turn on every feature.
    #[arg(long, requires = "cargo")]
    all_features: bool,
    /// Leave the default features off.
    #[arg(long, requires = "cargo")]
    no_default_features: bool,
    /// The profile [default: release, or bench with --bench].
    #[arg(long, value_name = "NAME", requires = "cargo")]
    profile: Option<String>,
    /// The same as --profile release.
    #[arg(long, requires = "cargo", conflicts_with = "profile")]
    release: bool,
}

impl Cargo {
    pub(crate) fn recipe(&self) -> Option<CargoRecipe> {
        Some(CargoRecipe {
            path: self.cargo.clone()?,
            package: self.package.clone(),
            bin: self.bin.clone(),
            example: self.example.clone(),
            bench: self.bench.clone(),
            features: self.features.clone(),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            profile: self.profile.clone().or(self.release.then(|| "release".to_owned())),
        })
    }
}
