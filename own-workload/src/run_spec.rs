//! What a program is given, and what it is expected to print.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use harness::{Folder, workload::RunSpec};
use run_format::ProgramSpec;

use crate::builders::Buildable;

/// Paths in `spec` start from `start`.
pub(crate) fn of(spec: &ProgramSpec, buildable: &Buildable, start: &Path) -> Result<RunSpec> {
    let (inputs, main_file) = (&spec.inputs, &buildable.main_file);
    let mut folders: Vec<Folder> = Vec::new();
    for typed in &inputs.folders {
        let folder = folder(typed, start)?;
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
    if buildable.has_region && !folders.iter().any(|folder| folder.guest == ".") {
        folders.insert(
            0,
            Folder { source: main_file.with_file_name(".").canonicalize()?, guest: ".".to_owned() },
        );
    }
    let expected = |named: &Option<String>, stream| {
        let file = named
            .as_ref()
            .map(|typed| (typed.clone(), start.join(typed)))
            .or_else(|| expected_beside(main_file, stream));
        let read = |(name, file): (String, PathBuf)| {
            fs::read(&file)
                .map(|bytes| (name, bytes))
                .with_context(|| format!("cannot read {}", file.display()))
        };
        file.map(read).transpose()
    };
    Ok(RunSpec {
        arguments: inputs.arguments.clone(),
        environment: inputs.environment.clone(),
        stdin: inputs.stdin.as_deref().map(|typed| stdin(typed, start)).transpose()?,
        folders,
        training_arguments: inputs.training.arguments.clone(),
        training_stdin: inputs.training.stdin.as_deref().map(|typed| stdin(typed, start)).transpose()?,
        expected_stdout: expected(&spec.expected_stdout, "stdout")?,
        expected_stderr: expected(&spec.expected_stderr, "stderr")?,
        timed_region: buildable.times_region,
        exit_status: spec.exit_status.into(),
    })
}

pub(crate) fn folder(typed: &str, start: &Path) -> Result<Folder> {
    // A folder's own name may hold the separator.
    let (host, guest) = match typed.rsplit_once("::") {
        Some(parts) if !start.join(typed).is_dir() => parts,
        _ => (typed, typed),
    };
    let source = start.join(host).canonicalize().ok().filter(|source| source.is_dir() && !host.is_empty());
    let source =
        source.with_context(|| format!("there is no folder {host:?}; --dir takes one that exists"))?;
    let guest: PathBuf = Path::new(guest).components().filter(|part| *part != Component::CurDir).collect();
    let guest = Some(guest.to_string_lossy().into_owned()).filter(|guest| !guest.is_empty());
    Ok(Folder { source, guest: guest.unwrap_or_else(|| ".".to_owned()) })
}

fn stdin(typed: &str, start: &Path) -> Result<PathBuf> {
    let file = start.join(typed).canonicalize().ok();
    let file = file.filter(|file| file.is_file() || file == Path::new("/dev/null"));
    file.with_context(|| {
        format!("{typed:?} is not a file; every run reads --stdin anew, so save the input to one")
    })
}

/// Sightglass's rule: the program's own file, or else its folder's default.
fn expected_beside(program: &Path, stream: &str) -> Option<(String, PathBuf)> {
    let stem = program.file_stem().unwrap_or_default().to_string_lossy();
    let names = [&*stem, "default"].map(|stem| format!("{stem}.{stream}.expected"));
    names.into_iter().map(|name| (name.clone(), program.with_file_name(name))).find(|(_, file)| file.exists())
}
