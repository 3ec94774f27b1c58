//! The report as a person reads it.

use run_format::boundary::PUBLISHED_TOKENS;

use super::{Report, units};
use crate::{
    document::Document,
    formatting::{self, section},
};

impl Report {
    pub fn document(&self) -> Document {
        let mut document = Document::default();
        let sections = [
            (
                "How to pass a batch",
                "A line ends where the best strategy changes. Strategies joined by \"or\" cannot be told apart \
                 in this run. A saving is for one call, at the line's first and last size.",
                self.advice_table(),
            ),
            (
                "Time of one call",
                "From before the host produces the batch until it has the guest's answer. Native zero-copy is a \
                 plain call: the floor. memcpy is a plain copy of the payload, and nothing else.",
                self.time_table(),
            ),
            (
                "Transfer",
                "What a call costs beyond producing and computing: encode, copy, call and decode.",
                self.transfer_table(),
            ),
            (
                &format!("Phases at {PUBLISHED_TOKENS} tokens"),
                "In µs. The phases are timed in other calls than end to end, so their sum can disagree with it.",
                self.phase_table(),
            ),
            (
                &format!("Latency and overhead at {PUBLISHED_TOKENS} tokens"),
                "Slowdowns are against the floor. The boundary's share is transfer's part of the time above the \
                 floor. JSON and CSV have these figures and the phases for every size.",
                self.latency_table(),
            ),
            ("Empty calls", "No arguments, no result and no work.", self.empty_call_table()),
            (
                "Small calls against one batched call",
                "The same sequences, sent one a call and all in one.",
                self.batching_table(),
            ),
            (
                "Linear memory",
                "Growth is counted from the end of the warm-up. A steady trend means a leak.",
                self.memory_table(),
            ),
            (
                "Checks",
                "A busy machine can fail a check of times, so those do not change the exit status.",
                self.check_table(),
            ),
        ];
        // The charts illustrate the first section.
        let mut charts = self.sweep_charts();
        for (heading, note, table) in sections {
            section(&mut document, heading, note, table);
            document.charts(charts.drain(..));
        }
        if !self.failures.is_empty() {
            document.heading("Failures");
            document.list(self.failures.clone());
        }
        document.heading("Machine and versions");
        document.list(self.provenance());
        document
    }

    fn provenance(&self) -> Vec<String> {
        let length = if self.quick { "a quick run" } else { "a full run" };
        let mut lines = vec![
            format!("{}: {length}, begun {}", self.run, self.created),
            formatting::machine(&self.machine),
        ];
        lines.extend(self.rows.iter().map(|row| row.processes).min().map(|processes| {
            format!(
                "at least {} for each size; intervals, in brackets, are 95%",
                formatting::count(processes, "process")
            )
        }));
        lines.extend(
            self.clock_ns.map(|ns| format!("reading the clock took {}, which is taken off", units::time(ns))),
        );
        lines.extend(self.tools.iter().map(|(tool, version)| format!("{tool}: {version}")));
        lines
    }
}
