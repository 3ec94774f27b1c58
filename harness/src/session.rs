//! A run from its plan to its last record.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use analysis::run::{FORMAT_VERSION, Failure, Manifest, Protocol, Request, Run, Writer};
use anyhow::{Context, Result, bail};
use toolbox::{Cache, progress};
use wasm_artifacts::Variant;

use crate::{
    Case, Host, Launch, Program, Warmth, Workload,
    article::Article,
    cases, interrupt,
    ledger::Ledger,
    machine,
    paired::Paired,
    passes, rows,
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
    /// By row. A row has one program for all cases, or under the article's protocol one for each.
    launches: Vec<Vec<Result<Launch, Failure>>>,
    warmths: Vec<Warmth>,
}

impl<'a> Session<'a> {
    /// Installs and builds all that the request needs. The first host is the reference.
    pub fn prepare(
        protocol: Protocol,
        request: Request,
        workload: &'a dyn Workload,
        hosts: &[Box<dyn Host>],
        variants: &[Variant],
        cache: &Cache,
    ) -> Result<Self> {
        let selected = cases::select(workload.cases(), &request, protocol)?;
        let cases =
            workload.cases().iter().filter(|case| selected.iter().any(|s| s.name == case.name)).collect();
        let names: Vec<&str> = selected.iter().map(|case| case.name.as_str()).collect();
        let build = |target| -> Result<Vec<Program>> {
            let programs = match protocol {
                Protocol::Paired => vec![workload.build(target, cache)?],
                Protocol::Article => workload.build_each(&names, target, iterations(&request), cache)?,
            };
            match request.max_memory_pages {
                Some(pages) => {
                    programs.into_iter().map(|program| rows::with_max_memory(program, pages, cache)).collect()
                }
                None => Ok(programs),
            }
        };
        let rows = rows::prepare(&build, hosts, variants, cache)?;
        interrupt::give_way();
        let warmths = rows.iter().map(|row| row.warmth).collect();
        let (rows, launches): (Vec<_>, Vec<_>) =
            rows.into_iter().map(|row| (row.stored, row.launches)).unzip();
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            wasmgap_version: env!("CARGO_PKG_VERSION").to_owned(),
            created: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            protocol,
            request,
            machine: machine::describe(),
            workload: workload.describe(),
            cases: selected,
            reference: rows[0].id.clone(),
            rows,
        };
        Ok(Self { manifest, cases, launches, warmths })
    }

    /// The id of each row that can start, and how to start its worker.
    pub fn commands(&self) -> impl Iterator<Item = (&str, &Launch)> {
        let rows = self.manifest.rows.iter().zip(&self.launches).filter(|(row, _)| !row.control);
        rows.flat_map(|(row, launches)| launches.iter().flatten().map(|launch| (row.id.as_str(), launch)))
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
            let start = |row: usize| {
                let launch = self.launches[row][0].clone()?;
                Ok(Box::new(ProcessWorker::start(&launch, START_PATIENCE)?) as Box<dyn Worker>)
            };
            match self.manifest.protocol {
                Protocol::Paired => {
                    let mut paired = Paired::survey(&self.cases, self.warmths.clone(), &start, &mut ledger)?;
                    passes::run(&mut paired, &mut ledger)?;
                }
                Protocol::Article => {
                    passes::run(
                        &mut Article::new(&self.launches, iterations(&self.manifest.request)),
                        &mut ledger,
                    )?;
                }
            }
        }
        Ok(ledger.run().clone())
    }
}

fn iterations(request: &Request) -> u32 {
    request.iterations.unwrap_or(DEFAULT_ITERATIONS)
}

fn first_change(old: &Manifest, new: &Manifest) -> Option<String> {
    if old.machine.cpu != new.machine.cpu {
        return Some(format!("the CPU changed from {} to {}", old.machine.cpu, new.machine.cpu));
    }
    if old.workload.source_sha256 != new.workload.source_sha256 || old.cases != new.cases {
        return Some(format!("the source of {} changed", old.workload.name));
    }
    if old.rows.len() != new.rows.len() {
        return Some("the list of hosts changed".to_owned());
    }
    old.rows.iter().zip(&new.rows).find_map(|(old, new)| {
        let status = |row: &analysis::run::Row| row.unavailable.as_ref().map(|failure| failure.status);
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
