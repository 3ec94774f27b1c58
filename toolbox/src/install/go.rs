//! Go commands.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{Cache, Client, Package, pinned, run};

/// The user's `go`, or else ours, installed now if need be.
pub fn go(cache: &Cache) -> Result<PathBuf> {
    match Client::Go.find() {
        Some(go) => Ok(go),
        None => Ok(pinned::go().install(cache)?.join("bin/go")),
    }
}

pub(super) fn install(sh: &Shell, folder: &Path, package: &Package, cache: &Cache) -> Result<()> {
    let go = go(cache)?;
    let spec = format!("{}@v{}", package.name, package.version);
    // Without -modcacherw, the cache could not be deleted with a plain `rm -r`.
    let install = cmd!(sh, "{go} install -modcacherw {spec}")
        .env("GOBIN", folder.join("bin"))
        .env("GOMODCACHE", cache.scratch("go").join("modules"))
        .env("GOCACHE", cache.scratch("go").join("build"))
        .env("CGO_ENABLED", "0");
    run(install).map(drop)
}
