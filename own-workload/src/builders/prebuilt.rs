//! Modules as the user gave them, with their native baselines if there are any.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use harness::{Program, Target, workload::Built};
use toolbox::{Cache, progress};
use walkdir::WalkDir;
use wasm_artifacts::rewrite::{driver, timer};

use super::{Buildable, go};
use crate::timed;

/// The limit of the JavaScript engines.
const MOST_MODULE_BYTES: u64 = 1 << 30;

pub(super) fn open(
    typed: &[String],
    typed_natives: &[String],
    start: &Path,
    notes: &mut Vec<String>,
) -> Result<Vec<Buildable>> {
    let (mut files, mut modules, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    for file in all_files(typed, start)? {
        let shown = file.strip_prefix(start).unwrap_or(&file).display().to_string();
        let is_named = typed.iter().any(|typed| start.join(typed) == file);
        match read(&file, is_named).with_context(|| format!("cannot bench {shown}")) {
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
    let mut natives = natives(&files, typed_natives, start)?.into_iter();
    let mut found = Vec::new();
    for ((name, file), module) in names(&files).into_iter().zip(files).zip(modules) {
        found.push(buildable(name, file, module, natives.next())?);
    }
    if found.iter().any(|buildable| buildable.has_region) {
        let note = match typed_natives.is_empty() {
            true => "A module that calls bench.start and bench.end is ranked by the time between them.",
            false => "Whole processes are timed, as a native program has no bench.start and bench.end.",
        };
        notes.push(note.to_owned());
    }
    for reason in left_out {
        progress::say(&format!("warning: {}", reason.replace(char::is_control, " ")));
        notes.push(format!("Left out: {reason}."));
    }
    Ok(found)
}

fn buildable(name: String, file: PathBuf, module: Vec<u8>, native: Option<PathBuf>) -> Result<Buildable> {
    let (hashes, has_region) = (vec![toolbox::sha256(&module)], timer::has_region(&module)?);
    let (times_region, own_name) = (has_region && native.is_none(), name.clone());
    let build = move |target: Target, cache: &Cache| {
        let Some(native) = native.clone().filter(|_| target.is_native()) else {
            return timed::program(&own_name, &module, target, cache);
        };
        // It stays where it is, as it may find its libraries from there.
        let mut program = Program::new(own_name.clone(), target, native)?;
        if go::made(&fs::read(&program.path)?) {
            go::keep_to_one_core(&mut program);
        }
        Ok(Built::from(program))
    };
    Ok(Buildable { has_region, times_region, ..Buildable::new(name, file, hashes, Box::new(build)) })
}

fn read(file: &Path, is_named: bool) -> Result<Vec<u8>> {
    ensure!(fs::metadata(file)?.len() <= MOST_MODULE_BYTES, "it is larger than 1 GiB");
    let module = fs::read(file)?;
    if is_named && let Some(exports) = driver::library_exports(&module) {
        bail!(
            "the module exports no `_start`, so it is a library or a reactor; name the calls to time, as in \
             --invoke 'f(1, 2)'. {exports}"
        );
    }
    timed::instrumented(&module).map(|_| module)
}

/// Each module once, with those of a folder and its subfolders in order of name.
fn all_files(modules: &[String], start: &Path) -> Result<Vec<PathBuf>> {
    let mut files: Vec<PathBuf> = Vec::new();
    for typed in modules {
        let path = start.join(typed);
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

fn natives(modules: &[PathBuf], typed: &[String], start: &Path) -> Result<Vec<PathBuf>> {
    let mut natives: Vec<PathBuf> = typed.iter().map(|typed| start.join(typed)).collect();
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
