//! The wasmgap command line: parse, call, print.

mod cli;
mod hosts;
mod input;
mod output;
mod verbs;

use std::process::ExitCode;

use clap::Parser;

use cli::{Cli, Verb};
use output::Verdict;

fn main() -> ExitCode {
    let outcome = dispatch(Cli::parse().verb);
    harness::interrupt::give_way();
    match outcome {
        Ok(verdict) => verdict.into(),
        Err(error) => {
            output::print_error(&error);
            Verdict::BadInput.into()
        }
    }
}

fn dispatch(verb: Verb) -> anyhow::Result<Verdict> {
    if !cfg!(target_arch = "x86_64")
        && matches!(verb, Verb::Bench(_) | Verb::Engines(_) | Verb::Ffi(_) | Verb::Wasm2c(_))
    {
        output::print_message(
            "warning: this command is tested only on x86-64, and some runtimes may be missing here",
        );
    }
    match verb {
        Verb::Bench(args) => verbs::bench::run(&args),
        Verb::Build(args) => verbs::build::run(&args),
        Verb::Doctor(args) => verbs::doctor::run(&args),
        Verb::Engines(args) => verbs::engines::run(&args),
        Verb::Explain(args) => verbs::explain::run(&args),
        Verb::Features(args) => verbs::features::run(&args),
        Verb::Ffi(args) => verbs::ffi::run(&args),
        Verb::Wasm2c(args) => verbs::wasm2c::run(&args),
        Verb::Rewrite(args) => verbs::rewrite::run(&args),
        Verb::Report(args) => verbs::report::run(&args),
        Verb::Compare(args) => verbs::compare::run(&args),
        Verb::Cache(args) => verbs::cache::run(&args),
        Verb::Completions(args) => verbs::completions::run(&args),
        Verb::Dist(args) => verbs::dist::run(&args),
    }
}
