//! What a program is given, and what it is expected to print.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

use analysis::run::{self, Programs};
use anyhow::{Context, Result, ensure};
use harness::{Case, Folder, Script};

use crate::located;

/// The script of the module or first source file at `program`.
pub(crate) fn of(program: &Path, programs: &Programs) -> Result<Script> {
    let mut folders: Vec<Folder> = Vec::new();
    for typed in &programs.folders {
        let folder = folder(typed, programs)?;
        let namesake = folders.iter().find(|other| other.guest == folder.guest);
        ensure!(
            namesake.is_none_or(|other| other.source == folder.source),
            "two folders are granted as {:?}; give one another name with --dir FOLDER::NAME",
            folder.guest
        );
        if namesake.is_none() {
            folders.push(folder);
        }
    }
    Ok(Script {
        arguments: programs.arguments.clone(),
        environment: programs.environment.clone(),
        stdin: programs.stdin.as_deref().map(|typed| stdin(typed, programs)).transpose()?,
        folders,
        expected_stdout: expected(program, "stdout")?,
        expected_stderr: expected(program, "stderr")?,
        timed_region: false,
    })
}

/// `hashes` are those of the programs' files. The harness adds the granted folders.
pub(crate) fn describe(
    name: String,
    hashes: &[String],
    cases: &[Case],
    programs: &Programs,
) -> Result<run::Workload> {
    let stdin = cases[0].script.stdin.as_deref().map(toolbox::sha256_of_file).transpose()?;
    let inputs = (hashes, stdin, &programs.arguments, &programs.environment, &programs.compiler_flags);
    let scripts = cases.iter().map(|case| &case.script);
    let files =
        scripts.flat_map(|script| [&script.expected_stdout, &script.expected_stderr]).flatten().count();
    let check = match (programs.verify, files) {
        (false, _) => {
            "No output was checked (--no-verify), so a row may have computed something else.".to_owned()
        }
        (true, 0) => "Every run's output and exit status were checked across hosts.".to_owned(),
        (true, _) => format!(
            "Every run's output and exit status were checked across hosts, and against the expected-output files ({files})."
        ),
    };
    Ok(run::Workload {
        name,
        version: String::new(),
        source_sha256: toolbox::sha256(format!("{inputs:?}").as_bytes()),
        notes: vec![check],
    })
}

fn folder(typed: &str, programs: &Programs) -> Result<Folder> {
    // A folder's own name may hold the separator.
    let (host, guest) = match typed.rsplit_once("::") {
        Some(parts) if !located(programs, typed).is_dir() => parts,
        _ => (typed, typed),
    };
    let source =
        located(programs, host).canonicalize().ok().filter(|source| source.is_dir() && !host.is_empty());
    let source =
        source.with_context(|| format!("there is no folder {host:?}; --dir takes one that exists"))?;
    let guest: PathBuf = Path::new(guest).components().filter(|part| *part != Component::CurDir).collect();
    let guest = Some(guest.to_string_lossy().into_owned()).filter(|guest| !guest.is_empty());
    Ok(Folder { source, guest: guest.unwrap_or_else(|| ".".to_owned()) })
}

fn stdin(typed: &str, programs: &Programs) -> Result<PathBuf> {
    let file = located(programs, typed).canonicalize().ok();
    let file = file.filter(|file| file.is_file() || file == Path::new("/dev/null"));
    file.with_context(|| {
        format!("{typed:?} is not a file; every run reads --stdin anew, so save the input to one")
    })
}

/// Sightglass's rule: the program's own file, or else its folder's default.
fn expected(program: &Path, stream: &str) -> Result<Option<(String, Vec<u8>)>> {
    let stem = program.file_stem().unwrap_or_default().to_string_lossy();
    let mut names = [&*stem, "default"].map(|stem| format!("{stem}.{stream}.expected")).into_iter();
    let Some(name) = names.find(|name| program.with_file_name(name).exists()) else { return Ok(None) };
    let file = program.with_file_name(&name);
    Ok(Some((name, fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?)))
}
