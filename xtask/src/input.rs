//! Reading a module from a file or from standard input.

use std::{
    fs,
    io::{self, IsTerminal, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};

pub(crate) const STANDARD_STREAM: &str = "-";
const MAX_GIB: u64 = 2;
pub(crate) const MAX_BYTES: u64 = MAX_GIB << 30;

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    if path == STANDARD_STREAM {
        ensure!(!io::stdin().is_terminal(), "standard input is a terminal; pipe a module into it");
        return read_limited(io::stdin().lock(), 0);
    }
    ensure!(!path.is_dir(), "it is a folder; name one module");
    let file = fs::File::open(path).context("cannot open it")?;
    let size = file.metadata().context("cannot read it")?.len();
    read_limited(file, size)
}

/// `known_size` is zero for a pipe, which can only be measured by reading it.
fn read_limited(source: impl Read, known_size: u64) -> Result<Vec<u8>> {
    ensure_within_limit(known_size)?;
    let mut contents = Vec::new();
    contents.try_reserve_exact(known_size.try_into()?).context("not enough memory to read it")?;
    source.take(MAX_BYTES + 1).read_to_end(&mut contents).context("cannot read it")?;
    ensure_within_limit(contents.len() as u64)?;
    Ok(contents)
}

pub(crate) fn ensure_within_limit(size: u64) -> Result<()> {
    ensure!(size <= MAX_BYTES, "larger than the limit of {MAX_GIB} GiB; strip its debug sections first");
    Ok(())
}
