//! `compare`: say whether B is faster or slower than A.

use std::path::Path;

use analysis::{Basis, Comparison, GateOutcome, Operand};
use anyhow::Result;
use run_format::{Run, locate};

use crate::{
    cli,
    output::{self, Verdict, print_warnings},
};

pub(crate) fn run(args: &cli::Compare) -> Result<Verdict> {
    let ((run_a, row_a), (run_b, row_b)) = (open(&args.a)?, open(&args.b)?);
    let basis = args.basis.map(|basis| match basis {
        cli::Basis::Slowdown => Basis::Slowdown,
        cli::Basis::Time => Basis::Time,
    });
    let (a, b) = (Operand { run: &run_a, row: row_a }, Operand { run: &run_b, row: row_b });
    let mut comparison = Comparison::between(a, b, basis)?;
    if let Some(threshold) = args.fail_if_slower {
        comparison.gate(threshold, args.allow_removed);
    }

    output::print_result(
        args.format,
        &comparison,
        || match args.format {
            cli::Format::Markdown => comparison.document_with_warnings(args.per_case),
            _ => comparison.document(args.per_case),
        },
        || comparison.csv(),
    )?;
    print_warnings(&comparison.warnings());
    announce_gate(&comparison);
    Ok(verdict_of_gate(&comparison))
}

pub(super) fn verdict_of_gate(comparison: &Comparison) -> Verdict {
    match comparison.gate_outcome() {
        None | Some(GateOutcome::Passed) => Verdict::Done,
        Some(GateOutcome::Failed) => Verdict::No,
        Some(GateOutcome::Undecided) => Verdict::BadInput,
    }
}

/// Says on standard error why the gate did not pass, if there is one.
pub(super) fn announce_gate(comparison: &Comparison) {
    let label = match verdict_of_gate(comparison) {
        Verdict::Done => return,
        Verdict::No => "the gate failed",
        Verdict::BadInput => "error: the gate cannot decide",
    };
    for reason in comparison.gate_reasons() {
        output::print_message(&format!("{label}: {reason}"));
    }
}

/// Opens `RUN` or `RUN#row-id`. A folder's own name may hold a `#`.
fn open(name: &str) -> Result<(Run, Option<&str>)> {
    let (folder, row) = match name.rsplit_once('#') {
        Some((folder, row)) if !Path::new(name).is_dir() => (folder, Some(row)),
        _ => (name, None),
    };
    Ok((Run::open(&locate(Path::new(folder))?)?, row))
}
