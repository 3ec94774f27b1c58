//! Compiling Rust sources that wasmgap carries, for this machine or for WebAssembly.

mod project;
mod wasi_library;

use std::{
    collections::VecDeque,
    env,
    fs::{self, File},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

use crate::{
    Cache, Client, Watchdog, full_disk::context_unless_full, install::path_with, pinned, progress, run,
    sha256, version::Version,
};
pub use project::ProjectRust;

const WASM32: &str = "wasm32-unknown-unknown";
const LINES_QUOTED: usize = 25;

/// Variables through which the user's shell would change a build without changing its cache key.
const OUTSIDE_SETTINGS: [&str; 4] =
    ["CARGO_PROFILE_", "CARGO_INCREMENTAL", "RUSTC_WORKSPACE_WRAPPER", "CFLAGS"];

/// A compiler and its target. Dependencies are compiled once, and kept in the cache for later builds.
#[derive(Debug, Clone)]
pub struct Rust {
    compiler: Compiler,
    target: String,
    flags: &'static str,
    objects: PathBuf,
}

#[derive(Debug, Clone)]
struct Compiler {
    cargo: PathBuf,
    rustc: PathBuf,
    sysroot: PathBuf,
    version: String,
    host: String,
}

/// What to build from a locked workspace.
#[derive(Debug, Clone, Copy)]
pub struct Crate<'a> {
    /// Each file's relative path, and its text.
    pub sources: &'a [(&'a str, &'a str)],
    pub manifest: &'a str,
    pub profile: &'a str,
    /// Cargo's arguments that select what to build, such as `--package` and `--example` with their values.
    pub selection: &'a [&'a str],
    /// The path of the file that the build produces, relative to cargo's output folder for the profile.
    pub product: &'a str,
}

impl Rust {
    /// The user's compiler, using all of the CPU that has this fingerprint.
    pub fn native(project: &str, cpu_fingerprint: &str, cache: &Cache) -> Result<Self> {
        let compiler = Compiler::users()?;
        // Cargo would reuse objects made for another CPU, and machines with different CPUs may share a cache.
        let objects =
            cache.scratch("cargo").join(format!("{project}-{}", &sha256(cpu_fingerprint.as_bytes())[..8]));
        Ok(Self { target: compiler.host.clone(), compiler, flags: "-Ctarget-cpu=native", objects })
    }

    /// The user's compiler if it has the wasm32 target, and else conda-forge's, installed if need be.
    pub fn wasm32(project: &str, cache: &Cache) -> Result<Self> {
        let compiler = match Compiler::users_for_wasm32() {
            Some(compiler) => compiler,
            None => {
                let programs = pinned::rust_for_wasm32().install(cache).map_err(|error| {
                    let remedy = format!(
                        "Rust for WebAssembly is missing; you can also add the {WASM32} target to your own"
                    );
                    context_unless_full(error, remedy)
                })?;
                Compiler::at(programs.join("bin/cargo"), &programs.join("bin/rustc"))?
            }
        };
        let objects = cache.scratch("cargo").join(format!("{project}-wasm32"));
        Ok(Self { compiler, target: WASM32.to_owned(), flags: "", objects })
    }

    /// The folder of the user's own Rust, if it has the wasm32 target.
    pub fn users_for_wasm32() -> Option<PathBuf> {
        Compiler::users_for_wasm32().map(|compiler| compiler.sysroot)
    }

    /// The compiler, its target and its flags.
    pub fn identity(&self) -> String {
        format!("{} --target {} {}", self.compiler.version, self.target, self.flags).trim_end().to_owned()
    }

    /// `cargo <subcommand>` with this compiler, and with none of the user's flags.
    pub fn cargo(&self, subcommand: &str, manifest: &Path, profile: &str) -> Result<Command> {
        let mut command = offline(&self.compiler.cargo);
        command.args([subcommand, "--locked", "--profile", profile, "--target", &self.target]);
        command.arg("--manifest-path").arg(manifest).arg("--target-dir").arg(&self.objects);
        for (name, _) in env::vars_os() {
            if OUTSIDE_SETTINGS.iter().any(|setting| name.as_encoded_bytes().starts_with(setting.as_bytes()))
            {
                command.env_remove(name);
            }
        }
        // conda-forge's Rust links with the C compiler beside it.
        command.env("PATH", path_with(self.compiler.rustc.parent())?);
        command.env("RUSTC", &self.compiler.rustc).env("CARGO_ENCODED_RUSTFLAGS", self.flags);
        Ok(command)
    }

    /// Keeps other builds out until it is dropped. Cargo goes by the times of files, and keeps one
    /// product of a name, so it would mistake a build of other sources for ours.
    pub fn take_turn(&self) -> Result<File> {
        let lock = || {
            fs::create_dir_all(&self.objects)?;
            let turn = File::create(self.objects.join("wasmgap.lock"))?;
            turn.lock().map(|()| turn)
        };
        lock().with_context(|| format!("cannot lock {}", self.objects.display()))
    }

    /// Writes the sources into `folder`, compiles them, and copies the product to `output`.
    pub fn build(&self, what: &Crate, folder: &Path, output: &Path) -> Result<()> {
        let _turn = self.take_turn()?;
        crate::write_files(what.sources, folder)?;
        let mut cargo = self.cargo("build", &folder.join(what.manifest), what.profile)?;
        cargo.args(what.selection).args(["--color", "never"]);
        run_with_progress(cargo)?;
        let product = self.objects.join(&self.target).join(what.profile).join(what.product);
        fs::copy(&product, output).map(drop).with_context(|| format!("cannot copy {}", product.display()))
    }
}

impl Compiler {
    /// The user's compiler, if it is new enough for the sources that wasmgap carries.
    fn users() -> Result<Self> {
        const OLDEST: &str = env!("CARGO_PKG_RUST_VERSION");
        let compiler = Self::users_by(offline)?;
        ensure!(
            Version::first_in(&compiler.version).is_none_or(|found| Some(found) >= Version::first_in(OLDEST)),
            "{} is too old; install Rust {OLDEST} or later, and put it first on PATH",
            compiler.version
        );
        Ok(compiler)
    }

    /// `start` makes the command that asks rustc about itself, and so decides which toolchain rustup picks.
    fn users_by(start: impl Fn(&Path) -> Command) -> Result<Self> {
        let cargo = Client::Cargo.require()?;
        let rustc = which::which("rustc").context("rustc is missing; install Rust, and put it on PATH")?;
        Self::asked(cargo, &rustc, start)
    }

    fn users_for_wasm32() -> Option<Self> {
        Self::users().ok().filter(|users| users.sysroot.join("lib/rustlib").join(WASM32).join("lib").is_dir())
    }

    fn at(cargo: PathBuf, rustc: &Path) -> Result<Self> {
        Self::asked(cargo, rustc, offline)
    }

    fn asked(cargo: PathBuf, rustc: &Path, start: impl Fn(&Path) -> Command) -> Result<Self> {
        let ask = |arguments: &[&str]| {
            let mut command = start(rustc);
            command.args(arguments);
            run(command).map(|answer| answer.trim().to_owned())
        };
        let sysroot = PathBuf::from(ask(&["--print", "sysroot"])?);
        // Behind rustup's proxy, the compiler would depend on the folder that cargo runs it in.
        let rustc = Some(sysroot.join("bin/rustc")).filter(|real| real.is_file()).unwrap_or(rustc.to_owned());
        let facts = ask(&["--version", "--verbose"])?;
        let version = facts.lines().next().unwrap_or_default().to_owned();
        let host =
            facts.lines().find_map(|line| line.strip_prefix("host: ")).context("rustc names no host")?;
        Ok(Self { cargo, rustc, sysroot, version, host: host.to_owned() })
    }
}

/// Keeps rustup, which may stand behind the program, from downloading a toolchain.
fn offline(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("RUSTUP_AUTO_INSTALL", "0");
    command
}

/// Shows which crate cargo is compiling. If cargo fails, the error quotes the end of its output.
fn run_with_progress(mut cargo: Command) -> Result<()> {
    cargo.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let (mut child, _watchdog) = Watchdog::spawn(&mut cargo).context("cannot start cargo")?;
    let (mut status, mut crates, mut last_words) = (progress::Status::default(), 0, VecDeque::new());
    let lines = child.stderr.take().into_iter().flat_map(|stderr| BufReader::new(stderr).split(b'\n'));
    for line in lines.map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line).into_owned();
        if let Some(name) = line.trim_start().strip_prefix("Compiling ") {
            crates += 1;
            status.set(format!("compiling crate {crates}, {}", name.split(" (").next().unwrap_or(name)));
        } else if !line.trim().is_empty() {
            last_words.push_back(line);
            last_words.drain(..last_words.len().saturating_sub(LINES_QUOTED));
        }
    }
    let ending = child.wait()?;
    ensure!(ending.success(), "cargo ended with {ending}:\n{}", Vec::from(last_words).join("\n"));
    Ok(())
}
