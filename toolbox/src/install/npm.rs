//! npm's packages.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::path_with;
use crate::{
    Cache, Package, archive,
    requirement::{Chosen, NPM_PACKAGES},
    run,
};

/// Leaves the files in `package/`. `npm pack` runs none of the package's scripts.
pub(super) fn install(sh: &Shell, folder: &Path, package: &Package, cache: &Cache) -> Result<()> {
    let npm = match NPM_PACKAGES.choose(cache)? {
        Chosen::Users(npm) => npm,
        Chosen::Ours(programs) => programs.join("npm"),
    };
    let download = sh.create_temp_dir()?;
    let (spec, npm_cache) = (format!("{}@{}", package.name, package.version), cache.scratch("npm"));
    let destination = download.path();
    let pack =
        cmd!(sh, "{npm} pack {spec} --ignore-scripts --cache {npm_cache} --pack-destination {destination}");
    run(pack.env("PATH", path_with(npm.parent())?))?;
    archive::unpack(sh.read_dir(destination)?.first().context("npm wrote no archive")?, folder)
}
