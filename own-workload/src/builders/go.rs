//! A Go package, built by one `go` for this machine and for `wasip1`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use harness::{Program, Target, workload::Built};
use run_format::CompilerFlags;
use toolbox::{Cache, progress};
use walkdir::WalkDir;

use super::Buildable;
use crate::{compiled, timed};

const NOTE: &str =
    "Go builds one module, and not wasmgap's variants. It and the native program are built without cgo.";
/// These prevail over the user's variables and `go env -w`. cgo would give native other code than WebAssembly has.
const SETTINGS: [(&str, &str); 4] =
    [("CGO_ENABLED", "0"), ("GOFLAGS", "-trimpath -buildvcs=false"), ("GOAMD64", "v1"), ("GOARM64", "v8.0")];
const OUTSIDE_SETTINGS: [&str; 3] = ["GOARCH", "GOEXPERIMENT", "GOWASM"];

struct Package {
    name: String,
    /// Where `go` runs, and what it is asked to build there.
    folder: PathBuf,
    argument: String,
    flags: CompilerFlags,
}

pub(super) fn open(
    name: Option<&str>,
    typed: &str,
    flags: &CompilerFlags,
    start: &Path,
    notes: &mut Vec<String>,
) -> Result<Buildable> {
    let path = start.join(typed).canonicalize().ok().filter(|path| path.is_dir() || is_go(path));
    let path =
        path.with_context(|| format!("there is no folder or .go file {typed:?}; name a main package"))?;
    let stem = if path.is_dir() { path.file_name() } else { path.file_stem() };
    let name = name.map_or_else(|| stem.unwrap_or_default().to_string_lossy().into_owned(), str::to_owned);
    let (folder, argument, sources) = match path.file_name().filter(|_| !path.is_dir()) {
        Some(file) => (path.with_file_name(""), format!("./{}", file.display()), path.clone()),
        None => {
            let module =
                path.ancestors().find(|folder| folder.join("go.mod").is_file()).with_context(|| {
                    format!(
                        "{typed:?} is in no Go module; run `go mod init` there, or name a single .go file"
                    )
                })?;
            (path.clone(), ".".to_owned(), module.to_owned())
        }
    };
    notes.extend((!notes.iter().any(|note| note == NOTE)).then(|| NOTE.to_owned()));
    let main_file = folder.join(format!("{name}.go"));
    let package = Arc::new(Package { name: name.clone(), folder, argument, flags: flags.clone() });
    let build = Box::new(move |target, cache: &Cache| package.build(target, cache));
    Ok(Buildable {
        settings: compiled::settings(flags),
        ..Buildable::new(name, main_file, hashes(&sources)?, build)
    })
}

/// A Go module has one thread. The native program would use every core, if only to collect garbage.
pub(super) fn keep_to_one_core(native: &mut Program) {
    native.default_environment.push(("GOMAXPROCS".to_owned(), "1".to_owned()));
}

/// Whether Go made this native executable. Its linker puts this mark even in a stripped one.
pub(super) fn made(executable: &[u8]) -> bool {
    const MARK: &[u8] = b"\xff Go buildinf:";
    executable.windows(MARK.len()).any(|bytes| bytes == MARK)
}

fn is_go(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "go")
}

/// Of the module's own sources. A change to anything else still shows in the hash of what is built.
fn hashes(sources: &Path) -> Result<Vec<String>> {
    let entries = WalkDir::new(sources).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    let files = files.filter(|file| is_go(file.path()) || file.file_name() == "go.mod");
    files.map(|file| toolbox::sha256_of_file(file.path())).collect()
}

/// Go's linker takes no object of ours, but can shuffle the functions.
fn in_layout(flags: &[String], layout: u32) -> Vec<String> {
    if layout == 0 {
        return flags.to_vec();
    }
    // The last `-ldflags` that applies replaces the others, so ours is added to each of the user's.
    let ours = format!("-randlayout={layout}");
    let mut all = vec![format!("-ldflags={ours}")];
    let mut is_value = false;
    for flag in flags {
        let name = flag.trim_start_matches('-');
        let is_for_linker = is_value || name.starts_with("ldflags=");
        all.push(if is_for_linker { format!("{flag} {ours}") } else { flag.clone() });
        is_value = name == "ldflags";
    }
    all
}

impl Package {
    fn build(self: &Arc<Self>, target: Target, cache: &Cache) -> Result<Built> {
        let name = format!("{} ({})", self.name, if target.is_native() { "native" } else { "wasip1" });
        let flags = compiled::user_flags(&self.flags, target);
        let built = progress::step(&format!("compiling {name}"), || self.compile(target, &flags, cache))
            .with_context(|| format!("cannot compile {name}"))?;
        ensure!(
            !built.starts_with(b"!<arch>"),
            "{} is not a main package; name the folder of one, such as cmd/NAME",
            self.folder.display()
        );
        let mut made = match target.is_native() {
            true => compiled::native(&name, &built, target, cache)?,
            false => timed::program(&name, &built, target, cache)
                .with_context(|| format!("cannot bench {name}"))?,
        };
        // go.mod may select another toolchain than the one on PATH.
        let mut version = self.go(target, cache)?;
        version.args(["env", "GOVERSION"]);
        let version = toolbox::run(version)?.trim().trim_start_matches("go").to_owned();
        made.program.tools.insert("go".to_owned(), version);
        if target.is_native() {
            keep_to_one_core(&mut made.program);
            let (package, flags) = (Arc::clone(self), flags.clone());
            made.relink = Some(Arc::new(move |layout, cache: &Cache| {
                let mut linker = package.go(target, cache)?;
                linker.args(["tool", "link", "-randlayout=1", "-V"]);
                toolbox::run(linker).context("this Go's linker cannot shuffle functions")?;
                package.compile(target, &in_layout(&flags, layout), cache)
            }));
        }
        made.program.flags = vec![format!("go build -trimpath {}", flags.join(" ")).trim_end().to_owned()];
        Ok(made)
    }

    /// Go's own cache knows what has changed, so it is asked every time. It writes nothing into the project.
    fn compile(&self, target: Target, flags: &[String], cache: &Cache) -> Result<Vec<u8>> {
        let output = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
        let file = output.path().join("program");
        let mut build = self.go(target, cache)?;
        build.arg("build").args(flags).arg("-o").arg(&file).arg(&self.argument);
        toolbox::run(build)?;
        fs::read(file).context("go build made no program; check its flags")
    }

    fn go(&self, target: Target, cache: &Cache) -> Result<Command> {
        let mut go = toolbox::go(cache)?;
        go.current_dir(&self.folder).envs(SETTINGS).env("GOCACHE", cache.scratch("go").join("build"));
        OUTSIDE_SETTINGS.iter().for_each(|name| _ = go.env_remove(name));
        match target.is_native() {
            true => go.env("GOOS", "linux"),
            false => go.env("GOOS", "wasip1").env("GOARCH", "wasm"),
        };
        Ok(go)
    }
}
