//! From the flags of `bench` to the request that a run stores.

use std::{
    path::{self, Path},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, ensure};
use run_format::{
    CompilerFlags, Inputs, Limits, ProgramSpec, Programs, Recipe, Request, Schedule, SodiumSuite,
    WorkloadSpec,
};

use super::builds;
use crate::{cli, hosts};

const DEFAULT_VARIANTS: [&str; 2] = ["baseline", "wide"];
const DEFAULT_PASSES: u32 = 6;
/// With fewer, `compare` would often miss a 10% slowdown.
const QUICK_PASSES: u32 = 5;
/// Speed on a shared machine drifts over seconds, and a run must span several such swings.
const FILL_SECONDS: f64 = 20.0;
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
pub(crate) const DEFAULT_MEMORY_LIMIT: u64 = 2_000_000_000;

pub(crate) fn of(plan: &cli::Plan, own: &cli::Programs) -> Result<Request> {
    let config = hosts::config_file(plan.config.as_deref());
    let is_article = plan.protocol == Some(cli::Protocol::Article);
    let is_primitives = plan.workload == Some(cli::Workload::Primitives);
    if is_article {
        ensure!(
            !is_primitives,
            "the article's protocol is for libsodium's tests; leave out --workload or --protocol"
        );
        ensure!(
            plan.precision.is_none(),
            "the article's protocol gives no intervals, so --precision cannot be reached; use --processes"
        );
    } else {
        ensure!(plan.iterations.is_none(), "--iterations goes with --protocol article");
    }
    let suite = match (is_article, is_primitives) {
        (true, _) => SodiumSuite::Article,
        (false, true) => SodiumSuite::Primitives,
        (false, false) => SodiumSuite::Tests,
    };
    let workload = match programs(own, config.as_deref())? {
        Some(programs) => WorkloadSpec::Programs(programs),
        None => {
            WorkloadSpec::Libsodium { suite, source: plan.sodium_src.as_deref().map(absolute).transpose()? }
        }
    };
    let has_quick_set = workload.programs().is_empty();
    let or_default = |given: &[String], default: &[&str]| match given {
        [] => default.iter().map(|&name| name.to_owned()).collect(),
        _ => given.to_vec(),
    };
    let mut default_hosts = hosts::DEFAULT.to_vec();
    default_hosts.retain(|&host| match host {
        "native" => workload.has_native(),
        "native-portable" => workload.has_portable() && !is_article,
        _ => true,
    });
    let is_filled = plan.processes.is_none() && !is_article && (has_quick_set || !plan.quick);
    Ok(Request {
        workload,
        hosts: or_default(&plan.hosts, &default_hosts),
        variants: or_default(
            &plan.variants,
            if own.module.is_empty() && own.build.is_empty() { &DEFAULT_VARIANTS } else { &[] },
        ),
        cases: plan.cases.iter().map(|glob| glob.trim().to_owned()).collect(),
        quick: plan.quick && has_quick_set,
        shard: plan.shard,
        passes: plan.processes.unwrap_or(if plan.quick { QUICK_PASSES } else { DEFAULT_PASSES }),
        fill_seconds: is_filled.then_some(FILL_SECONDS),
        precision: plan.precision,
        time_budget_seconds: plan.time_budget.map(|budget| budget.as_secs_f64()),
        iterations: plan.iterations,
        max_memory_pages: plan.max_memory,
        raise_wide: plan.raise_wide,
        schedule: match (own.schedule, own.turn) {
            (None, None) => Schedule::Auto,
            (Some(cli::Schedule::Sequential), _) => Schedule::Sequential,
            (_, turn) => Schedule::Interleaved { turn_seconds: turn.map(|turn| turn.as_secs_f64()) },
        },
        config: config.as_deref().map(absolute).transpose()?,
        seed: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_nanos().into()),
    })
}

fn programs(own: &cli::Programs, config: Option<&Path>) -> Result<Option<Programs>> {
    let (folder, programs) = if !own.program.is_empty() {
        let file = config.context("--program takes its programs from wasmgap.toml, and this folder has none; name one with --config")?;
        (path::absolute(file)?.with_file_name(""), own_workload::config::programs(file, &own.program)?)
    } else if let Some(recipe) = own.cargo.recipe() {
        (".".into(), vec![ProgramSpec { recipe: Recipe::Cargo(recipe), ..typed_program(own) }])
    } else if own.module.is_empty() && own.build.is_empty() && own.source.is_empty() {
        return Ok(None);
    } else {
        (".".into(), vec![typed_program(own)])
    };
    ensure!(
        !programs.iter().any(|spec| spec.recipe.is_benchmarks())
            || (own.schedule.is_none() && own.turn.is_none() && own.memory_limit.is_none()),
        "--schedule, --turn and --memory-limit are for whole programs; leave them out for benchmarks"
    );
    let limits = Limits {
        verify: !own.no_verify,
        timeout_seconds: own.timeout.unwrap_or(DEFAULT_TIMEOUT).as_secs_f64(),
        memory_limit_bytes: own.memory_limit.unwrap_or(DEFAULT_MEMORY_LIMIT),
    };
    let working_folder = absolute(&folder)?;
    let builds = builds::of(own, Path::new(&working_folder), config.filter(|_| !own.program.is_empty()))?;
    Ok(Some(Programs { working_folder, programs, limits, builds, fail_if_slower: own.fail_if_slower }))
}

fn typed_program(own: &cli::Programs) -> ProgramSpec {
    let includes = own.include.iter().map(|folder| format!("-I{folder}"));
    let defines = own.define.iter().map(|definition| format!("-D{definition}"));
    let all = includes.chain(defines).chain(own.cflags.iter().flat_map(|flags| flags.0.clone())).collect();
    let modules = own.build.first().map_or_else(|| own.module.clone(), |(_, path)| vec![path.clone()]);
    let recipe = match own.source.is_empty() {
        true => Recipe::Prebuilt { modules, natives: own.native.clone() },
        false => Recipe::Zig {
            sources: own.source.clone(),
            flags: CompilerFlags {
                all,
                native: own.native_cflags.iter().flat_map(|flags| flags.0.clone()).collect(),
                wasm: own.wasm_cflags.iter().flat_map(|flags| flags.0.clone()).collect(),
                portable: own
                    .portable_cflags
                    .iter()
                    .map(|flags| flags.0.clone())
                    .reduce(|a, b| [a, b].concat()),
            },
        },
    };
    // The last value of a name counts. In order of name, a native program sees them as a guest does.
    let environment: std::collections::BTreeMap<_, _> = own.env.iter().cloned().collect();
    let inputs = Inputs {
        arguments: own.arguments.clone(),
        environment: environment.into_iter().collect(),
        stdin: own.stdin.clone(),
        folders: own.dir.clone(),
    };
    ProgramSpec { name: None, recipe, inputs, expected_stdout: None, expected_stderr: None }
}

/// So that the run can be resumed from any folder.
fn absolute(path: &Path) -> Result<String> {
    let text = path::absolute(path)?.into_os_string().into_string();
    text.ok()
        .with_context(|| format!("{} is not valid UTF-8; rename it, or give a link to it", path.display()))
}
