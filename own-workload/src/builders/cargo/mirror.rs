//! A copy of a workspace in the cache, so that neither Cargo nor a build script writes to the user's tree.
//!
//! The copy lies at its own path within a mirror of the file system, and every folder above it has links to what the
//! real one holds. So `../shared` and a parent's `.cargo/config.toml` are found as they are in the real tree.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    fs::{self, File},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result, anyhow, ensure};
use toolbox::{Cache, progress};
use walkdir::WalkDir;

const LEFT_OUT: [&str; 4] = [".git", ".hg", "wasmgap-runs", "wasmgap.toml"];
/// One of these marks a folder as a cache, such as Cargo's `target`, or as a stored run.
const MARKERS: [&str; 3] = ["CACHEDIR.TAG", ".rustc_info.json", "samples.jsonl"];
const MOST_BYTES: u64 = 2 << 30;

/// Programs of one workspace share its mirror, which stays locked against other jobs until we exit.
static OPEN: Mutex<BTreeMap<PathBuf, Arc<Mirror>>> = Mutex::new(BTreeMap::new());

pub(super) struct Mirror {
    /// Holds the mirror, and all that is built from it.
    pub(super) place: PathBuf,
    root: PathBuf,
    /// The hash of each file that was copied, by its path in the mirror.
    files: BTreeMap<PathBuf, String>,
    cache_root: PathBuf,
    in_use: Mutex<File>,
}

impl Mirror {
    /// Brings the mirror up to date, with the files of `source` at the path `home`.
    pub(super) fn of(source: &Path, home: &Path, cache: &Cache) -> Result<Arc<Self>> {
        // All earlier commits share one place, so that their dependencies are compiled once.
        let key = toolbox::sha256(format!("{:?}", (home, source == home)).as_bytes());
        let place = cache.scratch("cargo").join(format!("project-{}", &key[..16]));
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(mirror) = open.get(&place) {
            return Ok(Arc::clone(mirror));
        }
        fs::create_dir_all(&place)
            .context("cannot write to the cache; free some space, or move WASMGAP_CACHE")?;
        let lock = File::create(place.join("lock"))?;
        if lock.try_lock().is_err() {
            progress::step("waiting for another job that measures this project", || lock.lock())?;
        }
        let real_place = place.canonicalize()?;
        let mut mirror = Self {
            root: real_place.join("root"),
            place: real_place,
            files: BTreeMap::new(),
            cache_root: cache.root().canonicalize()?,
            in_use: Mutex::new(lock),
        };
        mirror.link_above(home)?;
        mirror.copy(source, home).with_context(|| format!("cannot copy {}", home.display()))?;
        Ok(Arc::clone(open.entry(place).or_insert(Arc::new(mirror))))
    }

    pub(super) fn inside(&self, real: &Path) -> PathBuf {
        self.root.join(real.strip_prefix("/").unwrap_or(real))
    }

    pub(super) fn outside(&self, mirrored: &Path) -> PathBuf {
        Path::new("/").join(mirrored.strip_prefix(&self.root).unwrap_or(mirrored))
    }

    /// The error with the user's own paths, which are the files to correct.
    pub(super) fn in_users_terms(&self, error: &anyhow::Error) -> anyhow::Error {
        anyhow!(format!("{error:#}").replace(&*self.root.to_string_lossy(), ""))
    }

    /// Whether the file came from the user, and not from an earlier call of Cargo.
    pub(super) fn had(&self, mirrored: &Path) -> bool {
        self.files.contains_key(mirrored)
    }

    /// Keeps our other builds out, since Cargo gives the programs of all variants one path.
    pub(super) fn take_turn(&self) -> MutexGuard<'_, File> {
        self.in_use.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Of the user's files in a folder, whether that was copied or only linked.
    pub(super) fn sha256_of(&self, folder: &Path) -> Result<String> {
        let copied =
            self.files.iter().filter_map(|(file, hash)| Some((file.strip_prefix(folder).ok()?, hash)));
        let mut listing: String = copied.map(|(file, hash)| format!("{file:?} {hash}\n")).collect();
        if listing.is_empty() {
            for file in self.list(folder)?.into_iter().filter(|file| folder.join(file).is_file()) {
                listing += &format!("{file:?} {}\n", toolbox::sha256_of_file(&folder.join(&file))?);
            }
        }
        Ok(toolbox::sha256(listing.as_bytes()))
    }

    fn link_above(&self, home: &Path) -> Result<()> {
        // Cargo reads its home's configuration anyway, and would join its lists to themselves.
        let cargo_home =
            env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
        fs::create_dir_all(self.inside(home))?;
        for folder in home.ancestors().skip(1) {
            for old in fs::read_dir(self.inside(folder))?.flatten().filter(|old| old.path().is_symlink()) {
                fs::remove_file(old.path())?;
            }
            for real in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
                if !home.starts_with(&real) && !is_left_out(&real) && Some(&real) != cargo_home.as_ref() {
                    symlink(&real, self.inside(&real))?;
                }
            }
        }
        Ok(())
    }

    /// Cargo goes by the times of files. So a file is written only if it differs, and then gets the present time.
    fn copy(&mut self, source: &Path, home: &Path) -> Result<()> {
        let (copy, entries) = (self.inside(home), self.list(source)?);
        for old in WalkDir::new(&copy).min_depth(1).contents_first(true) {
            let old = old?;
            let (path, kind) = (old.path().strip_prefix(&copy)?, old.path().symlink_metadata()?.file_type());
            let is_same_kind =
                || source.join(path).symlink_metadata().is_ok_and(|new| new.file_type() == kind);
            if kind.is_symlink() || !entries.contains(path) || !is_same_kind() {
                if kind.is_dir() { fs::remove_dir_all(old.path())? } else { fs::remove_file(old.path())? }
            }
        }
        for entry in &entries {
            let (from, to) = (source.join(entry), copy.join(entry));
            let hash = from.is_file().then(|| toolbox::sha256_of_file(&from)).transpose()?;
            if from.is_symlink() {
                let target = fs::read_link(&from)?;
                symlink(if target.starts_with(home) { self.inside(&target) } else { target }, &to)?;
            } else if from.is_dir() {
                fs::create_dir_all(&to)?;
            } else if hash.is_some() {
                if toolbox::sha256_of_file(&to).ok() != hash {
                    // The old copy may be read-only.
                    let _ = fs::remove_file(&to);
                    fs::copy(&from, &to)?;
                }
                fs::set_permissions(&to, from.metadata()?.permissions())?;
            }
            self.files.extend(hash.map(|hash| (to, hash)));
        }
        Ok(())
    }

    /// Paths from `folder`, each after its parent.
    fn list(&self, folder: &Path) -> Result<BTreeSet<PathBuf>> {
        let is_product =
            |path: &Path| path == self.cache_root || MARKERS.iter().any(|marker| path.join(marker).is_file());
        let walk = WalkDir::new(folder).min_depth(1).into_iter();
        let (mut entries, mut bytes) = (BTreeSet::new(), 0);
        for entry in walk.filter_entry(|entry| !is_left_out(entry.path()) && !is_product(entry.path())) {
            let entry = entry?;
            bytes += entry.path().symlink_metadata()?.len();
            ensure!(
                bytes <= MOST_BYTES,
                "it holds more than 2 GiB; put a file CACHEDIR.TAG in folders to leave out"
            );
            entries.insert(entry.path().strip_prefix(folder)?.to_owned());
        }
        Ok(entries)
    }
}

fn is_left_out(path: &Path) -> bool {
    LEFT_OUT.iter().any(|name| path.ends_with(name))
}
