//! `features`.

use crate::{cli, output::Verdict};

pub(crate) fn run(_args: &cli::Features) -> anyhow::Result<Verdict> {
    anyhow::bail!("`features` is not written yet")
}
