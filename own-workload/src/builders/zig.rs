//! One program's C, C++ and assembly files, built with Zig for native and for each variant.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use harness::{
    Target, layout, steps_in_parallel,
    workload::{Built, Recompile, Relink},
};
use run_format::CompilerFlags;
use toolbox::{Cache, Zig, progress};

use super::Buildable;
use crate::compiled::{self, Additions};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Language {
    C,
    Cpp,
    /// For this CPU, so only `native` gets it.
    Assembly,
}

#[derive(Clone)]
struct Sources {
    name: String,
    /// Zig runs in the user's folder, so that `__FILE__` does not depend on where that is.
    folder: PathBuf,
    files: Vec<(String, Language)>,
    flags: CompilerFlags,
}

pub(super) fn open(
    name: Option<&str>,
    sources: &[String],
    flags: &CompilerFlags,
    folder: &Path,
) -> Result<Buildable> {
    let (mut hashes, mut files) = (Vec::new(), Vec::new());
    for typed in sources {
        let file = folder.join(typed);
        ensure!(
            file.is_file(),
            "there is no file {typed:?}; --source takes the C or C++ files of one program"
        );
        let argument = if typed.starts_with(['-', '@']) { format!("./{typed}") } else { typed.clone() };
        files.push((argument, language(typed)?));
        hashes.push(toolbox::sha256_of_file(&file)?);
    }
    let first = files.iter().position(|(_, language)| *language != Language::Assembly);
    let first = folder.join(&sources[first.context("a program needs at least one C or C++ file")?]);
    let name = name
        .map_or_else(|| first.file_stem().unwrap_or_default().to_string_lossy().into_owned(), str::to_owned);
    let sources = Sources { name: name.clone(), folder: folder.to_owned(), files, flags: flags.clone() };
    let build = Box::new(move |target: Target, cache: &Cache| {
        let mut built = sources.build(target, cache)?;
        if target.is_native() {
            built.recompile = Some(sources.clone().recompiler(target));
            built.relink = Some(sources.clone().relinker(target));
        }
        Ok(built)
    });
    Ok(Buildable { settings: compiled::settings(flags), ..Buildable::new(name, first, hashes, build) })
}

fn language(typed: &str) -> Result<Language> {
    Ok(match Path::new(typed).extension().and_then(|extension| extension.to_str()) {
        Some("c") => Language::C,
        Some("cc" | "cpp" | "cxx" | "C") => Language::Cpp,
        Some("S" | "s") => Language::Assembly,
        _ => bail!(
            "{typed:?} is not a .c, .cpp or .S file; give a module with --module, and a folder of headers with -I"
        ),
    })
}

impl Sources {
    /// Zig's own cache knows which headers a file read, so Zig is asked every time.
    fn build(&self, target: Target, cache: &Cache) -> Result<Built> {
        let (zig, name) = (Zig::install(cache)?, format!("{} ({})", self.name, target.name()));
        let compile = || {
            Additions::as_needed(target, &zig, cache, |additions| self.compile(&zig, target, additions, None))
        };
        let own_flag = match target {
            Target::Native => "--native-cflags",
            Target::NativePortable => "--portable-cflags",
            Target::Wasm(_) | Target::Given => "--wasm-cflags",
        };
        let (built, additions) = progress::step(&format!("compiling {name}"), compile)
            .map_err(|error| compiled::with_log(error, cache))
            .with_context(|| {
                format!("cannot compile {name}; -I, -D, --cflags and {own_flag} pass flags to Zig")
            })?;
        let how =
            format!("zig {} {}", self.driver(&additions), self.flags(target, additions.settings()).join(" "));
        compiled::program(&name, &built, target, how, &additions, &zig, cache)
    }

    fn recompiler(self, target: Target) -> Recompile {
        Arc::new(move |more: &[String], cache: &Cache| {
            let mut sources = self.clone();
            sources.flags.all.extend_from_slice(more);
            Ok(sources.build(target, cache)?.program)
        })
    }

    /// Zig's cache still has the objects, so it only links.
    fn relinker(self, target: Target) -> Relink {
        Arc::new(move |layout, cache: &Cache| {
            let padding = layout::padding(layout, cache)?;
            self.compile(&Zig::install(cache)?, target, &Additions::default(), padding.as_deref())
        })
    }

    fn is_cpp(&self) -> bool {
        self.files.iter().any(|(_, language)| *language == Language::Cpp)
    }

    fn driver(&self, additions: &Additions) -> &'static str {
        if self.is_cpp() { additions.cpp_driver() } else { "cc" }
    }

    fn flags(&self, target: Target, added: Vec<String>) -> Vec<String> {
        [compiled::target_flags(target, self.is_cpp()), added, compiled::user_flags(&self.flags, target)]
            .concat()
    }

    fn compile(
        &self,
        zig: &Zig,
        target: Target,
        additions: &Additions,
        padding: Option<&Path>,
    ) -> Result<Vec<u8>> {
        let output = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
        let flags = self.flags(target, additions.flags());
        let files = self.files.iter().filter(|file| file.1 != Language::Assembly || target == Target::Native);
        let files = Vec::from_iter(files.map(|(file, _)| file.as_str()));
        if self.driver(additions) == "c++" {
            self.check(zig, &files, &flags, output.path())?;
        }
        let mut command = zig.command(self.driver(additions), &self.folder);
        command.args(padding).args(files).args(flags).args(&additions.archives);
        command.arg("-o").arg(output.path().join("program"));
        toolbox::run(command)?;
        fs::read(output.path().join("program"))
            .context("it made no program; take -c, -E or -S out of --cflags")
    }

    /// Compiles without linking. `zig c++` would spend minutes on its libc++ before it reported an error here.
    fn check(&self, zig: &Zig, files: &[&str], flags: &[String], output: &Path) -> Result<()> {
        let is_for_linker = |flag: &&String| {
            ["-l", "-L", "-Wl,"].iter().any(|start| flag.starts_with(start))
                || [".a", ".o", ".so"].iter().any(|end| flag.ends_with(end) && !flag.starts_with('-'))
        };
        let results = steps_in_parallel(&Vec::from_iter(files.iter().enumerate()), |(index, file)| {
            let mut command = zig.command("c++", &self.folder);
            command.arg("-c").arg(file).args(flags.iter().filter(|flag| !is_for_linker(flag)));
            command.arg("-o").arg(output.join(format!("{index}.o")));
            toolbox::run(command).map(drop)
        });
        results.into_iter().collect()
    }
}
