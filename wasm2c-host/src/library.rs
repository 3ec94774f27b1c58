//! A module as a shared library, for a program that embeds it and supplies its imports.

use std::{fs, path::PathBuf};

use anyhow::Result;
use engine_hosts::Route;
use harness::Identity;
use toolbox::Cache;

use crate::{Tuning, compiler::Compiler, cpu::Cpu, guest::Guest, runtime::Runtime, wabt::Wabt};

/// With the last two, calls and thread-local variables cost what they do in an executable.
const LIBRARY_FLAGS: [&str; 5] = [
    "-DWASM_RT_TRAP_HANDLER=guest_trapped",
    "-shared",
    "-fPIC",
    "-fvisibility=hidden",
    "-ftls-model=initial-exec",
];

/// A module without SIMD or wide arithmetic, translated and linked with the caller's C.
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
    pub fn build(
        module: &[u8],
        embedding: &str,
        tuning: Tuning,
        route: &Route,
        purpose: &str,
        cache: &Cache,
    ) -> Result<Self> {
        let (wabt, compiler, guest) = (
            Wabt::install(route, cache)?,
            Compiler::install(cache)?,
            Guest::new(module.to_vec(), Tuning::Stock)?,
        );
        let flags = tuning.flags(&Cpu::Native, &guest);
        let runtime = Runtime { compiler: &compiler, wabt: &wabt, cpu: &Cpu::Native, flags: &flags };
        let inputs = runtime.inputs().with(module).with(embedding).all(LIBRARY_FLAGS);
        let folder =
            cache.build(&format!("a {} library", tuning.host_name()), purpose, &inputs, |folder| {
                fs::write(folder.join("module.wasm"), module)?;
                fs::write(folder.join("embedding.c"), embedding)?;
                let (sources, _) = wabt.translate(folder, &guest)?;
                let compile = compiler.run(folder, |command| {
                    for include in wabt.include_folders() {
                        command.arg("-I").arg(include);
                    }
                    command.args(&flags).args(LIBRARY_FLAGS).args(sources).args(wabt.runtime_sources());
                    command.args(["embedding.c", "-lm", "-o", "guest.so"])
                });
                compile.map(drop)
            })?;
        let flags = format!("zig {} cc {}", compiler.version(), flags.join(" "));
        Ok(Self { path: folder.join("guest.so"), identity: wabt.identity, flags })
    }
}
