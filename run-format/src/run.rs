//! Reading a run of any format.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{
    Manifest, Record, Samples, check,
    files::{self, Lines},
    migration,
};

/// A run folder's contents. Every index in `records` is within `manifest`.
#[derive(Debug, Clone)]
pub struct Run {
    pub path: PathBuf,
    pub manifest: Manifest,
    pub records: Vec<Record>,
    /// The number of a last line that was cut short, and so left out.
    pub torn_line: Option<usize>,
}

impl Run {
    /// Reads and checks the run in `folder`, which may be unfinished or still being written.
    ///
    /// A run of format 1 is migrated in memory. Format 3 only added to format 2, which is therefore read as it is.
    /// Either keeps its `format_version`.
    pub fn open(folder: &Path) -> Result<Self> {
        let Self { path, manifest, records, torn_line } = Self::as_stored(folder)?;
        // Earlier releases stored the values of variables, and reasons that quote them.
        let private = crate::privacy::Private::values_of(&manifest.request);
        let records = records.into_iter().map(|record| private.record(record)).collect();
        Ok(Self { path, manifest: private.hide(&manifest), records, torn_line })
    }

    fn as_stored(folder: &Path) -> Result<Self> {
        let (version, manifest) = files::manifest(folder)?;
        if version < 2 {
            return migration::open(folder, manifest);
        }
        let manifest = current_manifest(folder, manifest)?;
        let Lines { records, torn_line, .. } =
            files::lines(folder, |record| check::record(record, &manifest))?;
        Ok(Self { path: folder.to_owned(), manifest, records, torn_line })
    }

    pub fn samples(&self) -> impl Iterator<Item = &Samples> {
        self.records.iter().filter_map(|record| match record {
            Record::Samples(samples) => Some(samples),
            _ => None,
        })
    }
}

pub(crate) fn current_manifest(folder: &Path, json: serde_json::Value) -> Result<Manifest> {
    let read = || {
        let manifest = serde_json::from_value(json)?;
        check::manifest(&manifest).map(|()| manifest)
    };
    read().with_context(|| files::damaged_manifest(folder))
}
