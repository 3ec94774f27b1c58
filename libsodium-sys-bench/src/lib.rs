//! The libsodium workloads: its own tests, unpatched, or single primitives, linked into one program
//! with our driver.

mod bindings;
mod build;
mod cases;
mod compat;
mod defines;
mod inspect;
mod primitives;
mod source;
mod upstream;

use std::{path::Path, sync::OnceLock};

use anyhow::Result;
use harness::{
    Program, Target,
    workload::{BuildRequest, Case, Counter, Kind, Workload},
};
use toolbox::Cache;

use source::{LIBRARY, Source};

/// What `driver/main.c` counts, in the order of its answers. A 32-bit target has smaller structures, and skips
/// the odd assert on sizes that it cannot express.
const COUNTERS: [Counter; 4] = [
    Counter { name: "asserts", tolerance: 1.5, verifying_ns: 0.0 },
    // Only a verified iteration formats its output, at a cost that differs between C libraries.
    Counter { name: "prints", tolerance: f64::INFINITY, verifying_ns: 1e3 },
    Counter { name: "random bytes", tolerance: 1.0, verifying_ns: 0.0 },
    Counter { name: "bytes allocated", tolerance: 1.5, verifying_ns: 0.0 },
];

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
    keeps_names: bool,
    is_quick: bool,
    released_cases: OnceLock<Vec<harness::Case>>,
}

impl Libsodium {
    /// The tree in `folder`, or else the pinned one, installed now if need be.
    pub fn open(suite: Suite, folder: Option<&Path>, cache: &Cache) -> Result<Self> {
        let source = match folder {
            Some(folder) => Source::open(folder)?,
            None => Source::open(&toolbox::pinned::libsodium_tree(cache)?)?,
        };
        if suite == Suite::Tests {
            return Ok(Self {
                cases: cases::discover(&source)?,
                source,
                primitives: None,
                keeps_names: false,
                is_quick: false,
                released_cases: OnceLock::new(),
            });
        }
        let headers = source.root.join(LIBRARY).join("include/sodium");
        let (cases, lines) = primitives::cases(|header| headers.join(header).exists()).into_iter().unzip();
        Ok(Self {
            source,
            cases,
            primitives: Some(lines),
            keeps_names: false,
            is_quick: false,
            released_cases: OnceLock::new(),
        })
    }

    /// The same workload, with modules that keep the names of their functions for a profiler.
    #[doc(hidden)]
    #[must_use]
    pub fn with_names(self, keeps_names: bool) -> Self {
        Self { keeps_names, ..self }
    }

    /// The same workload for a run with `--quick`, whose worker is built sooner without the other tests.
    #[doc(hidden)]
    #[must_use]
    pub fn for_quick_run(self, is_quick: bool) -> Self {
        Self { is_quick, ..self }
    }

    /// The one program that runs every case on request.
    pub fn worker(&self, target: Target, cache: &Cache) -> Result<Program> {
        build::program(self, &self.cases, target, cache)
    }

    /// With `self_timed`, each case is the published study's executable, which runs it that many times.
    #[doc(hidden)]
    pub fn into_workload(self, self_timed: Option<u32>) -> Workload<'static> {
        Workload {
            description: self.description(),
            cases: self.cases.clone(),
            kind: self_timed.map_or(Kind::Worker(&COUNTERS), |iterations| Kind::SelfTiming { iterations }),
            builder: Box::new(move |request, cache| {
                Ok(self.programs(request, self_timed, cache)?.into_iter().map(Into::into).collect())
            }),
        }
    }

    fn programs(
        &self,
        request: &BuildRequest,
        self_timed: Option<u32>,
        cache: &Cache,
    ) -> Result<Vec<Program>> {
        match self_timed {
            Some(iterations) => {
                upstream::programs(&self.source, request.cases, request.target, iterations, cache)
            }
            // The primitives are all in one file.
            None if self.is_quick && self.primitives.is_none() => {
                let is_needed = |case: &&Case| case.quick || request.cases.contains(&case.name.as_str());
                let cases = Vec::from_iter(self.cases.iter().filter(is_needed).cloned());
                Ok(vec![build::program(self, &cases, request.target, cache)?])
            }
            None => Ok(vec![self.worker(request.target, cache)?]),
        }
    }

    fn description(&self) -> run_format::Workload {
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
        run_format::Workload {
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
}
