//! Reading a run folder.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, ErrorKind, Read},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use serde::{Deserialize, de::DeserializeOwned};

use super::{FORMAT_VERSION, MANIFEST_FILE, Manifest, PACKED_SAMPLES_FILE, Run, SAMPLES_FILE, check};

/// The part of the samples file that holds whole records.
pub(super) struct Intact {
    pub(super) bytes: u64,
    pub(super) lacks_newline: bool,
}

/// The whole records of a samples file.
pub(crate) struct Lines<R> {
    pub(crate) records: Vec<R>,
    torn_line: Option<usize>,
    intact: Intact,
}

pub(super) fn manifest(folder: &Path) -> Result<Manifest> {
    ensure!(
        !is_of_ffi(folder),
        "{0} is a run of `ffi`, which cannot be compared, merged or resumed; print it alone with `report {0}`, \
         or run `ffi` again",
        folder.display()
    );
    versioned(folder, FORMAT_VERSION, check::manifest)
}

pub(crate) fn is_of_ffi(folder: &Path) -> bool {
    let bytes = fs::read(folder.join(MANIFEST_FILE)).unwrap_or_default();
    serde_json::from_slice::<serde_json::Value>(&bytes).is_ok_and(|manifest| manifest["kind"] == "ffi")
}

/// A manifest of either kind, in a format up to `newest`.
pub(crate) fn versioned<M: DeserializeOwned>(
    folder: &Path,
    newest: u32,
    check: fn(&M) -> Result<()>,
) -> Result<M> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }

    let path = folder.join(MANIFEST_FILE);
    let bytes = match fs::read(&path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            let cause = match fs::metadata(folder) {
                Ok(found) if found.is_dir() => format!("it has no {MANIFEST_FILE}"),
                Ok(_) => "it is a file".to_owned(),
                Err(_) => "it does not exist".to_owned(),
            };
            bail!("{} is not a run: {cause}; name a folder that `bench` wrote, or `latest`", folder.display())
        }
        result => result.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let damaged = || format!("{} is damaged; restore it from a copy, or measure again", path.display());
    // The version is read alone first, because a newer format may have changed everything else.
    let Versioned { format_version } = serde_json::from_slice(&bytes).with_context(damaged)?;
    ensure!(
        format_version <= newest.into(),
        "{} has run format {format_version}, and this wasmgap reads up to {newest}; update wasmgap",
        folder.display()
    );
    let manifest = serde_json::from_slice(&bytes).with_context(damaged)?;
    check(&manifest).with_context(damaged)?;
    Ok(manifest)
}

pub(super) fn run(folder: &Path, manifest: Manifest) -> Result<(Run, Intact)> {
    let Lines { records, torn_line, intact } = lines(folder, |record| check::record(record, &manifest))?;
    Ok((Run { path: folder.to_owned(), manifest, records, torn_line }, intact))
}

pub(super) fn is_packed(folder: &Path) -> bool {
    !folder.join(SAMPLES_FILE).exists() && folder.join(PACKED_SAMPLES_FILE).exists()
}

pub(crate) fn lines<R: DeserializeOwned>(
    folder: &Path,
    check: impl Fn(&R) -> Result<()>,
) -> Result<Lines<R>> {
    let is_packed = is_packed(folder);
    let path = folder.join(if is_packed { PACKED_SAMPLES_FILE } else { SAMPLES_FILE });
    let unreadable = || format!("cannot read {}", path.display());
    let file = File::open(&path).with_context(unreadable)?;
    let source: Box<dyn Read> = if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut reader = BufReader::new(source);
    let (mut records, mut torn_line) = (Vec::new(), None);
    let mut intact = Intact { bytes: 0, lacks_newline: false };
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        if intact.lacks_newline || reader.read_until(b'\n', &mut line).with_context(unreadable)? == 0 {
            break;
        }
        let lacks_newline = !line.ends_with(b"\n");
        if !line.trim_ascii().is_empty() {
            let damaged = || {
                format!(
                    "line {number} of {} is damaged; restore the file from a copy, or delete that line",
                    path.display()
                )
            };
            let record = match serde_json::from_slice(&line) {
                Ok(record) => record,
                Err(error) => {
                    // Whole JSON of the wrong shape is not what a cut leaves, even on the last line.
                    let is_last = reader.fill_buf().with_context(unreadable)?.is_empty();
                    if lacks_newline || (is_last && !error.is_data()) {
                        torn_line = Some(number);
                        break;
                    }
                    return Err(error).with_context(damaged);
                }
            };
            check(&record).with_context(damaged)?;
            records.push(record);
        }
        intact = Intact { bytes: intact.bytes + line.len() as u64, lacks_newline };
    }
    Ok(Lines { records, torn_line, intact })
}
