//! `report`: print a stored run, the shards of one, or the parts of a sweep; or write runs as a page.

mod builds;
mod command_line;
pub(super) mod explanation;
pub(super) mod next;
pub(super) mod page;

use std::path::Path;

use analysis::{Comparison, Page, RankBy, Report, StudyView, answer::Answer, ffi};
use anyhow::{Context, Result, ensure};
use explain::Explanation;
use run_format::{Protocol, Run, locate, profile::Profiles};

use crate::{
    cli::{self, Format},
    output::{self, Verdict, print_warnings},
    screen::Screen,
};

pub(crate) fn run(args: &cli::Report) -> Result<Verdict> {
    let runs = args.runs.iter().map(|name| Run::open(&locate(name)?)).collect::<Result<Vec<Run>>>()?;
    runs.iter().try_for_each(|run| rank_by(&args.view).check(run.manifest.protocol))?;
    if let Some(file) = &args.speedscope {
        let profiles = if let [run] = &runs[..] { profiles_of(run)? } else { None };
        let profiles = profiles.context("--speedscope takes one run, which `explain` made")?;
        return explanation::export(&runs[0], &profiles, file).map(|()| Verdict::Done);
    }
    let Some(file) = &args.html else { return print_runs(runs, &args.view) };
    // A table would bury the page's path, but another format was asked for.
    let is_printed = args.view.format() != Format::Table;
    let printed = is_printed.then(|| print_runs(runs.clone(), &args.view)).transpose()?;
    let written = write_page(runs, file, &args.view, !is_printed)?;
    Ok(printed.unwrap_or(written))
}

fn profiles_of(run: &Run) -> Result<Option<Profiles>> {
    Profiles::read(&run.path, &run.manifest)
}

fn is_of_ffi(run: &Run) -> bool {
    run.manifest.protocol == Protocol::Boundary
}

fn print_runs(runs: Vec<Run>, view: &cli::View) -> Result<Verdict> {
    let screen = Screen::for_view(view).map(next::after_report);
    if let [run] = &runs[..]
        && is_of_ffi(run)
    {
        ensure!(
            !(view.per_case || view.study || view.with_article),
            "{} is a run of `ffi`, which has no cases and no study; give `report` no option but --format",
            run.path.display()
        );
        let report = ffi::Report::of_run(run);
        return match screen {
            Some(screen) => screen.print(report.answer()).map(|()| Verdict::no_if(report.has_failure())),
            None => print_ffi(&report, view.format()),
        };
    }
    if let [run] = &runs[..]
        && let Some(profiles) = profiles_of(run)?
    {
        let explained = Explanation::of(run, &profiles);
        return match screen {
            Some(screen) => {
                screen.print(explained.answer()).map(|()| Verdict::no_if(!explained.is_complete()))
            }
            None => explanation::print(&explained, view.per_case, view.format()),
        };
    }
    let report = match study_view(view) {
        StudyView::IfSeveralYears => Report::of_shards(&runs)?,
        StudyView::Tables | StudyView::WithArticle => Report::of_sweep(&runs)?,
    };
    let comparison = builds::compared(&runs);
    // The samples of a large run outweigh its printed report.
    drop(runs);
    print(&report, comparison.as_ref(), view, screen)
}

/// Shards share a part of the page, and with `--study` so do the runs of one sweep. Any other run has its own.
fn write_page(runs: Vec<Run>, file: &Path, view: &cli::View, warns: bool) -> Result<Verdict> {
    let (of_ffi, of_bench): (Vec<_>, Vec<_>) = runs.into_iter().partition(is_of_ffi);
    let is_study = study_view(view) != StudyView::IfSeveralYears;
    let (mut groups, mut explained) = (Vec::<Vec<Run>>::new(), Vec::new());
    for run in of_bench {
        if let Some(profiles) = profiles_of(&run)? {
            explained.push(page::of_explain(&Explanation::of(&run, &profiles), &run, view.per_case));
            continue;
        }
        let is_shard = |run: &Run| run.manifest.request.shard.is_some();
        let belongs = |other: &Run| {
            (is_study || is_shard(&run) && is_shard(other)) && Report::can_hold_both(&run, other)
        };
        match groups.iter_mut().find(|group| belongs(&group[0])) {
            Some(group) => group.push(run),
            None => groups.push(vec![run]),
        }
    }

    let report_of = |runs: &Vec<Run>| {
        if is_study && runs.len() > 1 { Report::of_sweep(runs) } else { Report::of_shards(runs) }
    };
    let reports = groups.iter().map(report_of).collect::<Result<Vec<_>>>()?;
    let reports = reports.iter().map(|report| report.ranked_by(rank_by(view))).collect::<Result<Vec<_>>>()?;
    let (mut parts, mut warnings, mut has_failure) =
        (Vec::from_iter(Report::overview(&reports)), Vec::new(), false);
    for (report, runs) in reports.into_iter().zip(&groups) {
        parts.push(page::of_bench(report, runs, view));
        warnings.extend(report.warnings());
        has_failure |= report.has_failed_row();
    }
    parts.extend(explained);
    for run in of_ffi {
        let report = ffi::Report::of_run(&run);
        parts.push(page::of_ffi(&report, &run));
        warnings.extend_from_slice(report.warnings());
        has_failure |= report.has_failure();
    }
    if warns {
        print_warnings(&warnings);
    }
    output::print_message(&page::write(&Page(parts), file)?);
    Ok(Verdict::no_if(has_failure))
}

pub(super) fn print_ffi(report: &ffi::Report, format: Format) -> Result<Verdict> {
    output::print_result(format, report, || report.document(), || report.csv())?;
    print_warnings(report.warnings());
    Ok(Verdict::no_if(report.has_failure()))
}

/// Prints the first screen, if there is one. Otherwise the results, and then the warnings, where they are seen last.
pub(crate) fn print(
    report: &Report,
    builds: Option<&Comparison>,
    view: &cli::View,
    screen: Option<Screen>,
) -> Result<Verdict> {
    let (report, study) = (report.ranked_by(rank_by(view))?, study_view(view));
    match (screen, builds) {
        (Some(screen), _) => screen.print(answer(report, builds))?,
        (None, Some(comparison)) => builds::print(report, comparison, view)?,
        (None, None) => {
            output::print_result(
                view.format(),
                &report.json(study),
                || report.document(view.per_case, study),
                || report.csv(study),
            )?;
            print_warnings(&report.warnings());
        }
    }
    // A failed row is an answer, even where it leaves the gate nothing to compare.
    Ok(if report.has_failed_row() {
        Verdict::No
    } else {
        builds.map_or(Verdict::Done, super::compare::verdict_of_gate)
    })
}

fn answer(report: &Report, builds: Option<&Comparison>) -> Answer {
    builds.map_or_else(|| report.answer(), |builds| report.answer_on_builds(builds))
}

pub(super) fn rank_by(view: &cli::View) -> RankBy {
    match view.rank_by {
        cli::RankBy::Process => RankBy::Process,
        cli::RankBy::Execution => RankBy::Execution,
    }
}

fn study_view(view: &cli::View) -> StudyView {
    match (view.with_article, view.study) {
        (true, _) => StudyView::WithArticle,
        (false, true) => StudyView::Tables,
        (false, false) => StudyView::IfSeveralYears,
    }
}
