//! From hosts and variants to rows that are ready to start.

use std::collections::{BTreeMap, BTreeSet};

use analysis::run::{self, Failure};
use anyhow::Result;
use toolbox::Cache;
use wasm_artifacts::Variant;

use crate::{Host, Identity, Launch, Program, Target, Workload, host::failure_from, in_parallel};

/// A row of the manifest, with the way to start it unless it is unavailable.
#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub(crate) stored: run::Row,
    pub(crate) launch: Option<Launch>,
}

/// Installs, builds and compiles everything. The first host is the reference, and the last row is
/// its control.
pub(crate) fn prepare(
    workload: &dyn Workload,
    hosts: &[Box<dyn Host>],
    variants: &[Variant],
    cache: &Cache,
) -> Result<Vec<Row>> {
    let identities = in_parallel(hosts, |host| host.install(cache).map_err(|error| failure_from(&error)));
    let mut wanted = Vec::new();
    for (host, identity) in hosts.iter().zip(&identities) {
        wanted.extend(host.targets(variants).into_iter().map(|target| (host.as_ref(), identity, target)));
    }
    let targets: BTreeSet<Target> = wanted.iter().map(|&(_, _, target)| target).collect();
    let programs =
        in_parallel(&Vec::from_iter(targets), |&target| Ok((target, workload.build(target, cache)?)));
    let programs: BTreeMap<Target, Program> = programs.into_iter().collect::<Result<_>>()?;

    let mut rows =
        in_parallel(&wanted, |&(host, identity, target)| row(host, identity, &programs[&target], cache));
    number_repeats(&mut rows);
    let mut control = rows[0].clone();
    control.stored.id.push_str("~control");
    control.stored.control = true;
    rows.push(control);
    Ok(rows)
}

fn row(host: &dyn Host, identity: &Result<Identity, Failure>, program: &Program, cache: &Cache) -> Row {
    let mut stored = run::Row {
        host: host.name(),
        variant: program.target.variant().map_or("native", Variant::name).to_owned(),
        module_sha256: program.sha256.clone(),
        flags: program.flags.clone(),
        tools: program.tools.clone(),
        notes: program.notes.clone(),
        ..run::Row::default()
    };
    let prepared = identity.clone().and_then(|identity| {
        stored.version = identity.version.unwrap_or_else(|| program.version.clone());
        stored.tools.extend(identity.tools);
        host.prepare(program, cache).map_err(|error| failure_from(&error))
    });
    stored.id = match program.target.variant() {
        None => stored.host.clone(),
        Some(variant) if stored.version.is_empty() => format!("{}/{}", stored.host, variant.short_name()),
        Some(variant) => format!("{}@{}/{}", stored.host, stored.version, variant.short_name()),
    };
    match prepared {
        Ok(prepared) => {
            stored.rewrites = prepared.rewrites;
            stored.flags.extend(prepared.flags);
            stored.notes.extend(prepared.notes);
            Row { stored, launch: Some(prepared.launch) }
        }
        Err(failure) => Row { stored: run::Row { unavailable: Some(failure), ..stored }, launch: None },
    }
}

/// A host that is named twice gives `id` and `id~2`.
fn number_repeats(rows: &mut [Row]) {
    let mut seen: BTreeMap<String, u32> = BTreeMap::new();
    for row in rows {
        let count = seen.entry(row.stored.id.clone()).or_default();
        *count += 1;
        if *count > 1 {
            row.stored.id = format!("{}~{count}", row.stored.id);
        }
    }
}
