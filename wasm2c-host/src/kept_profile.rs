//! A profile as its user keeps it: LLVM's own, after one line that says what it is a profile of.
//!
//! The compiler silently ignores the counts of a function that has changed, and treats what it has no counts for as
//! rarely run. So a stale profile would make the executable slower than none.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};

const FORMAT: &str = "wasmgap-profile-1";

/// Hashes of what a profile is valid for.
pub(crate) struct Subject {
    pub(crate) module: String,
    /// All else that the compiler's input depends on.
    pub(crate) settings: String,
}

impl Subject {
    pub(crate) fn file_with(&self, profile: &[u8]) -> Vec<u8> {
        let line = format!("{FORMAT} {} {} {}\n", self.module, self.settings, toolbox::sha256(profile));
        [line.as_bytes(), profile].concat()
    }

    /// LLVM's profile from that file.
    pub(crate) fn read(&self, file: &Path) -> Result<Vec<u8>> {
        let name = file.display();
        let bytes =
            fs::read(file).with_context(|| format!("cannot read the profile {name}; --train makes one"))?;
        self.profile_in(&bytes)
            .with_context(|| format!("cannot use the profile {name}; make it anew with --train"))
    }

    fn profile_in(&self, bytes: &[u8]) -> Result<Vec<u8>> {
        let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
        let (line, profile) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let line = String::from_utf8_lossy(line);
        let [FORMAT, module, settings, checksum] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            anyhow::bail!("it is not a profile that this wasmgap wrote")
        };
        ensure!(checksum == toolbox::sha256(profile), "it is damaged");
        ensure!(module == self.module, "it is stale: it was made for another build of the module");
        ensure!(
            settings == self.settings,
            "it is stale: it was made for another --cpu, or by another wasmgap"
        );
        Ok(profile.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_profile_of_the_same_subject_is_taken() {
        let subject =
            |module: &str, settings: &str| Subject { module: module.into(), settings: settings.into() };
        let file = subject("m", "s").file_with(b"counts\n\xff");
        assert_eq!(subject("m", "s").profile_in(&file).unwrap(), b"counts\n\xff");
        let refusal = |subject: Subject, bytes: &[u8]| subject.profile_in(bytes).unwrap_err().to_string();
        assert!(refusal(subject("n", "s"), &file).contains("another build of the module"));
        assert!(refusal(subject("m", "t"), &file).contains("another --cpu"));
        assert!(refusal(subject("m", "s"), &file[..file.len() - 1]).contains("damaged"));
        assert!(refusal(subject("m", "s"), b"").contains("not a profile"));
    }
}
