//! The whole command line. Doc comments are the help text.

use clap::{Parser, Subcommand, ValueEnum};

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
pub(crate) enum Verb {}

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
