//! A package at an exact version, and its place in the cache.

use std::{fmt, path::PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::{Cache, Client, install};

/// Where a package comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Registry {
    /// A wheel, without its dependencies.
    Pypi,
    /// An environment with the package and its dependencies.
    CondaForge,
    /// A crate's source files.
    CrateSource,
}

/// A package at an exact version.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Package {
    pub registry: Registry,
    pub name: String,
    pub version: String,
}

impl Package {
    pub fn new(registry: Registry, name: &str, version: &str) -> Self {
        Self { registry, name: name.to_owned(), version: version.to_owned() }
    }

    /// The package's folder, installed now if need be.
    pub fn install(&self, cache: &Cache) -> Result<PathBuf> {
        let doing = format!("installing {self} from {}", self.registry);
        cache.tool(&self.entry_name(), &doing, |folder| install::into(folder, self, cache))
    }

    /// The package's folder, if it is installed.
    pub fn installed(&self, cache: &Cache) -> Option<PathBuf> {
        cache.installed_tool(&self.entry_name())
    }

    /// A cache may be shared by the unlike machines of a cluster.
    fn entry_name(&self) -> String {
        format!("{}-{}-{}-{}", self.name, self.version, self.registry, std::env::consts::ARCH)
    }
}

impl Registry {
    /// The programs that can install from this registry, of which one is enough.
    pub fn clients(self) -> &'static [Client] {
        match self {
            Self::Pypi => &[Client::Pip],
            Self::CondaForge => &[Client::Conda, Client::Pip],
            Self::CrateSource => &[Client::Cargo],
        }
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

impl fmt::Display for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pypi => "PyPI",
            Self::CondaForge => "conda-forge",
            Self::CrateSource => "cargo",
        })
    }
}
