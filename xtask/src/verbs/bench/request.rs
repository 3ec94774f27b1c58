//! From the flags of `bench` to the request that a run stores.

use std::{
    path::{self, Path},
    time::SystemTime,
};

use anyhow::{Context, Result, bail, ensure};
use run_format::{
    Calls, CompilerFlags, Inputs, Limits, ProgramSpec, Programs, Recipe, Request, Schedule, SodiumSuite,
    TrainingInputs, WorkloadSpec,
};

use super::builds;
use crate::{
    cli::{self, DEFAULT_LIMITS},
    hosts,
};

const DEFAULT_VARIANTS: [&str; 2] = ["baseline", "wide"];
const DEFAULT_PASSES: u32 = 6;
/// With fewer, `compare` would often miss a 10% slowdown.
const QUICK_PASSES: u32 = 5;
/// These rank the rows. The gate then measures on, for as long as it needs.
const GATED_PASSES: u32 = 3;
/// A default run of a user's program ends once every interval is this narrow.
const SUFFICIENT_PRECISION: f64 = 0.01;
/// Speed on a shared machine drifts over seconds, and a run must span several such swings.
const FILL_SECONDS: f64 = 20.0;

pub(crate) fn of(plan: &cli::Plan, own: &cli::Programs, library: &cli::Library) -> Result<Request> {
    let config = hosts::config_file(plan.config.as_deref());
    let is_article = plan.protocol == Some(cli::Protocol::Article);
    let is_primitives = plan.workload == Some(cli::Workload::Primitives);
    if is_article {
        ensure!(
            plan.workload.is_none_or(|workload| workload == cli::Workload::Libsodium),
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
        Some(programs) => WorkloadSpec::Programs(with_calls(programs, library)?),
        None if plan.workload == Some(cli::Workload::Apps) => {
            ensure!(plan.sodium_src.is_none(), "--sodium-src is for libsodium; leave out that or --workload");
            WorkloadSpec::Apps
        }
        None => {
            ensure!(
                own.schedule.is_none() && own.turn.is_none(),
                "--schedule and --turn are for whole programs, such as your own or `--workload apps`; leave them out \
                 for libsodium"
            );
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
    let is_gated = workload.gate().is_some();
    let is_filled = plan.processes.is_none() && !is_article && !is_gated && (has_quick_set || !plan.quick);
    let may_end_early = is_filled && !workload.programs().is_empty() && plan.precision.is_none();
    let default_passes = match (is_gated, plan.quick) {
        (true, _) => GATED_PASSES,
        (false, true) => QUICK_PASSES,
        (false, false) => DEFAULT_PASSES,
    };
    let variants = or_default(&plan.variants, default_variants(plan, &workload)?);
    Ok(Request {
        workload,
        hosts: or_default(&plan.hosts, &default_hosts),
        variants,
        cases: plan.cases.iter().map(|glob| glob.trim().to_owned()).collect(),
        quick: plan.quick && has_quick_set,
        shard: plan.shard,
        passes: plan.processes.unwrap_or(default_passes),
        fill_seconds: is_filled.then_some(FILL_SECONDS),
        precision: plan.precision,
        sufficient_precision: may_end_early.then_some(SUFFICIENT_PRECISION),
        time_budget_seconds: plan.time_budget.map(|budget| budget.as_secs_f64()),
        iterations: plan.iterations,
        max_memory_pages: plan.max_memory,
        raise_wide: plan.raise_wide,
        wasm_opt: plan.wasm_opt.clone().map(|flags| flags.0),
        schedule: match (own.schedule, own.turn) {
            (None, None) => Schedule::Auto,
            (Some(cli::Schedule::Sequential), _) => Schedule::Sequential,
            (_, turn) => Schedule::Interleaved { turn_seconds: turn.map(|turn| turn.as_secs_f64()) },
        },
        config: config.as_deref().map(absolute).transpose()?,
        seed: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_nanos().into()),
    })
}

/// A row has one variant's name, so it cannot hold a module that is not of that variant.
fn default_variants(plan: &cli::Plan, workload: &WorkloadSpec) -> Result<&'static [&'static str]> {
    let (with, without): (Vec<_>, Vec<_>) =
        workload.programs().iter().partition(|spec| spec.recipe.has_variants());
    if without.is_empty() {
        return Ok(&DEFAULT_VARIANTS);
    }
    let names = Vec::from_iter(without.iter().filter_map(|spec| spec.name.as_deref())).join(",");
    ensure!(
        with.is_empty(),
        "Go builds no variants, so it cannot share rows with programs that do; measure `--program {names}` by itself"
    );
    ensure!(plan.variants.is_empty(), "Go builds one module, and none of the variants; leave out --variants");
    Ok(&[])
}

/// `--invoke` makes the module a library.
fn with_calls(mut programs: Programs, library: &cli::Library) -> Result<Programs> {
    let cli::Library { invoke, setup, allocator, import } = library;
    let recipe = &mut programs.programs[0].recipe;
    if !invoke.is_empty() {
        let module = match recipe {
            Recipe::Prebuilt { modules, .. } if modules.len() == 1 => modules.remove(0),
            _ => bail!(
                "--invoke takes one --module; to set several side by side, give each as --build NAME=M.wasm"
            ),
        };
        let (setup, invoke, allocator, imports) =
            (setup.clone(), invoke.clone(), allocator.clone(), import.clone());
        *recipe = Recipe::Library { module, calls: Calls { setup, invoke, allocator, imports } };
    }
    Ok(programs)
}

fn programs(own: &cli::Programs, config: Option<&Path>) -> Result<Option<Programs>> {
    let (folder, programs) = if !own.program.is_empty() {
        let file = config.context("--program takes its programs from wasmgap.toml, and this folder has none; name one with --config")?;
        (path::absolute(file)?.with_file_name(""), own_workload::config::programs(file, &own.program)?)
    } else if let Some(recipe) = own.cargo.recipe() {
        (".".into(), vec![ProgramSpec { recipe: Recipe::Cargo(recipe), ..typed_program(own) }])
    } else if own.module.is_empty() && own.build.is_empty() && own.source.is_empty() && own.go.is_none() {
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
        timeout_seconds: own.timeout.map_or(DEFAULT_LIMITS.timeout_seconds, |timeout| timeout.as_secs_f64()),
        memory_limit_bytes: own.memory_limit.unwrap_or(DEFAULT_LIMITS.memory_limit_bytes),
    };
    let working_folder = absolute(&folder)?;
    let builds = builds::of(own, Path::new(&working_folder), config.filter(|_| !own.program.is_empty()))?;
    let (fail_if_slower, allow_removed) = (own.fail_if_slower, own.allow_removed);
    Ok(Some(Programs { working_folder, programs, limits, builds, fail_if_slower, allow_removed }))
}

fn typed_program(own: &cli::Programs) -> ProgramSpec {
    let includes = own.include.iter().map(|folder| format!("-I{folder}"));
    let defines = own.define.iter().map(|definition| format!("-D{definition}"));
    let all = includes.chain(defines).chain(own.cflags.iter().flat_map(|flags| flags.0.clone())).collect();
    let modules = own.build.first().map_or_else(|| own.module.clone(), |(_, path)| vec![path.clone()]);
    let recipe = match own.source.is_empty() {
        _ if let Some(path) = own.go.clone() => Recipe::Go { path, flags: CompilerFlags::default() },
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
        training: TrainingInputs {
            arguments: own.train_args.clone().map(|arguments| arguments.0),
            stdin: own.train_stdin.clone(),
        },
    };
    let exit_status = own.exit_status.unwrap_or(0);
    ProgramSpec { name: None, recipe, inputs, expected_stdout: None, expected_stderr: None, exit_status }
}

/// So that the run can be resumed from any folder.
fn absolute(path: &Path) -> Result<String> {
    let text = path::absolute(path)?.into_os_string().into_string();
    text.ok()
        .with_context(|| format!("{} is not valid UTF-8; rename it, or give a link to it", path.display()))
}
