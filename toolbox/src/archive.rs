//! Unpacking archives without writing outside their folder.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;
use walkdir::WalkDir;

/// Unpacks a `.tar.gz`, `.tar.xz` or `.zip`, told apart by their first bytes.
pub(crate) fn unpack(archive: &Path, folder: &Path) -> Result<()> {
    let unpack = || {
        let mut file = BufReader::new(File::open(archive)?);
        match file.fill_buf()? {
            [0x1f, 0x8b, ..] => unpack_tar(GzDecoder::new(file), folder)?,
            [0xfd, b'7', b'z', b'X', b'Z', ..] => unpack_tar(XzReader::new(file, true), folder)?,
            [b'P', b'K', ..] => zip::ZipArchive::new(file)?.extract(folder)?,
            _ => bail!("it is not a .tar.gz, .tar.xz or .zip archive"),
        }
        refuse_links_that_leave(folder)
    };
    unpack().with_context(|| format!("cannot unpack {}", archive.file_name().unwrap_or_default().display()))
}

fn unpack_tar(reader: impl Read, folder: &Path) -> Result<()> {
    for entry in tar::Archive::new(reader).entries()? {
        let mut entry = entry?;
        ensure!(entry.unpack_in(folder)?, "its entry {} points outside the folder", entry.path()?.display());
    }
    Ok(())
}

/// A symbolic link that points outside the folder would make us run or read some other file of this machine.
fn refuse_links_that_leave(folder: &Path) -> Result<()> {
    let root = fs::canonicalize(folder)?;
    for entry in WalkDir::new(&root) {
        let entry = entry?;
        let leaves =
            entry.path_is_symlink() && fs::canonicalize(entry.path()).is_ok_and(|to| !to.starts_with(&root));
        ensure!(!leaves, "its link {} points outside the folder", entry.file_name().display());
    }
    Ok(())
}
