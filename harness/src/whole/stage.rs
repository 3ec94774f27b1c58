//! The scratch folders in which programs run, so that none touches the user's own.
//!
//! A stage mirrors the file system: the program works in the mirror of the user's folder, and each
//! granted folder's copy lies where its name leads from there. So a native program finds by plain
//! paths what a guest finds through its grants.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Component, Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result};
use tempfile::TempDir;
use toolbox::Cache;

use super::{
    captured::{Span, Store},
    files::Change,
};
use crate::{
    Folder, Grant, Invocation,
    os::copy::{self, Entry, Kind, symlink},
    workload::{Case, RunSpec},
};

const LOCK: &str = "lock";
/// The time of every folder in a fresh copy, so that a file made in one shows, however coarse the clock.
const UNTOUCHED: SystemTime = SystemTime::UNIX_EPOCH;

/// A stage for each case. Cases that are granted the same folders share one.
pub(crate) struct Stages {
    scratch: TempDir,
    _in_use: File,
    pub(super) store: Store,
    stages: Vec<Stage>,
    by_case: Vec<usize>,
    user_folder: PathBuf,
    /// What a reader must know about the copies.
    pub(crate) notes: Vec<String>,
}

pub(crate) struct Stage {
    folders: Vec<Folder>,
    /// The mirror as it was made, and the one that programs get.
    original: PathBuf,
    root: PathBuf,
    listing: Vec<Entry>,
    working_folder: PathBuf,
    grants: Vec<Grant>,
    mounts: Vec<(PathBuf, PathBuf)>,
}

impl Stages {
    pub(crate) fn new(cases: &[Case], user_folder: &Path, cache: &Cache) -> Result<Self> {
        let parent = cache.scratch("stages");
        let unwritable =
            || format!("cannot write to {}; free some space, or move WASMGAP_CACHE", parent.display());
        let (scratch, in_use) = claim(&parent).with_context(unwritable)?;
        let (mut stages, mut by_case, mut notes) = (Vec::<Stage>::new(), Vec::new(), Vec::new());
        for case in cases {
            let folders = &case.run.folders;
            let known = stages.iter().position(|stage| stage.folders == *folders);
            by_case.push(known.unwrap_or(stages.len()));
            if known.is_none() {
                let place = scratch.path().join(stages.len().to_string());
                stages.push(Stage::new(&place, folders, user_folder, cache, &mut notes)?);
            }
        }
        let store = Store::new(scratch.path());
        Ok(Self {
            scratch,
            _in_use: in_use,
            store,
            stages,
            by_case,
            user_folder: user_folder.to_owned(),
            notes,
        })
    }

    pub(crate) fn of(&self, case: usize) -> &Stage {
        &self.stages[self.by_case[case]]
    }

    /// Go takes `PWD`, or else the first grant, as its working folder, and matches the resulting path against the
    /// names of the grants. So it finds nothing in a folder that is granted as `data` or `.`.
    pub(crate) fn make_grants_absolute(&self, invocation: &mut Invocation) {
        let Invocation { grants, environment, common_root, .. } = invocation;
        if grants.iter().all(|grant| grant.guest.starts_with('/')) {
            return;
        }
        if common_root.is_some() {
            // The working folder holds nothing but the copies, and this way needs no variable.
            *grants = vec![Grant { host: ".".to_owned(), guest: "/".to_owned() }];
            return;
        }
        let absolute = |path: &str| mirrored(Path::new("/"), &self.user_folder, path).display().to_string();
        grants.iter_mut().for_each(|grant| grant.guest = absolute(&grant.guest));
        environment.retain(|(name, _)| name != "PWD");
        environment.push(("PWD".to_owned(), absolute(".")));
    }

    /// Processes that are alive together each need a `slot` of their own.
    pub(super) fn output_files(&self, slot: usize) -> [PathBuf; 2] {
        ["stdout", "stderr"].map(|name| self.scratch.path().join(format!("{name}-{slot}")))
    }

    /// Fails if the disk filled up while a program ran. `complaint` is what the program said if it failed.
    pub(crate) fn check_room(&self, complaint: &[u8]) -> Result<()> {
        toolbox::check_room(self.scratch.path(), &String::from_utf8_lossy(complaint))
    }

    /// What the last program did to the folders of this case. The files that it wrote are moved to the store.
    pub(super) fn take_changes(&self, case: usize) -> Result<BTreeMap<PathBuf, Change>> {
        let stage = self.of(case);
        let mut unseen = BTreeMap::from_iter(stage.listing.iter().map(|entry| (&entry.path, &entry.kind)));
        let mut changes = BTreeMap::new();
        for Entry { path, kind } in copy::listing(&stage.root)? {
            let before = unseen.remove(&path);
            if before == Some(&kind) {
                continue;
            }
            let Some(name) = self.guests_name(stage, &path) else { continue };
            let change = match kind {
                Kind::Folder => Change::Folder,
                Kind::Link(target) => Change::Link(target),
                Kind::Special => Change::Special,
                Kind::File { bytes, .. } => {
                    let file = stage.root.join(&path);
                    copy::make_readable(&file)?;
                    // A program may write a file again just as it was.
                    if matches!(before, Some(Kind::File { bytes: old, .. }) if *old == bytes)
                        && toolbox::sha256_of_file(&file)?
                            == toolbox::sha256_of_file(&stage.original.join(&path))?
                    {
                        continue;
                    }
                    Change::Written(self.store.take(Span::whole(&file)?)?)
                }
            };
            changes.insert(name, change);
        }
        for path in unseen.into_keys() {
            changes.extend(self.guests_name(stage, path).map(|name| (name, Change::Removed)));
        }
        Ok(changes)
    }

    /// How a program names this path of the mirror, if it lies in a granted folder.
    fn guests_name(&self, stage: &Stage, path: &Path) -> Option<PathBuf> {
        stage.folders.iter().find_map(|Folder { guest, .. }| {
            let inside = path.strip_prefix(mirrored(Path::new(""), &self.user_folder, guest)).ok()?;
            Some(if guest == "." { inside.to_owned() } else { Path::new(guest).join(inside) })
        })
    }

    /// A hash of the granted files.
    pub(crate) fn sha256(&self) -> Result<String> {
        let mut hashes = String::new();
        for stage in &self.stages {
            for folder in &stage.folders {
                hashes += &copy::sha256(&mirrored(&stage.original, &self.user_folder, &folder.guest))?;
            }
        }
        Ok(toolbox::sha256(hashes.as_bytes()))
    }

    /// Leaves the folders for commands that are run by hand, until the next run clears them.
    pub(crate) fn keep(&mut self) {
        self.scratch.disable_cleanup(true);
    }
}

impl Stage {
    fn new(
        place: &Path,
        folders: &[Folder],
        user_folder: &Path,
        cache: &Cache,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let (original, root) = (place.join("original"), place.join("root"));
        fs::create_dir_all(mirrored(&original, user_folder, "."))?;
        let working_folder = mirrored(&root, user_folder, ".");
        let up_to_place = "../".repeat(working_folder.strip_prefix(place)?.components().count());
        let (mut grants, mut mounts) = (Vec::new(), Vec::new());
        for (index, Folder { source, guest }) in folders.iter().enumerate() {
            notes.extend(copy::from_user(source, &mirrored(&original, user_folder, guest), cache.root())?);
            let (copy, link) = (mirrored(&root, user_folder, guest), format!("grant-{index}"));
            symlink(&copy, place.join(&link))?;
            // Some runtimes follow no link that ends a path.
            grants.push(Grant { host: format!("{up_to_place}{link}/."), guest: guest.clone() });
            mounts.extend(guest.starts_with('/').then(|| (copy, guest.into())));
        }
        let listing = copy::listing(&original)?;
        let stage =
            Self { folders: folders.to_vec(), original, root, listing, working_folder, grants, mounts };
        stage.restore().map(|()| stage)
    }

    pub(crate) fn invocation(&self, spec: &RunSpec) -> Invocation {
        let all = |is_so: fn(&str) -> bool| self.grants.iter().all(|grant| is_so(&grant.guest));
        let common_root = if all(|guest| guest.starts_with('/')) {
            Some(&self.root)
        } else {
            all(|guest| !guest.starts_with('/') && !guest.split('/').any(|part| part == ".."))
                .then_some(&self.working_folder)
        };
        Invocation {
            arguments: spec.arguments.clone(),
            environment: spec.environment.clone(),
            grants: self.grants.clone(),
            common_root: common_root.cloned(),
        }
    }

    pub(crate) fn working_folder(&self) -> &Path {
        &self.working_folder
    }

    /// An absolute path leads a native program out of the mirror, so the copy is mounted there.
    pub(crate) fn mounts(&self) -> &[(PathBuf, PathBuf)] {
        &self.mounts
    }

    /// Whether a program has written here, if only a file that it then removed.
    pub(super) fn was_written(&self) -> bool {
        !copy::listing(&self.root).is_ok_and(|listing| listing == self.listing)
            || copy::folders(&self.listing, &self.root)
                .any(|folder| folder.metadata().and_then(|facts| facts.modified()).ok() != Some(UNTOUCHED))
    }

    /// Undoes whatever the last program did.
    pub(crate) fn restore(&self) -> Result<()> {
        if !self.was_written() {
            return Ok(());
        }
        let renew = || -> Result<()> {
            if self.root.exists() {
                fs::remove_dir_all(&self.root)?;
            }
            copy::entries(&self.listing, &self.original, &self.root)?;
            let mut folders = copy::folders(&self.listing, &self.root);
            Ok(folders.try_for_each(|folder| File::open(folder)?.set_modified(UNTOUCHED))?)
        };
        renew().with_context(|| {
            format!("cannot renew the copy of the granted folders in {}", self.root.display())
        })
    }
}

/// Where `path`, taken from the user's folder, lies in the mirror under `root`. It cannot lie outside.
fn mirrored(root: &Path, user_folder: &Path, path: &str) -> PathBuf {
    let mut inside = PathBuf::new();
    for part in user_folder.join(path).components() {
        match part {
            Component::Normal(name) => inside.push(name),
            Component::ParentDir => _ = inside.pop(),
            _ => {}
        }
    }
    root.join(inside)
}

/// A new folder, locked as ours. Those that killed runs left are cleared on the way.
fn claim(parent: &Path) -> Result<(TempDir, File)> {
    fs::create_dir_all(parent)?;
    let turn = File::create(parent.join(LOCK))?;
    turn.lock()?;
    for entry in fs::read_dir(parent)?.flatten() {
        if File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    let scratch = tempfile::Builder::new().prefix("run-").tempdir_in(parent)?;
    let in_use = File::create(scratch.path().join(LOCK))?;
    in_use.lock()?;
    Ok((scratch, in_use))
}
