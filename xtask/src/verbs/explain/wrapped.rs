//! A host with a step of ours in front of it.

use std::sync::Arc;

use anyhow::Result;
use harness::{Host, Identity, Prepared, Program, Support, Target, training::Training};
use run_format::{Execution, Protocol};
use toolbox::Cache;
use wasm_artifacts::Feature;

/// Changes a program before the host gets it.
pub(super) type Step = Arc<dyn Fn(&Program, &dyn Host, &Cache) -> Result<Program> + Send + Sync>;

pub(super) struct Wrapped {
    pub(super) host: Box<dyn Host>,
    pub(super) name: String,
    /// Set if it runs this, whatever is asked for.
    pub(super) target: Option<Target>,
    pub(super) step: Step,
}

impl Wrapped {
    fn with_step(
        &self,
        program: &Program,
        cache: &Cache,
        prepare: impl FnOnce(&Program) -> Result<Prepared>,
    ) -> Result<Prepared> {
        let changed = (self.step)(program, &*self.host, cache)?;
        let mut prepared = prepare(&changed)?;
        prepared.rewrites.splice(..0, changed.rewrites);
        Ok(prepared)
    }
}

impl Host for Wrapped {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn execution(&self) -> Option<Execution> {
        self.host.execution()
    }

    fn targets(&self, modules: &[Target]) -> Vec<Target> {
        self.target.map_or_else(|| self.host.targets(modules), |target| vec![target])
    }

    fn install(&self, cache: &Cache) -> Result<Identity> {
        self.host.install(cache)
    }

    /// Only probes come this way, and they need no step.
    fn prepare(&self, program: &Program, cache: &Cache) -> Result<Prepared> {
        self.host.prepare(program, cache)
    }

    fn prepare_under(&self, protocol: Protocol, program: &Program, cache: &Cache) -> Result<Prepared> {
        self.with_step(program, cache, |program| self.host.prepare_under(protocol, program, cache))
    }

    fn is_trained(&self) -> bool {
        self.host.is_trained()
    }

    fn prepare_trained(&self, training: &Training, cache: &Cache) -> Result<Prepared> {
        self.with_step(training.program, cache, |program| {
            self.host.prepare_trained(&training.of(program), cache)
        })
    }

    fn probe(&self, feature: Option<Feature>, cache: &Cache) -> Result<Support> {
        self.host.probe(feature, cache)
    }
}
