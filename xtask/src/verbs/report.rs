//! `report`: print a stored run, the shards of one, or the parts of a sweep.

use std::path::Path;

use analysis::{
    Report, StudyView, ffi,
    run::{Run, locate},
};
use anyhow::{Result, ensure};

use crate::{
    cli,
    output::{self, Verdict},
};

pub(crate) fn run(args: &cli::Report) -> Result<Verdict> {
    if let [name] = args.runs.as_slice()
        && let folder = locate(name)?
        && ffi::Run::is_in(&folder)
    {
        return print_ffi(&folder, &args.view);
    }
    let runs = args.runs.iter().map(|name| Run::open(&locate(name)?)).collect::<Result<Vec<Run>>>()?;
    let report = match study_view(&args.view) {
        StudyView::IfSeveralYears => Report::merge(&runs)?,
        StudyView::Tables | StudyView::WithArticle => Report::join(&runs)?,
    };
    // The samples of a large run outweigh its printed report.
    drop(runs);
    print(&report, &args.view)
}

fn print_ffi(folder: &Path, view: &cli::View) -> Result<Verdict> {
    ensure!(
        !(view.per_case || view.study || view.with_article),
        "{} is a run of `ffi`, which has no cases and no study; give `report` no option but --format",
        folder.display()
    );
    super::ffi::print(&ffi::Report::new(&ffi::Run::open(folder)?), view.format)
}

/// Prints the results, then the warnings, where they are seen last.
pub(crate) fn print(report: &Report, view: &cli::View) -> Result<Verdict> {
    let study = study_view(view);
    output::print_result(
        view.format,
        &report.json(study),
        || report.document(view.per_case, study),
        || report.csv(study),
    )?;
    print_warnings(&report.warnings());
    Ok(if report.has_failed_row() { Verdict::No } else { Verdict::Done })
}

fn study_view(view: &cli::View) -> StudyView {
    match (view.with_article, view.study) {
        (true, _) => StudyView::WithArticle,
        (false, true) => StudyView::Tables,
        (false, false) => StudyView::IfSeveralYears,
    }
}

pub(super) fn print_warnings(warnings: &[String]) {
    for warning in warnings {
        output::print_message(&format!("warning: {warning}"));
    }
}
