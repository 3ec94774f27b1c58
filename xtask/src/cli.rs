//! The whole command line. Doc comments are the help text.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

/// How far WebAssembly is from native speed: on which runtime, with which features, and why.
///
/// Results go to standard output, progress and warnings to standard error.
///
/// Exit status: 0 done; 1 a check or gate said no, or a row failed; 2 bad usage or bad input.
#[derive(Debug, Parser)]
#[command(name = "wasmgap", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) verb: Verb,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Verb {
    Features(Features),
    Report(Report),
    Compare(Compare),
}

/// Show the WebAssembly features that modules really use, and where.
///
/// Examples:
///   wasmgap features app.wasm
///   wasmgap features dist/ --allow lime1+simd128
///   wasmgap features app.wasm --require wide-arithmetic
///
/// Exit status: 0 done; 1 a gate said no; 2 a file could not be read (the others are still reported).
#[derive(Debug, Args)]
#[command(verbatim_doc_comment)]
pub(crate) struct Features {
    /// Modules, components, .wat text or folders of them, up to 2 GiB each; `-` is standard input.
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// Fail if a module needs more than these levels and features, such as `lime1+simd128`.
    #[arg(long, value_name = "SET")]
    pub(crate) allow: Vec<String>,
    /// Fail if a module does not really use these features.
    #[arg(long, value_name = "FEATURE,..")]
    pub(crate) require: Vec<String>,
    /// List every instruction, not only those beyond the MVP and the most frequent.
    #[arg(long)]
    pub(crate) all_opcodes: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}

/// Print a stored run again, or merge the shards of one.
#[derive(Debug, Args)]
pub(crate) struct Report {
    /// A run folder, or `latest`. Several are merged as shards of one run.
    #[arg(required = true, value_name = "RUN")]
    pub(crate) runs: Vec<PathBuf>,
    /// Also show every case's slowdown.
    #[arg(long)]
    pub(crate) per_case: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}

/// Say whether B is faster or slower than A, overall and per case.
///
/// Examples:
///   wasmgap compare runs/main runs/branch --fail-if-slower 5%
///   wasmgap compare 'latest#wasmtime@46.0.1/baseline' 'latest#wasmtime@46.0.1/wide'
#[derive(Debug, Args)]
#[command(verbatim_doc_comment)]
pub(crate) struct Compare {
    /// What to compare against: RUN, or RUN#row-id.
    pub(crate) a: String,
    /// What to judge: RUN, or RUN#row-id.
    pub(crate) b: String,
    /// Exit with 1 if a row of B is slower by more than this, or no longer works.
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    pub(crate) fail_if_slower: Option<f64>,
    /// What to compare. By default slowdowns, in which the machine's drift cancels, unless the two
    /// runs measured different native programs.
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) basis: Option<Basis>,
    /// Show every case, not only those that changed.
    #[arg(long)]
    pub(crate) per_case: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}

/// What `compare` sets side by side.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Basis {
    /// Each row's time over its own run's reference.
    Slowdown,
    /// Nanoseconds, which move with the machine's speed.
    Time,
}

/// How results are printed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

/// Reads `5%` as 0.05. The sign is required, because a bare 0.5 could mean 0.5% or 50%.
fn percentage(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_start_matches('±').strip_suffix('%');
    match number.map(|number| number.trim().parse::<f64>()) {
        Some(Ok(percent)) if percent.is_finite() && percent >= 0.0 => Ok(percent / 100.0),
        _ => Err("write a percentage with its sign, such as 5% or 0.5%".to_owned()),
    }
}
