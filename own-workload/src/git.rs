//! Reading a commit's files out of the user's repository, which stays as it is.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use toolbox::{Cache, Key};

/// The full hash of the commit that `revision` names in the repository around `folder`.
pub fn resolve(folder: &Path, revision: &str) -> Result<String> {
    let mut command = git(&root(folder)?);
    command.args(["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]);
    let commit = toolbox::run(command).ok().filter(|hash| hash.trim().bytes().all(|c| c.is_ascii_hexdigit()));
    let commit = commit.with_context(|| {
        format!("git knows no commit {revision:?}; correct --against, or fetch it if this clone is shallow")
    })?;
    Ok(commit.trim().to_owned())
}

pub(crate) fn root(folder: &Path) -> Result<PathBuf> {
    let mut command = git(folder);
    command.args(["rev-parse", "--show-toplevel"]);
    let root = toolbox::run(command).with_context(|| {
        format!(
            "--against needs git, and a repository around {}; without those, use --build",
            folder.display()
        )
    })?;
    Ok(Path::new(root.trim_end_matches('\n')).canonicalize()?)
}

/// A folder in the cache that holds the commit's files, with those of every submodule that is checked out.
pub(crate) fn export(root: &Path, commit: &str, cache: &Cache) -> Result<PathBuf> {
    let trees = trees(root, PathBuf::new(), commit)?;
    let write = |folder: &Path| {
        trees.iter().try_for_each(|(path, commit)| {
            write_tree(&root.join(path), commit, &folder.join("tree").join(path))
        })
    };
    let inputs = Key::default().with(format!("{trees:?}"));
    Ok(cache.build("checkout", &format!("commit {commit:.12}"), &inputs, write)?.join("tree"))
}

/// The repository at `path` and its submodules, each with its commit.
fn trees(root: &Path, path: PathBuf, commit: &str) -> Result<Vec<(PathBuf, String)>> {
    let repository = root.join(&path);
    let mut command = git(&repository);
    command.args(["ls-tree", "-r", "-z", "--end-of-options", commit]);
    let listing = toolbox::run(command)
        .with_context(|| format!("{} lacks the commit {commit}; fetch it there", repository.display()))?;
    let mut found = vec![(path.clone(), commit.to_owned())];
    let submodules =
        listing.split('\0').filter_map(|entry| entry.strip_prefix("160000 commit ")?.split_once('\t'));
    for (commit, name) in submodules.filter(|(_, name)| repository.join(name).join(".git").exists()) {
        found.extend(trees(root, path.join(name), commit)?);
    }
    Ok(found)
}

/// Through an index of our own, because `git archive` leaves out the files marked `export-ignore`.
fn write_tree(repository: &Path, commit: &str, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let scratch = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
    for step in [["read-tree", commit], ["checkout-index", "--all"]] {
        let mut command = git(repository);
        // These would write into the repository, run the user's hooks, or leave files out.
        for setting in ["splitIndex=false", "fsmonitor=false", "hooksPath=/dev/null", "sparseCheckout=false"]
        {
            command.arg("-c").arg(format!("core.{setting}"));
        }
        command.env("GIT_INDEX_FILE", scratch.path().join("index")).arg("--work-tree").arg(folder).args(step);
        toolbox::run(command)?;
    }
    Ok(())
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A hook that starts us sets these, and they would override the folder.
    command
        .current_dir(folder)
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE");
    command
}
