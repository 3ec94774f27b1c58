//! Where a runtime comes from: a registry, its makers' archive, or the user's `PATH`.

use std::fmt;

use anyhow::{Context, Result, anyhow};
use harness::Refusal;
use toolbox::{Cache, Package, Registry};

use crate::{Files, Release, default_release, releases};

const NO_ARCHIVE: &str =
    "the catalog has no archive of it for this CPU; build it, and name it in wasmgap.toml";

/// A way to get one release.
#[derive(Debug, Clone, PartialEq)]
pub enum Route {
    Registry(Release),
    /// The makers' own archive, which only `engines install --from-release` downloads.
    Archive(Release),
    /// Whatever build is on `PATH`.
    Path,
}

impl Route {
    /// The best route to a release: its archive if that is installed, else its package, else the
    /// package of the nearest year, else a build on `PATH`.
    pub fn to(release: &Release, cache: &Cache) -> Self {
        if release.archives().is_some_and(|archives| archives.is_installed(cache)) {
            return Self::Archive(release.clone());
        }
        if release.package.is_some() {
            return Self::Registry(release.clone());
        }
        let packaged = releases(&release.runtime).iter().filter(|other| other.package.is_some());
        let distance = |other: &&Release| other.year.unwrap_or(u32::MAX).abs_diff(release.year.unwrap_or(0));
        match packaged.min_by_key(distance) {
            Some(nearest) => Self::Registry(nearest.clone()),
            None if which::which(&release.runtime).is_ok() => Self::Path,
            None => Self::Archive(release.clone()),
        }
    }

    /// The best route to the release that a runtime's name selects without `@`.
    pub fn to_default(runtime: &str, cache: &Cache) -> Result<Self> {
        let release = default_release(runtime).with_context(|| format!("the catalog lacks {runtime}"))?;
        Ok(Self::to(release, cache))
    }

    pub fn release(&self) -> Option<&Release> {
        match self {
            Self::Registry(release) | Self::Archive(release) => Some(release),
            Self::Path => None,
        }
    }

    /// The version that is installed, or else the one that is expected.
    pub fn version(&self, cache: &Cache) -> Option<String> {
        match self {
            Self::Registry(release) => {
                release.package_holds.clone().or(Some(package(release).true_version(cache)))
            }
            Self::Archive(release) => Some(release.version.clone()),
            Self::Path => None,
        }
    }

    pub fn is_installed(&self, cache: &Cache) -> bool {
        match self {
            Self::Registry(release) => release
                .package
                .iter()
                .chain(&release.helper)
                .all(|package| package.installed(cache).is_some()),
            Self::Archive(release) => release.archives().is_some_and(|archives| archives.is_installed(cache)),
            Self::Path => true,
        }
    }

    /// What the user must do before this route can be used, if anything.
    pub fn obstacle(&self, cache: &Cache) -> Option<String> {
        let release = self.release().filter(|_| !self.is_installed(cache))?;
        let install = format!("engines install {}@{}", release.runtime, release.selector());
        match (self, release.minutes) {
            (Self::Registry(_), None) => {
                let mut packages = release.package.iter().chain(&release.helper);
                let lack = packages.find_map(Package::missing_debian)?;
                Some(format!(
                    "{lack}: run `{install} --from-release`, or use your own as {}@path",
                    release.runtime
                ))
            }
            (Self::Registry(_), Some(minutes)) => Some(format!(
                "run `{install}`, which builds it from source in {minutes} minutes or more, or use your own as {}@path",
                release.runtime
            )),
            _ => Some(format!(
                "no registry has it: run `{install} --from-release`, put a build on PATH, or name one in wasmgap.toml"
            )),
        }
    }

    /// Why even `engines install` cannot take this route on this machine.
    pub fn reason_to_skip(&self, may_download: bool, cache: &Cache) -> Option<String> {
        match self {
            _ if self.is_installed(cache) => None,
            Self::Archive(release) if release.archives().is_none() => Some(NO_ARCHIVE.to_owned()),
            Self::Archive(_) if !may_download => self.obstacle(cache),
            Self::Registry(Release { minutes: None, .. }) if let Some(remedy) = self.obstacle(cache) => {
                Some(remedy)
            }
            Self::Registry(release) => {
                release.package.iter().chain(&release.helper).find_map(Package::missing_client)
            }
            _ => None,
        }
    }

    /// Installs the release, however long that takes.
    pub fn install(&self, cache: &Cache) -> Result<Files> {
        let (folder, helper) = match self {
            Self::Registry(release) => {
                let helper =
                    |helper: &Package| anyhow::Ok((helper.install(cache)?, helper.true_version(cache)));
                (package(release).install(cache)?, release.helper.as_ref().map(helper).transpose()?)
            }
            Self::Archive(release) => (release.archives().context(NO_ARCHIVE)?.install(cache)?, None),
            Self::Path => return Err(anyhow!("a build on PATH is not ours to install")),
        };
        Ok(Files { folder, version: self.version(cache).unwrap_or_default(), helper })
    }

    /// Installs the release, unless that takes a long build or a download from its makers, which the user must
    /// ask for. Any error gives the row the status `not-installed`.
    pub fn files(&self, cache: &Cache) -> Result<Files> {
        match self.obstacle(cache) {
            Some(remedy) => Err(Refusal::NotInstalled(remedy).into()),
            None => self.install(cache).map_err(|error| Refusal::NotInstalled(format!("{error:#}")).into()),
        }
    }

    /// The registry that the release comes from, if it comes from one.
    pub fn registry(&self) -> Option<Registry> {
        let Self::Registry(release) = self else { return None };
        Some(package(release).registry)
    }
}

fn package(release: &Release) -> &Package {
    release.package.as_ref().expect("only a release with a package is routed to a registry")
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(release) => write!(f, "{} ({})", package(release).registry, package(release).name),
            Self::Archive(_) => f.write_str("its makers' release"),
            Self::Path => f.write_str("PATH"),
        }
    }
}
