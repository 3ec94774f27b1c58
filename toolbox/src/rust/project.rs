//! The Rust that builds a user's own project, for this machine and for WASI.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};

use super::{Compiler, offline, wasi_library};
use crate::{
    Cache, Watchdog, full_disk::context_unless_full, install::path_with, pinned, progress, version::Version,
};

/// The first release whose LLVM knows the CPU `lime1`.
const OLDEST: Version = Version { major: 1, minor: 87 };
const LINES_QUOTED: usize = 40;

/// The starts of the names of variables through which the user's shell would change a build and leave no record.
const OUTSIDE_SETTINGS: [&str; 16] = [
    "CARGO_PROFILE_",
    "CARGO_BUILD_RUST",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_INCREMENTAL",
    "CARGO_TARGET_",
    "RUSTFLAGS",
    "CFLAGS",
    "CXXFLAGS",
    "HOST_CFLAGS",
    "HOST_CXXFLAGS",
    "TARGET_CFLAGS",
    "TARGET_CXXFLAGS",
    "CC_",
    "CXX_",
    "WASI_SYSROOT",
    "WASI_SDK_PATH",
];

/// One compiler for both sides of a comparison.
#[derive(Debug, Clone)]
pub struct ProjectRust {
    compiler: Compiler,
    /// Set if we built the standard library for WASI.
    wasi_sysroot: Option<PathBuf>,
}

impl ProjectRust {
    pub const WASI: &str = "wasm32-wasip1";

    /// The Rust that the user gets in `folder`, which `rust-toolchain.toml` may choose.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let mut compiler = Compiler::users_by(|rustc| {
            let mut command = offline(rustc);
            // Under `cargo xtask`, rustup has set this to the toolchain of wasmgap's own checkout.
            if env::var_os("CARGO").is_some() {
                command.env_remove("RUSTUP_TOOLCHAIN");
            }
            command.current_dir(folder);
            command
        })?;
        let beside = compiler.sysroot.join("bin/cargo");
        if beside.is_file() {
            compiler.cargo = beside;
        }
        Ok(Self { compiler, wasi_sysroot: None })
    }

    /// The same Rust if it has the WASI target or can be given it, and else conda-forge's.
    pub fn with_wasi(&self, cache: &Cache) -> Result<Self> {
        let users = &self.compiler;
        let release = users.version.split(' ').nth(1).unwrap_or_default();
        let is_recent = Version::first_in(release).is_some_and(|version| version >= OLDEST);
        if is_recent && users.sysroot.join("lib/rustlib").join(Self::WASI).join("lib").is_dir() {
            return Ok(self.clone());
        }
        let source = is_recent.then(|| wasi_library::source_for(users, release, cache)).flatten();
        let (compiler, source) = match source {
            Some(source) => (users.clone(), source),
            None => {
                let package = pinned::rust_with_source();
                progress::say(&format!(
                    "{} cannot build for WASI, so both sides use {package}",
                    users.version
                ));
                let folder = package.install(cache)?;
                (Compiler::at(folder.join("bin/cargo"), &folder.join("bin/rustc"))?, folder)
            }
        };
        let mut rust = Self { compiler, wasi_sysroot: None };
        rust.wasi_sysroot = Some(wasi_library::build(&rust, &source, cache).map_err(|error| {
            let remedy =
                format!("Rust for WASI is missing; you can also run `rustup target add {}`", Self::WASI);
            context_unless_full(error, remedy)
        })?);
        Ok(rust)
    }

    /// Such as `1.95.0 (59807616e 2026-04-14)`.
    pub fn version(&self) -> &str {
        self.compiler.version.trim_start_matches("rustc ")
    }

    pub fn host(&self) -> &str {
        &self.compiler.host
    }

    pub fn rustc(&self) -> &Path {
        &self.compiler.rustc
    }

    /// The value of `--sysroot` for WASI, if the compiler has no standard library of its own for it.
    pub fn wasi_sysroot(&self) -> Option<&Path> {
        self.wasi_sysroot.as_deref()
    }

    /// `cargo <subcommand>`, which reads the configuration of `folder`, but no flags from the user's shell.
    pub fn cargo(&self, subcommand: &str, folder: &Path) -> Result<Command> {
        let mut command = offline(&self.compiler.cargo);
        command.args([subcommand, "--color=never"]).current_dir(folder);
        for (name, _) in env::vars_os() {
            if OUTSIDE_SETTINGS.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
                command.env_remove(name);
            }
        }
        // conda-forge's Rust links with the C compiler beside it.
        command.env("PATH", path_with(self.compiler.rustc.parent())?).env("RUSTC", &self.compiler.rustc);
        command.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
        Ok(command)
    }

    /// Runs Cargo, and returns its standard output. An error quotes `log` from its first error on, since warnings
    /// come before that and only a summary comes last.
    pub fn run(mut cargo: Command, log: &Path) -> Result<String> {
        let stdout = tempfile::NamedTempFile::new().context("cannot make a temporary file; check TMPDIR")?;
        cargo.stdin(Stdio::null()).stdout(stdout.reopen()?).stderr(File::create(log)?);
        let (mut child, _watchdog) = Watchdog::spawn(&mut cargo).context("cannot start cargo")?;
        let ending = child.wait()?;
        let read = |file: &Path| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if ending.success() {
            return Ok(read(stdout.path())?);
        }
        let said = read(log)?;
        // A build script reports its C compiler's errors as warnings, before Cargo's own error.
        let is_error = |line: &str| line.starts_with("error") || line.contains(" error: ");
        let lines = said.lines().skip_while(|line| !is_error(line)).take(LINES_QUOTED);
        let lines: Vec<String> = lines.map(|line| line.chars().take(400).collect()).collect();
        bail!("cargo ended with {ending}:\n{}\nThe whole log is {}", lines.join("\n"), log.display())
    }
}
