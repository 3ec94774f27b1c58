//! `wasm2c`: turn a module into a standalone executable.

use std::path::Path;

use anyhow::Result;
use catalog::Route;
use toolbox::Cache;
use wasm2c_host::{Pipeline, StandaloneBuild, TrainingPlan};

use crate::{
    cli,
    destination::{self, Kind},
    output::{self, Verdict},
};

pub(crate) fn run(args: &cli::Wasm2c) -> Result<Verdict> {
    check_outputs(args)?;
    harness::interrupt::end_children_on_signal()?;
    let cache = Cache::from_env()?;
    let standalone = StandaloneBuild {
        pipeline: if args.stock { Pipeline::Stock } else { Pipeline::Tuned },
        cpu: args.cpu.as_deref(),
        arch: args.arch.map(|arch| arch.name()),
        training: TrainingPlan {
            arguments: args.train.then_some(&args.arguments),
            file: args.profile.as_deref(),
        },
        route: Route::to_default("wasm2c", &cache)?,
    };
    for note in standalone.write(&args.module, &args.output, &cache)? {
        output::print_message(&format!("note: {note}"));
    }
    output::print_message(&format!("wrote {}", args.output.display()));
    Ok(Verdict::Done)
}

fn check_outputs(args: &cli::Wasm2c) -> Result<()> {
    // Any argument of the training run may name a file that it reads.
    let mut inputs = vec![args.module.as_path()];
    inputs.extend(args.arguments.iter().map(Path::new));
    destination::check(&args.output, "-o", Kind::Executable, &inputs)?;
    match &args.profile {
        Some(profile) if args.train => {
            destination::check(profile, "--profile", Kind::TrainingProfile, &inputs)
        }
        _ => Ok(()),
    }
}
