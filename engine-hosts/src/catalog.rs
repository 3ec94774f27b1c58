//! `catalog.toml`, which explains its own fields.

use std::{collections::BTreeMap, env, sync::LazyLock};

use analysis::run;
use serde::Deserialize;
use toolbox::{Package, Registry, ReleaseArchives};

type UrlsByCpu = BTreeMap<String, Vec<String>>;

static CATALOG: LazyLock<BTreeMap<String, Vec<Release>>> = LazyLock::new(|| {
    let runtimes: BTreeMap<String, Runtime> =
        toml::from_str(include_str!("../catalog.toml")).expect("a test reads it");
    runtimes.into_iter().map(|(name, runtime)| (name.clone(), runtime.into_releases(&name))).collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Runtime {
    archives: UrlsByCpu,
    #[serde(default)]
    cargo_args: Vec<String>,
    releases: Vec<Release>,
}

/// One entry of the catalog.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    #[serde(skip)]
    pub runtime: String,
    pub year: Option<u32>,
    /// The version that the makers' archive holds.
    pub version: String,
    pub package: Option<Package>,
    /// The runtime's version in `package`, where that has a numbering of its own.
    pub(crate) package_holds: Option<String>,
    pub(crate) helper: Option<Package>,
    pub minutes: Option<u32>,
    pub(crate) modes: Option<Vec<String>>,
    archives: Option<UrlsByCpu>,
}

/// A runtime's releases, oldest first.
pub fn releases(runtime: &str) -> &'static [Release] {
    CATALOG.get(runtime).map_or(&[], Vec::as_slice)
}

impl Runtime {
    fn into_releases(self, name: &str) -> Vec<Release> {
        let complete = |mut release: Release| {
            release.runtime = name.to_owned();
            release.archives.get_or_insert_with(|| self.archives.clone());
            release.package.iter_mut().for_each(|package| package.cargo_args.extend(self.cargo_args.clone()));
            release
        };
        self.releases.into_iter().map(complete).collect()
    }
}

impl Release {
    /// What follows `@` to select this entry.
    pub fn selector(&self) -> String {
        match (self.year, releases(&self.runtime).contains(self)) {
            (Some(year), _) => year.to_string(),
            (None, true) => "newest".to_owned(),
            (None, false) => self.version.clone(),
        }
    }

    /// What a row says about its place in the catalog. A version outside the catalog has none.
    pub fn place(&self) -> Option<run::Release> {
        releases(&self.runtime)
            .contains(self)
            .then(|| run::Release { runtime: self.runtime.clone(), year: self.year })
    }

    /// The version that the registry's package is expected to hold.
    pub fn packaged_version(&self) -> Option<&str> {
        self.package_holds.as_deref().or(self.package.as_ref().map(|package| package.version.as_str()))
    }

    /// Another version by the same route, if the registry numbers its packages as the makers do.
    pub fn at_version(&self, version: &str) -> Option<Self> {
        let is_ready_made = |package: &Package| {
            matches!(package.registry, Registry::Pypi | Registry::CondaForge | Registry::Npm | Registry::Go)
        };
        let package = Package { version: version.to_owned(), ..self.package.clone().filter(is_ready_made)? };
        Some(Self { year: None, version: version.to_owned(), package: Some(package), ..self.clone() })
    }

    /// The makers' archives for this machine, if they publish any.
    pub fn archives(&self) -> Option<ReleaseArchives> {
        let urls = self.archives.as_ref()?.get(env::consts::ARCH)?;
        let urls = urls.iter().map(|url| url.replace("{version}", &self.version)).collect();
        Some(ReleaseArchives { name: format!("{} {}", self.runtime, self.version), urls })
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use super::*;

    #[test]
    fn every_runtime_has_a_2026_release_and_its_years_in_order() {
        assert_eq!(CATALOG.len(), 9);
        for runtime in crate::kinds().map(|kind| kind.runtime()).chain(["wasm2c"]) {
            let years: Vec<u32> =
                releases(runtime).iter().map(|release| release.year.unwrap_or(u32::MAX)).collect();
            assert!(years.contains(&2026) && years.is_sorted_by(|a, b| a < b), "{runtime}");
        }
    }

    #[test]
    fn the_versions_are_the_studys() {
        let study = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/article-2026.csv");
        let Ok(study) = fs::read_to_string(study) else {
            return println!("skipped: ../shared/article-2026.csv is absent");
        };
        for line in study.lines().skip(1) {
            let fields: Vec<&str> = line.split(',').collect();
            let release = releases(fields[0]).iter().find(|release| release.selector() == fields[1]).unwrap();
            assert_eq!(release.version, fields[2].replace('/', "-"));
        }
    }
}
