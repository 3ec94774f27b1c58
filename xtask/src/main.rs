//! The wasmgap command line: parse, call, print.

#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, unused_imports, reason = "every system has the whole command line, and its help")
)]

mod cli;
mod destination;
#[cfg(target_os = "linux")]
mod hosts;
mod input;
mod output;
mod screen;
mod verbs;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use cli::{Cli, Verb};
use output::Verdict;

fn main() -> ExitCode {
    // Windows leaves it to each program to expand a pattern such as `runs/*`.
    let outcome = dispatch(Cli::parse_from(wild::args_os()).verb);
    #[cfg(target_os = "linux")]
    harness::interrupt::give_way();
    match outcome {
        Ok(verdict) => verdict.into(),
        Err(error) => {
            output::print_error(&error);
            Verdict::BadInput.into()
        }
    }
}

/// The verbs that only read and write files work on any system.
fn dispatch(verb: Verb) -> Result<Verdict> {
    match verb {
        Verb::Features(args) => verbs::features::run(&args),
        Verb::Rewrite(args) => verbs::rewrite::run(&args),
        Verb::Report(args) => verbs::report::run(&args),
        Verb::Compare(args) => verbs::compare::run(&args),
        Verb::Completions(args) => verbs::completions::run(&args),
        verb => dispatch_on_linux(verb),
    }
}

#[cfg(target_os = "linux")]
fn dispatch_on_linux(verb: Verb) -> Result<Verdict> {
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
        Verb::Ffi(args) => verbs::ffi::run(&args),
        Verb::Wasm2c(args) => verbs::wasm2c::run(&args),
        Verb::Cache(args) => verbs::cache::run(&args),
        Verb::Dist(args) => verbs::dist::run(&args),
        Verb::Features(_) | Verb::Rewrite(_) | Verb::Report(_) | Verb::Compare(_) | Verb::Completions(_) => {
            dispatch(verb)
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn dispatch_on_linux(_: Verb) -> Result<Verdict> {
    let remedy = match cfg!(windows) {
        true => "run `wsl --install`, and install wasmgap in that Linux",
        false => {
            "install wasmgap in a Linux virtual machine, such as Lima's (`brew install lima`, then `limactl start`)"
        }
    };
    anyhow::bail!(
        "this command needs Linux; {remedy}. `features`, `rewrite`, `report` and `compare` work here, also on runs \
         that were measured elsewhere"
    )
}
