//! A project with a build of its own, such as make or CMake, run once for each target in a copy of its folder.

mod project;
mod toolchain;

use std::{
    fs::{self, File},
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use harness::{Launch, Target, layout, workload::Built};
use run_format::CompilerFlags;
use toolbox::{Cache, Zig, progress};

use super::Buildable;
use crate::compiled::{self, Additions};
use project::Project;
use toolchain::Toolchain;

struct Command {
    name: String,
    project: Project,
    line: String,
    output: String,
    flags: CompilerFlags,
}

pub(super) fn open(
    name: Option<&str>,
    folder: &Path,
    line: &str,
    output: &str,
    flags: &CompilerFlags,
) -> Result<Buildable> {
    ensure!(
        Path::new(output).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)),
        "the output {output:?} must lie within the project's folder, as the build runs in a copy of that"
    );
    let (name, project) = (name.unwrap_or(output).to_owned(), Project::list(folder, Path::new(output))?);
    let (hashes, main_file) = (vec![project.sha256()?], folder.join(format!("{name}.c")));
    let settings = [vec![line.to_owned(), output.to_owned()], compiled::settings(flags)].concat();
    let command = Arc::new(Command {
        name: name.clone(),
        project,
        line: line.to_owned(),
        output: output.to_owned(),
        flags: flags.clone(),
    });
    let build = Box::new(move |target, cache: &Cache| command.build(target, cache));
    Ok(Buildable { settings, ..Buildable::new(name, main_file, hashes, build) })
}

impl Command {
    /// The command could read any file, so it runs every time. Zig's own cache makes that quick.
    fn build(self: &Arc<Self>, target: Target, cache: &Cache) -> Result<Built> {
        let (zig, name) = (Zig::install(cache)?, format!("{} ({})", self.name, target.name()));
        let (place, _in_use) = self.locked_place(&name, cache)?;
        let run = |additions: &Additions| self.run(&zig, target, additions, None, &place);
        let build = || Additions::as_needed(target, &zig, cache, run);
        let (built, additions) = progress::step(&format!("building {name}"), build)
            .map_err(|error| compiled::with_log(error, cache))
            .with_context(|| {
                format!("cannot build {name}; the copy that it ran in is {}", place.join("project").display())
            })?;
        let flags = [
            compiled::target_flags(target, false),
            additions.settings(),
            compiled::user_flags(&self.flags, target),
        ]
        .concat();
        let how = format!("`{}` with zig cc {}", self.line, flags.join(" "));
        let mut built = compiled::program(&name, &built, target, how, &additions, &zig, cache)?;
        if target.is_native() {
            let command = Arc::clone(self);
            built.relink = Some(Arc::new(move |layout, cache: &Cache| {
                let (place, _in_use) = command.locked_place(&name, cache)?;
                command.run(&zig, target, &additions, layout::padding(layout, cache)?.as_deref(), &place)
            }));
        }
        Ok(built)
    }

    /// The same path every time, or the program would differ in its `__FILE__`, and Zig's cache would miss.
    fn locked_place(&self, name: &str, cache: &Cache) -> Result<(PathBuf, File)> {
        let key = toolbox::sha256(format!("{:?}", (self.project.folder(), name)).as_bytes());
        let place = cache.scratch("projects").join(&key[..16]);
        fs::create_dir_all(&place)
            .context("cannot write to the cache; free some space, or move WASMGAP_CACHE")?;
        let in_use = File::create(place.join("lock"))?;
        in_use.lock()?;
        Ok((place, in_use))
    }

    fn run(
        &self,
        zig: &Zig,
        target: Target,
        additions: &Additions,
        padding: Option<&Path>,
        place: &Path,
    ) -> Result<Vec<u8>> {
        let (copy, tools) = (place.join("project"), place.join("tools"));
        [&copy, &tools].into_iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)?;
        self.project.copy_to(&copy)?;
        let toolchain = Toolchain::write(&tools, zig, target, &self.flags, additions, padding)?;
        let mut shell = toolchain.with_variables(Launch::new("/bin/sh").args(["-ec", &self.line]))?.command();
        shell.current_dir(&copy);
        toolbox::run(shell)?;
        // Otherwise native would be another compiler's work, under our compiler's name.
        ensure!(
            toolchain.was_used(),
            "the command never ran $CC or $CXX; have it compile with those, as in `./configure CC=\"$CC\"`"
        );
        let built = fs::read(copy.join(&self.output))
            .with_context(|| format!("the command made no file {:?}; correct `output`", self.output))?;
        ensure!(
            !target.is_native() || built.starts_with(b"\x7fELF"),
            "{:?} is not a native executable; if it is a wrapper script, give `output` the program that it starts",
            self.output
        );
        fs::remove_dir_all(&copy)?;
        Ok(built)
    }
}
