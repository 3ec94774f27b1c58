//! conda-forge's packages.

use std::{fs, path::Path};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{Cache, Client, Package, pinned, requirement::RATTLER, run};

const RATTLER_SCRIPT: &str = include_str!("rattler_install.py");

/// The cause and the remedy, if this machine cannot install conda-forge's packages.
pub(crate) fn obstacle() -> Option<String> {
    if Client::Conda.find().is_some() { None } else { RATTLER.obstacle() }
}

pub(super) fn install(sh: &Shell, folder: &Path, package: &Package, cache: &Cache) -> Result<()> {
    let specs = &[&[format!("{}=={}", package.name, package.version)], package.with.as_slice()].concat();
    let downloads = cache.scratch("conda");
    fs::create_dir_all(&downloads)?;
    let Some(conda) = Client::Conda.find() else {
        let python = RATTLER.users()?;
        let rattler = pinned::rattler().install(cache)?;
        let install = cmd!(sh, "{python} -c {RATTLER_SCRIPT} {folder} {downloads} {specs...}");
        return run(install.env("PYTHONPATH", rattler)).map(drop);
    };
    // Some clients refuse a folder that exists but is no environment yet.
    fs::remove_dir(folder)?;
    // Not --quiet, with which micromamba fails without a word.
    let create =
        cmd!(sh, "{conda} create --yes --prefix {folder} --override-channels -c conda-forge {specs...}")
            .env("CONDA_PKGS_DIRS", downloads.join("pkgs"))
            .env("MAMBA_ROOT_PREFIX", &downloads)
            .env("CONDA_REGISTER_ENVS", "false")
            .env("MAMBA_REGISTER_ENVS", "false");
    run(create).map(drop)
}
