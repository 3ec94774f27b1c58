//! Writing a run's files so that a crash at any moment loses at most one line.

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Serialize, de::DeserializeOwned};

use super::{Lines, MANIFEST_FILE, SAMPLES_FILE, is_packed, lines};

/// The samples file, open for appending. It is locked until this is dropped or its process is killed.
#[derive(Debug)]
pub struct Log {
    folder: PathBuf,
    samples: File,
    /// The length of the whole lines in `samples`.
    bytes: u64,
    /// Whether `--resume` can continue this run, which decides the advice in errors.
    can_resume: bool,
}

impl Log {
    /// Starts a run in `folder`, which must be empty or absent.
    pub fn create(folder: &Path, manifest: &impl Serialize, can_resume: bool) -> Result<Self> {
        Self::check_vacant(folder, can_resume)?;
        fs::create_dir_all(folder).with_context(|| cannot_start(folder))?;
        // Of two processes that both found the folder empty, only one creates this file.
        let samples_path = folder.join(SAMPLES_FILE);
        let samples = match File::options().append(true).create_new(true).open(&samples_path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Err(occupied(folder, can_resume));
            }
            result => result.with_context(|| cannot_start(folder))?,
        };
        lock(&samples, folder)
            .and_then(|()| write_manifest(folder, manifest).with_context(|| cannot_start(folder)))
            // Leaves the folder empty, so that the same command can be tried again.
            .inspect_err(|_| drop(fs::remove_file(&samples_path)))?;
        Ok(Self { folder: folder.to_owned(), samples, bytes: 0, can_resume })
    }

    /// Fails if [`Self::create`] would refuse `folder`, which is worth knowing before a long build.
    pub fn check_vacant(folder: &Path, can_resume: bool) -> Result<()> {
        match fs::read_dir(folder).map(|mut entries| entries.next()) {
            Ok(Some(_)) => Err(occupied(folder, can_resume)),
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(error).with_context(|| cannot_start(folder))
            }
            _ => Ok(()),
        }
    }

    /// Opens the samples in `folder` to add to them, dropping a last line that was cut short.
    pub fn resume<R: DeserializeOwned>(
        folder: &Path,
        check: impl Fn(&R) -> Result<()>,
    ) -> Result<(Self, Vec<R>)> {
        let path = folder.join(SAMPLES_FILE);
        ensure!(!is_packed(folder), "a compressed run cannot grow; first run `gunzip {}.gz`", path.display());
        let unwritable = || format!("cannot write to {}", path.display());
        let samples = File::options().append(true).open(&path).with_context(unwritable)?;
        lock(&samples, folder)?;
        let Lines { records, intact, .. } = lines(folder, check)?;
        samples.set_len(intact.bytes).with_context(unwritable)?;
        let mut log = Self { folder: folder.to_owned(), samples, bytes: intact.bytes, can_resume: true };
        if intact.lacks_newline {
            log.write(b"\n", false)?;
        }
        Ok((log, records))
    }

    /// Stores one record, and with `sync` waits for the disk. After an error the file is as it was before.
    pub fn append(&mut self, record: &impl Serialize, sync: bool) -> Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        self.write(&line, sync)
    }

    fn write(&mut self, line: &[u8], sync: bool) -> Result<()> {
        let written = self.samples.write_all(line);
        if let Err(error) = written.and_then(|()| if sync { self.samples.sync_data() } else { Ok(()) }) {
            // If this fails too, `resume` drops the half line.
            let _ = self.samples.set_len(self.bytes);
            let folder = self.folder.display();
            let remedy = match error.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "the disk is full; free some space",
                _ => "remove the cause",
            };
            let then = if self.can_resume {
                format!("continue with `bench --resume {folder}`")
            } else {
                "measure again".to_owned()
            };
            bail!("cannot add to {folder} ({error}): {remedy}, then {then}");
        }
        self.bytes += line.len() as u64;
        Ok(())
    }
}

fn cannot_start(folder: &Path) -> String {
    format!("cannot start a run in {}", folder.display())
}

fn occupied(folder: &Path, can_resume: bool) -> anyhow::Error {
    let folder = folder.display();
    let or = if can_resume {
        format!(", or continue a run that is there with `--resume {folder}`")
    } else {
        String::new()
    };
    anyhow!("{folder} is not empty, and a run is never overwritten; name a new folder{or}")
}

fn lock(samples: &File, folder: &Path) -> Result<()> {
    let folder = folder.display();
    samples.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => {
            anyhow!("another process is writing the run in {folder}; wait for it to end, or stop it")
        }
        TryLockError::Error(error) => {
            anyhow!("cannot lock the run in {folder} ({error}); use a file system that has file locks")
        }
    })
}

/// A reader sees the whole manifest or none.
fn write_manifest(folder: &Path, manifest: &impl Serialize) -> io::Result<()> {
    let draft = folder.join(format!("{MANIFEST_FILE}.new"));
    let text = serde_json::to_string_pretty(manifest)? + "\n";
    File::create(&draft)
        .and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_all()))
        .and_then(|()| fs::rename(&draft, folder.join(MANIFEST_FILE)))
        .inspect_err(|_| drop(fs::remove_file(&draft)))?;
    // Makes the new names survive a power cut, on the file systems that can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_says_how_to_go_on() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = Log::create(folder.path(), &"a manifest", true).unwrap();
        log.samples = File::options().write(true).open("/dev/full").unwrap();
        let message = log.append(&"a record", false).unwrap_err().to_string();
        assert!(message.contains("free some space") && message.contains("--resume"), "{message}");
        assert_eq!(log.bytes, 0);
    }
}
