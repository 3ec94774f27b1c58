//! `bench`: measure, store the run, and print its report.

pub(super) mod request;

use std::{path::Path, slice};

use analysis::{
    Report,
    run::{self, Programs, Protocol, Request, Run, Status, Writer},
};
use anyhow::{Result, ensure};
use harness::{Session, Target, Workload};
use libsodium_sys_bench::{Libsodium, Suite};
use native_host::Native;
use toolbox::Cache;

use crate::{
    cli,
    hosts::{self, Choice, Selected},
    output::{self, Verdict},
    verbs::report::{self, page},
};

pub(crate) fn run(args: &cli::Bench) -> Result<Verdict> {
    let resumed = args.resume.as_deref().map(run::locate).transpose()?;
    let (protocol, request) = match &resumed {
        Some(folder) => Run::open(folder).map(|run| (run.manifest.protocol, run.manifest.request))?,
        None => request::of(&args.plan, &args.programs)?,
    };
    let cache = Cache::from_env()?;
    let selected = select_hosts(&request, &cache)?;
    let modules = match cli::variants(&request.variants)? {
        none if none.is_empty() => vec![Target::Given],
        variants => variants.into_iter().map(Target::Wasm).collect(),
    };
    if let Some(folder) = &args.out {
        Writer::check_vacant(folder)?;
    }
    hosts::warn_of_stand_ins(&selected, &cache);

    harness::interrupt::end_children_on_signal()?;
    let workload = workload(&request, &cache)?;
    let hosts: Vec<_> = selected.iter().map(|host| host.choice.host_under(protocol)).collect();
    let session = Session::prepare(protocol, request, workload.as_ref(), &hosts, &modules, &cache)?;
    if args.show_commands {
        return show_commands(session, protocol);
    }
    let run = match (resumed, &args.out) {
        (Some(folder), _) => session.resume(&folder)?,
        (None, Some(folder)) => session.start(folder)?,
        (None, None) => session.start(&run::new_folder()?)?,
    };
    let results = Report::new(&run);
    let verdict = report::print(&results, &args.view)?;
    page::write_into_run(page::of_bench(&results, slice::from_ref(&run), &args.view), &run.path);
    Ok(if lacks_a_named_host(&run, &selected, &modules) { verdict.max(Verdict::No) } else { verdict })
}

fn select_hosts(request: &Request, cache: &Cache) -> Result<Vec<Selected>> {
    let config = hosts::read_config(request.config.as_deref().map(Path::new))?;
    let selected = hosts::without_stand_ins(hosts::select(&request.hosts, &config, cache)?);
    let names =
        |native| selected.iter().any(|host| matches!(host.choice, Choice::Native(named) if named == native));
    ensure!(
        request.programs.is_none() || !names(Native::Portable),
        "native-portable is a build of libsodium; leave it out of --hosts"
    );
    if request.programs.as_ref().is_none_or(Programs::has_native) {
        return Ok(hosts::with_reference(selected));
    }
    ensure!(
        !names(Native::Full),
        "the host native needs a program; give one with --native, or leave the host out"
    );
    Ok(selected)
}

fn workload(request: &Request, cache: &Cache) -> Result<Box<dyn Workload>> {
    if let Some(programs) = &request.programs {
        return own_workload::open(programs);
    }
    let suite = if request.primitives { Suite::Primitives } else { Suite::Tests };
    Ok(Box::new(Libsodium::open(suite, request.sodium_src.as_deref().map(Path::new), cache)?))
}

/// An absent host is a mere result only when `all` selected it.
fn lacks_a_named_host(run: &Run, selected: &[Selected], modules: &[Target]) -> bool {
    let owners =
        selected.iter().flat_map(|host| host.choice.host().targets(modules).into_iter().map(move |_| host));
    let is_absent =
        |row: &run::Row| row.unavailable.as_ref().is_some_and(|why| why.status == Status::NotInstalled);
    run.manifest.rows.iter().zip(owners).any(|(row, host)| is_absent(row) && !host.is_from_all)
}

fn show_commands(session: Session, protocol: Protocol) -> Result<Verdict> {
    let mut script = match protocol {
        Protocol::Paired => "# A worker reads one request a line: `check CASE`, or `time CASE ITERATIONS`.\n",
        Protocol::Article => "# Each program runs one case, and prints the picoseconds of one iteration.\n",
        Protocol::WholeProcess => {
            "# Each runs in a copy of the granted folders, which the next `bench` of a program removes.\n\
             # A module also prints the marks of its timer.\n"
        }
    }
    .to_owned();
    for (id, command) in session.into_commands() {
        script += &format!("\n# {}\n{command}\n", analysis::document::printable(&id));
    }
    output::print(&script).map(|()| Verdict::Done)
}
