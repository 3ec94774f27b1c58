//! `completions`: print a shell's completion script.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{
    cli::{self, Cli},
    output::{self, Verdict},
};

pub(crate) fn run(args: &cli::Completions) -> Result<Verdict> {
    output::print(&script(args.shell)).map(|()| Verdict::Done)
}

pub(super) fn script(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "wasmgap", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
