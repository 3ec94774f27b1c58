//! The report of a run that has several builds, together with their comparison.

use analysis::{Comparison, Report};
use anyhow::Result;
use run_format::Run;
use serde::Serialize;

use super::study_view;
use crate::{
    cli::{self, Format},
    output::{self, print_warnings},
    verbs::compare,
};

#[derive(Serialize)]
struct Json<'a, R> {
    #[serde(flatten)]
    report: R,
    comparison: &'a Comparison,
}

/// Builds are compared within one folder, so merged runs have no comparison.
pub(super) fn compared(runs: &[Run]) -> Option<Comparison> {
    if let [run] = runs { Comparison::of_builds(run) } else { None }
}

pub(super) fn print(report: &Report, comparison: &Comparison, view: &cli::View) -> Result<()> {
    let study = study_view(view);
    // A comment on a pull request is read from its top, and a terminal from its end.
    let document = || {
        let ranking = report.document(view.per_case, study);
        let (mut first, second) = match view.format() {
            Format::Markdown => (comparison.document_with_warnings(view.per_case), ranking),
            _ => (ranking, comparison.document(view.per_case)),
        };
        first.append(second);
        first
    };
    let json = Json { report: report.json(study), comparison };
    output::print_result(view.format(), &json, document, || report.csv(study))?;
    let (mut warnings, mut others) = (report.warnings(), comparison.warnings());
    others.retain(|warning| !warnings.contains(warning));
    warnings.extend(others);
    print_warnings(&warnings);
    compare::announce_gate(comparison);
    Ok(())
}
