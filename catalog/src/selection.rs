//! What a name in `--hosts` means: `wasmtime@2025`, `node@24.3.0`, `all@2026`.

#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use harness::spelling;
use toolbox::Cache;

use crate::{Release, Route, release::DEFAULT_YEAR, releases};

/// Before `@` it stands for every runtime, and after `@` for every release.
pub const ALL: &str = "all";

/// A name from `--hosts`, split at its `@`, in the spelling under which names are compared.
#[derive(Debug, Clone)]
pub struct Selector {
    pub name: String,
    /// What follows `@`: a year, a version, `newest`, `all` or `path`.
    pub release: Option<String>,
}

/// Which releases of a host the name `all`, or that of another group of hosts, includes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InAll {
    EveryRelease,
    DefaultRelease,
    Never,
}

/// One release that a [`Selector`] selected.
#[derive(Debug, Clone)]
pub struct Selection {
    pub route: Route,
    /// The release that was asked for, or `None` for `@path`. If no registry has it, `route` leads to a
    /// stand-in: the release of the nearest year, or a build on `PATH`.
    pub requested: Option<Release>,
}

impl Selector {
    pub fn parse(typed: &str) -> Self {
        let (name, release) = typed.split_once('@').map_or((typed, None), |(name, at)| (name, Some(at)));
        Self { name: spelling(name), release: release.map(spelling) }
    }

    /// Whether it has `all` on either side of `@`.
    pub fn has_all(&self) -> bool {
        self.name == ALL || self.release.as_deref() == Some(ALL)
    }

    /// The releases that it selects of the runtime that it names. If there is none, the error lists the choices.
    pub fn select(&self, runtime: &str, cache: &Cache) -> Result<Vec<Selection>> {
        let (name, release) = (&self.name, self.release_or_default());
        let selected = matching(runtime, release, cache);
        let describe = |release: &Release| {
            format!("{} ({})", release.selector(), release.packaged_version().unwrap_or(&release.version))
        };
        let known = releases(runtime).iter().map(describe).collect::<Vec<_>>().join(", ");
        ensure!(!selected.is_empty(), "{name} has no release {release:?}; after @ give {known}, all or path");
        Ok(selected)
    }

    /// The releases of one runtime that a group, such as `all@2025`, selects. There is none if the runtime has no
    /// release of that year.
    pub fn select_for_all(&self, runtime: &str, in_all: InAll, cache: &Cache) -> Result<Vec<Selection>> {
        let release = self.release_or_default();
        ensure!(
            ["2024", "2025", "2026", "newest", ALL].contains(&release),
            "after {}@ give 2024, 2025, 2026, newest or all, not {release:?}",
            self.name
        );
        let mut selected = matching(runtime, release, cache);
        selected.retain(|Selection { route, .. }| match in_all {
            InAll::EveryRelease => true,
            InAll::DefaultRelease => {
                route.release().is_some_and(|release| release.selector() == DEFAULT_YEAR)
            }
            InAll::Never => false,
        });
        Ok(selected)
    }

    fn release_or_default(&self) -> &str {
        self.release.as_deref().unwrap_or(DEFAULT_YEAR)
    }
}

impl Selection {
    fn by_best_route(release: &Release, cache: &Cache) -> Self {
        Self { route: Route::to(release, cache), requested: Some(release.clone()) }
    }

    fn is_stand_in(&self) -> bool {
        self.route.release() != self.requested.as_ref()
    }

    /// Whether this is a stand-in, and `other` asked for that very build. Both would give the same row.
    pub fn duplicates(&self, other: &Self) -> bool {
        self.is_stand_in() && !other.is_stand_in() && self.route == other.route
    }

    /// What to tell the user if another year's package stands in. `host` is the name that its rows have.
    pub fn stand_in_warning(&self, host: &str, cache: &Cache) -> Option<String> {
        let requested = self.requested.as_ref()?;
        (self.is_stand_in() && matches!(self.route, Route::Registry(_))).then(|| {
            let version = self.route.version(cache).unwrap_or_default();
            format!("no registry has {host} {}, so {version} stands in", requested.version)
        })
    }
}

fn matching(runtime: &str, selector: &str, cache: &Cache) -> Vec<Selection> {
    let entries = releases(runtime);
    let by_best_route = |release| Selection::by_best_route(release, cache);
    match selector {
        "path" => vec![Selection { route: Route::Path, requested: None }],
        "newest" | "latest" => entries.last().map(by_best_route).into_iter().collect(),
        ALL => entries.iter().map(by_best_route).collect(),
        _ => by_year_or_version(entries, selector, cache).into_iter().collect(),
    }
}

fn by_year_or_version(entries: &[Release], selector: &str, cache: &Cache) -> Option<Selection> {
    let version = selector.trim_start_matches('v');
    // A version that only the package has must select the package, even if the makers' archive is installed.
    let is_only_packaged = |release: &&Release| {
        let installed = || Route::Registry((*release).clone()).version(cache);
        release.version != version
            && (release.packaged_version() == Some(version)
                || release.package.is_some() && installed().as_deref() == Some(version))
    };
    if let Some(release) = entries.iter().find(is_only_packaged) {
        return Some(Selection { route: Route::Registry(release.clone()), requested: Some(release.clone()) });
    }
    if let Some(release) =
        entries.iter().find(|release| release.selector() == selector || release.version == version)
    {
        return Some(Selection::by_best_route(release, cache));
    }
    let is_full_version =
        version.split('.').count() == 3 && version.split('.').all(|part| part.parse::<u32>().is_ok());
    let unlisted = entries.last().filter(|_| is_full_version)?.at_version(version)?;
    Some(Selection::by_best_route(&unlisted, cache))
}
