//! Go commands.

use std::{path::Path, process::Command};

use anyhow::Result;

use crate::{
    Cache, Package,
    requirement::{Chosen, GO_COMMANDS, GO_PROGRAMS, Requirement},
    run,
};

/// The user's `go` if it can build for WASI, or else ours, installed now if need be.
pub fn go(cache: &Cache) -> Result<Command> {
    command(GO_PROGRAMS, cache)
}

pub(super) fn install(folder: &Path, package: &Package, cache: &Cache) -> Result<()> {
    let mut go = command(GO_COMMANDS, cache)?;
    // Without -modcacherw, the cache could not be deleted with a plain `rm -r`.
    go.args(["install", "-modcacherw", &format!("{}@v{}", package.name, package.version)])
        .env("GOBIN", folder.join("bin"))
        .env("GOMODCACHE", cache.scratch("go").join("modules"))
        .env("GOCACHE", cache.scratch("go").join("build"))
        .env("CGO_ENABLED", "0");
    run(go).map(drop)
}

fn command(requirement: Requirement, cache: &Cache) -> Result<Command> {
    Ok(match requirement.choose(cache)? {
        Chosen::Users(go) => Command::new(go),
        Chosen::Ours(programs) => {
            let mut go = Command::new(programs.join("go"));
            // It would make our `go` use the compiler and the standard library of the user's old one.
            go.env_remove("GOROOT");
            go
        }
    })
}
