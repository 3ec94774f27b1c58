//! A run from its plan to its last record.

mod layouts;
mod sampled;
mod workers;

use std::{path::Path, sync::Mutex, time::SystemTime};

use anyhow::{Context, Result, bail};
use run_format::{self as run, FORMAT_VERSION, Manifest, Request, Run, Writer};
use toolbox::{Cache, progress};

use crate::{
    Host, Launch, Target, Warmth,
    article::Article,
    cases, interrupt,
    launch::quoted,
    launches::Launches,
    ledger::Ledger,
    listing::Listing,
    os::{machine, stopwatch::Stopwatch},
    passes,
    preparer::Preparer,
    recording::Sampling,
    rewrites,
    rows::{self, Source},
    training::Trainer,
    wasm_opt,
    whole::{Runner, Stages, Whole},
    workload::{BuildRequest, Built, Case, Kind, Workload},
};
use layouts::Layouts;
pub(crate) use workers::START_TIMEOUT;

/// Of a program that times itself, as in the published study.
pub const DEFAULT_ITERATIONS: u32 = 3;

/// A run whose rows are all built and ready to start.
pub struct Session {
    manifest: Manifest,
    kind: Kind,
    /// The selected ones.
    cases: Vec<Case>,
    launches: Launches,
    /// By row.
    warmths: Vec<Warmth>,
    sources: Vec<Source>,
    layouts: Option<Layouts>,
    stopwatch: Stopwatch,
    /// For ordinary programs.
    stages: Option<Stages>,
}

impl Session {
    /// Installs and builds all that the request needs. A native reference is the first host.
    pub fn prepare(
        request: Request,
        workload: Workload,
        hosts: &[Box<dyn Host>],
        modules: &[Target],
        cache: &Cache,
    ) -> Result<Self> {
        let Workload { mut description, mut cases, kind, builder } = workload;
        let protocol = kind.protocol();
        if hosts.iter().any(|host| host.execution() == Some(run::Execution::Interpreter)) {
            cases::leave_out_for_interpreters(&mut cases, &request);
        }
        // Benchmarks are known only once they are built.
        let is_listed_later = matches!(kind, Kind::Benchmarks { .. });
        let mut selected = if is_listed_later { Vec::new() } else { select(&mut cases, &request, protocol)? };
        let names: Vec<&str> = selected.iter().map(|case| case.name.as_str()).collect();
        let stages = match &kind {
            Kind::Programs { working_folder, .. } => Some(Stages::new(&cases, working_folder, cache)?),
            Kind::Worker(_) | Kind::Library { .. } | Kind::Benchmarks { .. } | Kind::SelfTiming { .. } => {
                None
            }
        };
        let build = |target, build| -> Result<Vec<Built>> {
            let programs = builder(&BuildRequest { target, cases: &names, build }, cache)?
                .into_iter()
                .enumerate()
                .map(|(case, mut built)| {
                    if let Some(stages) = &stages {
                        built.program.invocation = stages.of(case).invocation(&cases[case].run);
                        if built.needs_absolute_grants {
                            stages.make_grants_absolute(&mut built.program.invocation);
                        }
                    }
                    if let Some(pages) = request.max_memory_pages {
                        built.program = rewrites::with_max_memory(built.program, pages, cache)?;
                    }
                    Ok(built)
                });
            programs.collect()
        };
        let trainer = match (&kind, &stages) {
            (&Kind::Programs { limits, .. }, Some(stages)) => {
                Some(Trainer { cases: &cases, stages, limits, turn: Mutex::default() })
            }
            _ => None,
        };
        let preparer = Preparer { protocol, trainer: trainer.as_ref(), cache };
        let mut rows = rows::prepare(preparer, &build, hosts, modules, &request)?;
        let stopwatch = Stopwatch::build(cache)?;
        interrupt::give_way();
        for row in &mut rows {
            row.stored.notes.extend(row.warmth.note(protocol).map(str::to_owned));
        }
        let reference = rows::add_control(&mut rows);
        if let Kind::Benchmarks { working_folder, .. } = &kind {
            let listing = Listing::of(&description.name, &rows, working_folder)?;
            cases.clone_from(&listing.cases);
            selected = select(&mut cases, &request, protocol)?;
            selected.iter_mut().for_each(|case| case.absent_from = listing.rows_without(&case.name));
            description.notes.extend(listing.notes);
        }
        let (rows, launches, warmths, sources): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            rows.into_iter().map(|row| (row.stored, row.launches, row.warmth, row.source)).collect();
        description.notes.extend(cases::notes(&cases, &selected));
        description.notes.extend(request.wasm_opt.as_ref().map(|_| wasm_opt::NOTE.to_owned()));
        if let Some(stages) = &stages {
            description.source_sha256 =
                toolbox::sha256((description.source_sha256 + &stages.sha256()?).as_bytes());
            description.notes.extend(stages.notes.clone());
        }
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            wasmgap_version: env!("CARGO_PKG_VERSION").to_owned(),
            created: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            protocol,
            request,
            machine: machine::describe(),
            workload: description,
            cases: selected,
            reference,
            rows,
        };
        let launches = Launches::new(launches);
        Ok(Self { manifest, kind, cases, launches, warmths, sources, layouts: None, stopwatch, stages })
    }

    /// The id of each row that can start, and a shell's line for each of its programs.
    pub fn into_commands(mut self) -> Vec<(String, String)> {
        self.stages.iter_mut().for_each(Stages::keep);
        let rows =
            self.manifest.rows.iter().zip(self.launches.as_built()).filter(|(row, _)| !row.is_control());
        let commands = rows.flat_map(|(row, launches)| {
            let launches = launches.iter().enumerate();
            launches.filter_map(|(case, launch)| {
                Some((row.id.clone(), self.command(launch.as_ref().ok()?, case)))
            })
        });
        commands.collect()
    }

    fn command(&self, launch: &Launch, case: usize) -> String {
        if let Kind::Benchmarks { working_folder, .. } = &self.kind {
            return format!("(cd {} && {launch})", quoted(working_folder.as_os_str()));
        }
        let Some(stages) = &self.stages else { return launch.to_string() };
        let stdin = self.cases[case].run.stdin.as_deref().unwrap_or(Path::new("/dev/null"));
        let [folder, stdin] = [stages.of(case).working_folder(), stdin].map(|path| quoted(path.as_os_str()));
        format!("(cd {folder} && {launch} < {stdin})")
    }

    /// Measures a new run into `folder`.
    pub fn start(&self, folder: &Path) -> Result<Run> {
        self.measure(Writer::create(folder, self.manifest.clone())?)
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// `None` unless the cases are ordinary programs.
    fn runner<'a>(&'a self, sampling: Option<Sampling<'a>>) -> Option<Runner<'a>> {
        let Self {
            kind: Kind::Programs { limits, .. },
            stages: Some(stages),
            cases,
            launches,
            stopwatch,
            ..
        } = self
        else {
            return None;
        };
        Some(Runner {
            limits: *limits,
            has_native: self.manifest.has_native(),
            cases,
            launches,
            stages,
            stopwatch,
            sampling,
        })
    }

    /// Goes on with the run in `folder`, provided that it would measure the same things.
    pub fn resume(&self, folder: &Path) -> Result<Run> {
        let mut writer = Writer::resume(folder)?;
        let now = writer.hide_values_of(&self.manifest)?;
        if let Some(change) = first_change(&writer.run().manifest, &now) {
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
            progress::log(&format!("storing the run in {folder}"));
            let quoted = shlex::try_quote(&folder).context("the run's folder cannot be named in a shell")?;
            interrupt::set_advice(&format!(
                "the samples so far are kept: go on with `bench --resume {quoted}`"
            ));
            self.take_times(&mut ledger, None)?;
        }
        Ok(ledger.run().clone())
    }

    fn take_times(&self, ledger: &mut Ledger, sampling: Option<Sampling>) -> Result<()> {
        match self.kind {
            Kind::Programs { .. } => {
                let runner = self.runner(sampling).expect("ordinary programs have stages");
                passes::run(&mut Whole::survey(runner, ledger)?, self, ledger)
            }
            Kind::SelfTiming { iterations } => {
                passes::run(&mut Article::new(self.launches.as_built(), iterations), self, ledger)
            }
            Kind::Worker(_) | Kind::Library { .. } | Kind::Benchmarks { .. } => {
                self.take_paired_times(ledger)
            }
        }
    }
}

/// Keeps the cases that the request selects, and describes them for the manifest.
fn select(cases: &mut Vec<Case>, request: &Request, protocol: run::Protocol) -> Result<Vec<run::Case>> {
    let selected = cases::select(cases, request, protocol)?;
    cases.retain(|case| selected.iter().any(|kept| kept.name == case.name));
    Ok(selected)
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
