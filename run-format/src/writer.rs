//! Adding to a run of the current format.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::{
    FORMAT_VERSION, Manifest, Protocol, Record, Run, check,
    files::{self, Log},
    privacy::Private,
    run::current_manifest,
};

/// The one process that may add to a run. It stores nothing that is [`Private`].
#[derive(Debug)]
pub struct Writer {
    log: Log,
    run: Run,
    private: Private,
}

impl Writer {
    /// Starts a run in `folder`, which must be empty or absent.
    pub fn create(folder: &Path, manifest: Manifest) -> Result<Self> {
        check::manifest(&manifest).with_context(|| format!("cannot start a run in {}", folder.display()))?;
        let private = Private::of(&manifest.request);
        let manifest = private.manifest(&manifest)?;
        let can_resume = manifest.protocol != Protocol::Boundary && !manifest.is_of_explain();
        let log = Log::create(folder, &manifest, can_resume)?;
        Ok(Self {
            log,
            run: Run { path: folder.to_owned(), manifest, records: Vec::new(), torn_line: None },
            private,
        })
    }

    /// The manifest of the run in `folder`, unless that is a run that cannot be continued.
    pub fn resumable(folder: &Path) -> Result<Manifest> {
        let (version, json) = files::manifest(folder)?;
        let name = folder.display();
        ensure!(
            json["kind"] != "ffi" && json["protocol"] != "boundary",
            "{name} is a run of `ffi`, which cannot be resumed; print it with `report {name}`, or run `ffi` again"
        );
        let manifest = current_manifest(folder, json);
        ensure!(
            !manifest.as_ref().is_ok_and(Manifest::is_of_explain),
            "{name} is a run of `explain`, which cannot be resumed; run `explain` again"
        );
        ensure!(
            version == FORMAT_VERSION,
            "cannot resume {name}: it has run format {version}, and this wasmgap writes format {FORMAT_VERSION} and \
             builds its rows differently; finish it with the release that began it, or start a new run \
             (`report` still reads this one)"
        );
        manifest
    }

    /// Opens the run in `folder` to add to it, dropping a last line that was cut short.
    pub fn resume(folder: &Path) -> Result<Self> {
        let manifest = Self::resumable(folder)?;
        let (log, records) = Log::resume(folder, |record| check::record(record, &manifest))?;
        let private = Private::of(&manifest.request);
        Ok(Self { log, run: Run { path: folder.to_owned(), manifest, records, torn_line: None }, private })
    }

    /// A resumed run does not hold its variables' values, so it is told them by the manifest that a new run would
    /// have. Returns that manifest as it would be stored, to be compared with the run's own.
    pub fn hide_values_of(&mut self, manifest: &Manifest) -> Result<Manifest> {
        self.private = Private::of(&manifest.request);
        self.private.manifest(manifest)
    }

    /// Stores one record. After an error the run is as it was before the call.
    pub fn append(&mut self, record: Record) -> Result<()> {
        let record = self.private.record(record);
        check::record(&record, &self.run.manifest).context("cannot store a record")?;
        // A sync after every round would put disk traffic among the timed slices.
        self.log.append(&record, matches!(record, Record::Pass { .. } | Record::End { .. }))?;
        self.run.records.push(record);
        Ok(())
    }

    /// Everything stored so far.
    pub fn run(&self) -> &Run {
        &self.run
    }
}
