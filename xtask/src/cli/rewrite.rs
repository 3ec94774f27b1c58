//! The command line of `rewrite`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::Format;

/// Give a module wide arithmetic without rebuilding it, or take it away.
///
/// A module with nothing to change is copied byte for byte.
///
/// Examples:
///   wasmgap rewrite app.wasm -o faster.wasm --raise-wide
///   wasmgap rewrite wide.wasm -o portable.wasm --lower-wide
#[derive(Debug, Args)]
#[command(verbatim_doc_comment, group = ArgGroup::new("direction").required(true))]
pub(crate) struct Rewrite {
    /// A core module, binary or text, or - for standard input.
    #[arg(value_name = "IN")]
    pub(crate) input: PathBuf,
    /// The file to write, which must not be the input.
    #[arg(short, long, value_name = "OUT")]
    pub(crate) out: PathBuf,
    /// Replace the 128-bit multiply that compilers call (__multi3) with wide instructions.
    #[arg(long, group = "direction")]
    pub(crate) raise_wide: bool,
    /// Replace wide instructions with plain ones, for engines that lack them.
    #[arg(long, group = "direction")]
    pub(crate) lower_wide: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}
