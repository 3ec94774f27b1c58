//! `engines probe`: which features each runtime really runs, and whether it keeps a trap that optimisers
//! remove. Results are kept for `features`.

use std::{collections::BTreeMap, fs};

use analysis::document::{Document, Table};
use anyhow::Result;
use engine_hosts::Config;
use harness::{Host, Support, probe};
use serde::{Deserialize, Serialize};
use toolbox::{Cache, progress};
use wasm_artifacts::Feature;

use crate::{
    cli::Format,
    hosts::{self, Choice, Selected},
    output::{self, Verdict},
};

const NOTES: &str = "probes";
const UNUSED_LOAD: &str = "unused-load-traps";

/// One host's results.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Probed {
    pub(crate) host: String,
    /// By feature name.
    pub(crate) features: BTreeMap<String, Support>,
    /// Whether an out-of-bounds load traps even if its result is unused.
    unused_load_traps: Option<bool>,
    /// Why it could not be probed.
    reason: Option<String>,
}

impl Probed {
    fn trap_status(&self) -> &'static str {
        self.unused_load_traps.map_or("unknown", |traps| if traps { "yes" } else { "no" })
    }
}

/// The results of earlier probes.
pub(crate) fn remembered(cache: &Cache) -> Vec<Probed> {
    let files = fs::read_dir(cache.notes(NOTES)).into_iter().flatten().flatten();
    let mut hosts: Vec<Probed> =
        files.filter_map(|file| serde_json::from_slice(&fs::read(file.path()).ok()?).ok()).collect();
    hosts.sort_by(|a, b| a.host.cmp(&b.host));
    hosts
}

pub(super) fn run(names: &[String], config: &Config, cache: &Cache, format: Format) -> Result<Verdict> {
    let selected = hosts::without_stand_ins(hosts::select(names, config, cache)?);
    if let Some(native) = selected.iter().find(|host| matches!(host.choice, Choice::Native(_))) {
        anyhow::bail!("{} runs no WebAssembly, so there is nothing to probe", native.choice.host().name());
    }
    let results = harness::in_parallel(&selected, |host| probe_host(&*host.choice.host(), cache));
    let mut verdict = Verdict::Done;
    for (Selected { is_from_all, .. }, probed) in selected.iter().zip(&results) {
        if probed.reason.is_none() {
            let file = cache.notes(NOTES).join(toolbox::sha256(probed.host.as_bytes()));
            cache.write_note(&file, &serde_json::to_vec(probed)?)?;
        } else if !is_from_all {
            verdict = Verdict::No;
        }
    }
    let json = serde_json::json!({ "format_version": 1, "engines": results });
    output::print_result(format, &json, || document(&results), || csv(&results))?;
    Ok(verdict)
}

fn features() -> impl Iterator<Item = Feature> {
    Feature::ALL.iter().copied().filter(|&feature| probe::exists_for(feature))
}

fn probe_host(host: &dyn Host, cache: &Cache) -> Probed {
    let mut probed =
        Probed { host: host.name(), features: BTreeMap::new(), unused_load_traps: None, reason: None };
    let outcome = host.install(cache).and_then(|identity| {
        probed.host = format!("{}@{}", host.name(), identity.version.unwrap_or_default());
        progress::step(&format!("probing {}", probed.host), || {
            if let Support::No(complaint) = host.probe(None, cache)? {
                anyhow::bail!("it cannot run the smallest WASI program: {complaint}");
            }
            // A host that fails this probe still has features to report.
            probed.unused_load_traps = probe::traps_on_unused_load(host, cache)
                .inspect_err(|error| {
                    output::print_message(&format!("warning: {UNUSED_LOAD} on {}: {error:#}", host.name()))
                })
                .ok();
            features()
                .map(|feature| Ok((feature.name().to_owned(), host.probe(Some(feature), cache)?)))
                .collect()
        })
    });
    match outcome {
        Ok(features) => probed.features = features,
        Err(error) => probed.reason = Some(format!("{error:#}")),
    }
    probed
}

/// The status to show in a table, and the flags, rewrites or error message that explain it.
pub(crate) fn status_and_detail(support: &Support) -> (&'static str, String) {
    match support {
        Support::Yes => ("yes", String::new()),
        Support::WithFlags(flags) => ("flag", flags.join(" ")),
        Support::AfterRewrites(rewrites) => ("rewrite", rewrites.join(" ")),
        Support::No(complaint) => ("no", complaint.clone()),
    }
}

fn document(results: &[Probed]) -> Document {
    let probed: Vec<&Probed> = results.iter().filter(|probed| probed.reason.is_none()).collect();
    let mut table =
        Table::new(["feature"].into_iter().chain(probed.iter().map(|probed| probed.host.as_str())));
    let mut conditions = Vec::new();
    for feature in features().map(Feature::name) {
        table.row(
            [feature]
                .into_iter()
                .chain(probed.iter().map(|probed| status_and_detail(&probed.features[feature]).0)),
        );
        for probed in &probed {
            if let ("flag" | "rewrite", detail) = status_and_detail(&probed.features[feature]) {
                conditions.push(format!("{}: {feature} needs {detail}", probed.host));
            }
        }
    }
    table.row([UNUSED_LOAD].into_iter().chain(probed.iter().map(|probed| probed.trap_status())));
    conditions.sort();
    let mut document = Document::default();
    document.table(table);
    document.list(conditions);
    document.list(
        results
            .iter()
            .filter_map(|probed| Some(format!("{}: not probed: {}", probed.host, probed.reason.as_ref()?))),
    );
    document.note(
        "Each cell is a small module whose result was checked. JSON and CSV quote the engine on each \"no\".",
    );
    document.note(format!(
        "{UNUSED_LOAD} is whether an out-of-bounds load traps when its result is unused, as the specification \
         requires. Reports mark a host that runs past it."
    ));
    document
}

fn csv(results: &[Probed]) -> Table {
    let mut table = Table::new(["host", "feature", "status", "detail"]);
    for probed in results {
        for (feature, support) in &probed.features {
            let (status, detail) = status_and_detail(support);
            table.row([&probed.host, feature, status, &detail]);
        }
        if let Some(reason) = &probed.reason {
            table.row([&probed.host, "", "not probed", reason]);
        } else {
            table.row([&probed.host, UNUSED_LOAD, probed.trap_status(), ""]);
        }
    }
    table
}
