//! The short form of an explanation: each row's causes, as bars.

use analysis::answer::{Answer, Bar};
use run_format::profile::Cause;

use crate::{Explanation, RowExplanation, remedies, summary::Finding};

impl Explanation {
    pub fn answer(&self) -> Answer {
        let explained = || self.rows.iter().filter_map(|row| Some((row, row.slowdown_in_words()?)));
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
        let verdict = match (&first, largest) {
            (None, _) => format!("No row of {} could be explained.", self.workload.name),
            (Some((_, slowdown)), None) => format!("{slowdown}. That shows no gap to explain."),
            (Some((_, slowdown)), Some(finding)) => {
                format!("{slowdown}. {} of the gap is {}.", share(finding), cause_and_place(finding))
            }
        };
        let key = largest.map(|finding| {
            format!("A figure is a cause's share of the gap. For the first: {}", finding.remedy)
        });
        let reasons =
            self.rows.iter().filter_map(|row| Some(format!("{}: {}", row.id, row.reason.as_ref()?)));
        let warnings = reasons.chain(self.warnings.iter().cloned()).collect();
        Answer { verdict, bars: bars.collect(), key: key.unwrap_or_default(), warnings, next: Vec::new() }
    }
}

impl RowExplanation {
    fn slowdown_in_words(&self) -> Option<String> {
        Some(format!("{} takes {:.2} times as long as {}", self.id, self.summary.slowdown?, self.reference))
    }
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
