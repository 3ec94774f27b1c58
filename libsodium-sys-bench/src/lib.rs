//! The libsodium workload: its own tests, unpatched, linked into one program with our driver.

mod bindings;
mod build;
mod cases;
mod defines;
mod inspect;
mod source;
mod upstream;

use std::path::Path;

use analysis::run;
use anyhow::Result;
use harness::{Case, Program, Target, Workload};
use toolbox::Cache;

use source::Source;

/// A libsodium tree and the cases found in it.
#[derive(Debug)]
pub struct Libsodium {
    source: Source,
    cases: Vec<Case>,
}

impl Libsodium {
    /// The tree in `folder`, or else the pinned one, installed now if need be.
    pub fn open(folder: Option<&Path>, cache: &Cache) -> Result<Self> {
        let source = match folder {
            Some(folder) => Source::open(folder)?,
            None => Source::open(&toolbox::pinned::libsodium_tree(cache)?)?,
        };
        Ok(Self { cases: cases::discover(&source)?, source })
    }
}

impl Workload for Libsodium {
    fn describe(&self) -> run::Workload {
        let mut notes = Vec::new();
        if self.cases.iter().any(|case| case.name.starts_with("aead_aes256gcm")) {
            notes.push(
                "AES-GCM is unavailable in WebAssembly: libsodium offers it only on AES instructions. \
                 The AEAD figures do not include it."
                    .to_owned(),
            );
        }
        if self.cases.iter().any(|case| case.name == "ipcrypt") && !self.source.init_mentions("ipcrypt") {
            notes.push(
                "This libsodium never switches ipcrypt to AES instructions. Native runs it on constant-time \
                 software AES and WebAssembly on faster tables, so that case flatters WebAssembly."
                    .to_owned(),
            );
        }
        let unknown = defines::unknown_in(&self.source);
        if !unknown.is_empty() {
            notes.push(format!(
                "This tree's build.zig defines {}, which wasmgap's build does not, so native may lack a fast path.",
                unknown.join(", ")
            ));
        }
        run::Workload {
            name: "libsodium".to_owned(),
            version: self.source.version.clone(),
            source_sha256: self.source.sha256.clone(),
            notes,
        }
    }

    fn cases(&self) -> &[Case] {
        &self.cases
    }

    fn build(&self, target: Target, cache: &Cache) -> Result<Program> {
        build::program(&self.source, &self.cases, target, cache)
    }

    fn build_each(
        &self,
        cases: &[&str],
        target: Target,
        iterations: u32,
        cache: &Cache,
    ) -> Result<Vec<Program>> {
        upstream::programs(&self.source, cases, target, iterations, cache)
    }
}
