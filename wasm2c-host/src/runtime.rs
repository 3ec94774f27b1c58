//! The C that every executable is linked with. It is compiled once, not for each module.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use harness::{in_parallel, machine};
use toolbox::{Cache, Key};

use crate::{
    compiler::{Compiler, QUIET},
    cpu::Cpu,
    wabt::Wabt,
};

macro_rules! files {
    ($($folder:literal / $name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../", $folder, "/", $name)))),*]
    };
}

/// What is compiled with each module.
pub(crate) const GLUE: &[(&str, &str)] = files![
    "runtime" / "guest.c",
    "runtime" / "instantiate.h",
    "runtime" / "memory.h",
    "runtime" / "process.h",
    "runtime" / "wide.h",
];

const WASI: &[(&str, &str)] = files![
    "runtime" / "main.c",
    "runtime" / "process.h",
    "runtime" / "reserve.c",
    "runtime/wasi" / "abi.h",
    "runtime/wasi" / "clocks.c",
    "runtime/wasi" / "contents.c",
    "runtime/wasi" / "descriptors.c",
    "runtime/wasi" / "errors.c",
    "runtime/wasi" / "grants.c",
    "runtime/wasi" / "listing.c",
    "runtime/wasi" / "memory.c",
    "runtime/wasi" / "metadata.c",
    "runtime/wasi" / "paths.c",
    "runtime/wasi" / "poll.c",
    "runtime/wasi" / "resolve.c",
    "runtime/wasi" / "strings.c",
    "runtime/wasi" / "system.c",
    "runtime/wasi" / "wasi.h",
];

/// The guest may pass overlapping pointers of different types.
const WASI_FLAGS: [&str; 4] = ["-O2", "-mcpu=baseline", "-fno-strict-aliasing", "-D_GNU_SOURCE"];

/// These lead WABT's runtime to `instance.c`, `main.c` and `reserve.c`.
const WABT_HOOKS: [&str; 4] = [
    "-DWASM_RT_TRAP_HANDLER=guest_trapped",
    "-Dcalloc=guest_calloc",
    "-Drealloc=guest_realloc",
    "-Dmmap=guest_mmap",
];

/// The object files of our WASI and of WABT's runtime, for a module that is compiled with `flags`.
pub(crate) struct Runtime<'a> {
    pub(crate) compiler: &'a Compiler,
    pub(crate) wabt: &'a Wabt,
    pub(crate) cpu: &'a Cpu,
    pub(crate) flags: &'a [String],
}

impl Runtime<'_> {
    /// All that the objects depend on.
    pub(crate) fn inputs(&self) -> Key {
        self.wasi_inputs()
            .with(machine::cpu_fingerprint())
            .all(self.wabt.identity.tools.values())
            .all(self.flags)
            .all(WABT_HOOKS)
    }

    pub(crate) fn objects(&self, cache: &Cache) -> Result<Vec<PathBuf>> {
        Ok([self.wasi_objects(cache)?, self.wabt_objects(cache)?].concat())
    }

    fn wasi_inputs(&self) -> Key {
        Key::default()
            .with(self.compiler.version())
            .with(std::env::consts::ARCH)
            .all(self.cpu.system_flags())
            .all(WASI_FLAGS.iter().chain(&QUIET))
            .all(WASI.iter().map(|(_, text)| text))
    }

    fn wasi_objects(&self, cache: &Cache) -> Result<Vec<PathBuf>> {
        let sources = WASI.iter().map(|(name, _)| Path::new(name));
        let sources: Vec<&Path> = sources.filter(|name| name.extension() == Some("c".as_ref())).collect();
        let folder = cache.build("our WASI", "wasm2c", &self.wasi_inputs(), |folder| {
            write_files(WASI, folder)?;
            let compile = |source: &&Path| {
                self.compiler.run(folder, |command| {
                    command.args(self.cpu.system_flags()).args(WASI_FLAGS);
                    command.arg("-c").arg(source).arg("-o").arg(object_of(source, folder))
                })
            };
            in_parallel(&sources, compile).into_iter().try_for_each(|outcome| outcome.map(drop))
        })?;
        Ok(sources.iter().map(|source| object_of(source, &folder)).collect())
    }

    fn wabt_objects(&self, cache: &Cache) -> Result<Vec<PathBuf>> {
        let folder = cache.build("WABT's runtime", "wasm2c", &self.inputs(), |folder| {
            self.compiler.check(self.flags, folder)?;
            for source in self.wabt.runtime_sources() {
                self.compiler.run(folder, |command| {
                    for include in self.wabt.include_folders() {
                        command.arg("-I").arg(include);
                    }
                    command.args(self.flags).args(WABT_HOOKS);
                    command.arg("-c").arg(&source).arg("-o").arg(object_of(&source, folder))
                })?;
            }
            Ok(())
        })?;
        Ok(self.wabt.runtime_sources().map(|source| object_of(&source, &folder)).collect())
    }
}

pub(crate) fn write_files(files: &[(&str, &str)], folder: &Path) -> Result<()> {
    Ok(files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?)
}

pub(crate) fn object_of(source: &Path, folder: &Path) -> PathBuf {
    folder.join(source.with_extension("o").file_name().unwrap_or_default())
}
