//! Printing results and errors, writing files, and the exit status.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
    process::{self, ExitCode},
};

use analysis::document::{Document, Table, printable};
use anyhow::{Context, Result};
use serde::Serialize;

use crate::cli::Format;

/// How a verb ended. The greater of two verdicts is the one to report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Done = 0,
    /// A check or gate said no, or a row failed.
    No = 1,
    BadInput = 2,
}

impl From<Verdict> for ExitCode {
    fn from(verdict: Verdict) -> Self {
        Self::from(verdict as u8)
    }
}

impl Verdict {
    pub(crate) fn no_if(has_failed: bool) -> Self {
        if has_failed { Self::No } else { Self::Done }
    }
}

/// Prints a result in the format asked for, computing only the view that it needs.
pub(crate) fn print_result(
    format: Format,
    json: &impl Serialize,
    document: impl FnOnce() -> Document,
    csv: impl FnOnce() -> Table,
) -> Result<()> {
    print(&match format {
        Format::Table => document().to_text(),
        Format::Markdown => document().to_markdown(),
        Format::Csv => csv().to_csv(),
        Format::Json => without_controls(&serde_json::to_string_pretty(json)?) + "\n",
    })
}

/// JSON must escape only the control characters below the space, but a terminal obeys the others too. The value that
/// the text stands for stays the same.
fn without_controls(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character.is_control() && character != '\n' {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Prints a result that is one table. In JSON, `items` stand under `name`.
pub(crate) fn print_table(format: Format, name: &str, items: &impl Serialize, table: Table) -> Result<()> {
    let json = serde_json::json!({ "format_version": 1, name: items });
    let mut document = Document::default();
    document.table(table.clone());
    print_result(format, &json, || document, || table)
}

/// Writes to standard output. A reader that has gone away, as in `| head`, is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// An old file stays whole until the new one is. A link is followed, and a device or pipe is written to.
pub(crate) fn write_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().map_or(path.is_symlink(), |existing| !existing.is_file()) {
        return fs::write(path, contents);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let partial = path.with_file_name(format!(".wasmgap-{}.partial", process::id()));
    let mut file = File::create_new(&partial)?;
    (file.write_all(contents))
        .and_then(|()| existing.map_or(Ok(()), |existing| file.set_permissions(existing.permissions())))
        .and_then(|()| file.sync_all())
        .and_then(|()| fs::rename(&partial, &path))
        .inspect_err(|_| _ = fs::remove_file(&partial))
}

/// Prints an error with its chain of causes.
pub(crate) fn print_error(error: &anyhow::Error) {
    print_message(&format!("error: {error:#}"));
}

/// Each is one line, so that a line break in a name cannot forge a second message.
pub(crate) fn print_warnings(warnings: &[String]) {
    for warning in warnings {
        print_message(&format!("warning: {}", printable(warning)));
    }
}

/// Writes lines to standard error. There is nowhere to report a failure to do so.
pub(crate) fn print_message(text: &str) {
    for line in text.lines() {
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}
