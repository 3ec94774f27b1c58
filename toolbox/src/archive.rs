//! Unpacking archives.

use std::{fs::File, path::Path};

use anyhow::{Context, Result};
use flate2::read::GzDecoder;

/// Unpacks a `.tar.gz`. The `tar` crate writes nothing outside `folder`.
pub(crate) fn unpack_tar_gz(archive: &Path, folder: &Path) -> Result<()> {
    File::open(archive)
        .and_then(|file| tar::Archive::new(GzDecoder::new(file)).unpack(folder))
        .with_context(|| format!("cannot unpack {}", archive.display()))
}
