//! `bench`: measure, store the run, and print its report.

use std::{
    path::{self, Path},
    time::SystemTime,
};

use analysis::{
    Report,
    run::{self, Protocol, Request, Run, Status, Writer},
};
use anyhow::{Context, Result, ensure};
use harness::Session;
use libsodium_sys_bench::Libsodium;
use toolbox::Cache;
use wasm_artifacts::Variant;

use crate::{
    cli,
    hosts::{self, Selected},
    output::{self, Verdict},
    verbs::report,
};

const DEFAULT_VARIANTS: [&str; 2] = ["baseline", "wide"];
const DEFAULT_PROCESSES: u32 = 6;
/// With fewer, `compare` would often miss a 10% slowdown.
const QUICK_PROCESSES: u32 = 5;
/// A shared machine changes its pace every few seconds, and a shorter run sees too few of its moods.
const FILL_SECONDS: f64 = 20.0;

pub(crate) fn run(args: &cli::Bench) -> Result<Verdict> {
    let resumed = args.resume.as_deref().map(run::locate).transpose()?;
    let (protocol, request) = match &resumed {
        Some(folder) => Run::open(folder).map(|run| (run.manifest.protocol, run.manifest.request))?,
        None => request(&args.plan)?,
    };
    let cache = Cache::from_env()?;
    let config = hosts::read_config(request.config.as_deref().map(Path::new))?;
    let selected =
        hosts::with_reference(hosts::without_stand_ins(hosts::select(&request.hosts, &config, &cache)?));
    let variants = cli::variants(&request.variants)?;
    if let Some(folder) = &args.out {
        Writer::check_vacant(folder)?;
    }
    hosts::warn_of_stand_ins(&selected, &cache);

    harness::interrupt::end_children_on_signal()?;
    let workload = Libsodium::open(request.sodium_src.as_deref().map(Path::new), &cache)?;
    let hosts: Vec<_> = selected.iter().map(|host| host.choice.host()).collect();
    let session = Session::prepare(protocol, request, &workload, &hosts, &variants, &cache)?;
    if args.show_commands {
        return show_commands(&session, protocol);
    }
    let run = match (resumed, &args.out) {
        (Some(folder), _) => session.resume(&folder)?,
        (None, Some(folder)) => session.start(folder)?,
        (None, None) => session.start(&run::new_folder()?)?,
    };
    let verdict = report::print(&Report::new(&run), &args.view)?;
    Ok(if lacks_a_named_host(&run, &selected, &variants) { verdict.max(Verdict::No) } else { verdict })
}

fn request(plan: &cli::Plan) -> Result<(Protocol, Request)> {
    let protocol =
        if plan.protocol == Some(cli::Protocol::Article) { Protocol::Article } else { Protocol::Paired };
    ensure!(
        plan.iterations.is_none() || protocol == Protocol::Article,
        "--iterations goes with --protocol article"
    );
    ensure!(
        plan.precision.is_none() || protocol == Protocol::Paired,
        "the article's protocol gives no intervals, so --precision cannot be reached; use --processes"
    );
    let or_default = |given: &[String], default: &[&str]| match given {
        [] => default.iter().map(|&name| name.to_owned()).collect(),
        _ => given.to_vec(),
    };
    let mut default_hosts = hosts::DEFAULT.to_vec();
    // libsodium's own build script cannot make it.
    default_hosts.retain(|&host| host != "native-portable" || protocol == Protocol::Paired);
    let request = Request {
        hosts: or_default(&plan.hosts, &default_hosts),
        variants: or_default(&plan.variants, &DEFAULT_VARIANTS),
        cases: plan.cases.iter().map(|glob| glob.trim().to_owned()).collect(),
        quick: plan.quick,
        shard: plan.shard,
        sodium_src: plan.sodium_src.as_deref().map(absolute).transpose()?,
        processes: plan.processes.unwrap_or(if plan.quick { QUICK_PROCESSES } else { DEFAULT_PROCESSES }),
        fill_seconds: (plan.processes.is_none() && protocol == Protocol::Paired).then_some(FILL_SECONDS),
        precision: plan.precision,
        time_budget_seconds: plan.time_budget.map(|budget| budget.as_secs_f64()),
        iterations: plan.iterations,
        max_memory_pages: plan.max_memory,
        config: hosts::config_file(plan.config.as_deref()).as_deref().map(absolute).transpose()?,
        seed: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_nanos().into()),
    };
    Ok((protocol, request))
}

/// So that the run can be resumed from any folder.
fn absolute(path: &Path) -> Result<String> {
    let text = path::absolute(path)?.into_os_string().into_string();
    text.ok()
        .with_context(|| format!("{} is not valid UTF-8; rename it, or give a link to it", path.display()))
}

/// An absent host is a mere result only when `all` selected it.
fn lacks_a_named_host(run: &Run, selected: &[Selected], variants: &[Variant]) -> bool {
    let owners =
        selected.iter().flat_map(|host| host.choice.host().targets(variants).into_iter().map(move |_| host));
    let is_absent =
        |row: &run::Row| row.unavailable.as_ref().is_some_and(|why| why.status == Status::NotInstalled);
    run.manifest.rows.iter().zip(owners).any(|(row, host)| is_absent(row) && !host.is_from_all)
}

fn show_commands(session: &Session, protocol: Protocol) -> Result<Verdict> {
    let mut script = match protocol {
        Protocol::Paired => "# A worker reads one request a line: `check CASE`, or `time CASE ITERATIONS`.\n",
        Protocol::Article => "# Each program runs one case, and prints the picoseconds of one iteration.\n",
    }
    .to_owned();
    for (id, launch) in session.commands() {
        script += &format!("\n# {}\n{launch}\n", analysis::document::printable(id));
    }
    output::print(&script).map(|()| Verdict::Done)
}
