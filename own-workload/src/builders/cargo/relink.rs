//! Repeating the link of a native executable, from what `guest/link.sh` kept of it. Neither Cargo nor rustc runs, and
//! nothing is written to the mirror.

use std::{
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use anyhow::{Result, bail};
use harness::{layout, workload::Relink};
use toolbox::Cache;

/// `links` has a folder for each executable that was linked. The one with this hash is meant.
pub(super) fn of(links: PathBuf, sha256: String) -> Relink {
    Arc::new(move |layout, cache: &Cache| {
        let records = fs::read_dir(&links).into_iter().flatten().flatten();
        for record in records.map(|entry| entry.path()) {
            if toolbox::sha256_of_file(&record.join("program")).is_ok_and(|found| found == sha256) {
                return link(&record, layout::padding(layout, cache)?.as_deref());
            }
        }
        bail!("its link was not recorded")
    })
}

fn link(record: &Path, mut padding: Option<&Path>) -> Result<Vec<u8>> {
    let text = fs::read(record.join("command"))?;
    let words = text.strip_suffix(b"\0").unwrap_or(&text).split(|&byte| byte == 0);
    let words = Vec::from_iter(words.map(OsStr::from_bytes));
    let [folder, path, linker, arguments @ ..] = &words[..] else {
        bail!("the record of its link is damaged")
    };
    let output = tempfile::tempdir()?;
    let executable = output.path().join("program");
    let mut command = Command::new(linker);
    command.current_dir(folder).env("PATH", path);
    let mut is_output = false;
    for argument in arguments {
        if argument.as_bytes().ends_with(b".o") {
            command.args(padding.take());
        }
        command.arg(if is_output { executable.as_os_str() } else { argument });
        is_output = *argument == "-o";
    }
    toolbox::run(command)?;
    Ok(fs::read(executable)?)
}
