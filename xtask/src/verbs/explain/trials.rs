//! The remedies that can be tried, each as one more row of the run.

use anyhow::Result;
use explain::Suspect;
use harness::{Host, Identity, Prepared, Program, Refusal, Target, rewrites};
use run_format::{
    Execution, Manifest, Protocol, Row,
    profile::{Cause, Trial},
};
use toolbox::Cache;
use wasm_artifacts::Variant;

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
                let is_planned = |planned: &Planned| planned.host.identity() == host.identity();
                let is_there = asked.rows.iter().any(|row| host.is_of(row)) || plan.iter().any(is_planned);
                plan.push(Planned { suspect, change, host, is_there });
            }
        }
        Ok(Self(plan))
    }

    pub(super) fn hosts(&self) -> impl Iterator<Item = Box<dyn Host>> {
        let new = self.0.iter().filter(|planned| !planned.is_there);
        new.map(|planned| {
            Box::new(TrialHost { host: planned.host.choice.host(), changed: planned.host.clone() }) as _
        })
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
        Some((format!("`{}`", rewrite.name()), Changed { rewrite: Some(rewrite), ..same.clone() }))
    };
    Ok(match cause {
        Cause::WideArithmetic => variant(Variant::Wide).or_else(|| rewrite(Rewrite::RaiseWide)),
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
        }
    }

    fn apply(self, program: &Program, host: &dyn Host, cache: &Cache) -> Result<Program> {
        match self {
            Self::RaiseWide => {
                let raised = rewrites::raised_for(host, program.clone(), cache)?;
                let reason =
                    "the host lacks wide arithmetic, or the module has no multiplication that can be raised";
                anyhow::ensure!(raised.sha256 != program.sha256, Refusal::Unsupported(reason.to_owned()));
                Ok(raised)
            }
        }
    }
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

struct TrialHost {
    host: Box<dyn Host>,
    changed: Changed,
}

impl Host for TrialHost {
    fn name(&self) -> String {
        let [name, ..] = self.changed.identity();
        name
    }

    fn execution(&self) -> Option<Execution> {
        self.host.execution()
    }

    fn targets(&self, _: &[Target]) -> Vec<Target> {
        vec![self.changed.target]
    }

    fn install(&self, cache: &Cache) -> Result<Identity> {
        self.host.install(cache)
    }

    /// Only probes come this way, and they need no rewrite.
    fn prepare(&self, program: &Program, cache: &Cache) -> Result<Prepared> {
        self.host.prepare(program, cache)
    }

    fn prepare_under(&self, protocol: Protocol, program: &Program, cache: &Cache) -> Result<Prepared> {
        let Some(rewrite) = self.changed.rewrite else {
            return self.host.prepare_under(protocol, program, cache);
        };
        let mut prepared =
            self.host.prepare_under(protocol, &rewrite.apply(program, &*self.host, cache)?, cache)?;
        prepared.rewrites.insert(0, rewrite.name().to_owned());
        Ok(prepared)
    }
}
