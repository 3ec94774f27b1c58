//! Wheels.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{
    Package, pinned,
    requirement::{RATTLER, WHEELS},
    run,
};

pub(super) fn install(sh: &Shell, folder: &Path, package: &Package) -> Result<()> {
    // Python runs only py-rattler. Of the other wheels we use just the programs and libraries inside them, so
    // the Python version that they ask for does not matter.
    let python = if *package == pinned::rattler() { RATTLER } else { WHEELS }.users()?;
    let requirement = format!("{}=={}", package.name, package.version);
    let flags = [
        "--no-deps",
        "--only-binary=:all:",
        "--no-compile",
        "--no-cache-dir",
        "--no-input",
        "--ignore-requires-python",
    ];
    // A user's own settings for ordinary installs conflict with --target.
    let install = cmd!(sh, "{python} -m pip install {flags...} --target {folder} {requirement}")
        .env("PIP_USER", "0")
        .env("PIP_REQUIRE_VIRTUALENV", "0");
    run(install).map(drop)
}
