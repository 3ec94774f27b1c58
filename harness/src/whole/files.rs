//! What one run did to its granted folders.

use std::{collections::BTreeMap, path::PathBuf};

use super::captured::Captured;

#[derive(Debug, Clone, Default)]
pub(super) struct Files {
    /// By the path that the program knows. What is as it was before the run has no entry.
    pub(super) changes: BTreeMap<PathBuf, Change>,
    /// Its host keeps files in memory, so the program may have made more changes than these.
    pub(super) is_partial: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Change {
    Written(Captured),
    Folder,
    Link(PathBuf),
    /// Such as a named pipe.
    Special,
    Removed,
}

impl Files {
    pub(super) fn agree_with(&self, other: &Self) -> bool {
        self.first_that_differs(other).is_none()
    }

    pub(super) fn difference_from(&self, other: &Self) -> Option<String> {
        let path = self.first_that_differs(other)?;
        match (self.changes.get(path), other.changes.get(path)) {
            (Some(Change::Written(ours)), Some(Change::Written(theirs))) => {
                ours.difference_from(theirs, &format!("the file {path:?}"))
            }
            (ours, theirs) => {
                Some(format!("{path:?} is {} where it should be {}", state(ours), state(theirs)))
            }
        }
    }

    /// Names and contents may hold the time or a random number. A run that changed fewer files may have failed to.
    pub(super) fn resemble(&self, other: &Self) -> bool {
        self.is_partial || other.is_partial || self.changes.len() == other.changes.len()
    }

    fn first_that_differs<'a>(&'a self, other: &'a Self) -> Option<&'a PathBuf> {
        let differs = |path: &&PathBuf| match (self.changes.get(*path), other.changes.get(*path)) {
            (None, _) => !self.is_partial,
            (_, None) => !other.is_partial,
            (ours, theirs) => ours != theirs,
        };
        self.changes.keys().chain(other.changes.keys()).find(differs)
    }
}

fn state(change: Option<&Change>) -> String {
    match change {
        None => "left alone".to_owned(),
        Some(Change::Written(_)) => "written".to_owned(),
        Some(Change::Folder) => "made a folder".to_owned(),
        Some(Change::Link(target)) => format!("made a link to {target:?}"),
        Some(Change::Special) => "made a special file".to_owned(),
        Some(Change::Removed) => "removed".to_owned(),
    }
}
