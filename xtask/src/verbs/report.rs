//! `report`: print a stored run, the shards of one, or the parts of a sweep; or write runs as a page.

mod command_line;
pub(super) mod page;

use std::path::{Path, PathBuf};

use analysis::{
    Page, Report, StudyView, ffi,
    run::{Run, locate},
};
use anyhow::{Result, ensure};

use crate::{
    cli::{self, Format},
    output::{self, Verdict},
};

pub(crate) fn run(args: &cli::Report) -> Result<Verdict> {
    let folders = args.runs.iter().map(|name| locate(name)).collect::<Result<Vec<PathBuf>>>()?;
    let Some(file) = &args.html else { return print_runs(&folders, &args.view) };
    // A table would bury the page's path, but another format was asked for.
    let is_printed = args.view.format != Format::Table;
    let printed = is_printed.then(|| print_runs(&folders, &args.view)).transpose()?;
    let written = write_page(&folders, file, &args.view, !is_printed)?;
    Ok(printed.unwrap_or(written))
}

fn print_runs(folders: &[PathBuf], view: &cli::View) -> Result<Verdict> {
    if let [folder] = folders
        && ffi::Run::is_in(folder)
    {
        return print_ffi(folder, view);
    }
    let runs = folders.iter().map(|folder| Run::open(folder)).collect::<Result<Vec<Run>>>()?;
    let report = match study_view(view) {
        StudyView::IfSeveralYears => Report::merge(&runs)?,
        StudyView::Tables | StudyView::WithArticle => Report::join(&runs)?,
    };
    // The samples of a large run outweigh its printed report.
    drop(runs);
    print(&report, view)
}

/// Shards share a part of the page, and with `--study` so do the runs of one sweep. Any other run has its own.
fn write_page(folders: &[PathBuf], file: &Path, view: &cli::View, warns: bool) -> Result<Verdict> {
    let (of_ffi, of_bench): (Vec<_>, Vec<_>) = folders.iter().partition(|folder| ffi::Run::is_in(folder));
    let is_study = study_view(view) != StudyView::IfSeveralYears;
    let mut groups: Vec<Vec<Run>> = Vec::new();
    for folder in of_bench {
        let run = Run::open(folder)?;
        let is_shard = |run: &Run| run.manifest.request.shard.is_some();
        let belongs =
            |other: &Run| (is_study || is_shard(&run) && is_shard(other)) && run.is_comparable_with(other);
        match groups.iter_mut().find(|group| belongs(&group[0])) {
            Some(group) => group.push(run),
            None => groups.push(vec![run]),
        }
    }

    let (mut parts, mut warnings, mut has_failure) = (Vec::new(), Vec::new(), false);
    for runs in groups {
        let report = if is_study && runs.len() > 1 { Report::join(&runs) } else { Report::merge(&runs) }?;
        parts.push(page::of_bench(&report, &runs, view));
        warnings.extend(report.warnings());
        has_failure |= report.has_failed_row();
    }
    for folder in of_ffi {
        let run = ffi::Run::open(folder)?;
        let report = ffi::Report::new(&run);
        parts.push(page::of_ffi(&report, &run));
        warnings.extend_from_slice(report.warnings());
        has_failure |= report.has_failure();
    }
    if warns {
        print_warnings(&warnings);
    }
    page::write(&Page(parts), file)?;
    Ok(if has_failure { Verdict::No } else { Verdict::Done })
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
