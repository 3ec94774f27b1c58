//! A comparison as a person or a spreadsheet reads it.

use super::{Basis, Comparison, change::Pair};
use crate::{
    caveat::{self, marked},
    document::{Document, Table},
    formatting::{self, exact, or_absent, section, table_of},
    verdict::{Change, Verdict},
};

impl Comparison {
    /// The overall verdicts and the cases that changed; with `per_case`, every case.
    pub fn document(&self, per_case: bool) -> Document {
        let mut document = Document::default();
        document.heading(match self.paired {
            true if self.rows.iter().any(|row| row.pair.a_build != row.pair.b_build) => {
                format!("Builds of {}", self.a)
            }
            true => format!("Two rows of {}", self.a),
            false => format!("{} (B) against {} (A)", self.b, self.a),
        });
        document.note(self.verdict_line());
        let lines = self
            .rows
            .iter()
            .map(|row| line(&row.pair, row.cases.to_string(), [row.pair.a_ns, row.pair.b_ns], row.overall));
        match table_of(header("Cases"), lines) {
            Some(table) => document.table(table),
            None => document
                .note("Only the references match, and their slowdowns are always 1: try `--basis time`."),
        }
        let pairs = self.rows.iter().map(|row| &row.pair);
        document.list(caveat::legend(pairs.flat_map(|pair| pair.a_caveats.iter().chain(&pair.b_caveats))));
        document.list(self.rows.iter().filter_map(|row| {
            Some(format!("{} is not compared: {}", row.pair.name(), row.pair.reason.as_ref()?))
        }));
        document.note(self.explanation());
        section(&mut document, "Modules", "As they were built, before any rewrite.", self.module_table());

        let broken = self.rows.iter().flat_map(|row| {
            let failures =
                row.pair.broken.iter().map(|(case, why)| ((formatting::name(why.status), &why.reason), case));
            formatting::grouped(failures).into_iter().map(|((status, reason), cases)| {
                vec![
                    row.pair.name(),
                    row.pair.rewrites(),
                    status,
                    formatting::some_of(&cases),
                    reason.clone(),
                ]
            })
        });
        let broken = table_of(["Row", "Rewrites", "Status", "Cases", "Reason"], broken);
        section(&mut document, "No longer working", "These fail in B, and did not in A.", broken);
        self.add_cases(&mut document, per_case);

        if let Some(gate) = &self.gate {
            let threshold = formatting::given_percent(gate.threshold);
            document.heading(format!("Gate at {threshold} slower: {}", formatting::name(gate.outcome)));
            document.list(gate.reasons.iter().chain(&gate.margin).cloned());
        }
        document
    }

    /// The same with the warnings, for a reader who does not see standard error.
    #[doc(hidden)]
    pub fn document_with_warnings(&self, per_case: bool) -> Document {
        let (mut document, warnings) = (self.document(per_case), self.warnings());
        if !warnings.is_empty() {
            document.heading("Warnings");
            document.list(warnings);
        }
        document
    }

    /// One flat table: a line for each pair of rows, then one for each of its cases.
    pub fn csv(&self) -> Table {
        let columns = "a,b,a_rewrites,b_rewrites,basis,scope,name,verdict,ratio,ci_low,ci_high,cases,reason,\
                       a_caveats,b_caveats";
        let mut table = Table::new(columns.split(','));
        for row in &self.rows {
            let pair = &row.pair;
            let mut add =
                |scope: &str, name: &str, change: Option<Change>, cases, reason: Option<&String>| {
                    let ci = change.and_then(|change| change.ci);
                    table.row([
                        pair.a.clone(),
                        pair.b.clone(),
                        pair.a_rewrites.join(" "),
                        pair.b_rewrites.join(" "),
                        formatting::name(self.basis),
                        scope.to_owned(),
                        name.to_owned(),
                        exact(change.map(|change| formatting::name(change.verdict))),
                        exact(change.and_then(|change| change.ratio)),
                        exact(ci.map(|[low, _]| low)),
                        exact(ci.map(|[_, high]| high)),
                        exact(cases),
                        exact(reason),
                        caveat::names(&pair.a_caveats),
                        caveat::names(&pair.b_caveats),
                    ]);
                };
            add("overall", "", Some(row.overall), Some(row.cases), pair.reason.as_ref());
            row.per_case.iter().for_each(|(case, &change)| add("case", case, Some(change), None, None));
            pair.broken.iter().for_each(|(case, why)| add("broken", case, None, None, Some(&why.reason)));
        }
        table
    }

    fn explanation(&self) -> String {
        let quantity = match self.basis {
            _ if self.paired => "mean time over A's, within the same passes",
            Basis::Slowdown => "slowdown over A's",
            Basis::Time => "mean time over A's",
        };
        format!(
            "A change is B's {quantity}; plus is slower. The intervals hold all together with 95% \
             confidence. Same means within ±{}.",
            formatting::given_percent(self.same_within)
        )
    }

    fn add_cases(&self, document: &mut Document, all: bool) {
        let cases =
            || self.rows.iter().flat_map(|row| row.per_case.iter().map(move |case| (&row.pair, case)));
        if cases().next().is_none() {
            return;
        }
        let tally = [Verdict::Faster, Verdict::Slower, Verdict::Same, Verdict::Unsure].map(|verdict| {
            let count = cases().filter(|(_, (_, change))| change.verdict == verdict).count();
            format!("{count} {}", formatting::name(verdict))
        });
        document.heading("Cases");
        document.note(format!("{}.", formatting::list(tally)));
        let shown = cases()
            .filter(|(_, (_, change))| all || matches!(change.verdict, Verdict::Faster | Verdict::Slower));
        let lines = shown.map(|(pair, (case, &change))| line(pair, case.clone(), pair.case_ns[case], change));
        if let Some(table) = table_of(header("Case"), lines) {
            document.table(table);
        }
    }
}

impl Pair {
    fn name(&self) -> String {
        from_to(marked(&self.a, &self.a_caveats), marked(&self.b, &self.b_caveats))
    }

    fn rewrites(&self) -> String {
        from_to(formatting::rewrites(&self.a_rewrites), formatting::rewrites(&self.b_rewrites))
    }
}

fn from_to(a: String, b: String) -> String {
    if a == b { a } else { format!("{a} → {b}") }
}

fn header(cases: &str) -> [&str; 8] {
    ["Row", cases, "Verdict", "Change", "Interval", "Time of A", "Time of B", "Rewrites"]
}

fn line(pair: &Pair, cases: String, [a_ns, b_ns]: [Option<f64>; 2], change: Change) -> Vec<String> {
    let interval = |ci| formatting::rounded_outwards(ci).map(formatting::signed_change).join(" to ");
    vec![
        pair.name(),
        cases,
        formatting::name(change.verdict),
        or_absent(change.ratio, formatting::signed_change),
        or_absent(change.ci, interval),
        or_absent(a_ns, formatting::time),
        or_absent(b_ns, formatting::time),
        pair.rewrites(),
    ]
}
