//! A program as it was at a commit.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use run_format::{CompilerFlags, ProgramSpec, Recipe};
use toolbox::{Cache, progress};

use crate::{
    builders::{self, Buildable},
    config, git,
};

/// A repository, and its files as they were at a commit.
struct Checkout {
    root: PathBuf,
    copy: PathBuf,
    /// The user's working folder, within `root`.
    folder: PathBuf,
}

pub(super) fn open(
    spec: &ProgramSpec,
    commit: &str,
    config: Option<&str>,
    folder: &Path,
    notes: &mut Vec<String>,
) -> Result<Vec<Buildable>> {
    let root = git::root(folder)?;
    let copy = git::export(&root, commit, &Cache::from_env()?)?;
    let checkout = Checkout { root, copy, folder: folder.canonicalize()? };
    let old_folder = checkout.copy.join(checkout.folder.strip_prefix(&checkout.root)?);
    ensure!(old_folder.is_dir(), "that commit has no folder {}; name a later one", folder.display());

    // The recipe is part of the change: it holds the flags and the list of files.
    let old_config = config.map(|name| old_folder.join(name)).filter(|file| file.is_file());
    let old_recipe = match old_config.zip(spec.name.as_deref()) {
        Some((file, name)) => config::recipe(&file, name)?,
        None => None,
    };
    if let Some(name) = spec.name.as_deref().filter(|_| old_recipe.is_none()) {
        notes.push(format!("The base has no recipe for {name}, so it is built by the working tree's."));
    }
    let mut recipe = old_recipe.unwrap_or_else(|| spec.recipe.clone());
    match &mut recipe {
        Recipe::Zig { sources, flags } => {
            let is_inside = sources.iter().any(|typed| checkout.outside(typed).is_none());
            ensure!(
                is_inside,
                "no source is in the repository {}; run this in theirs",
                checkout.root.display()
            );
            let (kept, added): (Vec<_>, Vec<_>) =
                sources.drain(..).partition(|typed| old_folder.join(checkout.path(typed)).is_file());
            ensure!(!kept.is_empty(), "that commit has no {}; name one that has", added.join(" and no "));
            if !added.is_empty() {
                let files = added.join(", ");
                progress::say(&format!("warning: the base has no {}", files.replace(char::is_control, " ")));
                notes.push(format!("The base is built without the files that it lacks: {files}."));
            }
            *sources = kept.iter().map(|typed| checkout.path(typed)).collect();
            checkout.redirect(flags);
        }
        Recipe::Command { folder: project, flags, .. } => {
            ensure!(
                checkout.outside(project).is_none(),
                "the folder {project:?} is not in the repository {}; keep wasmgap.toml in the project's own",
                checkout.root.display()
            );
            *project = checkout.path(project);
            checkout.redirect(flags);
        }
        Recipe::Cargo(recipe) => {
            ensure!(
                checkout.outside(&recipe.path).is_none(),
                "the package {:?} is not in the repository {}; run this in its own",
                recipe.path,
                checkout.root.display()
            );
            recipe.path = checkout.path(&recipe.path);
            let past = builders::cargo::Past { repository: &checkout.root, checkout: &checkout.copy };
            return Ok(vec![builders::cargo::open(spec, recipe, &old_folder, Some(past), notes)?]);
        }
        Recipe::Prebuilt { .. } => {}
    }
    builders::open(&ProgramSpec { recipe, ..spec.clone() }, &old_folder, notes)
}

impl Checkout {
    /// Where a path leads, if that is out of the repository.
    fn outside(&self, typed: &str) -> Option<PathBuf> {
        self.folder.join(typed).canonicalize().ok().filter(|real| !real.starts_with(&self.root))
    }

    /// The path that means the same from the copy. An absolute one would otherwise bring today's files into
    /// the base, and hide the change.
    fn path(&self, typed: &str) -> String {
        let in_copy = || {
            let real = Path::new(typed).canonicalize().unwrap_or_else(|_| typed.into());
            Some(self.copy.join(real.strip_prefix(&self.root).ok()?))
        };
        let moved = self.outside(typed).or_else(|| Path::new(typed).is_absolute().then(in_copy)?);
        moved.map_or_else(|| typed.to_owned(), |path| path.to_string_lossy().into_owned())
    }

    fn redirect(&self, flags: &mut CompilerFlags) {
        const PATH_FLAGS: [&str; 6] = ["-I", "-L", "-isystem", "-iquote", "-idirafter", "-include"];
        for flag in [&mut flags.all, &mut flags.native, &mut flags.wasm]
            .into_iter()
            .chain(&mut flags.portable)
            .flatten()
        {
            let start = PATH_FLAGS.into_iter().find(|start| flag.starts_with(start)).unwrap_or_default();
            let value = &flag[start.len()..];
            if !value.is_empty() && !value.starts_with('-') {
                *flag = format!("{start}{}", self.path(value));
            }
        }
    }
}
