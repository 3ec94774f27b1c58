//! The arguments of `wasm2c`.

use std::{ffi::OsString, path::PathBuf};

use clap::Args;

/// Turn a WASI preview 1 command module into a standalone, sandboxed executable.
///
/// All of the executable's arguments go to the module. It gets no folder and no variable unless
/// these variables grant one when it starts:
///   WASMGAP_DIR=FOLDER       a folder to read and write
///   WASMGAP_DIR_AS=PATH      the module's name for that folder [default: the same]
///   WASMGAP_ENV=NAME=VALUE   a variable; NAME alone passes on your own
/// For more, go on with WASMGAP_DIR_2, WASMGAP_DIR_2_AS, WASMGAP_ENV_2 and so on.
///
/// Examples:
///   wasmgap wasm2c app.wasm -o app
///   WASMGAP_DIR=. ./app input.txt
///   wasmgap wasm2c app.wasm -o app --cpu haswell
///   WASMGAP_DIR=. wasmgap wasm2c app.wasm -o app --train -- typical.txt
#[derive(Debug, Args)]
#[command(verbatim_doc_comment)]
pub(crate) struct Wasm2c {
    /// The module.
    #[arg(value_name = "IN.wasm")]
    pub(crate) module: PathBuf,
    /// The executable to write.
    #[arg(short, long, value_name = "EXE")]
    pub(crate) output: PathBuf,
    /// Compile as WABT's manual says, without our tuning.
    #[arg(long)]
    pub(crate) stock: bool,
    /// The CPU to compile for, such as baseline, x86-64-v3 or znver4.
    #[arg(long, default_value = "native")]
    pub(crate) cpu: String,
    /// Run the module once, on ARGS and with the grants above, and compile it for what it did.
    #[arg(long, conflicts_with = "stock")]
    pub(crate) train: bool,
    /// With --train, keep the profile in this file. Without, compile with the one that was kept.
    #[arg(long, value_name = "FILE", conflicts_with = "stock")]
    pub(crate) profile: Option<PathBuf>,
    /// The module's arguments in the training run.
    #[arg(last = true, value_name = "ARGS", requires = "train")]
    pub(crate) arguments: Vec<OsString>,
}
