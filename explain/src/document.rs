//! An explanation in words and tables.

use analysis::{
    document::{Document, Table},
    figures::{count, interval, list, percent},
};
use run_format::profile::{Cause, Language};

use crate::{
    Explanation, RowExplanation,
    matching::is_index,
    remedies,
    summary::{Finding, Function, Summary},
    verdict::Verdict,
};

const MOST_FUNCTIONS: usize = 12;
const MOST_NAMED: usize = 3;
/// A function or a routine with less of the time than this, on both sides, is left to the JSON.
const SMALLEST_SHOWN: f64 = 0.005;
/// With fewer samples, a function that has a tenth of the time is known to no better than a third.
const FEW_SAMPLES: u64 = 300;
const WELL_ATTRIBUTED: f64 = 0.9;
const LARGE_SHARE: f64 = 0.1;

fn time(ns: f64) -> String {
    if ns == 0.0 { "0".to_owned() } else { analysis::figures::time(ns) }
}

impl Explanation {
    pub fn document(&self, per_case: bool) -> Document {
        let mut document = Document::default();
        document.heading(self.title());
        for row in &self.rows {
            if self.rows.len() > 1 {
                document.heading(&row.id);
            }
            if let Some(reason) = &row.reason {
                let lack =
                    if row.summary.slowdown.is_some() { "lacks a case" } else { "cannot be explained" };
                document.note(format!("{} {lack}: {reason}.", row.id));
            }
            row.write(&row.summary, &mut document);
            for (case, summary) in row.per_case.iter().filter(|_| per_case) {
                document.heading(format!("{case} on {}", row.id));
                row.write(summary, &mut document);
            }
        }
        document.list(self.workload.notes.iter().cloned());
        document
    }

    fn title(&self) -> String {
        let name = &self.workload.name;
        let verdicts = Vec::from_iter(self.rows.iter().filter_map(|row| row.summary.verdict));
        if verdicts.contains(&Verdict::Slower) {
            format!("Why {name} is slower")
        } else if !verdicts.is_empty() && verdicts.iter().all(|&verdict| verdict == Verdict::Faster) {
            format!("Where {name} is faster")
        } else {
            format!("Where {name} spends its time")
        }
    }

    pub fn csv(&self) -> Table {
        let mut table = Table::new([
            "row",
            "reference",
            "function",
            "native_ns",
            "wasm_ns",
            "gap_share",
            "within_noise",
            "cause",
            "verdict",
        ]);
        for row in &self.rows {
            for function in &row.summary.functions {
                let figures = [function.native_ns, Some(function.wasm_ns), function.gap_share];
                let figures =
                    figures.map(|figure| figure.map(|figure| figure.to_string()).unwrap_or_default());
                let cause = serde_json::to_value(function.cause).unwrap_or_default();
                let marks = [
                    function.within_noise.to_string(),
                    cause.as_str().unwrap_or_default().to_owned(),
                    row.summary.verdict.map(Verdict::name).unwrap_or_default().to_owned(),
                ];
                table
                    .row([&row.id, &row.reference, &function.name].into_iter().chain(&figures).chain(&marks));
            }
        }
        table
    }

    pub(crate) fn doubts(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        for RowExplanation { id, summary, language, .. } in
            self.rows.iter().filter(|row| row.summary.slowdown.is_some())
        {
            if summary.samples < FEW_SAMPLES {
                doubts.push(format!(
                    "{id} has only {}; give the program more work",
                    count(summary.samples as usize, "sample")
                ));
            } else if summary.attributed < WELL_ATTRIBUTED {
                doubts.push(format!(
                    "only {} of the samples of {id} are in code that has a name",
                    percent(summary.attributed)
                ));
            }
            if !summary.matched {
                doubts.push(format!(
                    "the functions of {id} cannot be matched with its reference's, since one of the two is stripped; {}",
                    how_to_keep_names(*language)
                ));
            } else if summary.functions.iter().any(|function| is_index(&function.name)) {
                doubts.push(format!("the module of {id} is stripped; {}", how_to_keep_names(*language)));
            }
        }
        let is_in_kernel = |function: &Function| {
            function.name == "[kernel]" && function.cause.is_some() && function.gap_share > Some(LARGE_SHARE)
        };
        if !self.sees_kernel && self.rows.iter().flat_map(|row| &row.summary.functions).any(is_in_kernel) {
            doubts.push(
                "time in the kernel cannot be charged to the functions that caused it; `sudo sysctl \
                 kernel.perf_event_paranoid=1` allows that"
                    .to_owned(),
            );
        }
        doubts
    }
}

/// A stripped module does not show its language, and counts as C.
fn how_to_keep_names(language: Language) -> &'static str {
    match language {
        Language::C => {
            "to keep names, link without -s and --strip-all, and give wasm-opt -g, Emscripten --profiling-funcs or Cargo \
             strip = false"
        }
        Language::Rust => "to keep names, set strip = false in Cargo's profile, and give wasm-opt -g",
        Language::Go => "to keep names, build without -ldflags=-s",
    }
}

impl RowExplanation {
    pub(crate) fn slowdown_in_words(&self, summary: &Summary) -> Option<String> {
        let within = summary.ci.map(|ci| format!(" ({})", interval(ci))).unwrap_or_default();
        Some(format!(
            "{} takes {:.2} times as long as {}{within}",
            self.id, summary.slowdown?, self.reference
        ))
    }

    fn write(&self, summary: &Summary, document: &mut Document) {
        let Some(slowdown) = self.slowdown_in_words(summary) else { return };
        let times = match self.per_case.is_empty() || !std::ptr::eq(summary, &self.summary) {
            true => format!(": {} against {}", time(summary.wasm_ns), time(summary.native_ns)),
            false => format!(", as a geometric mean over {}", count(self.per_case.len(), "case")),
        };
        document.note(format!("{slowdown}{times}.{}", summary.conclusion()));
        document.list(summary.findings.iter().map(|finding| self.sentences(finding)));

        let is_large =
            |wasm_ns: f64, native_ns: f64| wasm_ns.max(native_ns) >= SMALLEST_SHOWN * summary.wasm_ns;
        let is_shown = |function: &&Function| {
            is_large(function.wasm_ns, function.native_ns.unwrap_or_default())
                || function.gap_share > Some(2.0 * SMALLEST_SHOWN)
        };
        let mut shown = Vec::from_iter(summary.functions.iter().filter(is_shown));
        // The functions that gain the most have the lowest shares, and they are what explains a faster row.
        if summary.verdict == Some(Verdict::Faster) && summary.matched {
            shown.reverse();
        }
        shown.truncate(MOST_FUNCTIONS);
        let shares = Vec::from_iter(
            shown
                .iter()
                .filter(|function| !function.within_noise)
                .filter_map(|function| Some((function.name.clone(), function.gap_share?))),
        );
        if summary.matched && !summary.findings.is_empty() && !shares.is_empty() {
            let note =
                format!("Each function's share of the time that {} takes over {}.", self.id, self.reference);
            document.chart_of_shares("gap", format!("The gap of {}, by function", self.id), note, shares);
        }
        document.table(self.table(summary, &shown));
        let helpers = summary.helpers.iter().filter(|helper| is_large(helper.wasm_ns, helper.native_ns));
        let helpers = helpers.map(|helper| {
            format!("{} {} against {}", helper.name, time(helper.wasm_ns), time(helper.native_ns))
        });
        let helpers = Vec::from_iter(helpers.take(2 * MOST_NAMED));
        let routines = if helpers.is_empty() {
            String::new()
        } else {
            format!(" Over all callers: {}.", helpers.join("; "))
        };
        document.note(format!(
            "{} of {} are attributed. ~ marks a gap that is within the noise. A function's time includes its library \
             routines, and the functions that either build inlined into it.{routines}",
            percent(summary.attributed),
            count(summary.samples as usize, "sample"),
        ));
    }

    fn table(&self, summary: &Summary, shown: &[&Function]) -> Table {
        let mut table = Table::new(["Function", &self.reference, &self.id, "Share of gap", "Cause"]);
        let or_dash = |figure: Option<String>| figure.unwrap_or_else(|| "-".to_owned());
        for function in shown {
            let mark = if function.within_noise { "~" } else { "" };
            table.row([
                function.name.clone(),
                or_dash(function.native_ns.map(time)),
                time(function.wasm_ns),
                or_dash(function.gap_share.map(|share| format!("{mark}{}", percent(share)))),
                function.cause.map(remedies::title).unwrap_or_default().to_owned(),
            ]);
        }
        let rest = Vec::from_iter(
            summary.functions.iter().filter(|function| shown.iter().all(|other| other.name != function.name)),
        );
        let sum = |figure: fn(&Function) -> Option<f64>| {
            rest.iter().map(|function| figure(function)).sum::<Option<f64>>()
        };
        if !rest.is_empty() {
            table.row([
                format!("({} more)", rest.len()),
                or_dash(sum(|function| function.native_ns).map(time)),
                or_dash(sum(|function| Some(function.wasm_ns)).map(time)),
                or_dash(sum(|function| function.gap_share).map(percent)),
            ]);
        }
        table
    }

    fn sentences(&self, finding: &Finding) -> String {
        let some_of = |names: &[String]| match names.len().saturating_sub(MOST_NAMED) {
            0 => list(names),
            more => format!("{} and {more} more", list(&names[..MOST_NAMED])),
        };
        let mut text =
            format!("{:.0}% of the gap is {}", finding.gap_share * 100.0, remedies::title(finding.cause));
        if !finding.functions.is_empty() && finding.cause != Cause::StartUp {
            text += &format!(", in {}", some_of(&finding.functions));
        }
        if !finding.helpers.is_empty() && finding.cause != Cause::Unexplained {
            text += &format!(", through {}", some_of(&finding.helpers));
        }
        text += &format!(". {} {}", remedies::evidence(finding.cause, &self.reference), finding.remedy);
        let within = finding.measured_ci.map(|ci| format!(" ({})", interval(ci))).unwrap_or_default();
        match (&finding.tried, finding.measured_ratio, &finding.not_measured) {
            (Some(change), Some(ratio), _) => {
                let verdict = match Verdict::of(finding.measured_ci) {
                    Verdict::Faster => "",
                    Verdict::Same | Verdict::Slower => ", which shows no gain",
                    Verdict::Unsure => ", so a gain is unsure",
                };
                text + &format!(" Measured with {change}, it takes {ratio:.2} of the time{within}{verdict}.")
            }
            (Some(change), None, Some(reason)) => {
                text + &format!(" It could not be measured with {change}: {reason}.")
            }
            _ => text,
        }
    }
}
