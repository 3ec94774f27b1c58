//! The ordinary package clients, as the user has set them up. One file for each registry.

mod cargo;
pub(crate) mod conda;
pub(crate) mod debian;
pub(crate) mod go;
mod npm;
mod pip;

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use xshell::Shell;

use crate::{Cache, Package, Registry, requirement::Requirement, run, version::Version};

/// A program of the user's that installs packages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Client {
    Cargo,
    Pip,
    Conda,
    Npm,
    Go,
    Apt,
    Curl,
}

impl Client {
    pub const ALL: [Self; 7] =
        [Self::Cargo, Self::Pip, Self::Conda, Self::Npm, Self::Go, Self::Apt, Self::Curl];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cargo => "cargo",
            Self::Pip => "Python with pip",
            Self::Conda => "micromamba, mamba or conda",
            Self::Npm => "npm",
            Self::Go => "go",
            Self::Apt => "apt-get",
            Self::Curl => "curl",
        }
    }

    /// How to get this client, or do without it.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Cargo => "install Rust, and put cargo on PATH",
            Self::Pip => "install Python 3.10 or later with pip (on Debian: apt install python3-pip)",
            Self::Conda => "optional: without one, pip installs py-rattler for conda-forge's packages",
            Self::Npm | Self::Go => {
                "optional: without it, conda-forge's is installed when a runtime needs it"
            }
            Self::Apt => {
                "WasmEdge and wasm2c@2024 come from Debian; elsewhere use `engines install --from-release`"
            }
            Self::Curl => "install curl, which only `engines install --from-release` needs",
        }
    }

    /// The client's program, if it is on `PATH`, whatever its version.
    pub fn find(self) -> Option<PathBuf> {
        self.programs().find(|program| self != Self::Pip || self.version_of(program).is_ok())
    }

    /// Why the client cannot do all that wasmgap may ask of it, and what follows from that.
    #[doc(hidden)]
    pub fn shortcoming(self) -> Option<String> {
        Requirement::first_unmet(self)
    }

    pub(crate) fn require(self) -> Result<PathBuf> {
        self.find().with_context(|| format!("{} is missing; {}", self.name(), self.remedy()))
    }

    /// The programs on `PATH` that may be this client, the preferred one first.
    pub(crate) fn programs(self) -> impl Iterator<Item = PathBuf> {
        let names: &[&str] = match self {
            Self::Cargo => &["cargo"],
            // Where the system's own Python is old, a newer one is installed beside it under such a name.
            Self::Pip => &[
                "python3",
                "python",
                "python3.15",
                "python3.14",
                "python3.13",
                "python3.12",
                "python3.11",
                "python3.10",
            ],
            Self::Conda => &["micromamba", "mamba", "conda"],
            Self::Npm => &["npm"],
            Self::Go => &["go"],
            Self::Apt => &["apt-get"],
            Self::Curl => &["curl"],
        };
        names.iter().filter_map(|name| which::which(name).ok())
    }

    /// Fails if the program does. `None` if it prints no version that we can read.
    pub(crate) fn version_of(self, program: &Path) -> Result<Option<Version>> {
        let mut command = Command::new(program);
        command.args(match self {
            Self::Pip => &["-m", "pip", "--version"][..],
            Self::Go => &["version"],
            _ => &["--version"],
        });
        // In a project that names another toolchain, Go and rustup would download it just to answer.
        command.env("GOTOOLCHAIN", "local").env("RUSTUP_AUTO_INSTALL", "0");
        let printed = run(command)?;
        // pip prints its own version first: `pip 23.2.1 from /some/folder (python 3.11)`.
        Ok(Version::first_in(printed.rsplit("(python ").next().unwrap_or_default()))
    }
}

pub(crate) fn into(folder: &Path, package: &Package, cache: &Cache) -> Result<()> {
    let sh = Shell::new()?;
    match package.registry {
        Registry::Pypi => pip::install(&sh, folder, package),
        Registry::CondaForge => conda::install(&sh, folder, package, cache),
        Registry::CrateSource => cargo::fetch_source(&sh, folder, package, cache),
        Registry::CrateBuild => cargo::build(&sh, folder, package, cache),
        Registry::Npm => npm::install(&sh, folder, package, cache),
        Registry::Go => go::install(folder, package, cache),
        Registry::Debian => debian::install(&sh, folder, package),
    }
}

/// The command that must precede a program of the package in `folder` on its command line. For most packages it is
/// empty.
pub fn loader(folder: &Path) -> Vec<OsString> {
    debian::loader(folder).unwrap_or_default()
}

/// The user's `PATH`, after these folders.
pub(crate) fn path_with<'a>(first: impl IntoIterator<Item = &'a Path>) -> Result<OsString> {
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(first.into_iter().map(Path::to_owned).chain(env::split_paths(&path)))?)
}
