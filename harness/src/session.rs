//! A run from its plan to its last record.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use analysis::run::{self, FORMAT_VERSION, Failure, Manifest, Protocol, Request, Run, Writer};
use anyhow::{Context, Result, bail};
use toolbox::{Cache, progress};

use crate::{
    Case, Host, Launch, Order, Program, Target, Warmth, Workload,
    article::Article,
    cases, interrupt,
    launch::quoted,
    ledger::Ledger,
    machine,
    paired::Paired,
    passes, rewrites, rows,
    start_ups::WithStartUps,
    stopwatch::Stopwatch,
    whole::{Runner, Stages, Whole},
    worker::{ProcessWorker, Worker},
};

/// A JIT compiles the whole module on one core before it greets us.
const START_PATIENCE: Duration = Duration::from_secs(120);

/// The published study's.
const DEFAULT_ITERATIONS: u32 = 3;

/// A run whose rows are all built and ready to start.
pub struct Session<'a> {
    manifest: Manifest,
    cases: Vec<&'a Case>,
    /// By row. A row has one program for all cases under the paired protocol, and else one for each.
    launches: Vec<Vec<Result<Launch, Failure>>>,
    warmths: Vec<Warmth>,
    stopwatch: Stopwatch,
    /// For the user's own programs.
    stages: Option<Stages>,
}

impl<'a> Session<'a> {
    /// Installs and builds all that the request needs. A native reference is the first host.
    pub fn prepare(
        protocol: Protocol,
        request: Request,
        workload: &'a dyn Workload,
        hosts: &[Box<dyn Host>],
        modules: &[Target],
        cache: &Cache,
    ) -> Result<Self> {
        let selected = cases::select(workload, &request, protocol)?;
        let cases: Vec<&Case> =
            workload.cases().iter().filter(|case| selected.iter().any(|s| s.name == case.name)).collect();
        let names: Vec<&str> = selected.iter().map(|case| case.name.as_str()).collect();
        let user_folder = request.programs.as_ref().map(|programs| Path::new(&programs.working_folder));
        let stages = user_folder.map(|folder| Stages::new(&cases, folder, cache)).transpose()?;
        let build = |target| -> Result<Vec<Program>> {
            let order = Order { protocol, target, cases: &names, iterations: iterations(&request) };
            let programs =
                workload.build(&order, cache)?.into_iter().enumerate().map(|(case, mut program)| {
                    if let Some(stages) = &stages {
                        program.invocation = stages.of(case).invocation(&cases[case].script);
                    }
                    match request.max_memory_pages {
                        Some(pages) => rewrites::with_max_memory(program, pages, cache),
                        None => Ok(program),
                    }
                });
            programs.collect()
        };
        let mut rows = rows::prepare(protocol, &build, hosts, modules, request.raise_wide, cache)?;
        let stopwatch = Stopwatch::build(cache)?;
        interrupt::give_way();
        for row in &mut rows {
            row.stored.notes.extend(row.warmth.note(protocol).map(str::to_owned));
        }
        let reference = rows::add_control(&mut rows);
        let warmths = rows.iter().map(|row| row.warmth).collect();
        let (rows, launches): (Vec<_>, Vec<_>) =
            rows.into_iter().map(|row| (row.stored, row.launches)).unzip();
        let case_notes = cases::notes(workload, &selected);
        let mut workload = workload.describe();
        workload.notes.extend(case_notes);
        if let Some((stages, folder)) = stages.as_ref().zip(user_folder) {
            workload.source_sha256 =
                toolbox::sha256((workload.source_sha256 + &stages.sha256(folder)?).as_bytes());
            workload.notes.extend(stages.notes.clone());
        }
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            wasmgap_version: env!("CARGO_PKG_VERSION").to_owned(),
            created: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            protocol,
            request,
            machine: machine::describe(),
            workload,
            cases: selected,
            reference,
            rows,
        };
        Ok(Self { manifest, cases, launches, warmths, stopwatch, stages })
    }

    /// The id of each row that can start, and a shell's line for each of its programs.
    pub fn into_commands(mut self) -> Vec<(String, String)> {
        self.stages.iter_mut().for_each(Stages::keep);
        let rows = self.manifest.rows.iter().zip(&self.launches).filter(|(row, _)| !row.control);
        let commands = rows.flat_map(|(row, launches)| {
            let launches = launches.iter().enumerate();
            launches.filter_map(|(case, launch)| {
                Some((row.id.clone(), self.command(launch.as_ref().ok()?, case)))
            })
        });
        commands.collect()
    }

    fn command(&self, launch: &Launch, case: usize) -> String {
        let Some(stages) = &self.stages else { return launch.to_string() };
        let stdin = self.cases[case].script.stdin.as_deref().unwrap_or(Path::new("/dev/null"));
        let [folder, stdin] = [stages.of(case).working_folder(), stdin].map(|path| quoted(path.as_os_str()));
        format!("(cd {folder} && {launch} < {stdin})")
    }

    /// Measures a new run into `folder`.
    pub fn start(&self, folder: &Path) -> Result<Run> {
        self.measure(Writer::create(folder, self.manifest.clone())?)
    }

    /// Goes on with the run in `folder`, provided that it would measure the same things.
    pub fn resume(&self, folder: &Path) -> Result<Run> {
        let writer = Writer::resume(folder)?;
        if let Some(change) = first_change(&writer.run().manifest, &self.manifest) {
            bail!(
                "cannot resume {}: {change} since it began, so old and new samples would not be comparable; \
                 undo that, or start a new run (`report` still reads this one)",
                folder.display()
            );
        }
        self.measure(writer)
    }

    fn measure(&self, writer: Writer) -> Result<Run> {
        let mut ledger = Ledger::new(writer);
        if !ledger.has_ended() {
            let folder = ledger.run().path.display().to_string();
            progress::say(&format!("storing the run in {folder}"));
            let quoted = shlex::try_quote(&folder).context("the run's folder cannot be named in a shell")?;
            interrupt::set_advice(&format!(
                "the samples so far are kept: go on with `bench --resume {quoted}`"
            ));
            self.take_times(&mut ledger)?;
        }
        Ok(ledger.run().clone())
    }

    fn take_times(&self, ledger: &mut Ledger) -> Result<()> {
        let Self { manifest, cases, launches, stopwatch, .. } = self;
        if let Some((programs, stages)) = manifest.request.programs.as_ref().zip(self.stages.as_ref()) {
            let runner = Runner { programs, cases, launches, stages, stopwatch };
            return passes::run(&mut Whole::survey(runner, ledger)?, ledger);
        }
        if manifest.protocol == Protocol::Article {
            return passes::run(&mut Article::new(launches, iterations(&manifest.request)), ledger);
        }
        let start = |row: usize| {
            let launch = launches[row][0].clone()?;
            Ok(Box::new(ProcessWorker::start(&launch, START_PATIENCE)?) as Box<dyn Worker>)
        };
        let protocol = Paired::survey(cases, self.warmths.clone(), &start, ledger)?;
        passes::run(&mut WithStartUps { protocol, stopwatch, launches, patience: START_PATIENCE }, ledger)
    }
}

fn iterations(request: &Request) -> u32 {
    request.iterations.unwrap_or(DEFAULT_ITERATIONS)
}

fn first_change(old: &Manifest, new: &Manifest) -> Option<String> {
    if old.machine.cpu != new.machine.cpu {
        return Some(format!("the CPU changed from {} to {}", old.machine.cpu, new.machine.cpu));
    }
    if old.workload.source_sha256 != new.workload.source_sha256 {
        return Some(format!("the source or input of {} changed", old.workload.name));
    }
    // The stored run decides which of its cases are left out, even if this release leaves out others.
    let unplanned = |case: &run::Case| run::Case { excluded: None, shard: None, ..case.clone() };
    if !old.cases.iter().map(unplanned).eq(new.cases.iter().map(unplanned)) {
        return Some("the list of cases changed".to_owned());
    }
    if old.rows.len() != new.rows.len() {
        return Some("the list of hosts changed".to_owned());
    }
    old.rows.iter().zip(&new.rows).find_map(|(old, new)| {
        let status = |row: &run::Row| row.unavailable.as_ref().map(|failure| failure.status);
        let changes = [
            (old.id != new.id || old.tools != new.tools, "tools"),
            (old.module_sha256 != new.module_sha256 || old.rewrites != new.rewrites, "module"),
            (old.flags != new.flags, "flags"),
            (status(old) != status(new), "availability"),
        ];
        changes
            .iter()
            .find(|(has_changed, _)| *has_changed)
            .map(|(_, what)| format!("the {what} of {} changed", old.id))
    })
}
