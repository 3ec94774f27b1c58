//! `report`: print a stored run, or the shards of one.

use analysis::{
    Report,
    run::{Run, locate},
};
use anyhow::Result;

use crate::{
    cli,
    output::{self, Verdict},
};

pub(crate) fn run(args: &cli::Report) -> Result<Verdict> {
    let runs = args.runs.iter().map(|name| Run::open(&locate(name)?)).collect::<Result<Vec<Run>>>()?;
    let report = Report::merge(&runs)?;
    // The samples of a large run outweigh its printed report.
    drop(runs);
    print(&report, &args.view)
}

/// Prints the results, then the warnings, where they are seen last.
pub(crate) fn print(report: &Report, view: &cli::View) -> Result<Verdict> {
    output::print_result(view.format, report, || report.document(view.per_case), || report.csv())?;
    print_warnings(&report.warnings());
    Ok(if report.has_failed_row() { Verdict::No } else { Verdict::Done })
}

pub(super) fn print_warnings(warnings: &[String]) {
    for warning in warnings {
        output::print_message(&format!("warning: {warning}"));
    }
}
