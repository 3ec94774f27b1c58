//! `engines install`: the only way to start a long build, or a download from a runtime's makers.

use analysis::document::Table;
use anyhow::{Result, bail};
use catalog::{Route, Selection};
use serde::Serialize;
use toolbox::{Cache, progress};

use crate::{
    cli::Format,
    hosts::{self, Choice, Family, Selected},
    output::{self, Verdict},
};

#[derive(Serialize)]
struct Outcome {
    host: String,
    version: Option<String>,
    status: &'static str,
    reason: Option<String>,
}

pub(super) fn run(
    selected: Vec<Selected>,
    from_release: bool,
    cache: &Cache,
    format: Format,
) -> Result<Verdict> {
    let mut jobs: Vec<(Family, Route, bool)> = Vec::new();
    for Selected { choice, is_from_all } in
        if from_release { selected } else { hosts::without_stand_ins(selected) }
    {
        let (family, route) = if let Choice::Catalogued(family, selection) = &choice
            && let Selection { route, requested: Some(requested) } = &**selection
        {
            (*family, if from_release { Route::Archive(requested.clone()) } else { route.clone() })
        } else {
            bail!("{} is not ours to install; `engines list` shows what is", choice.host().name());
        };
        if !jobs
            .iter()
            .any(|(other, known, _)| other.installed_as() == family.installed_as() && *known == route)
        {
            jobs.push((family, route, is_from_all));
        }
    }
    for (_, route, _) in jobs.iter().filter(|(_, route, _)| !route.is_installed(cache)) {
        if let (Route::Registry(release), Some(minutes)) =
            (route, route.release().and_then(|release| release.minutes))
        {
            let version = route.version(cache).unwrap_or_default();
            progress::say(&format!(
                "{} {version} is built from source: {minutes} minutes or more on two cores",
                release.runtime
            ));
        }
    }

    let (mut verdict, mut outcomes) = (Verdict::Done, Vec::new());
    let mut table = Table::new(["host", "version", "status", "reason"]);
    for (family, route, is_from_all) in jobs {
        let outcome = install(family, &route, from_release, cache);
        if outcome.status == "failed" || outcome.status == "skipped" && !is_from_all {
            verdict = Verdict::No;
        }
        let first_line = outcome.reason.as_deref().and_then(|reason| reason.lines().next());
        table.row([
            &outcome.host,
            outcome.version.as_deref().unwrap_or_default(),
            outcome.status,
            first_line.unwrap_or(""),
        ]);
        outcomes.push(outcome);
    }
    output::print_table(format, "engines", &outcomes, table)?;
    Ok(verdict)
}

fn install(family: Family, route: &Route, from_release: bool, cache: &Cache) -> Outcome {
    let selector = route.release().map_or("path".to_owned(), |release| release.selector());
    let host = format!("{}@{selector}", family.installed_as());
    if let Some(reason) = route.reason_to_skip(from_release, cache) {
        return Outcome { host, version: None, status: "skipped", reason: Some(reason) };
    }
    let files = if *route == Route::Path { Ok(()) } else { route.install(cache).map(drop) };
    match files.and_then(|()| family.host(route.clone()).install(cache)) {
        Ok(identity) => Outcome { host, version: identity.version, status: "installed", reason: None },
        Err(error) => {
            output::print_error(&error);
            Outcome { host, version: None, status: "failed", reason: Some(format!("{error:#}")) }
        }
    }
}
