//! The short form of an explanation: each row's causes, as bars.

use analysis::{
    answer::{Answer, Bar},
    figures::list,
};
use run_format::profile::Cause;

use crate::{
    Explanation, RowExplanation, remedies,
    summary::Finding,
    verdict::{HOW_TO_SHARPEN, Verdict},
};

impl Explanation {
    pub fn answer(&self) -> Answer {
        let explained =
            || self.rows.iter().filter_map(|row| Some((row, row.slowdown_in_words(&row.summary)?)));
        let bars = explained().flat_map(|(row, slowdown)| {
            row.summary.findings.iter().enumerate().map(move |(place, finding)| Bar {
                heading: (self.rows.len() > 1).then(|| format!("{slowdown}:")),
                name: cause_and_place(finding),
                figure: share(finding),
                length: finding.gap_share,
                is_minor: place > 1,
                terms: Vec::new(),
            })
        });
        let first = explained().next();
        let largest = first.as_ref().and_then(|(row, _)| row.summary.findings.first());
        let mut verdict = match &first {
            None => format!("No row of {} could be explained.", self.workload.name),
            Some((row, slowdown)) => format!("{slowdown}.{}", row.summary.conclusion()),
        };
        if let Some(finding) = largest {
            verdict += &format!(" {} of the gap is {}.", share(finding), cause_and_place(finding));
        }
        let others = Vec::from_iter(explained().skip(1).map(|(row, _)| row));
        verdict += &verdicts_of(&others);
        let is_unsure = |row: &&RowExplanation| row.summary.verdict == Some(Verdict::Unsure);
        if others.iter().any(is_unsure) && !verdict.contains(HOW_TO_SHARPEN) {
            verdict += &format!(" {HOW_TO_SHARPEN}");
        }
        let key = largest.map(|finding| {
            format!("A figure is a cause's share of the gap. For the first: {}", finding.remedy)
        });
        let reasons =
            self.rows.iter().filter_map(|row| Some(format!("{}: {}", row.id, row.reason.as_ref()?)));
        let warnings = reasons.chain(self.warnings.iter().cloned()).collect();
        Answer { verdict, bars: bars.collect(), key: key.unwrap_or_default(), warnings, next: Vec::new() }
    }
}

/// Only findings have bars, so a row that is not slower would otherwise be missing, or be taken for a slower one.
fn verdicts_of(rows: &[&RowExplanation]) -> String {
    let mut text = String::new();
    for (verdict, label) in
        [(Verdict::Faster, "Faster"), (Verdict::Same, "No gap"), (Verdict::Unsure, "Unsure")]
    {
        let with_it = rows.iter().filter(|row| row.summary.verdict == Some(verdict));
        let ids = Vec::from_iter(with_it.map(|row| &row.id));
        if !ids.is_empty() {
            text += &format!(" {label}: {}.", list(ids));
        }
    }
    text
}

fn share(finding: &Finding) -> String {
    format!("{:.0}%", finding.gap_share * 100.0)
}

fn cause_and_place(finding: &Finding) -> String {
    let cause = remedies::title(finding.cause);
    match finding.functions.first().filter(|_| finding.cause != Cause::StartUp) {
        Some(function) => format!("{cause}, most of all in {function}"),
        None => cause.to_owned(),
    }
}
