//! Writing a report as a page, with its charts as files beside it.

use std::{fs::File, io::Read, path::Path};

use analysis::{Page, Report, document::Document, ffi};
use anyhow::{Context, Result, ensure};
use run_format::Run;

use super::{builds, command_line, rank_by, study_view};
use crate::{cli, output};

const IN_A_RUN: &str = "report.html";

pub(crate) fn of_bench(report: &Report, runs: &[Run], view: &cli::View) -> Document {
    let commands = runs.iter().map(|run| command_line::of_verb("bench", &run.manifest.request));
    // Printing has already refused a ranking that the run cannot give, and each page says which it shows.
    let report = report.ranked_by(rank_by(view)).unwrap_or(report);
    let ranking = (view.rank_by == cli::RankBy::Execution)
        .then(|| "wasmgap report latest --rank-by execution".to_owned());
    let mut document = report.page_part(view.per_case, study_view(view));
    if let Some(comparison) = builds::compared(runs) {
        document.append(comparison.document_with_warnings(view.per_case));
    }
    with_ending(document, commands.chain(ranking))
}

pub(crate) fn of_explain(document: Document, run: &Run) -> Document {
    with_ending(document, [command_line::of_verb("explain", &run.manifest.request)])
}

pub(crate) fn of_ffi(report: &ffi::Report, run: &Run) -> Document {
    let mut document = report.document();
    document.warn(report.warnings());
    with_ending(document, [command_line::of_ffi(&run.manifest.request)])
}

fn with_ending(mut document: Document, commands: impl IntoIterator<Item = String>) -> Document {
    document.heading("How to reproduce it");
    document.note("In a checkout of wasmgap, start with \"cargo xtask\" instead. Another machine will give other figures.");
    commands.into_iter().for_each(|command| document.command(command));
    document
}

/// The run is stored and its report printed, so a failure here is only a warning.
pub(crate) fn write_into_run(part: Document, folder: &Path) {
    if let Err(error) = write(&Page(vec![part]), &folder.join(IN_A_RUN)) {
        output::print_message(&format!("warning: {error:#}"));
    }
}

pub(super) fn write(page: &Page, path: &Path) -> Result<()> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_device = path.exists() && !path.is_file() && !path.is_dir();
    let charts = page.charts().into_iter().filter(|_| !is_device);
    let charts = charts.map(|(name, svg)| (path.with_file_name(format!("{stem}-{name}.svg")), svg));
    let files: Vec<_> = [(path.to_owned(), page.to_html())].into_iter().chain(charts).collect();
    for (path, _) in &files {
        ensure!(
            may_replace(path),
            "{} is not a page or a chart, and would be lost; give --html another file",
            path.display()
        );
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
    output::print_message(&format!("wrote {}{beside}", path.display()));
    Ok(())
}

fn may_replace(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_read =
        path.is_file() && File::open(path).and_then(|file| file.take(1).read_to_end(&mut start)).is_ok();
    !is_read || matches!(start[..], [] | [b'<'])
}
