//! Putting the source files that wasmgap carries where a tool can read them.

use std::{fs, path::Path};

use anyhow::{Context, Result};

/// Writes each file, given as its name and contents, into `folder`.
pub fn write_files(files: &[(&str, impl AsRef<[u8]>)], folder: &Path) -> Result<()> {
    files.iter().try_for_each(|(name, contents)| {
        fs::write(folder.join(name), contents).with_context(|| format!("cannot write {name}"))
    })
}
