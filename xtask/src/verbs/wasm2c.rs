//! `wasm2c`: turn a module into a standalone executable.

use anyhow::{Context, Result};
use engine_hosts::{Route, releases};
use toolbox::Cache;
use wasm2c_host::{Standalone, Tuning};

use crate::{
    cli,
    hosts::DEFAULT_YEAR,
    output::{self, Verdict},
};

pub(crate) fn run(args: &cli::Wasm2c) -> Result<Verdict> {
    harness::interrupt::end_children_on_signal()?;
    let cache = Cache::from_env()?;
    let release = releases("wasm2c").iter().find(|release| release.selector() == DEFAULT_YEAR);
    let standalone = Standalone {
        tuning: if args.stock { Tuning::Stock } else { Tuning::Tuned },
        cpu: &args.cpu,
        route: Route::to(release.context("the catalog lacks wasm2c")?, &cache),
    };
    for note in standalone.write(&args.module, &args.output, &cache)? {
        output::print_message(&format!("note: {note}"));
    }
    output::print_message(&format!("wrote {}", args.output.display()));
    Ok(Verdict::Done)
}
