//! `compare`.

use crate::{cli, output::Verdict};

pub(crate) fn run(_args: &cli::Compare) -> anyhow::Result<Verdict> {
    anyhow::bail!("`compare` is not written yet")
}
