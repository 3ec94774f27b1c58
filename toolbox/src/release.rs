//! A program's release archives, straight from its makers.
//!
//! No registry vouches for these, so the first download of each is trusted and its checksum is
//! recorded. Every later download must match it, and so must the unpacked files at every use.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{Cache, Client, Key, archive, run, sha256_of_file, sha256_of_tree};

const FILES: &str = "files";
const FILES_SHA256: &str = "files.sha256";

/// The archives of one release, which are unpacked into one folder.
#[derive(Debug, Clone)]
pub struct ReleaseArchives {
    /// The program and its version.
    pub name: String,
    pub urls: Vec<String>,
}

impl ReleaseArchives {
    /// Downloads and unpacks the archives, unless that is done.
    pub fn install(&self, cache: &Cache) -> Result<PathBuf> {
        let doing = format!("installing {} from its makers' release", self.name);
        let folder = cache.tool(&self.entry_name(), &doing, |folder| {
            fs::create_dir(folder.join(FILES))?;
            for url in &self.urls {
                let download = folder.join(url.rsplit('/').next().unwrap_or("archive"));
                fetch(url, &download)?;
                let (sha256, record) = (sha256_of_file(&download)?, checksum_file(url, cache));
                check_against_record(url, &sha256, &record)?;
                archive::unpack(&download, &folder.join(FILES))?;
                // The checksum is recorded only after the archive has unpacked. Otherwise an error page could be
                // recorded as the release.
                cache.write_note(&record, format!("{sha256}  {url}\n").as_bytes())?;
                fs::remove_file(download)?;
            }
            Ok(fs::write(folder.join(FILES_SHA256), sha256_of_tree(folder, &[FILES], |_| true)?)?)
        })?;
        let entry = folder.parent().unwrap_or(&folder).display();
        ensure!(
            sha256_of_tree(&folder, &[FILES], |_| true)? == fs::read_to_string(folder.join(FILES_SHA256))?,
            "the files of {} have changed since they were unpacked; delete {entry} and install it again",
            self.name
        );
        Ok(folder.join(FILES))
    }

    pub fn is_installed(&self, cache: &Cache) -> bool {
        cache.installed_tool(&self.entry_name()).is_some()
    }

    fn entry_name(&self) -> String {
        format!("{}-release-{}", self.name, env::consts::ARCH)
    }
}

/// `WASMGAP_RELEASE_MIRROR` takes the place of `https://`, so that one mirror serves every maker.
fn fetch(url: &str, file: &Path) -> Result<()> {
    let curl = Client::Curl.require()?;
    let url = match env::var("WASMGAP_RELEASE_MIRROR").ok().filter(|mirror| !mirror.is_empty()) {
        Some(mirror) => format!("{}/{}", mirror.trim_end_matches('/'), url.trim_start_matches("https://")),
        None => url.to_owned(),
    };
    let sh = Shell::new()?;
    let flags = [
        "--fail",
        "--silent",
        "--show-error",
        "--location",
        "--proto-redir",
        "=https",
        "--connect-timeout",
        "30",
    ];
    run(cmd!(sh, "{curl} {flags...} --output {file} --url {url}"))
        .with_context(|| format!("cannot download {url}"))?;
    Ok(())
}

fn checksum_file(url: &str, cache: &Cache) -> PathBuf {
    cache.notes("checksums").join(&Key::default().with(url).hex()[..20])
}

fn check_against_record(url: &str, sha256: &str, record: &Path) -> Result<()> {
    let recorded = fs::read_to_string(record).unwrap_or_default();
    let recorded = recorded.split(' ').next().filter(|recorded| !recorded.is_empty()).unwrap_or(sha256);
    ensure!(
        recorded == sha256,
        "{url} has the checksum {sha256}, but had {recorded} when it was first installed; \
         if its makers really replaced it, delete {}",
        record.display()
    );
    Ok(())
}
