//! The arguments of `ffi`.

use std::path::PathBuf;

use clap::Args;

use super::Format;

/// Measure what it costs to pass data between host and guest, and say how to pass it.
///
/// A batch of tokens, from 64 bytes to 8 MB, goes to a Rust guest as JSON, MessagePack or postcard,
/// by raw pointer, and with no copy; on Wasmtime, on wasm2c and natively.
///
/// The first use compiles Wasmtime, which takes a few minutes, and installs Rust for wasm32 (2 GB)
/// if yours lacks that target. Both go into the cache, which WASMGAP_CACHE moves.
///
/// Exit status: 0 done; 1 a process failed, or a guest's memory grew steadily; 2 bad usage or a
/// failed build.
///
/// Examples:
///   wasmgap ffi --quick
///   wasmgap report latest --format csv
#[derive(Debug, Args)]
#[command(verbatim_doc_comment)]
pub(crate) struct Ffi {
    /// Measure five sizes briefly, in under 30 s.
    #[arg(long)]
    pub(crate) quick: bool,
    /// Fresh processes for each experiment [default: 8, or 3 with --quick].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(3..=1000))]
    pub(crate) processes: Option<u32>,
    /// The folder for the run [default: a new one under wasmgap-runs/].
    #[arg(long, value_name = "RUN")]
    pub(crate) out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
}
