//! What a program wrote to one stream or file. It is compared by its hash, and stays on disk to show a difference.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError, Weak},
};

use anyhow::Result;
use tempfile::TempPath;
use wasm_artifacts::rewrite::timer::{self, Marks};

use crate::difference::first_difference_between;

/// A search reads this much at a time.
const WINDOW_BYTES: u64 = 8 << 10;
/// Windows overlap by more than the length of a timer's mark, so that each mark lies whole in one of them.
const STEP_BYTES: u64 = WINDOW_BYTES - 256;
/// An engine gives a trap's cause before or after a backtrace that can be long, so both ends of a stream are read.
const END_BYTES: u64 = 1 << 20;

/// The part of a file that the program wrote.
#[derive(Debug, Clone)]
pub(crate) struct Span {
    file: PathBuf,
    pub(super) range: Range<u64>,
}

/// Keeps one copy of each content, for as long as anything refers to it.
pub(super) struct Store {
    folder: PathBuf,
    by_sha256: Mutex<HashMap<String, Weak<Kept>>>,
}

#[derive(Debug, Clone)]
pub(super) struct Captured(Arc<Kept>);

#[derive(Debug)]
struct Kept {
    sha256: String,
    span: Span,
    _removed_on_drop: TempPath,
}

impl Span {
    pub(super) fn whole(file: &Path) -> io::Result<Self> {
        Ok(Self { file: file.to_owned(), range: 0..file.metadata()?.len() })
    }

    /// The guest's own part of a stream, which lies between the marks of its timer.
    pub(crate) fn of_guest(file: &Path) -> io::Result<(Self, Marks)> {
        let mut span = Self::whole(file)?;
        for start in span.range.clone().step_by(STEP_BYTES as usize) {
            let window = span.read(start, WINDOW_BYTES)?;
            let own = place_in(&window, timer::read_marks(&window).0);
            if own.start > 0 {
                span.range.start = start + own.start;
                break;
            }
        }
        for start in span.windows_from_end() {
            let window = span.read(start, WINDOW_BYTES)?;
            let (own, marks) = timer::read_marks(&window);
            if marks.execution_ns.is_some() {
                span.range.end = start + place_in(&window, own).end;
                return Ok((span, marks));
            }
        }
        Ok((span, Marks::default()))
    }

    /// All of it, but for the middle of a long one.
    pub(crate) fn ends(&self) -> io::Result<Vec<u8>> {
        let Range { start, end } = self.range;
        let last_start = end.saturating_sub(END_BYTES).max(start + END_BYTES);
        Ok([self.read(start, END_BYTES)?, self.read(last_start, END_BYTES)?].concat())
    }

    pub(super) fn without_final_line_ends(&self) -> io::Result<Self> {
        let mut end = self.range.start;
        for start in self.windows_from_end() {
            if let Some(last) =
                self.read(start, WINDOW_BYTES)?.iter().rposition(|byte| !b"\r\n".contains(byte))
            {
                end = start + last as u64 + 1;
                break;
            }
        }
        Ok(Self { file: self.file.clone(), range: self.range.start..end })
    }

    pub(super) fn open(&self) -> io::Result<impl BufRead + use<>> {
        self.open_at(self.range.start)
    }

    fn open_at(&self, start: u64) -> io::Result<impl BufRead + use<>> {
        let mut file = File::open(&self.file)?;
        file.seek(SeekFrom::Start(start))?;
        Ok(BufReader::with_capacity(1 << 16, file.take(self.range.end.saturating_sub(start))))
    }

    fn read(&self, start: u64, most_bytes: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open_at(start)?.take(most_bytes).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Where each window starts, the last one first.
    fn windows_from_end(&self) -> impl Iterator<Item = u64> + use<> {
        let Range { start, end } = self.range;
        (0..(end - start).div_ceil(STEP_BYTES)).rev().map(move |index| start + index * STEP_BYTES)
    }
}

fn place_in(whole: &[u8], part: &[u8]) -> Range<u64> {
    let start = (part.as_ptr().addr() - whole.as_ptr().addr()) as u64;
    start..start + part.len() as u64
}

impl Store {
    /// `folder` must be on the disk that programs write to.
    pub(super) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), by_sha256: Mutex::default() }
    }

    /// Takes the span's file away from where it is.
    pub(super) fn take(&self, span: Span) -> Result<Captured> {
        let sha256 = toolbox::sha256_of_reader(span.open()?)?;
        let mut by_sha256 = self.by_sha256.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kept) = by_sha256.get(&sha256).and_then(Weak::upgrade) {
            fs::remove_file(&span.file)?;
            return Ok(Captured(kept));
        }
        let place = tempfile::NamedTempFile::new_in(&self.folder)?.into_temp_path();
        fs::rename(&span.file, &place)?;
        let span = Span { file: place.to_path_buf(), ..span };
        let kept = Arc::new(Kept { sha256: sha256.clone(), span, _removed_on_drop: place });
        by_sha256.insert(sha256, Arc::downgrade(&kept));
        Ok(Captured(kept))
    }
}

impl Captured {
    pub(super) fn span(&self) -> &Span {
        &self.0.span
    }

    pub(super) fn is_empty(&self) -> bool {
        self.span().range.is_empty()
    }

    /// `what` names the stream or the file.
    pub(super) fn difference_from(&self, other: &Self, what: &str) -> Option<String> {
        if self == other {
            return None;
        }
        let find = || first_difference_between(what, self.span().open()?, other.span().open()?);
        // The hashes have already shown that they differ, even if the files can no longer be read.
        Some(find().ok().flatten().unwrap_or_else(|| format!("{what} differs")))
    }
}

impl PartialEq for Captured {
    fn eq(&self, other: &Self) -> bool {
        self.0.sha256 == other.0.sha256
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_timers_marks_are_found_wherever_a_window_ends() {
        let mark = |time: &str| format!("~wasmgap-timer~:{time}{}{}\n", "f".repeat(16), "0".repeat(48));
        let (opening, closing) = (mark(&"f".repeat(16)), mark("0000000000000007"));
        let file = tempfile::NamedTempFile::new().unwrap();
        for length in [0, STEP_BYTES - 30, WINDOW_BYTES - 30, 3 * WINDOW_BYTES] {
            let (engines, own) = ("e".repeat(length as usize), "o".repeat(length as usize));
            fs::write(&file, format!("{engines}{opening}{own}{closing}{engines}")).unwrap();
            let (span, marks) = Span::of_guest(file.path()).unwrap();
            assert_eq!((span.ends().unwrap(), marks.execution_ns), (own.into_bytes(), Some(7)));
        }
    }

    #[test]
    fn equal_contents_share_one_file_that_goes_with_the_last_of_them() {
        let folder = tempfile::tempdir().unwrap();
        let (store, file) = (Store::new(folder.path()), folder.path().join("stdout"));
        let captured = ["same", "same", "other"].map(|text| {
            fs::write(&file, text).unwrap();
            store.take(Span::whole(&file).unwrap()).unwrap()
        });
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
        drop(captured);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
}
