//! Wheels.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{Client, Package, run};

pub(super) fn install(sh: &Shell, folder: &Path, package: &Package) -> Result<()> {
    let python = Client::Pip.require()?;
    let requirement = format!("{}=={}", package.name, package.version);
    let flags = ["--no-deps", "--only-binary=:all:", "--no-compile", "--no-cache-dir", "--no-input"];
    // A user's own settings for ordinary installs conflict with --target.
    let install = cmd!(sh, "{python} -m pip install {flags...} --target {folder} {requirement}")
        .env("PIP_USER", "0")
        .env("PIP_REQUIRE_VIRTUALENV", "0");
    run(install).map(drop)
}
