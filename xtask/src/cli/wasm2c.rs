//! The arguments of `wasm2c`.

use std::{ffi::OsString, path::PathBuf};

use clap::{Args, ValueEnum};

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
///   wasmgap wasm2c app.wasm -o app --arch aarch64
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
    /// The CPU to compile for, such as baseline, x86-64-v3, znver4 or neoverse-n1
    /// [default: native, or baseline for another architecture].
    #[arg(long)]
    pub(crate) cpu: Option<String>,
    /// The architecture of the Linux that will run it [default: this machine's].
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) arch: Option<Arch>,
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

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum Arch {
    #[value(name = "x86_64", aliases = ["x86-64", "amd64", "x64"])]
    X86_64,
    #[value(alias = "arm64")]
    Aarch64,
}

impl Arch {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::Aarch64 => "aarch64",
        }
    }
}
