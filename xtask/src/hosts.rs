//! From the names in `--hosts` to hosts.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use analysis::run::Protocol;
use anyhow::{Context, Result, bail, ensure};
use engine_hosts::{Config, Engine, Kind, OwnHost, Release, Route, kinds, releases};
use harness::{Host, spelling};
use native_host::Native;
use toolbox::Cache;
use wasm2c_host::{Pipeline, Wasm2c};

use crate::output;

pub(crate) const DEFAULT: [&str; 5] = ["native", "native-portable", "wasmtime", "wasm2c", "wasm2c-tuned"];
pub(crate) const DEFAULT_YEAR: &str = "2026";
const DEFAULT_CONFIG: &str = "wasmgap.toml";

/// A host that the user named, or that `all` stood for.
#[derive(Debug, Clone)]
pub(crate) struct Selected {
    pub(crate) choice: Choice,
    /// Such a host may be absent without that being a failure.
    pub(crate) is_from_all: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Choice {
    Native(Native),
    /// With the entry that was asked for, which the route may only come near.
    Catalogued(Family, Route, Option<Box<Release>>),
    Own(OwnHost),
}

/// A runtime of the catalog in one of its modes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Wasm2c(Pipeline),
    Engine(Kind),
}

impl Choice {
    pub(crate) fn host(&self) -> Box<dyn Host> {
        self.host_under(Protocol::Paired)
    }

    pub(crate) fn host_under(&self, protocol: Protocol) -> Box<dyn Host> {
        let engine =
            |engine: Engine| Box::new(if protocol == Protocol::Article { engine.unwarmed() } else { engine });
        match self {
            Self::Native(native) => Box::new(*native),
            Self::Catalogued(Family::Wasm2c(pipeline), route, _) => {
                Box::new(Wasm2c::with_pipeline(*pipeline, route.clone()))
            }
            Self::Catalogued(Family::Engine(kind), route, _) => engine(Engine::new(*kind, route.clone())),
            Self::Own(host) => engine(Engine::of_user(host)),
        }
    }
}

impl Family {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Pipeline::WHOLE.into_iter().map(Self::Wasm2c).chain(kinds().map(Self::Engine))
    }

    pub(crate) fn name(self) -> String {
        match self {
            Self::Wasm2c(pipeline) => pipeline.host_name().to_owned(),
            Self::Engine(kind) => kind.name(),
        }
    }

    pub(crate) fn runtime(self) -> &'static str {
        match self {
            Self::Wasm2c(_) => "wasm2c",
            Self::Engine(kind) => kind.runtime(),
        }
    }

    /// `all` is each runtime at its best. Our own tuning is for today's WABT alone.
    fn is_in_all(self, route: &Route) -> bool {
        match self {
            Self::Wasm2c(Pipeline::Tuned) => {
                route.release().is_some_and(|release| release.selector() == DEFAULT_YEAR)
            }
            Self::Wasm2c(pipeline) => pipeline == Pipeline::Stock,
            Self::Engine(kind) => !kind.is_cold(),
        }
    }
}

/// The file that `--config` names, or else `wasmgap.toml` if this folder has one.
pub(crate) fn config_file(named: Option<&Path>) -> Option<PathBuf> {
    named.map(Path::to_owned).or_else(|| Some(PathBuf::from(DEFAULT_CONFIG)).filter(|file| file.exists()))
}

pub(crate) fn read_config(file: Option<&Path>) -> Result<Config> {
    let mut taken = built_in_names();
    let stepless = Pipeline::each_without_a_step().map(Pipeline::host_name);
    taken.extend(["all", "wasmer"].into_iter().chain(stepless).map(str::to_owned));
    file.map_or_else(|| Ok(Config::default()), |file| Config::read(file, &taken))
}

/// The named hosts, after the native reference. The first mention of `native` is that reference.
pub(crate) fn with_reference(mut hosts: Vec<Selected>) -> Vec<Selected> {
    if let Some(reference) = hosts.iter().position(|host| matches!(host.choice, Choice::Native(Native::Full)))
    {
        hosts.remove(reference);
    }
    hosts.insert(0, Selected { choice: Choice::Native(Native::Full), is_from_all: false });
    hosts
}

pub(crate) fn select(names: &[String], config: &Config, cache: &Cache) -> Result<Vec<Selected>> {
    let mut selected = Vec::new();
    for typed in names {
        let (name, selector) =
            typed.split_once('@').map_or((typed.as_str(), None), |(name, at)| (name, Some(at)));
        let (name, selector) = (spelling(name), selector.map(spelling));
        let own = config
            .hosts
            .iter()
            .find(|host| spelling(&host.name) == name)
            .map(|host| Choice::Own(host.clone()));
        let native = Native::ALL.into_iter().find(|native| native.name() == name).map(Choice::Native);
        let choices = if let Some(choice) = own.or(native) {
            ensure!(selector.is_none(), "{name} has no releases to choose from; write it without @");
            vec![choice]
        } else {
            catalogued(&name, selector.as_deref().unwrap_or(DEFAULT_YEAR), cache)?.with_context(|| {
                let mut names = built_in_names();
                names.extend(config.hosts.iter().map(|host| host.name.clone()));
                format!("unknown host {typed:?}; the hosts are {}, and all", names.join(", "))
            })?
        };
        let is_from_all = name == "all" || selector.as_deref() == Some("all");
        selected.extend(choices.into_iter().map(|choice| Selected { choice, is_from_all }));
    }
    Ok(selected)
}

fn built_in_names() -> Vec<String> {
    Native::ALL.iter().map(Host::name).chain(Family::all().map(Family::name)).collect()
}

fn catalogued(name: &str, selector: &str, cache: &Cache) -> Result<Option<Vec<Choice>>> {
    if name != "all" {
        let mut families = Family::all().chain(Pipeline::each_without_a_step().map(Family::Wasm2c));
        let Some(family) = families.find(|family| family.name() == name || family.runtime() == name) else {
            return Ok(None);
        };
        let choices = releases_of(family, selector, cache);
        let describe = |release: &Release| {
            format!("{} ({})", release.selector(), release.packaged_version().unwrap_or(&release.version))
        };
        let known = releases(family.runtime()).iter().map(describe).collect::<Vec<_>>().join(", ");
        ensure!(!choices.is_empty(), "{name} has no release {selector:?}; after @ give {known}, all or path");
        return Ok(Some(choices));
    }
    if !["2024", "2025", "2026", "newest", "all"].contains(&selector) {
        bail!("after all@ give 2024, 2025, 2026, newest or all, not {selector:?}");
    }
    let mut choices: Vec<Choice> =
        Family::all().flat_map(|family| releases_of(family, selector, cache)).collect();
    choices
        .retain(|choice| matches!(choice, Choice::Catalogued(family, route, _) if family.is_in_all(route)));
    Ok(Some(choices))
}

fn releases_of(family: Family, selector: &str, cache: &Cache) -> Vec<Choice> {
    let entries = releases(family.runtime());
    let by_route = |release: &Release| {
        Choice::Catalogued(family, Route::to(release, cache), Some(release.clone().into()))
    };
    let version = selector.trim_start_matches('v');
    match selector {
        "path" => vec![Choice::Catalogued(family, Route::Path, None)],
        "newest" | "latest" => entries.last().map(by_route).into_iter().collect(),
        "all" => entries.iter().map(by_route).collect(),
        _ => {
            let is_packaged = |release: &&Release| {
                release.packaged_version() == Some(version)
                    || release.package.is_some()
                        && Route::Registry((*release).clone()).version(cache).as_deref() == Some(version)
            };
            let exact = |release: &Release| {
                Choice::Catalogued(family, Route::Registry(release.clone()), Some(release.clone().into()))
            };
            let is_listed = |release: &&Release| release.selector() == selector || release.version == version;
            let is_full =
                version.split('.').count() == 3 && version.split('.').all(|part| part.parse::<u32>().is_ok());
            let unlisted = || entries.last().filter(|_| is_full)?.at_version(version);
            let by_version = |release: &&Release| is_packaged(release) && release.version != version;
            let choice = entries
                .iter()
                .find(by_version)
                .map(exact)
                .or_else(|| entries.iter().find(is_listed).map(by_route));
            choice.or_else(|| unlisted().as_ref().map(by_route)).into_iter().collect()
        }
    }
}

/// Several years that the same build stands in for would be the same row several times.
pub(crate) fn without_stand_ins(hosts: Vec<Selected>) -> Vec<Selected> {
    let place = |host: &Selected| match &host.choice {
        Choice::Catalogued(family, route, asked) => {
            Some((*family, route.clone(), route.release() == asked.as_deref()))
        }
        _ => None,
    };
    let direct: Vec<_> = hosts.iter().filter_map(place).filter(|(.., is_direct)| *is_direct).collect();
    let is_redundant = |host: &Selected| {
        host.is_from_all
            && place(host).is_some_and(|(family, route, is_direct)| {
                !is_direct && direct.contains(&(family, route, true))
            })
    };
    hosts.into_iter().filter(|host| !is_redundant(host)).collect()
}

pub(crate) fn warn_of_stand_ins(hosts: &[Selected], cache: &Cache) {
    for host in hosts {
        if let Choice::Catalogued(family, route @ Route::Registry(nearest), Some(asked)) = &host.choice
            && *nearest != **asked
        {
            let (name, version) = (family.name(), route.version(cache).unwrap_or_default());
            output::print_message(&format!(
                "warning: no registry has {name} {}, so {version} stands in",
                asked.version
            ));
        }
    }
}
