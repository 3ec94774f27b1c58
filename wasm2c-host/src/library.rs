//! A module as a shared library, for a program that embeds it and supplies its imports.

use std::{fs, path::PathBuf};

use anyhow::Result;
use engine_hosts::Route;
use harness::{Identity, machine};
use toolbox::{Cache, Key, Zig};
use wasm_artifacts::required_features;

use crate::{Tuning, wabt::Wabt};

/// With the last two, calls and thread-local variables cost what they do in an executable.
const LIBRARY_FLAGS: [&str; 7] = [
    "-g0",
    "-w",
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
        let (wabt, zig, flags) = (Wabt::install(route, cache)?, Zig::install(cache)?, tuning.flags());
        let inputs = Key::default()
            .with(module)
            .all([embedding, &zig.version(), &machine::cpu_fingerprint()])
            .all(wabt.identity.tools.values())
            .all(flags.iter().chain(&LIBRARY_FLAGS));
        let folder =
            cache.build(&format!("a {} library", tuning.host_name()), purpose, &inputs, |folder| {
                fs::write(folder.join("module.wasm"), module)?;
                fs::write(folder.join("embedding.c"), embedding)?;
                wabt.translate(folder, required_features(module)?.with_implied())?;
                let mut command = zig.command("cc", folder);
                command.args(&flags).args(LIBRARY_FLAGS);
                for include in wabt.include_folders() {
                    command.arg("-I").arg(include);
                }
                command.args(["module.c", "embedding.c"]).args(wabt.runtime_sources());
                command.args(["-lm", "-o", "guest.so"]);
                toolbox::run(command).map(drop)
            })?;
        let flags = format!("zig {} cc {}", zig.version(), flags.join(" "));
        Ok(Self { path: folder.join("guest.so"), identity: wabt.identity, flags })
    }
}
