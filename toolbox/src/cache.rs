//! Folders that are filled once, and are either whole or absent.
//!
//! Each attempt at an entry gets a folder of its own, and a symlink named `ready` points at the one
//! that finished. Nothing is renamed, because conda packages hold their own path; nothing is
//! shared, because a killed attempt's installer may still be writing.

use std::{
    env,
    fs::{self, File, TryLockError},
    os::unix::fs::symlink,
    path::{self, Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result};

use crate::{
    Key,
    full_disk::{self, Work},
    progress,
};

pub(crate) const READY: &str = "ready";
pub(crate) const LOCK: &str = "lock";
/// All that wasmgap puts under `scratch/`.
pub(crate) const SCRATCH: [&str; 8] = ["cargo", "conda", "go", "npm", "projects", "stages", "wasmer", "zig"];
const ATTEMPT: &str = "files-";

/// The folder that holds installed tools and finished builds.
#[derive(Debug, Clone)]
pub struct Cache {
    root: PathBuf,
    /// A shared lock on the root, from the first use on, which keeps `clean` away.
    in_use: Arc<OnceLock<File>>,
}

impl Cache {
    /// The cache that `WASMGAP_CACHE` names, or else the one in the user's cache folder.
    pub fn from_env() -> Result<Self> {
        match env::var_os("WASMGAP_CACHE").filter(|folder| !folder.is_empty()) {
            Some(folder) => Self::at(Path::new(&folder)),
            None => Self::at(
                &dirs::cache_dir()
                    .context("this user has no cache folder; set WASMGAP_CACHE to a folder to use")?
                    .join("wasmgap"),
            ),
        }
    }

    /// The cache in `root`, which is created on first use.
    pub fn at(root: &Path) -> Result<Self> {
        Ok(Self { root: path::absolute(root)?, in_use: Arc::default() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Fails, with the remedy, if nothing could be installed here.
    pub fn check_writable(&self) -> Result<()> {
        let existing = self.root.ancestors().find(|folder| folder.exists()).unwrap_or(&self.root);
        tempfile::tempfile_in(existing).map(drop).with_context(|| unwritable(&self.root))
    }

    /// The folder that `make` filled for these inputs. `make` runs only if there is none yet.
    pub fn build(
        &self,
        what: &str,
        purpose: &str,
        inputs: &Key,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        self.mark_in_use();
        let entry = self.entry("builds", &format!("{what}-{}", &inputs.hex()[..20]));
        self.fill(&entry, Work::Build, &format!("building {what} for {purpose}"), make)
    }

    pub(crate) fn tool(
        &self,
        name: &str,
        doing: &str,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        self.mark_in_use();
        self.fill(&self.entry("tools", name), Work::Install, doing, make)
    }

    pub(crate) fn installed_tool(&self, name: &str) -> Option<PathBuf> {
        finished(&self.entry("tools", name))
    }

    /// A folder of small files that outlive the entries, such as checksums.
    pub fn notes(&self, topic: &str) -> PathBuf {
        self.root.join("notes").join(topic)
    }

    /// Replaces a file in one of the folders of [`Self::notes`], whole or not at all.
    pub fn write_note(&self, file: &Path, contents: &[u8]) -> Result<()> {
        let folder = file.parent().unwrap_or(&self.root);
        let write = || {
            fs::create_dir_all(folder)?;
            let draft = tempfile::NamedTempFile::new_in(folder)?;
            fs::write(&draft, contents)?;
            anyhow::Ok(draft.persist(file).map(drop)?)
        };
        write().with_context(|| unwritable(folder))
    }

    /// A folder that the cache neither locks nor checks. `user`, such as a tool with a cache of its own, must keep it
    /// consistent.
    pub fn scratch(&self, user: &str) -> PathBuf {
        debug_assert!(SCRATCH.contains(&user), "`cache clean` would not know {user}");
        self.root.join("scratch").join(user)
    }

    /// A folder that cannot be made or locked is reported when it is written to, if it ever is.
    fn mark_in_use(&self) {
        if self.in_use.get().is_none()
            && let Ok(root) = fs::create_dir_all(&self.root).and_then(|()| File::open(&self.root))
            && root.lock_shared().is_ok()
        {
            let _ = self.in_use.set(root);
        }
    }

    fn fill(
        &self,
        entry: &Path,
        work: Work,
        doing: &str,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        if let Some(folder) = finished(entry) {
            return Ok(folder);
        }
        let unwritable = || unwritable(entry);
        let _lock = lock(entry, doing).with_context(unwritable)?;
        if let Some(folder) = finished(entry) {
            return Ok(folder);
        }
        remove_leftovers(entry);
        let attempt = tempfile::Builder::new().prefix(ATTEMPT).tempdir_in(entry).with_context(unwritable)?;
        progress::step(doing, || make(attempt.path()))
            .map_err(|error| full_disk::explain(error, work, doing, &self.root))?;
        let folder = attempt.keep();
        symlink(folder.strip_prefix(entry)?, entry.join(READY)).with_context(unwritable)?;
        Ok(folder)
    }

    fn entry(&self, kind: &str, name: &str) -> PathBuf {
        let is_plain = |character: char| character.is_ascii_alphanumeric() || "._".contains(character);
        self.root.join(kind).join(name.replace(|character| !is_plain(character), "-"))
    }
}

fn finished(entry: &Path) -> Option<PathBuf> {
    let folder = entry.join(fs::read_link(entry.join(READY)).ok()?);
    folder.is_dir().then_some(folder)
}

fn unwritable(folder: &Path) -> String {
    format!("cannot write to {}; free some space, or set WASMGAP_CACHE to another folder", folder.display())
}

fn lock(entry: &Path, doing: &str) -> Result<File> {
    fs::create_dir_all(entry)?;
    let file = File::create(entry.join(LOCK))?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            progress::step(&format!("waiting for another job that is {doing}"), || file.lock())?;
        }
        Err(TryLockError::Error(error)) => return Err(error.into()),
    }
    Ok(file)
}

/// Leftovers only waste space, so a failure to remove one stops nothing.
fn remove_leftovers(entry: &Path) {
    let _ = fs::remove_file(entry.join(READY));
    for child in fs::read_dir(entry).into_iter().flatten().flatten() {
        if child.file_name().to_string_lossy().starts_with(ATTEMPT) {
            let _ = fs::remove_dir_all(child.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{
        sync::atomic::{AtomicUsize, Ordering},
        thread,
        time::Duration,
    };

    use anyhow::bail;

    use super::*;

    fn write_whole(folder: &Path) -> Result<()> {
        Ok(fs::write(folder.join("file"), "whole")?)
    }

    #[test]
    fn a_failed_attempt_leaves_no_entry() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(root.path()).unwrap();
        let failed = cache.tool("tool", "installing", |folder| {
            fs::write(folder.join("half"), "")?;
            bail!("no network")
        });
        assert!(format!("{:#}", failed.unwrap_err()).contains("no network"));
        assert_eq!(cache.installed_tool("tool"), None);
        assert!(!cache.tool("tool", "installing", write_whole).unwrap().join("half").exists());
    }

    #[test]
    fn a_killed_attempt_is_ignored_and_cleared() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(root.path()).unwrap();
        let killed = root.path().join("tools/tool/files-killed");
        fs::create_dir_all(&killed).unwrap();
        assert_eq!(cache.installed_tool("tool"), None);
        assert!(cache.tool("tool", "installing", write_whole).unwrap().join("file").exists());
        assert!(!killed.exists());
    }

    #[test]
    fn an_entry_whose_files_were_deleted_is_made_again() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(root.path()).unwrap();
        fs::remove_dir_all(cache.tool("tool", "installing", write_whole).unwrap()).unwrap();
        assert!(cache.tool("tool", "installing", write_whole).unwrap().join("file").exists());
    }

    #[test]
    fn jobs_that_start_together_install_once() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(root.path()).unwrap();
        let installs = AtomicUsize::new(0);
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let folder = cache.tool("tool", "installing", |folder| {
                        installs.fetch_add(1, Ordering::SeqCst);
                        thread::sleep(Duration::from_millis(50));
                        write_whole(folder)
                    });
                    assert_eq!(fs::read(folder.unwrap().join("file")).unwrap(), b"whole");
                });
            }
        });
        assert_eq!(installs.into_inner(), 1);
    }

    #[test]
    fn builds_differ_by_their_inputs() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(root.path()).unwrap();
        let build =
            |inputs: [&str; 2]| cache.build("x", "a test", &Key::default().all(inputs), write_whole).unwrap();
        assert_eq!(build(["ab", "c"]), build(["ab", "c"]));
        assert_ne!(build(["ab", "c"]), build(["a", "bc"]));
    }
}
