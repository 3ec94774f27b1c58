//! The remedies that can be tried, each as one more row of the run.

use std::sync::{Arc, PoisonError};

use anyhow::{Context, Result, ensure};
use explain::Suspect;
use harness::{Host, Program, Refusal, Target, rewrites, wasm_opt::WasmOpt, workload::Built};
use run_format::{
    Manifest, Request, Row,
    profile::{Cause, Trial},
};
use toolbox::Cache;
use wasm_artifacts::Variant;

use super::{Builds, wrapped::Wrapped};
use crate::{
    cli,
    hosts::{self, Choice, Selected},
};

/// Each trial lengthens the run, so only a row's largest causes get one.
const SMALLEST_SHARE: f64 = 0.2;
const MOST_FOR_A_ROW: usize = 2;
/// It starts at once, and has the cheapest WASI.
const LEANEST_HOST: &str = "wasm2c-tuned";

pub(super) struct Plan(Vec<Planned>);

struct Planned {
    suspect: Suspect,
    change: String,
    host: Changed,
    /// Whether one of the rows that were asked for, or an earlier trial's, is already that row.
    is_there: bool,
}

/// A host that runs only one target, perhaps after a rewrite.
#[derive(Clone)]
struct Changed {
    choice: Choice,
    version: String,
    target: Target,
    rewrite: Option<Rewrite>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rewrite {
    RaiseWide,
    WasmOpt,
}

impl Plan {
    pub(super) fn new(
        suspects: &[Suspect],
        asked: &Manifest,
        selected: &[Selected],
        cache: &Cache,
    ) -> Result<Self> {
        let mut plan: Vec<Planned> = Vec::new();
        for &suspect in suspects.iter().filter(|suspect| suspect.gap_share >= SMALLEST_SHARE) {
            let row = &asked.rows[suspect.row];
            if row.is_native()
                || plan.iter().filter(|planned| planned.suspect.row == suspect.row).count() == MOST_FOR_A_ROW
            {
                continue;
            }
            if let Some(same) = Changed::of_row(row, selected, cache)
                && let Some((change, host)) = remedy(suspect.cause, same, cache)?
            {
                if host.rewrite == Some(Rewrite::WasmOpt) && asked.request.wasm_opt.is_some() {
                    continue;
                }
                let is_planned = |planned: &Planned| planned.host.identity() == host.identity();
                let is_there = asked.rows.iter().any(|row| host.is_of(row)) || plan.iter().any(is_planned);
                plan.push(Planned { suspect, change, host, is_there });
            }
        }
        Ok(Self(plan))
    }

    pub(super) fn hosts(&self, request: &Request, builds: &Arc<Builds>) -> Vec<Box<dyn Host>> {
        let host = |changed: &Changed| -> Box<dyn Host> {
            let (rewrite, request, builds) = (changed.rewrite, request.clone(), Arc::clone(builds));
            let step = move |program: &Program, host: &dyn Host, cache: &Cache| match rewrite {
                None => Ok(program.clone()),
                Some(Rewrite::RaiseWide) => raised(program, host, cache),
                Some(Rewrite::WasmOpt) => optimized(program, &request, &builds, cache),
            };
            let [name, ..] = changed.identity();
            Box::new(Wrapped {
                host: changed.choice.host(),
                name,
                target: Some(changed.target),
                step: Arc::new(step),
            })
        };
        self.0.iter().filter(|planned| !planned.is_there).map(|planned| host(&planned.host)).collect()
    }

    /// `manifest` has the rows of [`Self::hosts`].
    pub(super) fn trials(&self, Manifest { rows, .. }: &Manifest) -> Vec<Trial> {
        let trial = |Planned { suspect: Suspect { row, cause, .. }, change, host, .. }: &Planned| {
            let with_remedy =
                rows.iter().position(|other| host.is_of(other) && other.build == rows[*row].build)?;
            Some(Trial { row: *row, cause: *cause, change: change.clone(), with_remedy })
        };
        self.0.iter().filter_map(trial).collect()
    }
}

/// What to try for a cause, in words and as a host. `same` is the row as it is.
fn remedy(cause: Cause, same: Changed, cache: &Cache) -> Result<Option<(String, Changed)>> {
    let variant = |variant: Variant| {
        let is_new = same.target.variant().is_some_and(|own| own < variant);
        is_new.then(|| {
            (
                format!("the variant {}", variant.short_name()),
                Changed { target: Target::Wasm(variant), ..same.clone() },
            )
        })
    };
    let rewrite = |rewrite: Rewrite| {
        Some((rewrite.name().to_owned(), Changed { rewrite: Some(rewrite), ..same.clone() }))
    };
    Ok(match cause {
        Cause::WideArithmetic => variant(Variant::Wide).or_else(|| rewrite(Rewrite::RaiseWide)),
        Cause::IndirectCalls | Cause::Unexplained => rewrite(Rewrite::WasmOpt),
        Cause::Simd => variant(Variant::Simd),
        Cause::WasiCalls | Cause::StartUp | Cause::BaselineCompiler
            if same.choice.host().name() != LEANEST_HOST =>
        {
            let choice =
                hosts::select(&[LEANEST_HOST.to_owned()], &Default::default(), cache)?.remove(0).choice;
            let version =
                choice.host().install(cache).ok().and_then(|identity| identity.version).unwrap_or_default();
            Some((format!("the host {LEANEST_HOST}"), Changed { choice, version, ..same }))
        }
        _ => None,
    })
}

impl Rewrite {
    fn name(self) -> &'static str {
        match self {
            Self::RaiseWide => "raise-wide",
            Self::WasmOpt => "wasm-opt",
        }
    }
}

fn raised(program: &Program, host: &dyn Host, cache: &Cache) -> Result<Program> {
    let raised = rewrites::raised_for(host, program.clone(), cache)?;
    let reason = "the host lacks wide arithmetic, or the module has no multiplication that can be raised";
    ensure!(raised.sha256 != program.sha256, Refusal::Unsupported(reason.to_owned()));
    Ok(raised)
}

/// It starts from the module as it was built, since optimising a timer or a driver could change what is timed.
fn optimized(program: &Program, request: &Request, builds: &Builds, cache: &Cache) -> Result<Program> {
    let is_it = |built: &&Built| built.program.path == program.path;
    let built = builds.lock().unwrap_or_else(PoisonError::into_inner).values().flatten().find(is_it).cloned();
    let built = built.context("the module has been rewritten already")?;
    let request = Request { wasm_opt: Some(vec![cli::WASM_OPT_LEVEL.to_owned()]), ..request.clone() };
    let wasm_opt = WasmOpt::install(&request, cache)?.expect("the request asks for it");
    Ok(Program { invocation: program.invocation.clone(), ..wasm_opt.optimized(&built)?.program })
}

impl Changed {
    fn of_row(row: &Row, selected: &[Selected], cache: &Cache) -> Option<Self> {
        let is_its_host = |selected: &&Selected| {
            let host = selected.choice.host();
            let version = || host.install(cache).ok()?.version;
            host.name() == row.host && version().as_ref() == Some(&row.version)
        };
        let variant =
            cli::variants(std::slice::from_ref(&row.variant)).ok().and_then(|all| all.first().copied());
        Some(Self {
            choice: selected.iter().find(is_its_host)?.choice.clone(),
            version: row.version.clone(),
            target: variant.map_or(Target::Given, Target::Wasm),
            rewrite: None,
        })
    }

    /// The host's name, its version and the variant, as a row has them.
    fn identity(&self) -> [String; 3] {
        let suffix = self.rewrite.map(|rewrite| format!("+{}", rewrite.name())).unwrap_or_default();
        [self.choice.host().name() + &suffix, self.version.clone(), self.target.name().to_owned()]
    }

    fn is_of(&self, row: &Row) -> bool {
        !row.is_control() && self.identity() == [&row.host, &row.version, &row.variant].map(String::clone)
    }
}
