//! The same rounds, with each engine's start-up taken out of its times.

use anyhow::{Context, Result};

use super::{Samples, runs::Runs};

impl Samples<'_> {
    /// Replaces the time of each run of a module by that of its `_start`. A native program has no such split, and a
    /// timed region has no start-up in it, so those stay as they are.
    pub(crate) fn without_startup(mut self) -> Result<Self> {
        let (runs, manifest) = (Runs::of(&self), self.manifest);
        for (case, stored_case) in manifest.cases.iter().enumerate().filter(|(_, case)| !case.timed_region) {
            for (row, stored_row) in manifest.rows.iter().enumerate().filter(|(_, row)| !row.is_native()) {
                if self.failure(row, case).is_some() || self.cases[case].excluded.is_some() {
                    continue;
                }
                for timing in &mut self.cases[case].timings[row] {
                    let execution_ns = runs.readings(case, row, timing).execution_ns.filter(|&ns| ns > 0.0);
                    let execution_ns = execution_ns.with_context(|| {
                        format!(
                            "a run of {} on {} has no execution time, as when a program closes its output or is \
                             too short for the engine's clock; use `--rank-by process`",
                            stored_case.name, stored_row.id
                        )
                    })?;
                    timing.log_ns = execution_ns.ln();
                }
            }
        }
        self.choose_reference();
        Ok(self)
    }
}
