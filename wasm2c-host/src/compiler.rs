//! Runs `zig cc` so that the measured time covers the requested compile, and is not distorted by Zig's caches.

use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use anyhow::{Result, ensure};
use toolbox::{Cache, Key, Zig};

const ZIG_CC: &str = include_str!("../runtime/zig-cc.sh");

/// Debug information takes long to make, and would describe only generated code.
pub(crate) const QUIET: [&str; 2] = ["-g0", "-w"];

pub(crate) struct Compiler {
    zig: Zig,
    wrapper: PathBuf,
}

impl Compiler {
    pub(crate) fn install(cache: &Cache) -> Result<Self> {
        let folder = cache.build("a wrapper", "zig cc", &Key::default().with(ZIG_CC), |folder| {
            fs::write(folder.join("zig-cc"), ZIG_CC)?;
            Ok(fs::set_permissions(folder.join("zig-cc"), fs::Permissions::from_mode(0o755))?)
        })?;
        Ok(Self { zig: Zig::install(cache)?, wrapper: folder.join("zig-cc") })
    }

    pub(crate) fn version(&self) -> String {
        self.zig.version()
    }

    /// Runs in `folder` with the arguments that `add` gives, and returns the CPU time taken.
    ///
    /// Zig's cache of our objects starts empty, or a second compile would look free. Its cache of
    /// its own libraries is kept.
    pub(crate) fn run(
        &self,
        folder: &Path,
        add: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Duration> {
        let objects = tempfile::tempdir_in(folder)?;
        let mut command = self.zig.command("cc", folder);
        add(command.env("ZIG_LOCAL_CACHE_DIR", objects.path()).args(QUIET));
        toolbox::run_timed(command)
    }

    /// Fails unless the compiler can do what `flags` ask.
    pub(crate) fn check(&self, flags: &[String], folder: &Path) -> Result<()> {
        let target = format!("{}-unknown-linux-gnu", env::consts::ARCH);
        let mut build = cc::Build::new();
        build.compiler(&self.wrapper).target(&target).host(&target).opt_level(3).out_dir(folder);
        build.no_default_flags(true).cargo_metadata(false).cargo_warnings(false);
        for (name, value) in self.zig.environment().into_iter().chain([("WASMGAP_ZIG", self.zig.program())]) {
            build.env(name, value);
        }
        // With any other compiler, WABT's header silently turns Segue off.
        ensure!(build.try_get_compiler()?.is_like_clang(), "zig cc does not answer as clang does");
        // A named CPU was checked when it was chosen, and may be of another architecture than these trials.
        let is_machine_flag =
            |flag: &&String| flag.starts_with("-m") && !flag.starts_with("-mcpu=") && *flag != "-mllvm";
        for flag in flags.iter().filter(is_machine_flag) {
            ensure!(build.is_flag_supported(flag)?, "zig cc does not take {flag} on this machine");
        }
        Ok(())
    }
}
