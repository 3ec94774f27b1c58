//! The pinned Zig, which is the C compiler for everything that is measured.

use std::{
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use anyhow::Result;

use crate::{Cache, pinned};

/// Variables through which the user's shell would change a build without changing its cache key.
const OUTSIDE_SETTINGS: [&str; 8] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "LIBRARY_PATH",
    "CCC_OVERRIDE_OPTIONS",
    "NIX_CFLAGS_COMPILE",
    "NIX_LDFLAGS",
    "ZIG_LIB_DIR",
    "ZIG_LIBC",
];

/// An installed Zig that keeps its own cache inside ours.
#[derive(Debug, Clone)]
pub struct Zig {
    program: PathBuf,
    zig_cache: PathBuf,
}

impl Zig {
    /// Installs Zig if need be.
    pub fn install(cache: &Cache) -> Result<Self> {
        let program = pinned::zig().install(cache)?.join("ziglang/zig");
        Ok(Self { program, zig_cache: cache.scratch("zig") })
    }

    pub fn version(&self) -> String {
        pinned::zig().version
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The variables that every call of [`Self::program`] needs.
    pub fn environment(&self) -> [(&'static str, &Path); 2] {
        [("ZIG_GLOBAL_CACHE_DIR", &self.zig_cache), ("ZIG_LOCAL_CACHE_DIR", &self.zig_cache)]
    }

    /// `zig <subcommand>`, to be run in `folder`.
    pub fn command(&self, subcommand: &str, folder: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(subcommand).current_dir(folder);
        // On two cores, `build-exe` and its kin compile only one C file at a time unless they get spare jobs.
        if subcommand.starts_with("build-") {
            command.arg(format!("-j{}", thread::available_parallelism().map_or(1, usize::from) + 2));
        }
        self.isolated(command)
    }

    /// A command that calls Zig, with our cache and without the user's compiler settings.
    fn isolated(&self, mut command: Command) -> Command {
        command.envs(self.environment());
        for name in OUTSIDE_SETTINGS {
            command.env_remove(name);
        }
        command
    }
}
