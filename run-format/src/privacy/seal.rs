//! What a run stores in the place of a variable's value, by which it can later tell whether it has the same one.
//!
//! Anyone could try short values against a plain hash, or a salted one. So the hash takes in a random key that stays in
//! the cache, and only a machine that has the same key can tell.

use std::{fs, io::Write, path::PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::folders;
use crate::Manifest;

const KEY_FILE: &str = "variables.key";

pub(super) struct Key(Vec<u8>);

impl Key {
    fn file() -> Option<PathBuf> {
        Some(folders::cache()?.join(KEY_FILE))
    }

    fn read() -> Option<Self> {
        fs::read(Self::file()?).ok().filter(|bytes| !bytes.is_empty()).map(Self)
    }

    pub(super) fn read_or_make() -> Result<Self> {
        if let Some(key) = Self::read() {
            return Ok(key);
        }
        let file =
            Self::file().context("this user has no cache folder; set WASMGAP_CACHE to a folder to use")?;
        let make = || -> Result<Self> {
            let (mut bytes, folder) = ([0; 32], file.with_file_name(""));
            getrandom::fill(&mut bytes).map_err(anyhow::Error::msg)?;
            fs::create_dir_all(&folder)?;
            let mut new = tempfile::NamedTempFile::new_in(folder)?;
            new.write_all(&bytes)?;
            // Of two runs that start at once, both use the key that was there first.
            let stored = new.persist_noclobber(&file);
            Self::read().map_or_else(|| Ok(stored.map(|_| Self(bytes.to_vec()))?), Ok)
        };
        make().with_context(|| format!("cannot write {}; remove it, or move WASMGAP_CACHE", file.display()))
    }

    /// `<hidden KEY:VALUE>`, where the first hash tells keys apart.
    pub(super) fn seal(&self, name: &str, value: &str) -> String {
        format!("<hidden {}:{}>", self.hash(""), self.hash(&format!("{name}={value}")))
    }

    fn hash(&self, text: &str) -> String {
        let digest = Sha256::new().chain_update(&self.0).chain_update(text).finalize();
        digest[..8].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// The hashes of the key and of the value.
fn parts(seal: &str) -> Option<(&str, &str)> {
    let (key, value) = seal.strip_prefix("<hidden ")?.strip_suffix('>')?.split_once(':')?;
    let is_hash = |text: &str| text.len() == 16 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    (is_hash(key) && is_hash(value)).then_some((key, value))
}

/// Earlier releases stored the value itself.
pub fn is_sealed(stored: &str) -> bool {
    parts(stored).is_some()
}

/// Whether `value` is the one that a run stored as `seal`. `None` if this machine cannot tell.
pub fn fits(seal: &str, name: &str, value: &str) -> Option<bool> {
    are_same(seal, &Key::read()?.seal(name, value))
}

impl Manifest {
    /// Whether the sources or inputs are known to differ. Values that were sealed with different keys are not.
    pub fn has_other_input_than(&self, other: &Self) -> bool {
        self.workload.source_sha256 != other.workload.source_sha256
            || self.has_same_values_as(other) == Some(false)
    }

    /// Of the variables, in two runs that have the same ones. `None` if that cannot be told.
    pub fn has_same_values_as(&self, other: &Self) -> Option<bool> {
        let [ours, theirs] = [self, other].map(|run| {
            run.request.workload.programs().iter().flat_map(|program| &program.inputs.environment)
        });
        let mut answer = Some(true);
        for ((_, ours), (_, theirs)) in ours.zip(theirs) {
            match are_same(ours, theirs) {
                Some(true) => {}
                Some(false) => return Some(false),
                None => answer = None,
            }
        }
        answer
    }
}

fn are_same(ours: &str, theirs: &str) -> Option<bool> {
    let key = |stored| parts(stored).map(|(key, _)| key);
    (key(ours) == key(theirs)).then_some(ours == theirs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_seals_under_one_key_can_be_compared() {
        let (ours, theirs) = (Key(vec![1]), Key(vec![2]));
        let seal = ours.seal("PIN", "1234");
        assert_eq!(are_same(&seal, &ours.seal("PIN", "1234")), Some(true));
        assert_eq!(are_same(&seal, &ours.seal("PIN", "1235")), Some(false));
        assert_eq!(are_same(&seal, &theirs.seal("PIN", "1234")), None);
        assert_ne!(parts(&seal).unwrap().1, parts(&theirs.seal("PIN", "1234")).unwrap().1);
    }
}
