//! The flags of `explain`.

use std::path::PathBuf;

use clap::Args;

use super::{Format, Library, Plan, Programs};

/// Say why a program is slower as WebAssembly: in which functions, for what cause, and what would close the gap.
///
/// It takes a workload as `bench` does, samples each row, and sets its profile against the native one.
///
/// Examples:
///   wasmgap explain --source app.c -- 1000
///   wasmgap explain --cargo . --hosts wasmtime,node
///   wasmgap explain --module app.wasm --native ./app
///   wasmgap explain --cases scalarmult
#[derive(Debug, Args)]
#[command(
    verbatim_doc_comment,
    mut_arg("hosts", |arg| arg.help("The hosts to explain, named as for `bench` [default: wasmtime]")),
    mut_arg("variants", |arg| arg.help("baseline, lime1, simd, wide or all [default: baseline]")),
    mut_arg("processes", |arg| arg.help("The number of passes [default: 3]")),
    mut_args(|arg| {
        let is_for_bench = ["protocol", "iterations", "shard", "fail_if_slower", "allow_removed"].contains(&arg.get_id().as_str());
        if is_for_bench { arg.hide(true) } else { arg }
    })
)]
pub(crate) struct Explain {
    #[command(flatten)]
    pub(crate) plan: Plan,
    /// The folder for the run [default: a new one under wasmgap-runs/].
    #[arg(long, value_name = "RUN")]
    pub(crate) out: Option<PathBuf>,
    /// Do not build and measure the remedies.
    #[arg(long)]
    pub(crate) no_remedies: bool,
    /// Also explain each case by itself.
    #[arg(long)]
    pub(crate) per_case: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
    #[command(flatten)]
    pub(crate) programs: Programs,
    #[command(flatten)]
    pub(crate) library: Library,
}
