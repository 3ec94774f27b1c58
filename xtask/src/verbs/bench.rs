//! `bench`: measure, store the run, and print its report.

use std::{
    path::{self, Path},
    time::SystemTime,
};

use analysis::{
    Report,
    run::{self, Request, Run, Status, Writer},
};
use anyhow::{Context, Result};
use harness::Session;
use libsodium_sys_bench::Libsodium;
use toolbox::Cache;

use crate::{
    cli, hosts,
    output::{self, Verdict},
    verbs::report,
};

const DEFAULT_VARIANTS: [&str; 2] = ["baseline", "wide"];
const DEFAULT_PROCESSES: u32 = 5;

pub(crate) fn run(args: &cli::Bench) -> Result<Verdict> {
    let resumed = args.resume.as_deref().map(run::locate).transpose()?;
    let request = match &resumed {
        Some(folder) => Run::open(folder)?.manifest.request,
        None => request(&args.plan)?,
    };
    let hosts = hosts::select(&request.hosts)?;
    let variants = cli::variants(&request.variants)?;
    if let Some(folder) = &args.out {
        Writer::check_vacant(folder)?;
    }

    harness::interrupt::end_children_on_signal()?;
    let cache = Cache::from_env()?;
    let workload = Libsodium::open(request.sodium_src.as_deref().map(Path::new), &cache)?;
    let session = Session::prepare(request, &workload, &hosts, &variants, &cache)?;
    if args.show_commands {
        return show_commands(&session);
    }
    let run = match (resumed, &args.out) {
        (Some(folder), _) => session.resume(&folder)?,
        (None, Some(folder)) => session.start(folder)?,
        (None, None) => session.start(&run::new_folder()?)?,
    };
    let verdict = report::print(&Report::new(&run), &args.view)?;
    let mut unavailable = run.manifest.rows.iter().filter_map(|row| row.unavailable.as_ref());
    let lacks_a_named_host = unavailable.any(|failure| failure.status == Status::NotInstalled);
    Ok(if lacks_a_named_host { verdict.max(Verdict::No) } else { verdict })
}

fn request(plan: &cli::Plan) -> Result<Request> {
    let or_default = |given: &[String], default: &[&str]| match given {
        [] => default.iter().map(|&name| name.to_owned()).collect(),
        _ => given.to_vec(),
    };
    // Absolute, so that the run can be resumed from any folder.
    let absolute = |folder: &Path| {
        let folder = path::absolute(folder)?.into_os_string().into_string();
        folder.ok().context("the path of --sodium-src must be valid UTF-8; rename it, or give a link to it")
    };
    Ok(Request {
        hosts: or_default(&plan.hosts, &hosts::DEFAULT),
        variants: or_default(&plan.variants, &DEFAULT_VARIANTS),
        cases: plan.cases.iter().map(|glob| glob.trim().to_owned()).collect(),
        quick: plan.quick,
        shard: plan.shard,
        sodium_src: plan.sodium_src.as_deref().map(absolute).transpose()?,
        processes: plan.processes.unwrap_or(DEFAULT_PROCESSES),
        precision: plan.precision,
        time_budget_seconds: plan.time_budget.map(|budget| budget.as_secs_f64()),
        seed: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_nanos().into()),
        ..Request::default()
    })
}

fn show_commands(session: &Session) -> Result<Verdict> {
    let mut script =
        "# A worker reads one request a line: `check CASE`, or `time CASE ITERATIONS`.\n".to_owned();
    for (id, launch) in session.commands() {
        script += &format!("\n# {}\n{launch}\n", analysis::document::printable(id));
    }
    output::print(&script).map(|()| Verdict::Done)
}
