//! Writing a run so that a crash at any moment loses at most one line.

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;

use super::{MANIFEST_FILE, Manifest, Record, Run, SAMPLES_FILE, check, read};

/// The one process that may add to a run. It holds a lock until it is dropped or killed.
#[derive(Debug)]
pub struct Writer {
    samples: File,
    /// The length of the whole lines in `samples`.
    bytes: u64,
    run: Run,
}

impl Writer {
    /// Starts a run in `folder`, which must be empty or absent.
    pub fn create(folder: impl AsRef<Path>, manifest: Manifest) -> Result<Self> {
        let folder = folder.as_ref();
        check::manifest(&manifest).with_context(|| cannot_start(folder))?;
        Self::check_vacant(folder)?;
        let samples = start(folder, &manifest)?;
        let run = Run { path: folder.to_owned(), manifest, records: Vec::new(), torn_line: None };
        Ok(Self { samples, bytes: 0, run })
    }

    /// Fails if [`Self::create`] would refuse `folder`, which is worth knowing before a long build.
    pub fn check_vacant(folder: &Path) -> Result<()> {
        if is_vacant(folder)? { Ok(()) } else { Err(occupied(folder)) }
    }

    /// Opens the run in `folder` to add to it, dropping a last line that was cut short.
    pub fn resume(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let manifest = read::manifest(folder)?;
        let path = folder.join(SAMPLES_FILE);
        ensure!(
            !read::is_packed(folder),
            "a compressed run cannot grow; first run `gunzip {}.gz`",
            path.display()
        );
        let unwritable = || format!("cannot write to {}", path.display());
        let samples = File::options().append(true).open(&path).with_context(unwritable)?;
        lock(&samples, folder)?;
        let (run, intact) = read::run(folder, manifest)?;
        samples.set_len(intact.bytes).with_context(unwritable)?;
        let mut writer = Self { samples, bytes: intact.bytes, run: Run { torn_line: None, ..run } };
        if intact.lacks_newline {
            writer.write(b"\n", false)?;
        }
        Ok(writer)
    }

    /// Stores one record. After an error the run is as it was before the call.
    pub fn append(&mut self, record: Record) -> Result<()> {
        check::record(&record, &self.run.manifest).context("cannot store a record")?;
        let mut line = serde_json::to_vec(&record)?;
        line.push(b'\n');
        // A sync after every round would put disk traffic among the timed slices.
        self.write(&line, matches!(record, Record::Pass { .. } | Record::End { .. }))?;
        self.run.records.push(record);
        Ok(())
    }

    /// Everything stored so far.
    pub fn run(&self) -> &Run {
        &self.run
    }

    fn write(&mut self, line: &[u8], sync: bool) -> Result<()> {
        let written = self.samples.write_all(line);
        if let Err(error) = written.and_then(|()| if sync { self.samples.sync_data() } else { Ok(()) }) {
            // If this fails too, `resume` drops the half line.
            let _ = self.samples.set_len(self.bytes);
            let folder = self.run.path.display();
            let remedy = match error.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "the disk is full; free some space",
                _ => "remove the cause",
            };
            bail!("cannot add to {folder} ({error}): {remedy}, then continue with `bench --resume {folder}`");
        }
        self.bytes += line.len() as u64;
        Ok(())
    }
}

/// Writes a manifest of either kind into a vacant folder, and gives the samples file, locked.
pub(crate) fn start(folder: &Path, manifest: &impl Serialize) -> Result<File> {
    fs::create_dir_all(folder).with_context(|| cannot_start(folder))?;
    // Of two processes that both found the folder empty, only one creates this file.
    let samples_path = folder.join(SAMPLES_FILE);
    let samples = match File::options().append(true).create_new(true).open(&samples_path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(occupied(folder)),
        result => result.with_context(|| cannot_start(folder))?,
    };
    lock(&samples, folder)
        .and_then(|()| write_manifest(folder, manifest).with_context(|| cannot_start(folder)))
        // Leaves the folder empty, so that the same command can be tried again.
        .inspect_err(|_| drop(fs::remove_file(&samples_path)))?;
    Ok(samples)
}

pub(crate) fn is_vacant(folder: &Path) -> Result<bool> {
    match fs::read_dir(folder) {
        Ok(mut entries) => Ok(entries.next().is_none()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(true),
        Err(error) => Err(error).with_context(|| cannot_start(folder)),
    }
}

fn cannot_start(folder: &Path) -> String {
    format!("cannot start a run in {}", folder.display())
}

fn occupied(folder: &Path) -> anyhow::Error {
    anyhow!(
        "{0} is not empty, and a run is never overwritten; name a new folder, \
         or continue a run that is there with `--resume {0}`",
        folder.display()
    )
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
    use crate::run::{Ending, FORMAT_VERSION, Protocol, Row};

    #[test]
    fn a_full_disk_says_how_to_go_on() {
        let folder = tempfile::tempdir().unwrap();
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            wasmgap_version: String::new(),
            created: String::new(),
            protocol: Protocol::Paired,
            request: Default::default(),
            machine: Default::default(),
            workload: Default::default(),
            cases: Vec::new(),
            rows: vec![Row::default()],
            reference: String::new(),
        };
        let mut writer = Writer::create(folder.path(), manifest).unwrap();
        writer.samples = File::options().write(true).open("/dev/full").unwrap();
        let message = writer.append(Record::End { ending: Ending::Planned }).unwrap_err().to_string();
        assert!(message.contains("free some space") && message.contains("--resume"), "{message}");
        assert_eq!(writer.run().records, []);
    }
}
