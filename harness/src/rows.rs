//! From hosts and variants to rows that are ready to start.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use run_format::{self as run, Caveat, Compilation, Execution, Failure, Module, Release, Request, Role};
use toolbox::Cache;
use wasm_artifacts::Variant;

use crate::{
    Host, Identity, Launch, Prepared, Program, Target, Warmth,
    host::failure_from,
    in_parallel,
    parallel::overlapped,
    preparer::Preparer,
    probe, rewrites,
    wasm_opt::{self, WasmOpt},
    workload::Built,
};

/// A row of the manifest, with the way to start each of its programs.
#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) stored: run::Row,
    pub(crate) launches: Vec<Result<Launch, Failure>>,
    pub(crate) warmth: Warmth,
    pub(crate) source: Source,
}

/// What a row's launches were prepared from.
#[derive(Clone)]
pub(crate) struct Source {
    /// Its index among the session's hosts.
    pub(crate) host: usize,
    pub(crate) programs: Vec<Built>,
}

/// Builds the workload for a target and one of the run's builds: one program for all cases, or one for each.
pub(crate) type Build<'a> = &'a (dyn Fn(Target, usize) -> Result<Vec<Built>> + Sync);

/// What is built once, and run by every host that can.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Product {
    target: Target,
    /// Its index among the run's builds. `None` if there are none, or all share it.
    build: Option<usize>,
    /// It is that build after `wasm-opt`.
    is_optimized: bool,
}

/// Why a product cannot be had costs only its own rows.
type Products = BTreeMap<Product, Result<Vec<Built>, Failure>>;

impl Product {
    fn original(self) -> Self {
        Self { is_optimized: false, ..self }
    }

    /// The name of its build, if it has one.
    fn name(self, request: &Request) -> Option<String> {
        let own = self.build.map(|build| &request.workload.builds()[build].name);
        match (own, self.is_optimized) {
            (Some(own), true) => Some(format!("{own}+wasm-opt")),
            (Some(own), false) => Some(own.clone()),
            (None, true) => Some("wasm-opt".to_owned()),
            (None, false) => {
                (request.wasm_opt.is_some() && !self.target.is_native()).then(|| "original".to_owned())
            }
        }
    }
}

/// Installs, builds and compiles everything.
pub(crate) fn prepare(
    preparer: Preparer,
    build: Build,
    hosts: &[Box<dyn Host>],
    modules: &[Target],
    request: &Request,
) -> Result<Vec<Row>> {
    let cache = preparer.cache;
    let install = |host: &dyn Host| {
        let mut identity = host.install(cache).map_err(|error| failure_from(&error))?;
        if !host.targets(modules).into_iter().all(Target::is_native) {
            identity.notes.extend(note_on_traps(host, cache));
        }
        Ok(identity)
    };
    let mut wanted = Vec::new();
    for (index, host) in hosts.iter().enumerate() {
        let products = host.targets(modules).into_iter().flat_map(|target| products(target, request));
        wanted.extend(products.map(|product| (host.as_ref(), index, product)));
    }
    let (identities, built) = overlapped(
        || in_parallel(hosts, |host| install(host.as_ref())),
        || build_all(wanted.iter().map(|&(_, _, product)| product).collect(), build, request, cache),
    );
    let built = built?;

    // Variants can be the same module. Side by side, one thread would only wait for the other's work.
    let mut order: Vec<usize> = (0..wanted.len()).collect();
    order.sort_by_key(|&index| wanted[index].2);
    let made = in_parallel(&order, |&index| {
        let (host, host_index, product) = wanted[index];
        let identity = &identities[host_index];
        // A row that has no product is described by what would have been optimised.
        let own = built[&product].as_ref();
        let described =
            own.or(built[&product.original()].as_ref()).expect("an original is built, or ends the run");
        let offered = described.iter().cloned().map(|built| match request.raise_wide && identity.is_ok() {
            true => Ok(Built { program: rewrites::raised_for(host, built.program, cache)?, ..built }),
            false => Ok(built),
        });
        let source = Source { host: host_index, programs: offered.collect::<Result<_>>()? };
        let mut row = row(preparer, host, identity, source, own.err());
        row.stored.module = own.ok().and_then(|built| combined_module(built));
        row.stored.optimized_from = product.original().name(request).filter(|_| product.is_optimized);
        if let Some(build) = product.name(request) {
            row.stored.id = format!("{}/{build}", row.stored.id);
            row.stored.build = Some(build);
        }
        Ok((index, row))
    });
    let made: BTreeMap<usize, Row> = made.into_iter().collect::<Result<_>>()?;
    let mut rows: Vec<Row> = made.into_values().collect();
    if let Some(reference) = wanted.iter().position(|&(_, _, product)| product.target == Target::Native) {
        rows[reference].stored.role = Role::Reference;
    }
    number_repeats(&mut rows);
    Ok(rows)
}

fn products(target: Target, request: &Request) -> Vec<Product> {
    let builds = request.workload.builds();
    let is_shared =
        builds.is_empty() || (target.is_native() && !builds.iter().all(run::Build::has_own_native));
    let builds = if is_shared { vec![None] } else { (0..builds.len()).map(Some).collect() };
    let all = builds
        .into_iter()
        .flat_map(|build| [false, true].map(|is_optimized| Product { target, build, is_optimized }));
    all.filter(|product| !product.is_optimized || (request.wasm_opt.is_some() && !target.is_native()))
        .collect()
}

fn build_all(
    products: BTreeSet<Product>,
    build: Build,
    request: &Request,
    cache: &Cache,
) -> Result<Products> {
    let wasm_opt = WasmOpt::install(request, cache)?;
    let originals = Vec::from_iter(products.into_iter().filter(|product| !product.is_optimized));
    let made = in_parallel(&originals, |&product| {
        let built = build(product.target, product.build.unwrap_or(0))?;
        let Some(wasm_opt) = wasm_opt.as_ref().filter(|_| !product.target.is_native()) else {
            return Ok(vec![(product, Ok(built))]);
        };
        let optimized: Result<_> = built.iter().map(|built| wasm_opt.optimized(built)).collect();
        Ok(vec![
            (Product { is_optimized: true, ..product }, optimized.map_err(|error| failure_from(&error))),
            (product, Ok(built.into_iter().map(wasm_opt::comparable).collect::<Result<_>>()?)),
        ])
    });
    Ok(made.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Adds a second copy of the native reference, or else of the first row that can start. Returns the
/// id of the row that was copied.
pub(crate) fn add_control(rows: &mut Vec<Row>) -> String {
    let can_serve = |row: &&Row| row.stored.is_native() || row.stored.unavailable.is_none();
    let mut control = rows.iter().find(can_serve).unwrap_or(&rows[0]).clone();
    let original = control.stored.id.clone();
    control.stored.id.push_str("~control");
    control.stored.role = Role::Control;
    rows.push(control);
    original
}

fn note_on_traps(host: &dyn Host, cache: &Cache) -> Option<String> {
    match probe::traps_on_unused_load(host, cache) {
        Ok(traps) => (!traps).then(|| Caveat::SkipsUnusedLoadTrap.note().to_owned()),
        Err(error) => Some(format!(
            "Whether it traps on an unused out-of-bounds load could not be probed: {}",
            failure_from(&error).reason
        )),
    }
}

fn row(
    preparer: Preparer,
    host: &dyn Host,
    identity: &Result<Identity, Failure>,
    source: Source,
    why_not_built: Option<&Failure>,
) -> Row {
    let built = &source.programs;
    let programs = &Vec::from_iter(built.iter().map(|built| built.program.clone()));
    let first = &programs[0];
    let mut stored = run::Row {
        host: host.name(),
        variant: (if first.target.is_native() { Target::Native } else { first.target }).name().to_owned(),
        role: if first.target == Target::NativePortable && !host.is_trained() {
            Role::Portable
        } else {
            Role::Subject
        },
        parent: host.parent(),
        is_baseline: first.target == Target::Wasm(Variant::Baseline),
        release: host.release().map(|release| Release { runtime: release.runtime, year: release.year }),
        stands_for: host.stands_for(),
        module_sha256: if why_not_built.is_some() { String::new() } else { combined_hash(programs) },
        flags: first.flags.clone(),
        tools: first.tools.clone(),
        notes: combined_notes(programs),
        ..run::Row::default()
    };
    programs.iter().for_each(|program| add_new(&mut stored.rewrites, &program.rewrites));
    let prepared = match identity {
        Ok(identity) => {
            stored.version = identity.version.clone().unwrap_or_else(|| first.version.clone());
            stored.runtime_bytes = host.runtime_bytes(preparer.cache);
            stored.tools.extend(identity.tools.clone());
            stored.notes.extend(identity.notes.clone());
            match why_not_built {
                Some(failure) => vec![Err(failure.clone())],
                None => preparer.each(host, built),
            }
        }
        Err(failure) => vec![Err(failure.clone())],
    };
    stored.id = match first.target {
        Target::Native | Target::NativePortable => stored.host.clone(),
        Target::Given => host_id(host, &stored.version),
        Target::Wasm(variant) => format!("{}/{}", host_id(host, &stored.version), variant.short_name()),
    };
    let working: Vec<&Prepared> = prepared.iter().flatten().collect();
    let warmth = working.first().map(|prepared| prepared.warmth).unwrap_or_default();
    for prepared in &working {
        add_new(&mut stored.rewrites, &prepared.rewrites);
        add_new(&mut stored.flags, &prepared.flags);
        add_new(&mut stored.notes, &prepared.notes);
    }
    stored.execution = match warmth {
        _ if first.target.is_native() => Execution::Native,
        // Reports group the interpreters, whether or not they could start.
        _ if host.execution() == Some(Execution::Interpreter) => Execution::Interpreter,
        _ if working.is_empty() => Execution::Unknown,
        Warmth::Precompiled => host.execution().unwrap_or(Execution::AheadOfTime),
        Warmth::Tiering | Warmth::Cold => host.execution().unwrap_or(Execution::Jit),
    };
    stored.caveats = Caveat::among(&stored.notes);
    let compilations = Vec::from_iter(prepared.iter().map(|prepared| {
        let one = prepared.as_ref().ok()?.compilation?;
        Some(Compilation { cpu_seconds: one.cpu_seconds, artifact_bytes: one.artifact_bytes })
    }));
    stored.compilation = Compilation::sum(compilations.iter().copied().flatten());
    if compilations.len() > 1 && stored.compilation.is_some() {
        stored.case_compilations = compilations;
    }
    stored.unavailable = prepared[0].clone().err().filter(|_| working.is_empty());
    let launches = prepared.into_iter().map(|prepared| Ok(prepared?.launch)).collect();
    Row { stored, launches, warmth, source }
}

/// A host that is not installed has no version, so its year tells it from its other releases.
fn host_id(host: &dyn Host, version: &str) -> String {
    match host.release().map(|release| release.year) {
        _ if !version.is_empty() => format!("{}@{version}", host.name()),
        Some(Some(year)) => format!("{}@{year}", host.name()),
        Some(None) => format!("{}@newest", host.name()),
        None => host.name(),
    }
}

fn combined_hash(programs: &[Program]) -> String {
    match programs {
        [only] => only.sha256.clone(),
        _ => toolbox::sha256(
            programs.iter().map(|program| program.sha256.as_str()).collect::<String>().as_bytes(),
        ),
    }
}

/// A note that holds for only some of a suite's programs starts with the program's name.
fn combined_notes(programs: &[Program]) -> Vec<String> {
    let mut notes = Vec::new();
    for program in programs {
        for note in &program.notes {
            let is_shared = programs.iter().all(|other| other.notes.contains(note));
            add_new(
                &mut notes,
                &[if is_shared { note.clone() } else { format!("{}: {note}", program.name) }],
            );
        }
    }
    notes
}

fn combined_module(built: &[Built]) -> Option<Module> {
    built.iter().try_fold(Module::default(), |mut sum, built| {
        let module = built.module.as_ref()?;
        sum.bytes += module.bytes;
        add_new(&mut sum.features, &module.features);
        Some(sum)
    })
}

fn add_new(list: &mut Vec<String>, items: &[String]) {
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}

/// A host that is named twice gives `id` and `id~2`.
fn number_repeats(rows: &mut [Row]) {
    let mut seen: BTreeMap<String, u32> = BTreeMap::new();
    for row in rows {
        let count = seen.entry(row.stored.id.clone()).or_default();
        *count += 1;
        if *count > 1 {
            row.stored.id = format!("{}~{count}", row.stored.id);
        }
    }
}
