//! `engines`: list, install and probe the runtimes.

mod install;
mod list;
pub(crate) mod probe;

use anyhow::Result;
use toolbox::Cache;

use crate::{
    cli::{self, EnginesAction},
    hosts,
    output::Verdict,
};

pub(crate) fn run(args: &cli::Engines) -> Result<Verdict> {
    let config = hosts::read_config(hosts::config_file(args.config.as_deref()).as_deref())?;
    let cache = Cache::from_env()?;
    harness::interrupt::end_children_on_signal()?;
    match &args.action {
        None | Some(EnginesAction::List) => list::run(&config, &cache, args.format),
        Some(EnginesAction::Install { hosts, from_release }) => {
            install::run(hosts::select(hosts, &config, &cache)?, *from_release, &cache, args.format)
        }
        Some(EnginesAction::Probe { hosts }) => probe::run(hosts, &config, &cache, args.format),
    }
}
