//! `report`.

use crate::{cli, output::Verdict};

pub(crate) fn run(_args: &cli::Report) -> anyhow::Result<Verdict> {
    anyhow::bail!("`report` is not written yet")
}
