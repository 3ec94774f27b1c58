//! Module → WABT's wasm2c → C → executable, with the in-tree WASI.

mod compile;
mod guest;
mod library;
mod tuning;
mod wabt;

use std::fs;

use analysis::run::Release;
use anyhow::Result;
use engine_hosts::Route;
use harness::{Host, Identity, Launch, Prepared, Program};
use toolbox::Cache;

use guest::Guest;
pub use library::Library;
pub use tuning::Tuning;
use wabt::Wabt;

/// wasm2c as a host.
#[derive(Debug, Clone)]
pub struct Wasm2c {
    tuning: Tuning,
    route: Route,
}

impl Wasm2c {
    pub fn new(tuning: Tuning, route: Route) -> Self {
        Self { tuning, route }
    }
}

impl Host for Wasm2c {
    fn name(&self) -> String {
        self.tuning.host_name().to_owned()
    }

    fn release(&self) -> Option<Release> {
        self.route.release().filter(|_| self.tuning == Tuning::Stock)?.place()
    }

    fn install(&self, cache: &Cache) -> Result<Identity> {
        Ok(Wabt::install(&self.route, cache)?.identity)
    }

    fn prepare(&self, program: &Program, cache: &Cache) -> Result<Prepared> {
        let guest = Guest::new(fs::read(&program.path)?)?;
        let built = compile::executable(
            &guest,
            self.tuning,
            &Wabt::install(&self.route, cache)?,
            &program.name,
            cache,
        )?;
        let mut notes = Vec::from_iter(self.tuning.shortfall());
        let mut rewrites = Vec::new();
        if guest.has_wide_imports {
            rewrites.push("lower-wide".to_owned());
            notes.push(
                "WABT cannot translate wide arithmetic, so it was lowered to inlined 128-bit C.".to_owned(),
            );
        }
        Ok(Prepared {
            launch: Launch::new(built.path),
            rewrites,
            flags: vec![built.flags],
            notes,
            ..Prepared::default()
        })
    }
}
