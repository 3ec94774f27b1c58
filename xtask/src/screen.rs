//! The first screen: what `bench` and `report` print on a terminal, unless they are asked for more.

use std::{
    env,
    io::{self, IsTerminal},
};

use analysis::answer::Answer;
use anyhow::Result;

use crate::{cli, output};

pub(crate) struct Screen {
    pub(crate) columns: usize,
    /// What the reader may want next, and the command or file for it.
    pub(crate) next: Vec<(&'static str, String)>,
}

impl Screen {
    /// `None` if all of the report is to be printed.
    pub(crate) fn for_view(view: &cli::View) -> Option<Self> {
        let wants_more =
            view.full || view.format.is_some() || view.per_case || view.study || view.with_article;
        (io::stdout().is_terminal() && !wants_more)
            .then(|| Self { columns: console::Term::stdout().size().1.into(), next: Vec::new() })
    }

    pub(crate) fn print(&self, answer: Answer) -> Result<()> {
        let answer = Answer { next: self.next.clone(), ..answer };
        output::print(&answer.to_screen(self.columns))?;
        // Whoever keeps standard error in a log expects every warning there.
        if !io::stderr().is_terminal() {
            output::print_warnings(&answer.warnings);
        }
        Ok(())
    }
}

/// How the user starts this program.
pub(crate) fn program() -> &'static str {
    // Cargo sets this for a program that it runs.
    if env::var_os("CARGO_PKG_NAME").is_some_and(|name| name == env!("CARGO_PKG_NAME")) {
        "cargo xtask"
    } else {
        "wasmgap"
    }
}
