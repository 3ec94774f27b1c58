//! Running Cargo for one target, and turning what it made into a program.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result, anyhow, ensure};
use cargo_metadata::{BuildScript, Message};
use harness::{
    Grant, Target,
    workload::{BENCHMARK_MARK, Built},
};
use run_format::CargoRecipe;
use toolbox::{Cache, ProjectRust, progress};

use super::{flags, mirror::Mirror, relink, selection::Selection, tools::Tools};
use crate::{compiled, timed};

/// The C library's own parts, which crates name without bringing any code.
const SYSTEM_LIBRARIES: [&str; 8] = ["c", "m", "dl", "rt", "pthread", "util", "gcc_s", "atomic"];
/// Where `guest/link.sh` keeps its records, within the target folder.
const LINKS: &str = "wasmgap-links";

pub(super) struct Package {
    pub(super) name: String,
    pub(super) recipe: CargoRecipe,
    pub(super) selection: Selection,
    pub(super) mirror: Arc<Mirror>,
    /// The user's own, which may lack the WASI target.
    pub(super) rust: ProjectRust,
    pub(super) users_flags: flags::Users,
    pub(super) criterions: BTreeMap<String, PathBuf>,
    /// Each is made once, by the first build that needs it. An error is kept as its text, for all the others.
    pub(super) tools: OnceLock<Result<Tools, String>>,
    pub(super) native: OnceLock<Result<Built, String>>,
}

impl Package {
    /// Native is always built first, so that an error in the code is not blamed on WebAssembly.
    pub(super) fn build(&self, target: Target, cache: &Cache) -> Result<Built> {
        let tools = once(&self.tools, || Tools::install(&self.rust, &self.criterions, cache))?;
        let native = once(&self.native, || self.program(tools, Target::Native, cache))?;
        if target.is_native() { Ok(native.clone()) } else { self.program(tools, target, cache) }
    }

    fn program(&self, tools: &Tools, target: Target, cache: &Cache) -> Result<Built> {
        let name = format!("{} ({})", self.name, target.name());
        let rustflags = self.users_flags.with_ours(target);
        let turn = self.mirror.take_turn();
        let made =
            progress::step(&format!("building {name}"), || self.cargo(tools, target, &rustflags, cache));
        drop(turn);
        let (bytes, linked) = made.map_err(|error| {
            let error = self.mirror.in_users_terms(&error);
            if target.is_native() {
                return error.context(format!("cannot build {name}"));
            }
            error.context(format!(
                "{} builds natively, but not for {}; docs/cargo.md shows how to leave out what WASI lacks",
                self.name,
                ProjectRust::WASI
            ))
        })?;
        let is_worker = contains(&bytes, BENCHMARK_MARK.as_bytes());
        match self.recipe.bench {
            Some(_) => ensure!(
                is_worker,
                "{name} has no benchmarks of Criterion (0.3.4 to 0.8) or libtest (#[bench]), which are the kinds that \
                 wasmgap can drive; measure a binary or an example instead"
            ),
            None => ensure!(!is_worker, "{name} runs Criterion; make it a [[bench]] target, and use --bench"),
        }

        let arguments = self.selection.arguments(&self.recipe).join(" ");
        let how = format!("cargo {arguments}, with rustc {}", rustflags.join(" "));
        let mut built =
            compiled::program(&name, &bytes, target, how, &Default::default(), &tools.zig, cache)?;
        if target.is_native() {
            built.relink = Some(relink::of(self.objects(tools).join(LINKS), built.program.sha256.clone()));
        }
        let program = &mut built.program;
        program.tools.insert("rustc".to_owned(), tools.rust.version().to_owned());
        program.notes.extend(self.users_flags.notes(target));
        if !target.is_native() && tools.rust.wasi_sysroot().is_some() {
            program.notes.push(
                "Rust's standard library for WASI was built from source, on Zig's C library with wasi-libc's \
                 allocator. Rustup's target is used instead if you install it."
                    .to_owned(),
            );
        }
        if !linked.is_empty() {
            let libraries = linked.join(", ");
            program
                .notes
                .push(format!("It links libraries of this machine, which Zig did not build: {libraries}."));
        }
        if is_worker && !target.is_native() {
            // A worker times itself, so it needs no timer.
            program.path = timed::stored(&name, "module.wasm", &bytes, cache)?;
            (program.sha256, program.rewrites) = (toolbox::sha256(&bytes), Vec::new());
            program.invocation.grants = self.grants(&bytes);
            program.invocation.common_root = (program.invocation.grants.len() == 1).then(|| ".".into());
            built.instrumented = None;
        }
        Ok(built)
    }

    /// Cargo's target folder.
    fn objects(&self, tools: &Tools) -> PathBuf {
        self.mirror.place.join(format!("target-{}", tools.fingerprint()))
    }

    /// The executable, and the shared libraries that build scripts asked for.
    fn cargo(
        &self,
        tools: &Tools,
        target: Target,
        rustflags: &[String],
        cache: &Cache,
    ) -> Result<(Vec<u8>, Vec<String>)> {
        let arguments = self.selection.arguments(&self.recipe);
        let mut cargo = tools.rust.cargo(&arguments[0], &self.selection.folder)?;
        cargo.args(&arguments[1..]).args(["--locked", "--message-format=json-render-diagnostics"]);
        cargo.args(["--target", tools.triple(target)]);
        let objects = self.objects(tools);
        if target.is_native() {
            cargo.env("WASMGAP_LINKS", objects.join(LINKS));
        }
        cargo.env("CARGO_TARGET_DIR", &objects).env("CARGO_BUILD_BUILD_DIR", &objects);
        let sysroot = tools.rust.wasi_sysroot().filter(|_| !target.is_native());
        let sysroot = Vec::from_iter(sysroot.map(|folder| format!("--sysroot={}", folder.display())));
        cargo.env("CARGO_ENCODED_RUSTFLAGS", [rustflags, &sysroot].concat().join("\x1f"));
        tools.give_to(&mut cargo, target, self.recipe.bench.is_some(), cache)?;
        let messages = ProjectRust::run(cargo, &self.mirror.place.join(format!("{}.log", target.name())))?;

        let (mut executable, mut linked) = (None, Vec::new());
        for message in Message::parse_stream(messages.as_bytes()) {
            match message? {
                Message::CompilerArtifact(made) if self.selection.is(&made.target) => {
                    executable = made.executable.or(executable);
                }
                Message::BuildScriptExecuted(script)
                    if script.out_dir.starts_with(objects.join(tools.triple(target))) =>
                {
                    linked.extend(foreign_libraries(&script).filter(|_| target.is_native()));
                }
                _ => {}
            }
        }
        let executable = executable.context("Cargo made no executable; choose a target that has a `main`")?;
        Ok((fs::read(executable)?, linked))
    }

    /// Under `cargo bench`, a benchmark finds its files from the current folder, or by `env!("CARGO_MANIFEST_DIR")`.
    fn grants(&self, module: &[u8]) -> Vec<Grant> {
        let folder = self.selection.folder.to_string_lossy().into_owned();
        let by_name =
            contains(module, folder.as_bytes()).then(|| Grant { host: folder.clone(), guest: folder });
        [Grant { host: ".".to_owned(), guest: ".".to_owned() }].into_iter().chain(by_name).collect()
    }
}

/// The libraries that a build script links, but did not build.
fn foreign_libraries(script: &BuildScript) -> impl Iterator<Item = String> {
    let names = script.linked_libs.iter().map(|library| library.as_str().trim_start_matches("dylib="));
    let is_own = |name: &str| {
        let mut folders =
            script.linked_paths.iter().map(|path| Path::new(path.as_str().trim_start_matches("native=")));
        name.starts_with("static")
            || folders.any(|folder| {
                folder.starts_with(&script.out_dir) && folder.join(format!("lib{name}.a")).is_file()
            })
    };
    names.filter(move |name| !SYSTEM_LIBRARIES.contains(name) && !is_own(name)).map(str::to_owned)
}

fn once<T>(cell: &OnceLock<Result<T, String>>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    let made = cell.get_or_init(|| make().map_err(|error| format!("{error:#}")));
    made.as_ref().map_err(|error| anyhow!("{error}"))
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}
