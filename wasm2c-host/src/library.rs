//! A module as a shared library, for a program that embeds it and supplies its imports.

use std::path::PathBuf;

use anyhow::Result;
use catalog::Route;
use harness::Identity;
use toolbox::{Cache, Zig};

use crate::{Pipeline, compile, cpu::Cpu, guest::Guest, wabt::Wabt};

/// A module, translated and linked with the caller's C.
#[derive(Debug, Clone)]
pub struct Library {
    pub path: PathBuf,
    pub identity: Identity,
    /// The compiler and the flags that bear on speed.
    pub flags: String,
}

impl Library {
    /// `embedding` includes `module.h`, in which the module is named `guest`. It defines the imports,
    /// `guest_trapped`, and what the library exports.
    ///
    /// The module is never streamlined: that step allows one instance, and a trap must end its process.
    #[doc(hidden)]
    pub fn with_pipeline(
        module: &[u8],
        embedding: &str,
        pipeline: Pipeline,
        route: &Route,
        purpose: &str,
        cache: &Cache,
    ) -> Result<Self> {
        let guest = Guest::of_library(module, embedding, pipeline)?;
        let wabt = Wabt::install(route, cache)?;
        let built = compile::build(&guest, &Cpu::Native, &wabt, purpose, cache)?;
        let flags = format!("zig {} cc {}", Zig::install(cache)?.version(), built.flags.join(" "));
        Ok(Self { path: built.path, identity: wabt.identity, flags })
    }
}
