//! From the names in `--hosts` to hosts. The `catalog` crate decides which releases a name selects.

mod groups;
#[cfg(test)]
mod tests;
mod unknown;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use catalog::{Route, Selection, Selector};
use engine_hosts::{Config, Engine, Kind, OwnHost, kinds};
use harness::{Host, spelling};
use native_host::{Native, Trained};
use run_format::Protocol;
use toolbox::Cache;
use wasm2c_host::{Pipeline, Wasm2c};

use crate::output;
use groups::Group;

pub(crate) const DEFAULT: [&str; 5] = ["native", "native-portable", "wasmtime", "wasm2c", "wasm2c-tuned"];
const DEFAULT_CONFIG: &str = "wasmgap.toml";

/// A host that the user named, or that a group such as `all` stood for.
#[derive(Debug, Clone)]
pub(crate) struct Selected {
    pub(crate) choice: Choice,
    /// Such a host may be absent without that being a failure.
    pub(crate) is_from_all: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Choice {
    Native(Native),
    TrainedNative(Native),
    Catalogued(Family, Box<Selection>),
    Own(Box<OwnHost>),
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

    /// The same host, made to name its code for a profiler.
    pub(crate) fn profiled_host(&self) -> Box<dyn Host> {
        match self {
            Self::Catalogued(Family::Wasm2c(pipeline), selection) => {
                Box::new(Wasm2c::with_pipeline(*pipeline, selection.route.clone()).profiled())
            }
            _ => self.host(),
        }
    }

    pub(crate) fn host_under(&self, protocol: Protocol) -> Box<dyn Host> {
        match self {
            Self::Native(native) => Box::new(*native),
            Self::TrainedNative(native) => Box::new(Trained(*native)),
            Self::Catalogued(family, selection) => family.host_under(protocol, selection.route.clone()),
            Self::Own(host) => engine_under(protocol, Engine::of_user(host)),
        }
    }
}

fn engine_under(protocol: Protocol, engine: Engine) -> Box<dyn Host> {
    Box::new(if protocol == Protocol::Article { engine.unwarmed() } else { engine })
}

impl Family {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Pipeline::WHOLE
            .into_iter()
            .chain([Pipeline::Trained])
            .map(Self::Wasm2c)
            .chain(kinds().map(Self::Engine))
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

    pub(crate) fn host(self, route: Route) -> Box<dyn Host> {
        self.host_under(Protocol::Paired, route)
    }

    fn host_under(self, protocol: Protocol, route: Route) -> Box<dyn Host> {
        match self {
            Self::Wasm2c(pipeline) => Box::new(Wasm2c::with_pipeline(pipeline, route)),
            Self::Engine(kind) => engine_under(protocol, Engine::with_route(kind, route)),
        }
    }

    /// What `engines install` installs it under. The study's modes of one runtime share an installation.
    pub(crate) fn installed_as(self) -> String {
        match self {
            Self::Engine(kind) if !kind.is_in_study() => kind.name(),
            _ => self.runtime().to_owned(),
        }
    }
}

/// The file that `--config` names, or else `wasmgap.toml` if this folder has one.
pub(crate) fn config_file(named: Option<&Path>) -> Option<PathBuf> {
    named.map(Path::to_owned).or_else(|| Some(PathBuf::from(DEFAULT_CONFIG)).filter(|file| file.exists()))
}

pub(crate) fn read_config(file: Option<&Path>) -> Result<Config> {
    // A file may give its own runtime any other name, so that a new built-in host breaks no existing file.
    let engines = kinds().filter(|&kind| kind.is_in_study()).map(Kind::name);
    let mut taken = Vec::from_iter(Native::ALL.iter().map(Host::name).chain(engines));
    taken.extend(Pipeline::WHOLE.map(|pipeline| pipeline.host_name().to_owned()));
    let stepless = Pipeline::each_without_a_step().map(Pipeline::host_name);
    taken.extend([catalog::ALL, "wasmer"].into_iter().chain(stepless).map(str::to_owned));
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
        let selector = Selector::parse(typed);
        let name = selector.name.as_str();
        let own = config
            .hosts
            .iter()
            .find(|host| spelling(&host.name) == name)
            .map(|host| Choice::Own(host.clone().into()));
        let native = natives().find(|native| native.host().name() == name);
        let is_from_all = own.is_none() && (selector.has_all() || Group::named(name).is_some());
        let choices = if let Some(choice) = own.or(native) {
            ensure!(selector.release.is_none(), "{name} has no releases to choose from; write it without @");
            vec![choice]
        } else {
            catalogued(&selector, cache)?.with_context(|| {
                let mut names = built_in_names();
                names.extend(config.hosts.iter().map(|host| host.name.clone()));
                unknown::message(name, &names)
            })?
        };
        selected.extend(choices.into_iter().map(|choice| Selected { choice, is_from_all }));
    }
    Ok(selected)
}

fn built_in_names() -> Vec<String> {
    natives().map(|native| native.host().name()).chain(Family::all().map(Family::name)).collect()
}

fn natives() -> impl Iterator<Item = Choice> {
    [Choice::Native, Choice::TrainedNative].into_iter().flat_map(|choice| Native::ALL.map(choice))
}

/// `None` if the selector names no runtime of the catalog.
fn catalogued(selector: &Selector, cache: &Cache) -> Result<Option<Vec<Choice>>> {
    let name = selector.name.as_str();
    let mut choices = Vec::new();
    let mut add = |family, selections: Vec<Selection>| {
        choices.extend(selections.into_iter().map(|selection| Choice::Catalogued(family, selection.into())));
    };
    if let Some(group) = Group::named(name) {
        for family in Family::all() {
            add(family, selector.select_for_all(family.runtime(), group.releases_of(family), cache)?);
        }
    } else {
        let mut families = Family::all().chain(Pipeline::each_without_a_step().map(Family::Wasm2c));
        let Some(family) = families.find(|family| family.name() == name || family.runtime() == name) else {
            return Ok(None);
        };
        add(family, selector.select(family.runtime(), cache)?);
    }
    Ok(Some(choices))
}

/// Drops each stand-in that `all` selected if its build is selected anyway, as it would repeat that row.
pub(crate) fn without_stand_ins(hosts: Vec<Selected>) -> Vec<Selected> {
    let duplicates = |host: &Selected, other: &Selected| match (&host.choice, &other.choice) {
        (Choice::Catalogued(family, selection), Choice::Catalogued(other_family, other)) => {
            family == other_family && selection.duplicates(other)
        }
        _ => false,
    };
    let is_redundant =
        |host: &Selected| host.is_from_all && hosts.iter().any(|other| duplicates(host, other));
    hosts.iter().filter(|host| !is_redundant(host)).cloned().collect()
}

pub(crate) fn warn_of_stand_ins(hosts: &[Selected], cache: &Cache) {
    for host in hosts {
        if let Choice::Catalogued(family, selection) = &host.choice
            && let Some(warning) = selection.stand_in_warning(&family.name(), cache)
        {
            output::print_message(&format!("warning: {warning}"));
        }
    }
}
