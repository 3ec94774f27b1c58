//! Having a host make a row's programs ready to start.

use anyhow::{Context, Result};
use run_format::{Failure, Protocol};
use toolbox::{Cache, progress};

use crate::{
    Host, Prepared, Refusal,
    host::failure_from,
    training::{Trainer, Training},
    workload::Built,
};

#[derive(Clone, Copy)]
pub(crate) struct Preparer<'a> {
    pub(crate) protocol: Protocol,
    /// `None` unless the cases are whole programs.
    pub(crate) trainer: Option<&'a Trainer<'a>>,
    pub(crate) cache: &'a Cache,
}

impl Preparer<'_> {
    pub(crate) fn each(self, host: &dyn Host, built: &[Built]) -> Vec<Result<Prepared, Failure>> {
        let one = |(case, built)| self.one(host, case, built).map_err(|error| failure_from(&error));
        let all = || built.iter().enumerate().map(one).collect();
        if built.len() == 1 {
            return all();
        }
        let target = built[0].program.target.name();
        let doing = format!("preparing {} programs of {target} for {}", built.len(), host.name());
        let Ok(prepared) = progress::step(&doing, || Ok::<_, std::convert::Infallible>(progress::muted(all)));
        prepared
    }

    fn one(self, host: &dyn Host, case: usize, Built { program, recompile, .. }: &Built) -> Result<Prepared> {
        if !host.is_trained() {
            return host.prepare_under(self.protocol, program, self.cache);
        }
        let reason = "only a whole program can be trained; use --workload apps, or a program of your own";
        let trainer = self.trainer.context(Refusal::Unsupported(reason.to_owned()))?;
        let training = Training { trainer, case, program, recompile: recompile.as_ref() };
        Ok(training.describe(host.prepare_trained(&training, self.cache)?))
    }
}
