//! A host with a step of ours in front of it.

use std::sync::Arc;

use anyhow::Result;
use harness::{Host, Identity, Prepared, Program, Support, Target};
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
        let changed = (self.step)(program, &*self.host, cache)?;
        let mut prepared = self.host.prepare_under(protocol, &changed, cache)?;
        prepared.rewrites.splice(..0, changed.rewrites);
        Ok(prepared)
    }

    fn probe(&self, feature: Option<Feature>, cache: &Cache) -> Result<Support> {
        self.host.probe(feature, cache)
    }
}
