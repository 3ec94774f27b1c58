//! `rewrite`: one module raised to wide arithmetic or lowered from it, and what that changed.

use std::{fs, path::Path};

use analysis::document::{Document, Table, printable};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use wasm_artifacts::rewrite::{Change, lower_wide, raise_wide};

use crate::{
    cli,
    destination::{self, Kind},
    input::{STANDARD_STREAM, read},
    output::{self, Verdict},
};

#[derive(Serialize)]
struct Report {
    format_version: u32,
    rewrite: &'static str,
    input: String,
    output: String,
    input_bytes: usize,
    output_bytes: usize,
    changed: bool,
    changes: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    change: &'static str,
    subject: String,
    count: usize,
    detail: &'static str,
}

pub(crate) fn run(args: &cli::Rewrite) -> Result<Verdict> {
    let [input, output] = [&args.input, &args.out].map(|path| path.display().to_string());
    check_output(&args.out).with_context(|| printable(&output))?;
    let contents = read(&args.input).with_context(|| printable(&input))?;
    let (rewrite, rewritten, why_unchanged) = if args.raise_wide {
        ("raise-wide", raise_wide(&contents), "no function is provably a plain 128-bit multiply")
    } else {
        ("lower-wide", lower_wide(&contents), "the module has no wide instruction")
    };
    let rewritten = rewritten.with_context(|| printable(&input))?;
    destination::check(&args.out, "-o", Kind::Module, &[&args.input])?;
    output::write_file(&args.out, &rewritten.module)
        .with_context(|| format!("{}: cannot write it", printable(&output)))?;

    let report = Report {
        format_version: 1,
        rewrite,
        input,
        output,
        input_bytes: contents.len(),
        output_bytes: rewritten.module.len(),
        changed: !rewritten.changes.is_empty(),
        changes: rewritten.changes.into_iter().map(line).collect(),
    };
    let Report { input, output, input_bytes, output_bytes, .. } = &report;
    let mut document = Document::default();
    if report.changed {
        document.note(format!("Wrote {output} ({output_bytes} bytes) from {input} ({input_bytes} bytes)."));
        document.table(table(&report.changes));
    } else {
        let how = if rewritten.module == contents { "byte for byte" } else { "assembled" };
        let said = format!("Nothing to change: {why_unchanged}. {output} is {input}, {how}.");
        if args.format == cli::Format::Csv {
            output::print_message(&printable(&said));
        }
        document.note(said);
    }
    output::print_result(args.format, &report, || document, || table(&report.changes))?;
    Ok(Verdict::Done)
}

fn line(change: Change) -> Line {
    let (change, subject, count, detail) = match change {
        Change::Lowered { instruction, count } => {
            ("lowered", instruction.to_owned(), count, "now plain instructions")
        }
        Change::Raised { function } => {
            ("raised", format!("function {function}"), 1, "a 128-bit multiply, now on i64.mul_wide_u")
        }
        Change::Inlined { function, count } => {
            ("inlined", format!("function {function}"), count, "its calls, now wide instructions")
        }
        Change::Updated { section } => ("updated", section, 1, "now true of the new code"),
        Change::Dropped { section, held } => ("dropped", section, 1, held),
    };
    Line { change, subject, count, detail }
}

fn table(lines: &[Line]) -> Table {
    let mut table = Table::new(["change", "subject", "count", "detail"]);
    for Line { change, subject, count, detail } in lines {
        table.row([change, subject.as_str(), &count.to_string(), detail]);
    }
    table
}

fn check_output(output: &Path) -> Result<()> {
    ensure!(output != STANDARD_STREAM, "standard output is for the report; give -o a file");
    let Ok(existing) = fs::metadata(output) else { return Ok(()) };
    ensure!(!existing.is_dir(), "it is a folder; give -o a file");
    ensure!(!existing.permissions().readonly(), "it is read-only; give -o another file");
    Ok(())
}
