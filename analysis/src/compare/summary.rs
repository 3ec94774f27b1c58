//! What the reviewer of a change looks for first: the verdict in a line, and what became of the modules.

use run_format::Module;

use super::{Comparison, GateOutcome};
use crate::{
    document::Table,
    formatting::{self, ABSENT, table_of},
    verdict::Verdict,
};

impl Comparison {
    /// The worst that can be said of any row comes first.
    pub(crate) fn verdict_line(&self) -> String {
        let compared = || self.rows.iter().filter(|row| row.overall.ratio.is_some());
        let broken = self.rows.iter().filter(|row| !row.pair.broken.is_empty()).count();
        let mut parts = Vec::from_iter(
            (broken > 0).then(|| format!("no longer working on {}", formatting::count(broken, "row"))),
        );
        for verdict in [Verdict::Slower, Verdict::Faster, Verdict::Unsure, Verdict::Same] {
            let ratios =
                compared().filter(|row| row.overall.verdict == verdict).filter_map(|row| row.overall.ratio);
            let changes: Vec<f64> = ratios.map(|ratio| (ratio - 1.0).abs()).collect();
            let Some(most) = changes.iter().copied().reduce(f64::max).map(formatting::percent) else {
                continue;
            };
            let amount = match verdict {
                Verdict::Slower | Verdict::Faster if changes.len() == 1 => format!(" by {most}"),
                Verdict::Slower | Verdict::Faster => format!(" by up to {most}"),
                Verdict::Same | Verdict::Unsure => String::new(),
            };
            parts.push(format!(
                "{}{amount} on {}",
                formatting::name(verdict),
                formatting::count(changes.len(), "row")
            ));
        }
        if parts.is_empty() {
            parts.push("no row could be compared".to_owned());
        }
        let gate = self.gate.as_ref().map(|gate| {
            let outcome = match gate.outcome {
                GateOutcome::Passed => "passed",
                GateOutcome::Failed => "failed",
                GateOutcome::Undecided => "cannot decide",
            };
            format!(" The gate at {} {outcome}.", formatting::given_percent(gate.threshold))
        });
        format!("Verdict: {}.{}", parts.join("; "), gate.unwrap_or_default())
    }

    /// How this row differs from the one that it is compared with, in a few words.
    pub(crate) fn change_of(&self, id: &str) -> Option<String> {
        let change = self.rows.iter().find(|row| row.pair.b == id)?.overall;
        Some(format!("{} {}", formatting::signed_change(change.ratio?), formatting::name(change.verdict)))
    }

    /// Each module once, however many hosts ran it.
    pub(super) fn module_table(&self) -> Option<Table> {
        let lines = self.rows.iter().flat_map(|row| {
            let pair = &row.pair;
            let name = |build: &Option<String>, side: &str| match build {
                Some(build) if self.paired => build.clone(),
                Some(build) => format!("{side}: {build}"),
                None => side.to_owned(),
            };
            let [a, b] = [&pair.a_module, &pair.b_module].map(Option::as_ref);
            [
                a.map(|a| line(name(&pair.a_build, "A"), &pair.variants[0], a, None)),
                b.map(|b| line(name(&pair.b_build, "B"), &pair.variants[1], b, a)),
            ]
        });
        let lines = formatting::grouped(lines.flatten().map(|line| (line, ())));
        table_of(["Build", "Variant", "Size", "Change", "Features"], lines.into_iter().map(|(line, _)| line))
    }
}

fn line(build: String, variant: &str, module: &Module, before: Option<&Module>) -> Vec<String> {
    let change = before.map_or(ABSENT.to_owned(), |before| {
        let bytes = i128::from(module.bytes) - i128::from(before.bytes);
        format!("{bytes:+} B ({:+.1}%)", bytes as f64 / before.bytes as f64 * 100.0)
    });
    let features =
        if module.features.is_empty() { "none".to_owned() } else { formatting::list(&module.features) };
    vec![build, variant.to_owned(), formatting::size(module.bytes), change, features]
}
