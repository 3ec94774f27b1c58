//! The ordinary package clients, as the user has set them up. One file for each registry.

mod cargo;
mod conda;
mod pip;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{Cache, Package, Registry, run};

/// A program of the user's that installs packages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Client {
    Cargo,
    Pip,
    Conda,
}

impl Client {
    pub const ALL: [Self; 3] = [Self::Cargo, Self::Pip, Self::Conda];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cargo => "cargo",
            Self::Pip => "Python with pip",
            Self::Conda => "micromamba, mamba or conda",
        }
    }

    /// How to get this client, or do without it.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Cargo => "install Rust, and put cargo on PATH",
            Self::Pip => "install Python 3.10 or later with pip (on Debian: apt install python3-pip)",
            Self::Conda => "optional: without one, pip installs py-rattler for conda-forge's packages",
        }
    }

    /// The client's program, if it is on `PATH`.
    pub fn find(self) -> Option<PathBuf> {
        let names: &[&str] = match self {
            Self::Cargo => &["cargo"],
            Self::Pip => &["python3", "python"],
            Self::Conda => &["micromamba", "mamba", "conda"],
        };
        let mut programs = names.iter().filter_map(|name| which::which(name).ok());
        programs.find(|program| self != Self::Pip || has_pip(program))
    }

    fn require(self) -> Result<PathBuf> {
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
    }
}
