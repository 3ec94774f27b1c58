//! What Cargo says about a project.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::{Metadata, MetadataCommand};
use run_format::CargoRecipe;
use toolbox::ProjectRust;

use super::mirror::Mirror;

/// This is the only call of Cargo in the user's own tree, and it writes nothing.
pub(super) fn workspace_root(rust: &ProjectRust, folder: &Path) -> Result<PathBuf> {
    let mut cargo = rust.cargo("locate-project", folder)?;
    cargo.args(["--workspace", "--message-format=plain"]);
    let manifest = toolbox::run(cargo).context("Cargo cannot read the project")?;
    Ok(Path::new(manifest.trim_end_matches('\n')).with_file_name(".").canonicalize()?)
}

/// The workspace's own packages. It needs no registry, so a mistake in the flags shows at once.
pub(super) fn members(rust: &ProjectRust, mirror: &Mirror, folder: &Path) -> Result<Metadata> {
    ask(rust, mirror, folder, &["--no-deps".to_owned()]).context("Cargo cannot read the project")
}

/// Every package that a build could use, downloaded. Unless `is_locked`, it writes the copy's lock file.
pub(super) fn resolve(
    rust: &ProjectRust,
    mirror: &Mirror,
    folder: &Path,
    recipe: &CargoRecipe,
    is_locked: bool,
) -> Result<Metadata> {
    let mut flags = recipe.feature_flags();
    flags.extend([rust.host(), ProjectRust::WASI].map(|triple| format!("--filter-platform={triple}")));
    flags.extend(is_locked.then(|| "--locked".to_owned()));
    ask(rust, mirror, folder, &flags).map_err(|error| match error.to_string().contains("--locked") {
        true => anyhow::anyhow!(
            "Cargo.lock does not match Cargo.toml, and wasmgap never changes it; run `cargo update --workspace`"
        ),
        false => error.context("Cargo cannot resolve the project's dependencies"),
    })
}

/// Of the packages that the lock file does not pin, because they come by their path.
pub(super) fn local_folders(graph: &Metadata) -> impl Iterator<Item = &Path> {
    let local = graph.packages.iter().filter(|package| package.source.is_none());
    local.filter_map(|package| package.manifest_path.as_std_path().parent())
}

fn ask(rust: &ProjectRust, mirror: &Mirror, folder: &Path, flags: &[String]) -> Result<Metadata> {
    let mut cargo = rust.cargo("metadata", folder)?;
    // Cargo notes what it learns of the compiler in the target folder, which the user's configuration may name.
    cargo.arg("--format-version=1").args(flags).env("CARGO_CACHE_RUSTC_INFO", "0");
    let json = ProjectRust::run(cargo, &mirror.place.join("metadata.log"));
    Ok(MetadataCommand::parse(json.map_err(|error| mirror.in_users_terms(&error))?)?)
}
