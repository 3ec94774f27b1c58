//! The libsodium workloads: its own tests, unpatched, or single primitives, linked into one program
//! with our driver.

mod bindings;
mod build;
mod cases;
mod defines;
mod inspect;
mod primitives;
mod source;
mod upstream;

use std::path::Path;

use analysis::run;
use anyhow::Result;
use harness::{Case, Order, Program, Target, Workload};
use toolbox::Cache;

use source::{LIBRARY, Source};

/// What is measured of libsodium.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Suite {
    Tests,
    Primitives,
}

/// A libsodium tree and the cases found in it.
#[derive(Debug)]
pub struct Libsodium {
    source: Source,
    cases: Vec<Case>,
    /// The text of `primitives.inc`, if those are the cases.
    primitives: Option<String>,
}

impl Libsodium {
    /// The tree in `folder`, or else the pinned one, installed now if need be.
    pub fn open(suite: Suite, folder: Option<&Path>, cache: &Cache) -> Result<Self> {
        let source = match folder {
            Some(folder) => Source::open(folder)?,
            None => Source::open(&toolbox::pinned::libsodium_tree(cache)?)?,
        };
        if suite == Suite::Tests {
            return Ok(Self { cases: cases::discover(&source)?, source, primitives: None });
        }
        let headers = source.root.join(LIBRARY).join("include/sodium");
        let (cases, lines) = primitives::cases(|header| headers.join(header).exists()).into_iter().unzip();
        Ok(Self { source, cases, primitives: Some(lines) })
    }

    /// The one program that runs every case on request.
    pub fn worker(&self, target: Target, cache: &Cache) -> Result<Program> {
        build::program(self, target, cache)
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
        if self.primitives.is_some() {
            notes.push(
                "A number in a case's name is its message's size in bytes. AEADs encrypt, and Argon2id makes 2 \
                 passes over 16 MiB. Every row's results match native's."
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
            name: if self.primitives.is_some() { "primitives of libsodium" } else { "libsodium" }.to_owned(),
            version: self.source.version.clone(),
            source_sha256: match &self.primitives {
                Some(lines) => {
                    toolbox::sha256([&self.source.sha256, primitives::SOURCE.1, lines].concat().as_bytes())
                }
                None => self.source.sha256.clone(),
            },
            notes,
        }
    }

    fn cases(&self) -> &[Case] {
        &self.cases
    }

    fn runs_when_named(&self, case: &str) -> bool {
        cases::runs_when_named(case)
    }

    fn build(&self, order: &Order, cache: &Cache) -> Result<Vec<Program>> {
        match order.protocol {
            run::Protocol::Article => {
                upstream::programs(&self.source, order.cases, order.target, order.iterations, cache)
            }
            _ => Ok(vec![self.worker(order.target, cache)?]),
        }
    }
}
