//! Debian's packages from any suite, unpacked with a private apt state and without root.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{Client, Package, requirement::DEBIAN_PACKAGES, run};

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
const VERSION_FILE: &str = "debian-version";

pub(super) fn install(sh: &Shell, folder: &Path, package: &Package) -> Result<()> {
    let apt = DEBIAN_PACKAGES.users()?;
    let suite = package.suite.as_deref().context("a Debian package needs a suite")?;
    let state = folder.join("apt");
    for name in ["lists/partial", "archives/partial", "empty"] {
        sh.create_dir(state.join(name))?;
    }
    sh.write_file(state.join("status"), "")?;
    sh.write_file(
        state.join("sources.list"),
        format!("deb [signed-by={KEYRING}] {} {suite} main\n", mirror(sh, &apt)?),
    )?;
    // The machine's hooks would clean or change the machine's own package cache.
    sh.write_file(state.join("apt.conf"), "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n")?;
    let places = [
        ("Dir::State", ""),
        ("Dir::State::lists", "lists"),
        ("Dir::State::status", "status"),
        ("Dir::Cache", ""),
        ("Dir::Cache::archives", "archives"),
        ("Dir::Etc::sourcelist", "sources.list"),
        ("Dir::Etc::sourceparts", "empty"),
        ("Dir::Etc::preferences", "empty/none"),
        ("Dir::Etc::preferencesparts", "empty"),
    ];
    let mut options = vec![format!("-c={}", state.join("apt.conf").display())];
    options.extend(places.map(|(option, place)| format!("-o={option}={}", state.join(place).display())));
    options.extend(["-o=APT::Default-Release=", "-o=Acquire::Languages=none"].map(str::to_owned));
    let (options, name) = (&options, &package.name);
    run(cmd!(sh, "{apt} {options...} update --error-on=any"))?;
    run(cmd!(sh, "{apt} {options...} install --yes --download-only --no-install-recommends {name}"))?;

    for deb in sh
        .read_dir(state.join("archives"))?
        .iter()
        .filter(|file| file.extension().is_some_and(|e| e == "deb"))
    {
        run(cmd!(sh, "dpkg-deb --extract {deb} {folder}"))?;
        if deb.file_name().is_some_and(|file| file.to_string_lossy().starts_with(&format!("{name}_"))) {
            let version = run(cmd!(sh, "dpkg-deb --field {deb} Version"))?;
            sh.write_file(folder.join(VERSION_FILE), upstream_version(version.trim()))?;
        }
    }
    unpacked_version(folder).with_context(|| format!("apt did not download {name} itself"))?;
    Ok(sh.remove_path(state)?)
}

/// The makers' version of the Debian package in `folder`; none for any other kind of folder.
pub(crate) fn unpacked_version(folder: &Path) -> Option<String> {
    fs::read_to_string(folder.join(VERSION_FILE)).ok()
}

/// The command that starts a program of the package in `folder` with the C library of its own Debian suite.
pub(crate) fn loader(folder: &Path) -> Option<Vec<OsString>> {
    unpacked_version(folder)?;
    let libraries = folder.join(format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH));
    let is_loader =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("ld-linux"));
    let loader = fs::read_dir(&libraries).ok()?.flatten().map(|entry| entry.path()).find(is_loader)?;
    Some(vec![loader.into(), "--library-path".into(), libraries.into()])
}

pub(crate) fn has_mirror() -> bool {
    Client::Apt.find().zip(Shell::new().ok()).is_some_and(|(apt, sh)| mirror(&sh, &apt).is_ok())
}

/// The Debian mirror that this machine is set up to use.
fn mirror(sh: &Shell, apt: &Path) -> Result<String> {
    let format = "$(REPO_URI)";
    let targets = run(cmd!(sh, "{apt} indextargets --no-release-info --format {format}"))?;
    let is_debian =
        fs::read_to_string("/etc/os-release").is_ok_and(|os| os.lines().any(|line| line == "ID=debian"));
    let names_debian =
        |uri: &&str| uri.trim_end_matches('/').ends_with("/debian") || uri.ends_with("/debian.list/");
    // Other makers' repositories can end in /debian too, so Debian's own domain comes first.
    let mut mirrors: Vec<&str> = targets.lines().filter(names_debian).collect();
    mirrors.sort_by_key(|uri| !uri.contains(".debian."));
    let mirror = mirrors.first().filter(|_| is_debian && Path::new(KEYRING).exists());
    mirror
        .map(|uri| (*uri).to_owned())
        .context("this route needs Debian, with a Debian mirror among apt's sources")
}

/// `1:0.14.1+dfsg-3.3` is the makers' `0.14.1`.
fn upstream_version(debian: &str) -> &str {
    let without_epoch = debian.split_once(':').map_or(debian, |(_, rest)| rest);
    without_epoch.split(['+', '-']).next().unwrap_or(without_epoch)
}

#[cfg(test)]
mod tests {
    #[test]
    fn debians_own_marks_are_not_part_of_the_version() {
        assert_eq!(super::upstream_version("1:0.14.1+dfsg-3.3"), "0.14.1");
        assert_eq!(super::upstream_version("0.18.0~rc1-1"), "0.18.0~rc1");
    }
}
