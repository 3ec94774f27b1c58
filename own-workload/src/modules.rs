//! Modules as the user gave them, with their native baselines if there are any.

use std::{
    fs,
    path::{Path, PathBuf},
};

use analysis::{
    document::printable,
    run::{self, Programs},
};
use anyhow::{Context, Result, ensure};
use harness::{Case, Folder, Order, Program, Script, Workload};
use toolbox::{Cache, progress};
use walkdir::WalkDir;
use wasm_artifacts::rewrite::timer;

use crate::{located, script, timed};

/// The limit of the JavaScript engines.
const MOST_MODULE_BYTES: u64 = 1 << 30;

pub(crate) struct Modules {
    description: run::Workload,
    cases: Vec<Case>,
    /// By case.
    modules: Vec<Vec<u8>>,
    /// By case, or none.
    natives: Vec<PathBuf>,
}

impl Modules {
    pub(crate) fn open(programs: &Programs) -> Result<Self> {
        let (mut files, mut modules, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for file in all_files(programs)? {
            let shown = file.strip_prefix(&programs.working_folder).unwrap_or(&file).display().to_string();
            let is_named = programs.modules.iter().any(|typed| located(programs, typed) == file);
            match read(&file).with_context(|| format!("cannot bench {shown}")) {
                Ok(module) => {
                    files.push(file);
                    modules.push(module);
                }
                // A folder often holds a library or a component among its commands.
                Err(error) if !is_named => left_out.push(format!("{error:#}")),
                Err(error) => return Err(error),
            }
        }
        ensure!(!files.is_empty(), "{}", left_out.join("\n"));
        let natives = natives(&files, programs)?;
        let mut cases = Vec::new();
        for ((file, module), name) in files.iter().zip(&modules).zip(names(&files)) {
            cases.push(Case { name, script: script(file, module, programs)?, ..Case::default() });
        }
        let hashes: Vec<String> = modules.iter().map(|module| toolbox::sha256(module)).collect();
        let title =
            if let [only] = &cases[..] { only.name.clone() } else { format!("{} modules", cases.len()) };
        let mut description = script::describe(title, &hashes, &cases, programs)?;
        if modules.iter().any(|module| timer::has_region(module).unwrap_or(false)) {
            let note = match natives.is_empty() {
                true => "A module that calls bench.start and bench.end is ranked by the time between them.",
                false => "Whole processes are timed, as a native program has no bench.start and bench.end.",
            };
            description.notes.push(note.to_owned());
        }
        for reason in left_out {
            progress::say(&format!("warning: {}", printable(&reason)));
            description.notes.push(format!("Left out: {reason}."));
        }
        Ok(Self { description, cases, modules, natives })
    }
}

impl Workload for Modules {
    fn describe(&self) -> run::Workload {
        self.description.clone()
    }

    fn cases(&self) -> &[Case] {
        &self.cases
    }

    fn build(&self, order: &Order, cache: &Cache) -> Result<Vec<Program>> {
        let ordered =
            self.cases.iter().enumerate().filter(|(_, case)| order.cases.contains(&case.name.as_str()));
        let programs = ordered.map(|(index, case)| match order.target.is_native() {
            // It stays where it is, as it may find its libraries from there.
            true => Program::new(case.name.clone(), order.target, self.natives[index].clone()),
            false => timed::program(&case.name, &self.modules[index], order.target, cache),
        });
        programs.collect()
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    ensure!(fs::metadata(file)?.len() <= MOST_MODULE_BYTES, "it is larger than 1 GiB");
    let module = fs::read(file)?;
    timed::instrumented(&module).map(|_| module)
}

fn script(file: &Path, module: &[u8], programs: &Programs) -> Result<Script> {
    let mut script = script::of(file, programs)?;
    if timer::has_region(module)? {
        script.timed_region = programs.natives.is_empty();
        if !script.folders.iter().any(|folder| folder.guest == ".") {
            let source = file.with_file_name(".").canonicalize()?;
            script.folders.insert(0, Folder { source, guest: ".".to_owned() });
        }
    }
    Ok(script)
}

/// Each module once, with those of a folder and its subfolders in order of name.
fn all_files(programs: &Programs) -> Result<Vec<PathBuf>> {
    let mut files: Vec<PathBuf> = Vec::new();
    for typed in &programs.modules {
        let path = located(programs, typed);
        ensure!(path.exists(), "there is no {typed:?}; --module takes .wasm files, or folders of them");
        let mut found = Vec::new();
        for entry in WalkDir::new(&path).sort_by_file_name() {
            let entry = entry.with_context(|| format!("cannot read {typed}"))?;
            let is_wanted =
                entry.depth() == 0 || entry.path().extension().is_some_and(|extension| extension == "wasm");
            found.extend(
                (is_wanted && entry.path().is_file()).then(|| entry.path().components().collect::<PathBuf>()),
            );
        }
        ensure!(
            !found.is_empty(),
            "{typed:?} holds no .wasm file; --module takes such files, or folders of them"
        );
        found.retain(|file| !files.contains(file));
        files.extend(found);
    }
    Ok(files)
}

/// A file's stem, after as many of its folders as tell it from the others.
fn names(files: &[PathBuf]) -> Vec<String> {
    let tail = |file: &Path, parts: usize| {
        let whole = file.to_string_lossy();
        let all: Vec<&str> = whole.strip_suffix(".wasm").unwrap_or(&whole).split('/').collect();
        all[all.len().saturating_sub(parts)..].join("/")
    };
    let name = |file: &PathBuf| {
        let is_own = |&parts: &usize| {
            files.iter().all(|other| other == file || tail(other, parts) != tail(file, parts))
        };
        (1..=file.components().count())
            .find(is_own)
            .map_or_else(|| file.display().to_string(), |parts| tail(file, parts))
    };
    files.iter().map(name).collect()
}

fn natives(modules: &[PathBuf], programs: &Programs) -> Result<Vec<PathBuf>> {
    let mut natives: Vec<PathBuf> = programs.natives.iter().map(|typed| located(programs, typed)).collect();
    if let [folder] = &natives[..]
        && folder.is_dir()
    {
        natives = modules.iter().map(|module| folder.join(module.file_stem().unwrap_or_default())).collect();
    }
    ensure!(
        natives.is_empty() || natives.len() == modules.len(),
        "--native needs one program for each of the {} modules, in their order, or a folder of programs named as they are",
        modules.len()
    );
    for (index, native) in natives.iter().enumerate() {
        ensure!(
            which::which(native).is_ok(),
            "{} is not an executable file; give --native the path of one",
            native.display()
        );
        ensure!(
            !natives[..index].contains(native),
            "{} is the baseline of two modules; give each its own",
            native.display()
        );
    }
    Ok(natives)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_as_short_as_stays_unique() {
        let files =
            ["/s/bz2/benchmark.wasm", "/s/regex/benchmark.wasm", "/s/a/v1.2.wasm", "/s/x", "/s/x.wasm"];
        assert_eq!(
            names(&files.map(PathBuf::from)),
            ["bz2/benchmark", "regex/benchmark", "v1.2", "/s/x", "/s/x.wasm"]
        );
    }
}
