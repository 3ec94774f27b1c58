//! Putting the source files that wasmgap carries where a tool can read them.

use std::{fs, path::Path};

use anyhow::{Context, Result};

/// Writes each file, given as its relative path and contents, into `folder`, and makes the folders on the way.
pub fn write_files(files: &[(&str, impl AsRef<[u8]>)], folder: &Path) -> Result<()> {
    files.iter().try_for_each(|(name, contents)| {
        let file = folder.join(name);
        fs::create_dir_all(file.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&file, contents))
            .with_context(|| format!("cannot write {name}"))
    })
}
