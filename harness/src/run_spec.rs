//! How a case that is a whole program is run and checked.

use std::path::PathBuf;

use encoding_rs::Encoding;

#[derive(Debug, Clone, Default)]
pub struct RunSpec {
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub stdin: Option<PathBuf>,
    pub folders: Vec<Folder>,
    /// Where set, these take the place of `arguments` and `stdin` in the run that a trained host learns from.
    pub training_arguments: Option<Vec<String>>,
    pub training_stdin: Option<PathBuf>,
    /// Each file's name, and what it holds.
    pub expected_stdout: Option<(String, Vec<u8>)>,
    pub expected_stderr: Option<(String, Vec<u8>)>,
    /// The time that counts is that between the module's own marks.
    pub timed_region: bool,
    /// The status with which the program ends when all is well.
    pub exit_status: i32,
}

impl RunSpec {
    /// Where a file gives the whole result on standard output, standard error is free to hold timings and progress.
    #[doc(hidden)]
    pub fn checks_stderr(&self) -> bool {
        let is_blank = |file: &[u8]| saved_text(file).as_deref().unwrap_or(file).trim_ascii().is_empty();
        self.expected_stderr.is_some() || self.expected_stdout.as_ref().is_none_or(|(_, file)| is_blank(file))
    }
}

/// The text, in UTF-8, of a file that starts with a byte-order mark, as those from Notepad and PowerShell do.
pub(crate) fn saved_text(file: &[u8]) -> Option<Vec<u8>> {
    let (encoding, _) = Encoding::for_bom(file)?;
    Some(encoding.decode_with_bom_removal(file).0.into_owned().into_bytes())
}

/// A folder of the user's. The program gets a copy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folder {
    pub source: PathBuf,
    /// The path by which the program knows it.
    pub guest: String,
}
