//! Module → WABT's wasm2c → C → executable, with the in-tree WASI.

mod compile;
mod guest;
mod tuning;
mod wabt;

use std::fs;

use anyhow::Result;
use harness::{Host, Identity, Launch, Prepared, Program};
use toolbox::Cache;

use guest::Guest;
pub use tuning::Tuning;
use wabt::Wabt;

/// wasm2c as a host.
#[derive(Debug, Clone)]
pub struct Wasm2c {
    pub tuning: Tuning,
}

impl Host for Wasm2c {
    fn name(&self) -> String {
        self.tuning.host_name().to_owned()
    }

    fn install(&self, cache: &Cache) -> Result<Identity> {
        Wabt::install(cache)?.identity()
    }

    fn prepare(&self, program: &Program, cache: &Cache) -> Result<Prepared> {
        let guest = Guest::new(fs::read(&program.path)?)?;
        let built =
            compile::executable(&guest, self.tuning, &Wabt::install(cache)?, program.target.name(), cache)?;
        let mut notes = Vec::from_iter(self.tuning.shortfall());
        let mut rewrites = Vec::new();
        if guest.has_wide_imports {
            rewrites.push("lower-wide".to_owned());
            notes.push(
                "WABT cannot translate wide arithmetic, so it was lowered to inlined 128-bit C.".to_owned(),
            );
        }
        Ok(Prepared { launch: Launch::new(built.path), rewrites, flags: vec![built.flags], notes })
    }
}
