//! A package at an exact version, and its place in the cache.

use std::{fmt, path::PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::{Cache, Key, install, requirement};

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
    /// A crate's programs, compiled here.
    CrateBuild,
    /// A package's files, without its dependencies or install scripts.
    Npm,
    /// A command, compiled here.
    Go,
    /// A package and its dependencies, unpacked. A suite cannot be pinned, so the version is only
    /// what it was last seen to hold.
    Debian,
}

/// A package at an exact version.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Package {
    pub registry: Registry,
    pub name: String,
    pub version: String,
    /// conda-forge's packages that join it in its environment, or that a crate is built with.
    #[serde(default)]
    pub with: Vec<String>,
    /// More arguments for `cargo install`.
    #[serde(default)]
    pub cargo_args: Vec<String>,
    /// The Debian suite.
    pub suite: Option<String>,
}

impl Package {
    pub fn new(registry: Registry, name: &str, version: &str) -> Self {
        let (name, version) = (name.to_owned(), version.to_owned());
        Self { registry, name, version, with: Vec::new(), cargo_args: Vec::new(), suite: None }
    }

    /// The package's folder, installed now if need be.
    pub fn install(&self, cache: &Cache) -> Result<PathBuf> {
        let wanted = self.suite.as_ref().unwrap_or(&self.version);
        let doing = format!("installing {} {wanted} from {}", self.name, self.registry);
        cache.tool(&self.entry_name(), &doing, |folder| install::into(folder, self, cache))
    }

    /// The package's folder, if it is installed.
    pub fn installed(&self, cache: &Cache) -> Option<PathBuf> {
        cache.installed_tool(&self.entry_name())
    }

    /// What to do, if this machine has no client that is new enough to install the package.
    pub fn missing_client(&self) -> Option<String> {
        match self.registry {
            Registry::Pypi => requirement::WHEELS.obstacle(),
            Registry::CondaForge => install::conda::obstacle(),
            Registry::CrateSource => requirement::CRATE_SOURCES.obstacle(),
            Registry::CrateBuild => requirement::CRATE_BUILDS.obstacle(),
            Registry::Npm => requirement::NPM_PACKAGES.obstacle(),
            Registry::Go => requirement::GO_COMMANDS.obstacle(),
            Registry::Debian => requirement::DEBIAN_PACKAGES.obstacle(),
        }
    }

    /// Why the package cannot be had, if it is Debian's and this machine is not set up as Debian.
    #[doc(hidden)]
    pub fn missing_debian(&self) -> Option<&'static str> {
        (self.registry == Registry::Debian && !install::debian::has_mirror()).then_some(
            "it needs a package of Debian's, and this machine has no Debian mirror among apt's sources",
        )
    }

    /// The version that is installed, or else the one that would be asked for.
    pub fn true_version(&self, cache: &Cache) -> String {
        let found = self.installed(cache).and_then(|folder| install::debian::unpacked_version(&folder));
        found.unwrap_or_else(|| self.version.clone())
    }

    /// The name includes the CPU architecture, because machines of different kinds may share one cache.
    pub(crate) fn entry_name(&self) -> String {
        let name = format!("{}-{}-{}-{}", self.name, self.version, self.registry, std::env::consts::ARCH);
        let options: Vec<&String> = self.with.iter().chain(&self.cargo_args).chain(&self.suite).collect();
        if options.is_empty() { name } else { format!("{name}-{}", &Key::default().all(options).hex()[..8]) }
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
            Self::CrateBuild => "source",
            Self::Npm => "npm",
            Self::Go => "Go",
            Self::Debian => "Debian",
        })
    }
}
