//! An executable for the user to keep.

use std::{
    fs::{self, File, Permissions},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use catalog::Route;
use toolbox::{Cache, Zig};

use crate::{Pipeline, compile, cpu::Cpu, guest::Guest, wabt::Wabt};

/// How to make a standalone executable of a module.
#[doc(hidden)]
#[derive(Debug)]
pub struct StandaloneBuild<'a> {
    pub pipeline: Pipeline,
    /// A CPU's name, or `native`.
    pub cpu: &'a str,
    pub route: Route,
}

impl StandaloneBuild<'_> {
    /// Writes `output` whole or not at all, and returns what its user should know about it.
    pub fn write(&self, module: &Path, output: &Path, cache: &Cache) -> Result<Vec<String>> {
        let name = module.display().to_string();
        let bytes = fs::read(module).with_context(|| format!("cannot read {name}"))?;
        let guest = Guest::of_command(&bytes, self.pipeline).with_context(|| name.clone())?;
        let unwritable = || format!("cannot write {}; choose another file with -o", output.display());
        let folder = folder_for(output, module).with_context(unwritable)?;

        let cpu = Cpu::named(self.cpu, &Zig::install(cache)?)?;
        let wabt = Wabt::install(&self.route, cache)?;
        let built = compile::build(&guest, &cpu, &wabt, &name, cache)?;
        replace(output, &built.path, folder).with_context(unwritable)?;
        Ok(built.notes)
    }
}

/// The output's folder, checked for writing now so that a long compile does not fail at its last step.
fn folder_for<'a>(output: &'a Path, module: &Path) -> Result<&'a Path> {
    ensure!(!output.as_os_str().as_encoded_bytes().ends_with(b"/"), "it names a folder");
    if let Ok(existing) = fs::metadata(output) {
        let module = fs::metadata(module)?;
        ensure!(existing.is_file(), "it is not a plain file");
        ensure!((existing.dev(), existing.ino()) != (module.dev(), module.ino()), "it is the module itself");
    }
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(folder).map_err(|error| io::Error::from(error.kind()))?;
    Ok(folder)
}

fn replace(output: &Path, executable: &Path, folder: &Path) -> Result<()> {
    // The user's umask applies, as it does to a linker's output.
    let mut draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o777)).tempfile_in(folder)?;
    io::copy(&mut File::open(executable)?, &mut draft)?;
    Ok(draft.into_temp_path().persist(output)?)
}
