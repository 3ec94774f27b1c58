//! `bench`: measure, store the run, and print its report.

mod builds;
pub(super) mod request;
mod resume;

use std::{path::Path, slice};

use analysis::{Comparison, Report};
use anyhow::{Result, bail, ensure};
use harness::{
    Target,
    session::{DEFAULT_ITERATIONS, Session},
    workload::Workload,
};
use libsodium_sys_bench::{Libsodium, Suite};
use native_host::Native;
use run_format::{Protocol, Request, Row, Run, SodiumSuite, Status, WorkloadSpec, files::Log};
use toolbox::Cache;

use crate::{
    cli,
    hosts::{self, Choice, Selected},
    output::{self, Verdict},
    screen::Screen,
    verbs::report::{self, next, page},
};
use resume::Resumed;

pub(crate) fn run(args: &cli::Bench) -> Result<Verdict> {
    let resumed = args.resume.as_deref().map(run_format::locate).transpose()?;
    let request = match &resumed {
        Some(folder) => match resume::open(folder, &args.programs.env)? {
            Resumed::Request(request) => *request,
            Resumed::Finished(run) => return print_report(&run, &run.manifest.request, args),
        },
        None => request::of(&args.plan, &args.programs, &args.library)?,
    };
    let cache = Cache::from_env()?;
    let selected = select_hosts(&request, &cache)?;
    let modules = modules(&request)?;
    if let Some(folder) = &args.out {
        Log::check_vacant(folder, true)?;
    }
    hosts::warn_of_stand_ins(&selected, &cache);

    harness::interrupt::end_children_on_signal()?;
    let workload = workload(&request, false, &cache)?;
    let protocol = workload.kind.protocol();
    report::rank_by(&args.view).check(protocol)?;
    let hosts: Vec<_> = selected.iter().map(|host| host.choice.host_under(protocol)).collect();
    let session = Session::prepare(request.clone(), workload, &hosts, &modules, &cache)?;
    if args.show_commands {
        return show_commands(session, protocol);
    }
    let session = session.with_layouts(hosts, cache);
    let run = match (resumed, &args.out) {
        (Some(folder), _) => session.resume(&folder)?,
        (None, Some(folder)) => session.start(folder)?,
        (None, None) => session.start(&run_format::new_folder()?)?,
    };
    let verdict = print_report(&run, &request, args)?;
    Ok(if lacks_a_named_host(&run, &selected, &modules) { verdict.max(Verdict::No) } else { verdict })
}

fn print_report(run: &Run, request: &Request, args: &cli::Bench) -> Result<Verdict> {
    let results = Report::of_run(run);
    // The commands that the screen suggests need the real paths, which the stored request hides.
    let screen = Screen::for_view(&args.view).map(|screen| {
        let mut as_asked = run.clone();
        as_asked.manifest.request = request.clone();
        next::after_bench(&as_asked, screen.columns)
    });
    let names_page = screen.is_some();
    let verdict = report::print(&results, Comparison::of_builds(run).as_ref(), &args.view, screen)?;
    let document = match run_format::privacy::with_hidden_path(run) {
        Some(shared) => page::of_bench(&Report::of_run(&shared), slice::from_ref(&shared), &args.view),
        None => page::of_bench(&results, slice::from_ref(run), &args.view),
    };
    page::write_into_run(document, &run.path, names_page);
    Ok(verdict)
}

pub(super) fn modules(request: &Request) -> Result<Vec<Target>> {
    Ok(match cli::variants(&request.variants)? {
        none if none.is_empty() => vec![Target::Given],
        variants => variants.into_iter().map(Target::Wasm).collect(),
    })
}

pub(super) fn select_hosts(request: &Request, cache: &Cache) -> Result<Vec<Selected>> {
    let config = hosts::read_config(request.config.as_deref().map(Path::new))?;
    let selected = hosts::without_stand_ins(hosts::select(&request.hosts, &config, cache)?);
    let names = |native: Native| {
        selected.iter().any(|host| match host.choice {
            Choice::Native(named) | Choice::TrainedNative(named) => named == native,
            _ => false,
        })
    };
    ensure!(
        request.workload.has_portable() || !names(Native::Portable),
        "native-portable needs the flags that turn off each program's assembly and intrinsics; give them with \
         --portable-cflags or as `portable_flags` in wasmgap.toml, or leave it out of --hosts"
    );
    if request.workload.has_native() {
        return Ok(hosts::with_reference(selected));
    }
    ensure!(
        !names(Native::Full),
        "the host native needs a program; give one with --native, or leave the host out"
    );
    Ok(selected)
}

/// With `names_functions`, modules name their functions for a profiler, and have the same code.
pub(super) fn workload(request: &Request, names_functions: bool, cache: &Cache) -> Result<Workload<'static>> {
    match &request.workload {
        WorkloadSpec::Libsodium { suite, source } => {
            let cases = if *suite == SodiumSuite::Primitives { Suite::Primitives } else { Suite::Tests };
            let self_timed =
                (*suite == SodiumSuite::Article).then(|| request.iterations.unwrap_or(DEFAULT_ITERATIONS));
            Ok(Libsodium::open(cases, source.as_deref().map(Path::new), cache)?
                .with_names(names_functions)
                .for_quick_run(request.quick)
                .into_workload(self_timed))
        }
        WorkloadSpec::Programs(programs) => own_workload::workload(programs),
        WorkloadSpec::Apps => apps_bench::workload(cli::DEFAULT_LIMITS, cache),
        WorkloadSpec::Boundary { .. } => bail!("this run is of `ffi`; run `ffi` again"),
    }
}

/// An absent host is a mere result only when `all` selected it.
fn lacks_a_named_host(run: &Run, selected: &[Selected], modules: &[Target]) -> bool {
    let owners =
        selected.iter().flat_map(|host| host.choice.host().targets(modules).into_iter().map(move |_| host));
    let is_absent =
        |row: &Row| row.unavailable.as_ref().is_some_and(|why| why.status == Status::NotInstalled);
    let first_build = run.manifest.request.workload.builds().first().map(|build| &build.name);
    let is_of_first =
        |row: &&Row| first_build.is_none() || row.build.is_none() || row.build.as_ref() == first_build;
    let rows = run.manifest.rows.iter().filter(|row| row.optimized_from.is_none()).filter(is_of_first);
    rows.zip(owners).any(|(row, host)| is_absent(row) && !host.is_from_all)
}

fn show_commands(session: Session, protocol: Protocol) -> Result<Verdict> {
    let mut script = match protocol {
        Protocol::Paired => {
            "# A worker reads one request a line: `check CASE`, or `time CASE ITERATIONS LEAD_IN`.\n\
             # A library's CASE is the number of its --invoke, from 0.\n"
        }
        Protocol::Article => "# Each program runs one case, and prints the picoseconds of one iteration.\n",
        Protocol::WholeProcess | Protocol::Boundary => {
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
