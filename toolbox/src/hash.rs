//! SHA-256 of files, and of the inputs of a build.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::Path,
};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

/// A hash of everything that a build depends on.
#[derive(Debug, Clone, Default)]
pub struct Key(Sha256);

impl Key {
    /// Adds one input.
    #[must_use]
    pub fn with(mut self, input: impl AsRef<[u8]>) -> Self {
        // The length keeps ("ab", "c") apart from ("a", "bc").
        self.0.update((input.as_ref().len() as u64).to_le_bytes());
        self.0.update(input);
        self
    }

    /// Adds each input.
    #[must_use]
    pub fn all(self, inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        inputs.into_iter().fold(self, Self::with)
    }

    #[doc(hidden)]
    pub fn hex(&self) -> String {
        hex(&self.0.clone().finalize())
    }
}

/// The hash of `bytes`, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

/// The hash of a file, in hexadecimal.
pub fn sha256_of_file(path: &Path) -> Result<String> {
    let unreadable = || format!("cannot read {}", path.display());
    let file = File::open(path).with_context(unreadable)?;
    sha256_of_reader(BufReader::with_capacity(1 << 20, file)).with_context(unreadable)
}

/// The hash of all that is left to read, in hexadecimal.
pub fn sha256_of_reader(mut reader: impl BufRead) -> std::io::Result<String> {
    let mut hasher = Sha256::new();
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hex(&hasher.finalize()));
        }
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}

/// A hash of the names and contents of the files that `wanted` picks in some folders of `root`.
pub fn sha256_of_tree(root: &Path, folders: &[&str], wanted: impl Fn(&Path) -> bool) -> Result<String> {
    let mut key = Key::default();
    for folder in folders.iter().map(|folder| root.join(folder)).filter(|folder| folder.exists()) {
        for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            let path = entry?.into_path();
            if path.is_file() && wanted(&path) {
                let contents = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
                key = key.with(path.strip_prefix(root)?.as_os_str().as_encoded_bytes()).with(contents);
            }
        }
    }
    Ok(key.hex())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
