//! The releases that `catalog.toml` lists. That file explains each field.

use std::{collections::BTreeMap, env, sync::LazyLock};

use serde::Deserialize;
use toolbox::{Package, Registry, ReleaseArchives};

/// The year whose release a name without `@` selects.
pub(crate) const DEFAULT_YEAR: &str = "2026";

/// The years of the published study.
pub const STUDY_YEARS: [u32; 3] = [2024, 2025, 2026];

type UrlsByCpu = BTreeMap<String, Vec<String>>;

static CATALOG: LazyLock<BTreeMap<String, Vec<Release>>> = LazyLock::new(|| catalog_for(env::consts::ARCH));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuntimeTable {
    #[serde(default)]
    archives: UrlsByCpu,
    #[serde(default)]
    package_names: BTreeMap<String, String>,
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
    modes: Option<Vec<String>>,
    archives: Option<UrlsByCpu>,
    source: Option<String>,
}

fn catalog_for(cpu: &str) -> BTreeMap<String, Vec<Release>> {
    let runtimes: BTreeMap<String, RuntimeTable> =
        toml::from_str(include_str!("../catalog.toml")).expect("a test reads it");
    runtimes.into_iter().map(|(name, table)| (name.clone(), table.into_releases(&name, cpu))).collect()
}

/// The name of every runtime in the catalog.
pub fn runtimes() -> impl Iterator<Item = &'static str> {
    CATALOG.keys().map(String::as_str)
}

/// A runtime's releases, oldest first.
pub fn releases(runtime: &str) -> &'static [Release] {
    CATALOG.get(runtime).map_or(&[], Vec::as_slice)
}

/// The release that a runtime's name selects without `@`.
pub fn default_release(runtime: &str) -> Option<&'static Release> {
    releases(runtime).iter().find(|release| release.selector() == DEFAULT_YEAR)
}

impl RuntimeTable {
    fn into_releases(self, name: &str, cpu: &str) -> Vec<Release> {
        let complete = |mut release: Release| {
            release.runtime = name.to_owned();
            release.archives.get_or_insert_with(|| self.archives.clone());
            if let Some(package) = &mut release.package {
                package.cargo_args.extend(self.cargo_args.clone());
                package.name = self.package_names.get(cpu).unwrap_or(&package.name).clone();
            }
            release
        };
        self.releases.into_iter().map(complete).collect()
    }
}

impl Release {
    /// What follows `@` to select this entry.
    pub fn selector(&self) -> String {
        match (self.year, self.is_listed()) {
            (Some(year), _) => year.to_string(),
            (None, true) => "newest".to_owned(),
            (None, false) => self.version.clone(),
        }
    }

    /// Whether this is an entry of the catalog. One that [`Self::at_version`] made is not.
    pub fn is_listed(&self) -> bool {
        releases(&self.runtime).contains(self)
    }

    /// Whether the registry's package can run in this mode. Our builds from source leave some back ends out.
    pub fn package_has_mode(&self, mode: &str) -> bool {
        self.modes.as_ref().is_none_or(|modes| modes.iter().any(|listed| listed == mode))
    }

    /// The version that the registry's package is expected to hold.
    pub fn packaged_version(&self) -> Option<&str> {
        self.package_holds.as_deref().or(self.package.as_ref().map(|package| package.version.as_str()))
    }

    /// Another version of the same package. `None` unless the registry has ready-made packages under the
    /// makers' own version numbers.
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
        let urls =
            urls.iter().chain(&self.source).map(|url| url.replace("{version}", &self.version)).collect();
        // The name is also that of the cache's entry, so an earlier install without the source is not taken for this.
        let with_source = if self.source.is_some() { " with its source" } else { "" };
        Some(ReleaseArchives { name: format!("{} {}{with_source}", self.runtime, self.version), urls })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_runtime_has_a_2026_release_and_its_years_in_order() {
        assert_eq!(CATALOG.len(), 11);
        for runtime in runtimes() {
            let years: Vec<u32> =
                releases(runtime).iter().map(|release| release.year.unwrap_or(u32::MAX)).collect();
            assert!(years.contains(&2026) && years.is_sorted_by(|a, b| a < b), "{runtime}");
        }
    }

    #[test]
    fn no_package_or_archive_for_arm_is_named_for_x86() {
        let on_arm = catalog_for("aarch64");
        for release in on_arm.values().flatten() {
            let urls = release.archives.iter().filter_map(|by_cpu| by_cpu.get("aarch64")).flatten();
            for name in urls.chain(release.package.iter().map(|package| &package.name)) {
                assert!(!["x64", "x86", "amd64"].iter().any(|cpu| name.contains(cpu)), "{name}");
            }
        }
        assert!(on_arm["wavm"][0].archives.as_ref().unwrap().contains_key("aarch64"));
    }

    #[test]
    fn the_versions_are_the_studys() {
        let study = include_str!("../../analysis/data/article-2026.csv");
        for line in study.lines().skip(1) {
            let fields: Vec<&str> = line.split(',').collect();
            let release = releases(fields[0]).iter().find(|release| release.selector() == fields[1]).unwrap();
            assert_eq!(release.version, fields[2].replace('/', "-"));
        }
    }
}
