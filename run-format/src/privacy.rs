//! Keeping the values of `--env`, and where the home folder and the cache are, out of a run, which is made to be shared.
//!
//! Every string that is stored passes through [`Private`], so a new field is covered without being named here.

mod folders;
mod quotation;
pub mod seal;
mod strings;

use std::cmp::Reverse;

use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Manifest, ProgramSpec, Record, Request, Run};
use folders::Folders;
use seal::Key;

pub const HIDDEN: &str = "<hidden>";

/// A shorter value, such as `1`, would match unrelated text more often than itself.
const SHORTEST_VALUE: usize = 4;
/// Notes and flags are mostly our own words. To hide a value such as `native` there would garble them, and give it away.
const SHORTEST_VALUE_AMONG_OUR_WORDS: usize = 8;
/// A quotation may be cut in the middle of a value, so any piece of this many characters counts.
const PIECE: usize = 6;

/// Fields that may quote a program, a compiler or an engine.
const QUOTING: [&str; 3] = ["reason", "excluded", "text"];
/// Fields by which rows, cases and runs are matched, or by which `--resume` finds the values again. None is made from a
/// value, so one that looks like a value is left alone.
const IDENTIFYING: [&str; 16] = [
    "id",
    "name",
    "host",
    "hosts",
    "version",
    "variant",
    "variants",
    "build",
    "optimized_from",
    "stands_for",
    "reference",
    "commit",
    "created",
    "working_folder",
    "config",
    "environment",
];

/// What a run must not show.
#[derive(Debug, Clone, Default)]
pub struct Private {
    /// Each with what stands for it. The longest comes first, as it may contain another.
    values: Vec<(String, String)>,
    folders: Folders,
}

impl Private {
    /// The request's values, and this machine's folders.
    pub fn of(request: &Request) -> Self {
        Self { folders: Folders::here(), ..Self::values_of(request) }
    }

    /// Only the values. A stored request has them if an earlier release wrote it.
    pub fn values_of(request: &Request) -> Self {
        Self::values_in(request.workload.programs())
    }

    pub fn values_in(programs: &[ProgramSpec]) -> Self {
        let mut values = Vec::new();
        for program in programs {
            let owner = program.name.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
            for (name, value) in &program.inputs.environment {
                if value.chars().count() >= SHORTEST_VALUE && !seal::is_sealed(value) {
                    values.push((value.clone(), format!("<value of {name}{owner}>")));
                }
            }
        }
        values.sort_by_key(|(value, _)| Reverse(value.len()));
        Self { values, folders: Folders::default() }
    }

    /// The manifest as it is stored, with a seal in the place of each value.
    pub fn manifest(&self, manifest: &Manifest) -> Result<Manifest> {
        let mut manifest = manifest.clone();
        for program in manifest.request.workload.programs_mut() {
            for (name, value) in &mut program.inputs.environment {
                if !seal::is_sealed(value) {
                    *value = Key::read_or_make()?.seal(name, value);
                }
            }
        }
        Ok(self.hide(&manifest))
    }

    pub fn record(&self, record: Record) -> Record {
        // Samples hold only numbers, and are stored between timed slices.
        if matches!(record, Record::Samples(_)) { record } else { self.hide(&record) }
    }

    /// Any part of a run, such as its profiles.
    pub fn hide<T: Clone + Serialize + DeserializeOwned>(&self, part: &T) -> T {
        strings::replace(part, |fields, text| {
            let text = match fields.last() {
                Some(field) if QUOTING.contains(field) => return self.quotation(text),
                Some(field) if IDENTIFYING.contains(field) => text.to_owned(),
                Some(&"arguments") => self.without_values(text, SHORTEST_VALUE),
                _ => self.without_values(text, SHORTEST_VALUE_AMONG_OUR_WORDS),
            };
            let text = self.folders.hide(&text);
            // What is hidden in the request must be put back to resume it.
            if fields.first() == Some(&"request") { text } else { folders::without_scratch_names(&text) }
        })
    }

    /// Text that quotes a program or its engine, either of which may have printed a value or a path.
    pub fn quotation(&self, text: &str) -> String {
        let values = self.values.iter().map(|(value, _)| value.as_str());
        let text = self.folders.hide(&quotation::without_pieces(text, values, PIECE));
        self.folders.hide_pieces(&folders::without_scratch_names(&text))
    }

    /// Undoes [`Self::manifest`] for a request, as far as this knows the values.
    pub fn reveal(&self, stored: &Request) -> Request {
        strings::replace(stored, |fields, text| {
            let mut text = text.to_owned();
            if fields.last() != Some(&"environment") {
                text = self.folders.reveal(&text);
                for (value, label) in self.values.iter().rev() {
                    text = text.replace(label, value);
                }
            }
            text
        })
    }

    fn without_values(&self, text: &str, shortest: usize) -> String {
        let mut text = text.to_owned();
        for (value, label) in self.values.iter().filter(|(value, _)| value.chars().count() >= shortest) {
            text = text.replace(value, label);
        }
        text
    }
}

/// The run under a path that its page may show. `None` if its own path will do.
pub fn with_hidden_path(run: &Run) -> Option<Run> {
    let path = run.path.display().to_string();
    let hidden = Folders::here().hide(&path);
    (hidden != path).then(|| Run { path: hidden.into(), ..run.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Failure, Row, Status};

    fn private(value: &str) -> Private {
        let values = vec![(value.to_owned(), "<value of A>".to_owned())];
        Private { values, folders: Folders::new(Some("/home/alice".as_ref()), Some("/var/ours".as_ref())) }
    }

    #[test]
    fn a_value_that_is_one_of_our_words_changes_no_id_and_no_status() {
        let row = Row {
            id: "wasmtime/unsupported".to_owned(),
            notes: vec!["A is unsupported".to_owned()],
            unavailable: Some(Failure { status: Status::Unsupported, reason: "got unsuppo".to_owned() }),
            ..Row::default()
        };
        let expected = Row {
            notes: vec!["A is <value of A>".to_owned()],
            unavailable: Some(Failure { status: Status::Unsupported, reason: "got <hidden>".to_owned() }),
            ..row.clone()
        };
        assert_eq!(private("unsupported").hide(&row), expected);
    }

    #[test]
    fn a_quotation_shows_no_folder_even_where_it_is_cut() {
        for (text, expected) in [
            ("at /var/ours/scratch/cargo/project-1f/src/main.rs:1", "at <scratch folder>/src/main.rs:1"),
            ("see /var/ours/scratch/projects/logs/a.log", "see <cache folder>/scratch/projects/logs/a.log"),
            ("-I/home/alice/include /var/ourselves", "-I<home folder>/include /var/ourselves"),
            ("has \"me/alice/x\" where \"at /home/ali\"", "has \"<hidden>/x\" where \"at <hidden>\""),
        ] {
            assert_eq!(private("none").quotation(text), expected);
        }
    }
}
