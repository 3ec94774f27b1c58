//! The two files of a run folder, whatever the format of their contents.

mod log;

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, ErrorKind, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
pub use log::Log;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::FORMAT_VERSION;

pub(crate) const MANIFEST_FILE: &str = "run.json";
const SAMPLES_FILE: &str = "samples.jsonl";

/// The part of the samples file that holds whole records.
#[derive(Debug, Clone, Copy)]
struct Intact {
    bytes: u64,
    lacks_newline: bool,
}

/// The whole records of a samples file.
#[derive(Debug)]
pub struct Lines<R> {
    pub records: Vec<R>,
    /// The number of a last line that was cut short, and so left out.
    pub torn_line: Option<usize>,
    intact: Intact,
}

/// The format's version, and the manifest.
pub fn manifest(folder: &Path) -> Result<(u32, Value)> {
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
    let damaged = || damaged_manifest(folder);
    // The version is read alone first, because a newer format may have changed everything else.
    let Versioned { format_version } = serde_json::from_slice(&bytes).with_context(damaged)?;
    ensure!(
        format_version <= FORMAT_VERSION.into(),
        "{} has run format {format_version}, and this wasmgap reads up to {FORMAT_VERSION}; update wasmgap",
        folder.display()
    );
    Ok((format_version as u32, serde_json::from_slice(&bytes).with_context(damaged)?))
}

pub fn damaged_manifest(folder: &Path) -> String {
    format!("{} is damaged; restore it from a copy, or measure again", folder.join(MANIFEST_FILE).display())
}

fn is_packed(folder: &Path) -> bool {
    plain_or_packed(folder, SAMPLES_FILE) != folder.join(SAMPLES_FILE)
}

/// The file of that name, or where only that exists, the same after `gzip`.
pub(crate) fn plain_or_packed(folder: &Path, name: &str) -> PathBuf {
    let [plain, packed] = [folder.join(name), folder.join(format!("{name}.gz"))];
    if !plain.exists() && packed.exists() { packed } else { plain }
}

/// Reads what [`plain_or_packed`] chose.
pub(crate) fn open(path: &Path) -> io::Result<BufReader<Box<dyn Read>>> {
    let (file, is_packed) = (File::open(path)?, path.extension() == Some("gz".as_ref()));
    Ok(BufReader::new(if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) }))
}

pub fn lines<R: DeserializeOwned>(folder: &Path, check: impl Fn(&R) -> Result<()>) -> Result<Lines<R>> {
    let mut records = Vec::new();
    let Lines { torn_line, intact, .. } =
        for_each_line(folder, |record| check(&record).map(|()| records.push(record)))?;
    Ok(Lines { records, torn_line, intact })
}

/// An error from `take` is reported as damage to that line.
pub(crate) fn for_each_line<R: DeserializeOwned>(
    folder: &Path,
    mut take: impl FnMut(R) -> Result<()>,
) -> Result<Lines<()>> {
    let path = plain_or_packed(folder, SAMPLES_FILE);
    let unreadable = || format!("cannot read {}", path.display());
    let mut reader = open(&path).with_context(unreadable)?;
    let mut torn_line = None;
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
            take(record).with_context(damaged)?;
        }
        intact = Intact { bytes: intact.bytes + line.len() as u64, lacks_newline };
    }
    Ok(Lines { records: Vec::new(), torn_line, intact })
}
