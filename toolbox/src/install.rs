//! The ordinary package clients, as the user has set them up. One file for each registry.

mod cargo;
mod conda;
pub(crate) mod debian;
pub(crate) mod go;
mod npm;
mod pip;

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{Cache, Package, Registry, run};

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

    /// The client's program, if it is on `PATH`.
    pub fn find(self) -> Option<PathBuf> {
        let names: &[&str] = match self {
            Self::Cargo => &["cargo"],
            Self::Pip => &["python3", "python"],
            Self::Conda => &["micromamba", "mamba", "conda"],
            Self::Npm => &["npm"],
            Self::Go => &["go"],
            Self::Apt => &["apt-get"],
            Self::Curl => &["curl"],
        };
        let mut programs = names.iter().filter_map(|name| which::which(name).ok());
        programs.find(|program| self != Self::Pip || has_pip(program))
    }

    pub(crate) fn require(self) -> Result<PathBuf> {
        self.find().with_context(|| format!("{} is missing; {}", self.name(), self.remedy()))
    }
}

fn has_pip(python: &Path) -> bool {
    Shell::new().is_ok_and(|sh| run(cmd!(sh, "{python} -m pip --version")).is_ok())
}

pub(crate) fn into(folder: &Path, package: &Package, cache: &Cache) -> Result<()> {
    let sh = Shell::new()?;
    match package.registry {
        Registry::Pypi => pip::install(&sh, folder, package),
        Registry::CondaForge => conda::install(&sh, folder, package, cache),
        Registry::CrateSource => cargo::fetch_source(&sh, folder, package),
        Registry::CrateBuild => cargo::build(&sh, folder, package, cache),
        Registry::Npm => npm::install(&sh, folder, package, cache),
        Registry::Go => go::install(&sh, folder, package, cache),
        Registry::Debian => debian::install(&sh, folder, package),
    }
}

/// The command that must precede a program of the package in `folder` on its command line. For most packages it is
/// empty.
pub fn loader(folder: &Path) -> Vec<OsString> {
    debian::loader(folder).unwrap_or_default()
}

/// The user's `PATH`, after one more folder.
pub(crate) fn path_with(first: Option<&Path>) -> Result<OsString> {
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(first.map(Path::to_owned).into_iter().chain(env::split_paths(&path)))?)
}
