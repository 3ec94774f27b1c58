//! `features`: what modules need, what they declare, and whether that passes the gates.

mod compiler_flags;
mod compression;
mod gates;
mod inputs;
mod json;
mod runtimes;
mod tables;

use std::path::PathBuf;

use analysis::document::printable;
use anyhow::Result;
use wasm_artifacts::{Analysis, FileAnalysis, analyze_file};

use crate::{
    cli,
    output::{self, Verdict},
};
use gates::Gates;

/// A file that holds valid WebAssembly.
struct File {
    path: String,
    modules: Vec<Module>,
}

/// A core module: a whole file, or `file#N` within a component.
struct Module {
    path: String,
    analysis: Analysis,
    runtimes: Vec<runtimes::Fit>,
}

/// A file or folder that gave no result, and why.
struct Unreadable {
    path: String,
    cause: anyhow::Error,
}

pub(crate) fn run(args: &cli::Features) -> Result<Verdict> {
    let gates = Gates::parse(&args.allow, &args.require)?;
    let fits = runtimes::matcher();
    let mut files = Vec::new();
    let mut unreadable = Vec::new();
    for input in args.files.iter().flat_map(|argument| inputs::expand(argument)) {
        match input.and_then(|source| load(source, &fits)) {
            Ok(file) => files.push(file),
            Err(failure) => unreadable.push(failure),
        }
    }
    let refusals: Vec<_> = files.iter().flat_map(|file| gates.refusals(file)).collect();

    // JSON and CSV are printed even if no file could be read, so that a script can always parse them. A table for
    // people is left out if it would be empty.
    if files.iter().any(|file| !file.modules.is_empty())
        || matches!(args.format, cli::Format::Json | cli::Format::Csv)
    {
        output::print_result(
            args.format,
            &json::report(&files, &refusals, &unreadable),
            || tables::document(&files, args.all_opcodes),
            || tables::csv(&files),
        )?;
    }
    for file in &files {
        for warning in file.warnings().chain(gates.warnings(file)) {
            print_line(&format!("warning: {warning}"));
        }
    }
    for refusal in &refusals {
        print_line(&format!("refused: {}: {}", refusal.path, refusal.reason));
        refusal.remedies.iter().for_each(|remedy| print_line(&format!("  {remedy}")));
    }
    for Unreadable { path, cause } in &unreadable {
        print_line(&format!("error: {path}: {cause:#}"));
    }
    Ok(match (unreadable.is_empty(), refusals.is_empty()) {
        (false, _) => Verdict::BadInput,
        (true, false) => Verdict::No,
        (true, true) => Verdict::Done,
    })
}

fn load(source: PathBuf, fits: &impl Fn(&Analysis) -> Vec<runtimes::Fit>) -> Result<File, Unreadable> {
    let path = source.display().to_string();
    let module = |path, analysis| Module { path, runtimes: fits(&analysis), analysis };
    let modules = match inputs::read(&source).and_then(|contents| analyze_file(&contents)) {
        Ok(FileAnalysis::Module(analysis)) => vec![module(path.clone(), analysis)],
        Ok(FileAnalysis::Component(modules)) => (modules.into_iter().enumerate())
            .map(|(index, analysis)| module(format!("{path}#{index}"), analysis))
            .collect(),
        Err(cause) => return Err(Unreadable { path, cause }),
    };
    Ok(File { path, modules })
}

impl File {
    fn warnings(&self) -> impl Iterator<Item = String> {
        let hollow =
            self.modules.is_empty().then(|| format!("{}: the component has no core module", self.path));
        let malformed = self.modules.iter().flat_map(|Module { path, analysis, .. }| {
            analysis.warnings.iter().map(move |warning| format!("{path}: {warning}"))
        });
        hollow.into_iter().chain(malformed)
    }
}

/// Escapes line breaks too, so that a name cannot forge a second message.
fn print_line(text: &str) {
    output::print_message(&printable(text));
}
