//! `engines list`: the catalog, and the user's own hosts.

use analysis::document::Table;
use anyhow::Result;
use catalog::{Release, Route, releases};
use engine_hosts::Config;
use serde::Serialize;
use toolbox::Cache;

use crate::{
    cli::Format,
    hosts::Family,
    output::{self, Verdict},
};

#[derive(Serialize)]
struct Entry {
    /// As `--hosts` takes it.
    host: String,
    /// The names of all its modes.
    modes: Vec<String>,
    version: Option<String>,
    route: String,
    /// Unknown for the user's own programs until they are used.
    installed: Option<bool>,
    remedy: Option<String>,
}

pub(super) fn run(config: &Config, cache: &Cache, format: Format) -> Result<Verdict> {
    let mut runtimes: Vec<&str> = Family::all().map(Family::runtime).collect();
    runtimes.dedup();
    let mut entries: Vec<Entry> =
        runtimes.into_iter().flat_map(releases).map(|release| entry(release, cache)).collect();
    entries.extend(config.hosts.iter().map(|host| Entry {
        host: host.name.clone(),
        modes: host.adapter_name().into_iter().collect(),
        version: host.version.clone(),
        route: host.describe(),
        installed: None,
        remedy: None,
    }));

    let mut table = Table::new(["host", "modes", "version", "from", "status"]);
    for entry in &entries {
        let status = match (entry.installed, &entry.remedy) {
            (_, Some(remedy)) => remedy,
            (Some(true), _) => "installed",
            (Some(false), _) => "installs on first use",
            (None, _) => "your own",
        };
        table.row([
            &entry.host,
            &entry.modes.join(" "),
            entry.version.as_deref().unwrap_or_default(),
            &entry.route,
            status,
        ]);
    }
    output::print_table(format, "engines", &entries, table)?;
    Ok(Verdict::Done)
}

fn entry(release: &Release, cache: &Cache) -> Entry {
    let route = Route::to(release, cache);
    Entry {
        host: format!("{}@{}", release.runtime, release.selector()),
        modes: Family::all().filter(|family| family.runtime() == release.runtime).map(Family::name).collect(),
        version: route.version(cache),
        route: route.to_string(),
        installed: Some(route.is_installed(cache)),
        remedy: route.obstacle(cache),
    }
}
