//! From the flags of `bench` to the request that a run stores.

use std::{
    path::{self, Path},
    time::{Duration, SystemTime},
};

use analysis::run::{Programs, Protocol, Request};
use anyhow::{Context, Result, ensure};

use crate::{cli, hosts};

const DEFAULT_VARIANTS: [&str; 2] = ["baseline", "wide"];
const DEFAULT_PROCESSES: u32 = 6;
/// With fewer, `compare` would often miss a 10% slowdown.
const QUICK_PROCESSES: u32 = 5;
/// A shared machine changes its pace every few seconds, and a shorter run sees too few of its moods.
const FILL_SECONDS: f64 = 20.0;
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
pub(crate) const DEFAULT_MEMORY_LIMIT: u64 = 2_000_000_000;

pub(crate) fn of(plan: &cli::Plan, own: &cli::Programs) -> Result<(Protocol, Request)> {
    let programs = programs(own)?;
    let primitives = plan.workload == Some(cli::Workload::Primitives);
    let protocol = match plan.protocol {
        _ if programs.is_some() => Protocol::WholeProcess,
        Some(cli::Protocol::Article) => Protocol::Article,
        Some(cli::Protocol::Paired) | None => Protocol::Paired,
    };
    if protocol == Protocol::Article {
        ensure!(
            !primitives,
            "the article's protocol is for libsodium's tests; leave out --workload or --protocol"
        );
        ensure!(
            plan.precision.is_none(),
            "the article's protocol gives no intervals, so --precision cannot be reached; use --processes"
        );
    } else {
        ensure!(plan.iterations.is_none(), "--iterations goes with --protocol article");
    }
    let or_default = |given: &[String], default: &[&str]| match given {
        [] => default.iter().map(|&name| name.to_owned()).collect(),
        _ => given.to_vec(),
    };
    let mut default_hosts = hosts::DEFAULT.to_vec();
    default_hosts.retain(|&host| match host {
        "native" => programs.as_ref().is_none_or(Programs::has_native),
        // Only our own build of libsodium can make it.
        "native-portable" => protocol == Protocol::Paired,
        _ => true,
    });
    let is_filled =
        plan.processes.is_none() && protocol != Protocol::Article && !(plan.quick && programs.is_some());
    let request = Request {
        hosts: or_default(&plan.hosts, &default_hosts),
        variants: or_default(&plan.variants, if own.module.is_empty() { &DEFAULT_VARIANTS } else { &[] }),
        cases: plan.cases.iter().map(|glob| glob.trim().to_owned()).collect(),
        quick: plan.quick && programs.is_none(),
        shard: plan.shard,
        sodium_src: plan.sodium_src.as_deref().map(absolute).transpose()?,
        primitives,
        programs,
        processes: plan.processes.unwrap_or(if plan.quick { QUICK_PROCESSES } else { DEFAULT_PROCESSES }),
        fill_seconds: is_filled.then_some(FILL_SECONDS),
        precision: plan.precision,
        time_budget_seconds: plan.time_budget.map(|budget| budget.as_secs_f64()),
        iterations: plan.iterations,
        max_memory_pages: plan.max_memory,
        raise_wide: plan.raise_wide,
        config: hosts::config_file(plan.config.as_deref()).as_deref().map(absolute).transpose()?,
        seed: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_nanos().into()),
    };
    Ok((protocol, request))
}

fn programs(own: &cli::Programs) -> Result<Option<Programs>> {
    if own.module.is_empty() && own.source.is_empty() {
        return Ok(None);
    }
    let includes = own.include.iter().map(|folder| format!("-I{folder}"));
    let defines = own.define.iter().map(|definition| format!("-D{definition}"));
    // The last value of a name counts. In order of name, a native program sees them as a guest does.
    let environment: std::collections::BTreeMap<_, _> = own.env.iter().cloned().collect();
    Ok(Some(Programs {
        working_folder: absolute(Path::new("."))?,
        modules: own.module.clone(),
        natives: own.native.clone(),
        sources: own.source.clone(),
        compiler_flags: includes
            .chain(defines)
            .chain(own.cflags.iter().flat_map(|flags| flags.0.clone()))
            .collect(),
        arguments: own.arguments.clone(),
        environment: environment.into_iter().collect(),
        stdin: own.stdin.clone(),
        folders: own.dir.clone(),
        verify: !own.no_verify,
        timeout_seconds: own.timeout.unwrap_or(DEFAULT_TIMEOUT).as_secs_f64(),
        memory_limit_bytes: own.memory_limit.unwrap_or(DEFAULT_MEMORY_LIMIT),
    }))
}

/// So that the run can be resumed from any folder.
fn absolute(path: &Path) -> Result<String> {
    let text = path::absolute(path)?.into_os_string().into_string();
    text.ok()
        .with_context(|| format!("{} is not valid UTF-8; rename it, or give a link to it", path.display()))
}
