//! Writing a report as a page, with its charts as files beside it.

use std::path::Path;

use analysis::{Page, Report, document::Document, ffi};
use anyhow::{Context, Result};
use explain::Explanation;
use run_format::Run;

use super::{answer, builds, command_line, rank_by, study_view};
use crate::{
    cli,
    destination::{self, Kind},
    output,
};

pub(super) const IN_A_RUN: &str = "report.html";

pub(crate) fn of_bench(report: &Report, runs: &[Run], view: &cli::View) -> Document {
    let commands = runs.iter().map(|run| command_line::of_verb("wasmgap bench", &run.manifest.request));
    // Printing has already refused a ranking that the run cannot give, and each page says which it shows.
    let report = report.ranked_by(rank_by(view)).unwrap_or(report);
    let ranking = (view.rank_by == cli::RankBy::Execution)
        .then(|| "wasmgap report latest --rank-by execution".to_owned());
    let comparison = builds::compared(runs);
    let verdict = answer(report, comparison.as_ref()).verdict;
    let mut document = report.page_part_with(verdict, view.per_case, study_view(view));
    if let Some(comparison) = comparison {
        document.append(comparison.document_with_warnings(view.per_case));
    }
    with_ending(document, commands.chain(ranking))
}

pub(crate) fn of_explain(explanation: &Explanation, run: &Run, per_case: bool) -> Document {
    let mut document = explanation.document(per_case);
    document.open_with(explanation.answer().verdict, explanation.warnings());
    with_ending(document, [command_line::of_verb("wasmgap explain", &run.manifest.request)])
}

pub(crate) fn of_ffi(report: &ffi::Report, run: &Run) -> Document {
    let mut document = report.document();
    document.open_with(report.answer().verdict, report.warnings());
    with_ending(document, [command_line::of_ffi(&run.manifest.request)])
}

fn with_ending(mut document: Document, commands: impl IntoIterator<Item = String>) -> Document {
    document.heading("How to reproduce it");
    document.note("In a checkout of wasmgap, start with \"cargo xtask\" instead. Another machine will give other figures.");
    commands.into_iter().for_each(|command| document.command(command));
    document
}

/// The run is stored, so a failure here is only a warning. A success is announced unless `is_quiet`.
pub(crate) fn write_into_run(part: Document, folder: &Path, is_quiet: bool) {
    match write(&Page(vec![part]), &folder.join(IN_A_RUN)) {
        Ok(_) if is_quiet => {}
        Ok(message) => output::print_message(&message),
        Err(error) => output::print_message(&format!("warning: {error:#}")),
    }
}

/// Returns a message that says what was written.
pub(super) fn write(page: &Page, path: &Path) -> Result<String> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_device = path.exists() && !path.is_file() && !path.is_dir();
    let charts = page.charts().into_iter().filter(|_| !is_device);
    let charts = charts.map(|(name, svg)| (path.with_file_name(format!("{stem}-{name}.svg")), svg));
    let files: Vec<_> = [(path.to_owned(), page.to_html())].into_iter().chain(charts).collect();
    destination::check(path, "--html", Kind::Page, &[])?;
    for (chart, _) in &files[1..] {
        destination::check(chart, "--html", Kind::Chart, &[])?;
    }
    for (path, text) in &files {
        output::write_file(path, text.as_bytes()).with_context(|| {
            format!(
                "cannot write {}; give `report --html` a file in a folder that you can write to",
                path.display()
            )
        })?;
    }
    let beside =
        if files.len() > 1 { format!(", and its charts beside it as {stem}-*.svg") } else { String::new() };
    Ok(format!("wrote {}{beside}", path.display()))
}
