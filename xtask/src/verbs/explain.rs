//! `explain`: sample each row once, choose the remedies to try, then measure and sample all rows in one run.

mod trials;
mod wrapped;

use std::{
    cell::RefCell,
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::{Result, ensure};
use explain::Explanation;
use harness::{
    Host, Program, Target,
    recording::{Permission, Sampling},
    session::Session,
    workload::{BuildRequest, Built, Case, RunSpec, Workload},
};
use profiler::{Labels, Profiler};
use run_format::{Request, files::Log, profile::Profiles};
use toolbox::Cache;

use super::{
    bench,
    report::{explanation, page},
};
use crate::{cli, hosts, output::Verdict};

use wrapped::Wrapped;

const PASSES: u32 = 3;
const SPEEDSCOPE_FILE: &str = "profiles.speedscope.json";

pub(crate) fn run(args: &cli::Explain) -> Result<Verdict> {
    let (request, cache) = (request(args)?, Cache::from_env()?);
    let selected = bench::select_hosts(&request, &cache)?;
    let modules = bench::modules(&request)?;
    if let Some(folder) = &args.out {
        Log::check_vacant(folder, false)?;
    }
    let permission = Permission::ask()?;
    hosts::warn_of_stand_ins(&selected, &cache);
    harness::interrupt::end_children_on_signal()?;

    let workload = bench::workload(&request, true, &cache)?;
    let (labels, builds) = (Arc::<Labels>::default(), Arc::<Builds>::default());
    let prepare = |hosts: &[_]| {
        Session::prepare(request.clone(), remembered(&workload, &builds), hosts, &modules, &cache)
    };
    let mut hosts =
        Vec::from_iter(selected.iter().map(|host| labelled(host.choice.profiled_host(), &labels)));
    let mut session = prepare(&hosts)?;
    let mut asked = session.manifest().clone();
    asked.rows.retain(|row| !row.is_control());

    let profiler = RefCell::new(Profiler::new(&labels));
    let take = |row: usize, case, recording| {
        if let Some(stored) = asked.rows.get(row) {
            profiler.borrow_mut().add(row, case, stored.is_native(), &recording);
        }
        Ok(())
    };
    let sampling = Sampling { permission, take: &take };
    let mut profiles =
        Profiles { sees_kernel: permission.sees_kernel, asked_rows: asked.rows.len(), ..Profiles::default() };
    if !args.no_remedies {
        session.sample_once(sampling)?;
        profiles.profiles = profiler.borrow_mut().take();
        let plan = trials::Plan::new(&explain::suspects(&asked, &profiles), &asked, &selected, &cache)?;
        hosts.extend(plan.hosts(&request, &builds));
        if hosts.len() > selected.len() {
            session = prepare(&hosts)?;
        }
        profiles.trials = plan.trials(session.manifest());
    }
    let folder = args.out.clone().map_or_else(run_format::new_folder, Ok)?;
    let run = session.start_sampled(&folder, profiles.asked_rows, sampling)?;
    profiles.profiles = profiler.borrow_mut().take();
    let profiles = run_format::privacy::Private::of(&request).hide(&profiles);
    profiles.write(&folder)?;

    let explained = Explanation::of(&run, &profiles);
    let verdict = explanation::print(&explained, args.per_case, args.format)?;
    let run = run_format::privacy::with_hidden_path(&run).unwrap_or(run.clone());
    let explained = Explanation::of(&run, &profiles);
    page::write_into_run(page::of_explain(&explained, &run, args.per_case), &folder, false);
    explanation::export(&run, &profiles, &folder.join(SPEEDSCOPE_FILE))?;
    Ok(verdict)
}

fn request(cli::Explain { plan, programs, library, .. }: &cli::Explain) -> Result<Request> {
    ensure!(
        plan.protocol != Some(cli::Protocol::Article)
            && plan.shard.is_none()
            && programs.fail_if_slower.is_none(),
        "--protocol article, --shard and --fail-if-slower are for `bench`; leave them out"
    );
    let mut request = bench::request::of(plan, programs, library)?;
    if plan.hosts.is_empty() {
        request.hosts = vec!["wasmtime".to_owned()];
    }
    // Without a native program or a second build, only another host can be the reference.
    if let [only] = &request.hosts[..]
        && !request.workload.has_native()
        && request.workload.builds().len() < 2
        && request.wasm_opt.is_none()
    {
        request.hosts.push(if only.starts_with("wasm2c") { "wasmtime" } else { "wasm2c-tuned" }.to_owned());
    }
    if plan.variants.is_empty() {
        request.variants.truncate(1);
    }
    request.passes = plan.processes.unwrap_or(PASSES);
    request.fill_seconds = None;
    Ok(request)
}

/// What was built so far, by target and build.
type Builds = Mutex<BTreeMap<(Target, usize), Vec<Built>>>;

fn labelled(host: Box<dyn Host>, labels: &Arc<Labels>) -> Box<dyn Host> {
    let labels = Arc::clone(labels);
    let step =
        Arc::new(move |program: &Program, _: &dyn Host, cache: &Cache| labels.apply(program.clone(), cache));
    Box::new(Wrapped { name: host.name(), host, target: None, step })
}

/// The same workload, with each target built only once however many sessions ask for it.
fn remembered<'a>(workload: &'a Workload, builds: &'a Builds) -> Workload<'a> {
    let builder = move |request: &BuildRequest, cache: &Cache| {
        let known = || builds.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(built) = known().get(&(request.target, request.build)) {
            return Ok(built.clone());
        }
        let built = (workload.builder)(request, cache)?.into_iter();
        let built = built.map(|built| profiler::with_indices(built, cache)).collect::<Result<Vec<_>>>()?;
        known().insert((request.target, request.build), built.clone());
        Ok(built)
    };
    // The samples cover the whole process, so its whole time is what they explain.
    let whole =
        |case: &Case| Case { run: RunSpec { timed_region: false, ..case.run.clone() }, ..case.clone() };
    Workload {
        description: workload.description.clone(),
        cases: workload.cases.iter().map(whole).collect(),
        kind: workload.kind.clone(),
        builder: Box::new(builder),
    }
}
