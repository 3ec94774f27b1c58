//! A native baseline with the same training as `wasm2c-trained`, which is the fair thing to set that against.

use anyhow::{Context, Result};
use harness::{Host, Identity, Prepared, Program, Refusal, Target, training::Training};
use toolbox::{Cache, ProfileTools};

use crate::{Native, launch};

#[derive(Debug, Clone, Copy)]
pub struct Trained(pub Native);

impl Host for Trained {
    fn name(&self) -> String {
        format!("{}-trained", self.0.name())
    }

    fn targets(&self, modules: &[Target]) -> Vec<Target> {
        self.0.targets(modules)
    }

    fn install(&self, _: &Cache) -> Result<Identity> {
        Ok(Identity {
            tools: [("llvm-profdata".to_owned(), ProfileTools::version())].into(),
            ..Identity::default()
        })
    }

    fn prepare(&self, program: &Program, cache: &Cache) -> Result<Prepared> {
        self.0.prepare(program, cache)
    }

    fn is_trained(&self) -> bool {
        true
    }

    fn prepare_trained(&self, training: &Training, cache: &Cache) -> Result<Prepared> {
        let reason =
            "a native program can be trained only if it is built from --source, or `sources` in wasmgap.toml";
        let recompile = training.recompile.context(Refusal::Unsupported(reason.to_owned()))?;
        let linked = ProfileTools::install(cache)?.link_arguments();
        let counting =
            recompile(&[ProfileTools::INSTRUMENT.map(str::to_owned), linked].concat(), cache)?.path;
        let profile = training.profile(&counting, |invocation| launch(&counting, invocation), cache)?;
        let trained = recompile(&[format!("-fprofile-use={}", profile.display())], cache)?;
        Ok(Prepared {
            launch: launch(&trained.path, &training.program.invocation),
            flags: vec!["-fprofile-use".to_owned()],
            ..Prepared::default()
        })
    }
}
