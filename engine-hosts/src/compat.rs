//! The released interface to the catalog, as adapters over the `catalog` crate.
//!
//! These types are defined here and not re-exported, because `cargo semver-checks` cannot follow a re-export
//! into another crate.

use std::{
    collections::BTreeMap,
    fmt, mem,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::Result;
use harness::Launch;
use harness::format_1;
use serde::Deserialize;
use toolbox::{Cache, Package, ReleaseArchives};

use crate::{Engine, Kind, provenance};

/// One entry of the catalog.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "catalog::Release")]
pub struct Release {
    pub runtime: String,
    pub year: Option<u32>,
    /// The version that the makers' archive holds.
    pub version: String,
    pub package: Option<Package>,
    pub minutes: Option<u32>,
    /// The entry's private fields. Its public ones are moved into those above, which a caller may change.
    rest: catalog::Release,
}

/// A way to get one release.
#[derive(Debug, Clone, PartialEq)]
pub enum Route {
    Registry(Release),
    /// The makers' own archive, which only `engines install --from-release` downloads.
    Archive(Release),
    /// Whatever build is on `PATH`.
    Path,
}

/// The unpacked files of a release.
#[derive(Debug, Clone)]
pub struct Files {
    pub folder: PathBuf,
    pub version: String,
    /// The folder and true version of the release's helper package.
    pub helper: Option<(PathBuf, String)>,
}

/// A runtime's releases, oldest first.
#[deprecated(note = "wasmgap itself now uses its `catalog` crate")]
pub fn releases(runtime: &str) -> &'static [Release] {
    static CONVERTED: LazyLock<BTreeMap<&str, Vec<Release>>> = LazyLock::new(|| {
        let convert = |runtime| catalog::releases(runtime).iter().cloned().map(Release::from).collect();
        catalog::runtimes().map(|runtime| (runtime, convert(runtime))).collect()
    });
    CONVERTED.get(runtime).map_or(&[], Vec::as_slice)
}

impl Engine {
    #[deprecated(note = "wasmgap itself now takes routes from its `catalog` crate")]
    pub fn new(kind: Kind, route: Route) -> Self {
        Self::with_route(kind, route.to_catalog())
    }
}

impl From<catalog::Release> for Release {
    fn from(mut rest: catalog::Release) -> Self {
        Self {
            runtime: mem::take(&mut rest.runtime),
            year: rest.year.take(),
            version: mem::take(&mut rest.version),
            package: rest.package.take(),
            minutes: rest.minutes.take(),
            rest,
        }
    }
}

impl Release {
    fn to_catalog(&self) -> catalog::Release {
        let Self { runtime, year, version, package, minutes, rest: mut entry } = self.clone();
        (entry.runtime, entry.year, entry.version) = (runtime, year, version);
        (entry.package, entry.minutes) = (package, minutes);
        entry
    }

    /// What follows `@` to select this entry.
    pub fn selector(&self) -> String {
        self.to_catalog().selector()
    }

    /// The runtime and year that a row stands for. `None` for a version that the catalog does not list.
    pub fn place(&self) -> Option<format_1::Release> {
        provenance::place(&self.to_catalog())
    }

    /// The version that the registry's package is expected to hold.
    pub fn packaged_version(&self) -> Option<&str> {
        self.rest.packaged_version().or(self.package.as_ref().map(|package| package.version.as_str()))
    }

    /// Another version of the same package, if the registry numbers its packages as the makers do.
    pub fn at_version(&self, version: &str) -> Option<Self> {
        self.to_catalog().at_version(version).map(Self::from)
    }

    /// The makers' archives for this machine, if they publish any.
    pub fn archives(&self) -> Option<ReleaseArchives> {
        self.to_catalog().archives()
    }
}

impl Route {
    #[doc(hidden)]
    pub fn to_catalog(&self) -> catalog::Route {
        match self {
            Self::Registry(release) => catalog::Route::Registry(release.to_catalog()),
            Self::Archive(release) => catalog::Route::Archive(release.to_catalog()),
            Self::Path => catalog::Route::Path,
        }
    }

    /// The best route to a release.
    pub fn to(release: &Release, cache: &Cache) -> Self {
        match catalog::Route::to(&release.to_catalog(), cache) {
            catalog::Route::Registry(release) => Self::Registry(release.into()),
            catalog::Route::Archive(release) => Self::Archive(release.into()),
            catalog::Route::Path => Self::Path,
        }
    }

    pub fn release(&self) -> Option<&Release> {
        if let Self::Registry(release) | Self::Archive(release) = self { Some(release) } else { None }
    }

    /// The version that is installed, or else the one that is expected.
    pub fn version(&self, cache: &Cache) -> Option<String> {
        self.to_catalog().version(cache)
    }

    pub fn is_installed(&self, cache: &Cache) -> bool {
        self.to_catalog().is_installed(cache)
    }

    /// What the user must do before this route can be used, if anything.
    pub fn obstacle(&self, cache: &Cache) -> Option<String> {
        self.to_catalog().obstacle(cache)
    }

    /// Why even `engines install` cannot take this route on this machine.
    pub fn reason_to_skip(&self, may_download: bool, cache: &Cache) -> Option<String> {
        self.to_catalog().reason_to_skip(may_download, cache)
    }

    /// Installs the release, however long that takes.
    pub fn install(&self, cache: &Cache) -> Result<Files> {
        self.to_catalog().install(cache).map(Files::from_catalog)
    }

    /// Installs the release, unless [`Self::obstacle`] names something that the user must do first.
    pub fn files(&self, cache: &Cache) -> Result<Files> {
        self.to_catalog().files(cache).map(Files::from_catalog)
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_catalog().fmt(f)
    }
}

impl Files {
    fn from_catalog(catalog::Files { folder, version, helper }: catalog::Files) -> Self {
        Self { folder, version, helper }
    }

    fn to_catalog(&self) -> catalog::Files {
        let Self { folder, version, helper } = self.clone();
        catalog::Files { folder, version, helper }
    }

    /// Where a file of the release is.
    pub fn find(&self, name: &str) -> Result<PathBuf> {
        self.to_catalog().find(name)
    }

    /// How to start a program of the release.
    pub fn launch(&self, program: &Path) -> Launch {
        self.to_catalog().launch(program)
    }

    /// The files of the release's helper package, if it has one.
    pub fn of_helper(&self) -> Option<Self> {
        self.to_catalog().of_helper().map(Self::from_catalog)
    }
}
