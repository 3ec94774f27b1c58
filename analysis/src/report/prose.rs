//! A report as a person reads it.

use std::collections::BTreeSet;

use run_format::{Ending, Protocol, Status};

use super::{RankBy, Report, Source, StudyView, row::RowReport};
use crate::{
    caveat,
    document::{Block, Document},
    formatting::{self, section},
};

const FAMILY_NOTE: &str = "The number of cases is in brackets. A row that lacks one of them has no figure.";

#[derive(Clone, Copy, PartialEq)]
enum Medium {
    Text,
    Page,
}

impl Report {
    /// The whole report; with `per_case`, also every case of every row.
    pub fn document(&self, per_case: bool, study: StudyView) -> Document {
        self.document_for(Medium::Text, per_case, study)
    }

    /// The same as a part of a page, which has heat maps too.
    pub fn page_part(&self, per_case: bool, study: StudyView) -> Document {
        self.page_part_with(self.answer().verdict, per_case, study)
    }

    /// The same, opening with another verdict than the ranking's.
    #[doc(hidden)]
    pub fn page_part_with(&self, verdict: String, per_case: bool, study: StudyView) -> Document {
        let mut document = self.document_for(Medium::Page, per_case, study);
        document.open_with(verdict, &self.warnings());
        document
    }

    fn document_for(&self, medium: Medium, per_case: bool, study: StudyView) -> Document {
        let mut document = Document::default();
        self.add_ranking(&mut document, medium);
        let (heading, note) = if self.rows.iter().any(|row| row.rank.is_none() && row.status == Status::Ok) {
            (
                "Rows that are not ranked",
                "Each is unlike the ranked rows, for the reason above, so do not set it beside them.",
            )
        } else {
            ("Incomplete rows", "Each mean is over the row's own cases, so do not set it beside the ranking.")
        };
        section(&mut document, heading, note, self.incomplete_table());
        section(
            &mut document,
            "Failures",
            "A row that fails a case has no time for it.",
            self.failure_table(),
        );
        section(
            &mut document,
            "Where the gap comes from",
            &format!(
                "Lost assembly is the slowdown of native-portable: {} plain C, compiled natively. \
                 WebAssembly is the row's time over that. The slowdown is about their product.",
                if self.protocol == Protocol::WholeProcess { "the program's" } else { "libsodium's" }
            ),
            self.gap_table(),
        );
        document.charts(self.gap_chart());
        section(
            &mut document,
            "Each step of the tuning",
            "The time of wasm2c-tuned without the step, over its time with it.",
            self.step_table(),
        );
        match medium {
            Medium::Text => section(&mut document, "Slowdown by family", FAMILY_NOTE, self.family_table()),
            Medium::Page => self.add_what_only_a_page_shows(&mut document),
        }
        self.add_throughput(&mut document);
        // The programs of a user's suite are each of interest.
        let is_users = self.protocol == Protocol::WholeProcess
            || self.runs.iter().any(|run| !run.request.workload.programs().is_empty());
        let is_suite = is_users && self.rows.iter().any(|row| row.per_case.len() > 1);
        let (heading, table) = match self.relative_to_fastest {
            true => ("Time by case", Self::times_by_case as fn(&Self) -> _),
            false => ("Slowdown by case", Self::case_table as _),
        };
        section(
            &mut document,
            heading,
            "The time is that of one iteration. Each interval holds on its own, not for all cases at once.",
            (per_case || is_suite).then(|| table(self)).flatten(),
        );
        self.add_costs(&mut document);
        section(
            &mut document,
            "Spread of slice times",
            "Each slice's time per iteration, over the median of its row and case. These are slices, \
             not single iterations: a slice may average many.",
            self.spread_table(),
        );
        if self.study.is_shown(study) {
            self.add_study(&mut document, study);
        }
        let left_out = formatting::grouped(self.left_out.iter().map(|case| (&case.reason, &case.case)));
        let left_out =
            left_out.into_iter().map(|(reason, cases)| format!("{}: {reason}", formatting::list(cases)));
        add_list(&mut document, "Cases left out", left_out.collect());
        let zero_medians = self.by_rows(|row| {
            Vec::from_iter(
                (!row.zero_median_cases.is_empty()).then(|| formatting::list(&row.zero_median_cases)),
            )
        });
        add_list(&mut document, "Cases dropped for a zero median, on the row or the reference", zero_medians);
        let row_notes = self.by_rows(|row| row.notes.clone());
        let notes = self.workload.notes.iter().chain(&self.notes).cloned();
        let notes = notes.chain(crate::schedule::notes(&self.schedules)).chain(row_notes);
        add_list(&mut document, "Notes", notes.collect());
        add_list(&mut document, "Machine and versions", self.provenance());
        document
    }

    fn add_ranking(&self, document: &mut Document, medium: Medium) {
        let workload = format!("{} {}", self.workload.name, self.workload.version);
        let quantity = if self.has_only_times() { "time on" } else { "slowdown against" };
        let mut title = format!("{}: {quantity} {}", workload.trim_end(), self.reference);
        if self.ranked_by == RankBy::Execution {
            title += ", by execution time";
        }
        if !self.subset.is_empty() {
            title += ", on a subset";
        }
        if !self.finished {
            title += ", unfinished";
        }
        document.heading(title);
        if !self.subset.is_empty() {
            document.note(format!(
                "This is a subset of the cases ({}). Its means are not those of the whole workload.",
                self.subset.join("; ")
            ));
        }
        if self.protocol == Protocol::Article {
            document.note(
                "This is the article's protocol. It checks no output, counts cases that are not comparable, \
                 and gives no intervals. A case's time is the median of its executions. A case with a zero \
                 median is dropped from that row's mean, so ranked rows can differ in their cases.",
            );
        }
        if self.relative_to_fastest {
            let shown = if self.has_only_times() {
                "only times are shown"
            } else {
                "rows are relative to the fastest"
            };
            let remedy =
                if self.protocol == Protocol::WholeProcess { " `--native` supplies one." } else { "" };
            document.note(format!("There is no native baseline, so {shown}.{remedy}"));
        }
        for case in self.left_out.iter().filter(|case| case.fixed_time_ns.is_some()) {
            document.note(format!("{} is not ranked: {}.", case.case, case.reason));
        }
        if !self.has_only_times() {
            document.charts(self.best_chart().into_iter().chain(self.ranking_chart()));
        }
        self.add_rankings(document);
        document.list(caveat::legend(self.rows.iter().flat_map(|row| &row.marks)));
        document.list(self.by_rows(|row| {
            row.reason.iter().map(|reason| format!("{}: {reason}", formatting::name(row.status))).collect()
        }));
        if !self.has_only_times() {
            document.note(format!(
                "A slowdown is the geometric mean over cases of the row's time over that of {}. Lower is faster.",
                self.reference
            ));
        }
        if self.relative_to_fastest && self.rows.iter().any(|row| row.cases > 1) {
            document.note("A row's time is the geometric mean of its cases' times.");
        }
        if let Some(note) = self.note_on_startup() {
            document.note(note);
        }
        let mut trust: Vec<String> = self.runs.iter().map(|run| run.progress(self.protocol)).collect();
        trust.extend(self.control.as_ref().map(|control| {
            let interval =
                control.ci.map(|ci| format!(" ({})", formatting::interval(ci))).unwrap_or_default();
            format!(
                "{} against a copy of itself: {}{interval}. Error per case: median {}, 90th percentile {}.",
                control.of,
                formatting::ratio(control.ratio),
                formatting::percent(control.median_error),
                formatting::percent(control.p90_error)
            )
        }));
        if !self.warnings.is_empty() && medium == Medium::Text {
            trust.push(format!(
                "This report came with {}, on standard error and in the JSON.",
                formatting::count(self.warnings.len(), "warning")
            ));
        }
        document.list(trust);
    }

    fn add_what_only_a_page_shows(&self, document: &mut Document) {
        if let Some(chart) = self.variant_chart() {
            document.heading("The effect of each variant");
            document.charts([chart]);
        }
        let case_note = "A heading sorts the cases. A filter keeps what has all its words, and a comma offers \
                         another choice. Single cases are noisier than the means.";
        let maps = [
            ("Slowdown by family", FAMILY_NOTE, self.family_heat_map()),
            ("Heat map of cases", case_note, self.case_heat_map().filter(|_| !self.has_only_times())),
        ];
        for (heading, note, table) in maps {
            if let Some(table) = table {
                document.heading(heading);
                document.note(note);
                document.blocks.push(Block::HeatMap(table));
            }
        }
    }

    fn provenance(&self) -> Vec<String> {
        let machines =
            formatting::grouped(self.runs.iter().map(|run| (formatting::machine(&run.machine), &run.path)));
        let several = machines.len() > 1;
        let machines = machines.into_iter().map(|(machine, runs)| {
            if several { format!("{machine} ({})", formatting::list(runs)) } else { machine }
        });
        let runs = self.runs.iter().map(|run| {
            let protocol = formatting::name(self.protocol);
            format!(
                "{}: begun {} by wasmgap {}, {protocol} protocol",
                run.path, run.created, run.wasmgap_version
            )
        });
        let source = format!("{} source: SHA-256 {}", self.workload.name, self.workload.source_sha256);
        let tools =
            self.rows.iter().flat_map(|row| &row.tools).map(|(name, version)| format!("{name} {version}"));
        let tools: BTreeSet<String> = tools.collect();
        machines.chain(runs).chain([source]).chain(tools).collect()
    }

    /// Each text once, after the ids of the rows that it is about.
    pub(super) fn by_rows(&self, texts: impl Fn(&RowReport) -> Vec<String>) -> Vec<String> {
        let rows = self.rows_by_rank().into_iter();
        let pairs = rows.flat_map(|row| texts(row).into_iter().map(|text| (text, &row.id)));
        formatting::grouped(pairs)
            .into_iter()
            .map(|(text, ids)| format!("{}: {text}", formatting::list(ids)))
            .collect()
    }
}

impl Source {
    fn progress(&self, protocol: Protocol) -> String {
        let path = &self.path;
        let reached =
            self.request.sufficient_precision.filter(|_| self.ending == Some(Ending::PrecisionReached));
        let wanted = self
            .request
            .precision
            .or(reached)
            .map(|precision| format!("±{}", formatting::given_percent(precision)));
        let ending = match (self.ending, wanted) {
            (None, _) => "so far. It is unfinished".to_owned(),
            (Some(Ending::Planned), _) => "as planned".to_owned(),
            (Some(Ending::GateSettled), _) => "and then as many as the gate needed".to_owned(),
            (Some(Ending::PrecisionReached), wanted) => {
                format!("until every interval was within {}", wanted.as_deref().unwrap_or("the precision"))
            }
            (Some(Ending::TimeBudgetSpent), None) => "until the time budget was spent".to_owned(),
            (Some(Ending::TimeBudgetSpent), Some(wanted)) => {
                format!("until the time budget was spent, before every interval was within {wanted}")
            }
        };
        let lacks_a_process = self.processes < 2 && protocol != Protocol::Article;
        let caveat = if lacks_a_process { " An interval needs two processes." } else { "" };
        // Every run of a whole program is a process, and a pass holds several.
        let unit = if protocol == Protocol::WholeProcess { "pass" } else { "process" };
        format!("{path} completed {} per row, {ending}.{caveat}", formatting::count(self.processes, unit))
    }
}

fn add_list(document: &mut Document, heading: &str, items: Vec<String>) {
    if !items.is_empty() {
        document.heading(heading);
        document.list(items);
    }
}
