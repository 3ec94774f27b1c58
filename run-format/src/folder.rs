//! Where runs are kept.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::files::MANIFEST_FILE;

const RUNS_FOLDER: &str = "wasmgap-runs";

/// The folder that a user's RUN names: `latest` is the newest run under `./wasmgap-runs`.
pub fn locate(name: &Path) -> Result<PathBuf> {
    if name.as_os_str() != "latest" {
        return Ok(name.to_owned());
    }
    let folders = fs::read_dir(RUNS_FOLDER).into_iter().flatten().flatten().map(|entry| entry.path());
    let newest = folders.filter_map(|folder| Some((age(&folder)?, folder))).max();
    newest.map(|(_, folder)| folder).with_context(|| {
        format!("`latest` names no run: ./{RUNS_FOLDER} holds none; run `bench` first, or name a folder")
    })
}

/// Creates an empty folder under `./wasmgap-runs`, named for the time in UTC.
pub fn new_folder() -> Result<PathBuf> {
    new_folder_in(Path::new(RUNS_FOLDER))
        .with_context(|| format!("cannot create a run under ./{RUNS_FOLDER}; name a folder with `--out`"))
}

fn new_folder_in(parent: &Path) -> std::io::Result<PathBuf> {
    if !parent.exists() {
        fs::create_dir_all(parent)?;
        // Runs are often made inside a project, whose `git status` should stay clean.
        fs::write(parent.join(".gitignore"), "*\n")?;
    }
    // CI artifact stores refuse a colon in a name.
    let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "-");
    let mut folder = parent.join(&time);
    let mut attempt = 1;
    loop {
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                attempt += 1;
                folder = parent.join(format!("{time}-{attempt}"));
            }
            result => return result.map(|()| folder),
        }
    }
}

/// When the run began, and to break a tie, when its manifest was written. A run that this release
/// cannot read still has an age, or `latest` would quietly name an older one.
fn age(folder: &Path) -> Option<(SystemTime, SystemTime)> {
    #[derive(Deserialize)]
    struct Dated {
        created: String,
    }

    let path = folder.join(MANIFEST_FILE);
    let written = fs::metadata(&path).ok()?.modified().ok()?;
    let dated = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Dated>(&bytes).ok());
    let created = dated.and_then(|dated| humantime::parse_rfc3339(&dated.created).ok());
    Some((created.unwrap_or(written), written))
}

#[cfg(test)]
mod tests {
    use std::{collections::HashSet, thread};

    use super::*;

    #[test]
    fn runs_that_start_at_once_get_folders_of_their_own() {
        let parent = tempfile::tempdir().unwrap();
        let folders: HashSet<PathBuf> = thread::scope(|scope| {
            let threads: Vec<_> = (0..8).map(|_| scope.spawn(|| new_folder_in(parent.path()))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap().unwrap()).collect()
        });
        assert_eq!(folders.len(), 8);
        assert!(folders.iter().all(|folder| folder.is_dir()));
    }
}
