//! The C that every module is linked with. It is compiled once, not for each module.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use harness::{machine, steps_in_parallel};
use toolbox::{Cache, Key};

use crate::{
    compiler::{Compiler, QUIET},
    cpu::Cpu,
    guest::Product,
    wabt::Wabt,
};

macro_rules! files {
    ($($folder:literal / $name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../", $folder, "/", $name)))),*]
    };
}

/// What is compiled with each module.
pub(crate) const GLUE: &[(&str, &str)] = files![
    "runtime" / "entry.c",
    "runtime" / "guest.c",
    "runtime" / "guest.h",
    "runtime" / "instantiate.h",
    "runtime" / "memory.h",
    "runtime" / "process.h",
    "runtime" / "table.h",
    "runtime" / "wide.h",
    "runtime/repair" / "data.c",
    "runtime/repair" / "exceptions.c",
    "runtime/repair" / "exceptions.h",
    "runtime/repair" / "exnref.h",
    "runtime/repair" / "simd.h",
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

/// Makes WABT's runtime report traps to `guest_trapped`, which `instance.c` or a library's embedding defines.
const TRAP_HOOK: &str = "-DWASM_RT_TRAP_HANDLER=guest_trapped";
/// Make WABT's runtime allocate through our functions in `main.c` and `reserve.c`.
const EXECUTABLE_HOOKS: [&str; 3] = ["-Dcalloc=guest_calloc", "-Drealloc=guest_realloc", "-Dmmap=guest_mmap"];

/// The last two flags make calls and thread-local variables as cheap in a shared library as in an executable.
const LIBRARY_FLAGS: [&str; 3] = ["-fPIC", "-fvisibility=hidden", "-ftls-model=initial-exec"];

/// The object files of WABT's runtime and, for an executable, of our WASI.
pub(crate) struct SupportCode<'a> {
    pub(crate) compiler: Compiler,
    pub(crate) wabt: &'a Wabt,
    pub(crate) cpu: &'a Cpu,
    /// The compiler flags. The module and WABT's runtime must be compiled with the same ones.
    pub(crate) flags: Vec<String>,
    product: Product,
}

impl<'a> SupportCode<'a> {
    pub(crate) fn new(
        compiler: Compiler,
        wabt: &'a Wabt,
        cpu: &'a Cpu,
        product: Product,
        flags: &[String],
    ) -> Self {
        let library_flags =
            LIBRARY_FLAGS.iter().filter(|_| product == Product::Library).map(ToString::to_string);
        Self { compiler, wabt, cpu, flags: flags.iter().cloned().chain(library_flags).collect(), product }
    }

    /// All that the objects depend on.
    pub(crate) fn inputs(&self) -> Key {
        self.wasi_inputs()
            .with(machine::cpu_fingerprint())
            .all(self.wabt.identity.tools.values())
            .all(&self.flags)
            .all(self.hooks())
    }

    pub(crate) fn objects(&self, cache: &Cache) -> Result<Vec<PathBuf>> {
        let wasi = (self.product == Product::Executable).then(|| self.wasi_objects(cache)).transpose()?;
        Ok([wasi.unwrap_or_default(), self.wabt_objects(cache)?].concat())
    }

    /// Returns the CPU time taken.
    pub(crate) fn link(
        &self,
        inputs: &[PathBuf],
        debug_flag: Option<&str>,
        output: &str,
        folder: &Path,
    ) -> Result<Duration> {
        let shared = (self.product == Product::Library).then_some("-shared");
        self.compiler.run(folder, |command| {
            command.args(&self.flags).args(shared).args(debug_flag).args(inputs).args(["-lm", "-o", output])
        })
    }

    fn hooks(&self) -> impl Iterator<Item = &'static str> {
        EXECUTABLE_HOOKS.into_iter().filter(|_| self.product == Product::Executable).chain([TRAP_HOOK])
    }

    fn wasi_inputs(&self) -> Key {
        Key::default()
            .with(self.compiler.version())
            .with(self.cpu.arch())
            .all(self.cpu.system_flags())
            .all(WASI_FLAGS.iter().chain(&QUIET))
            .all(WASI.iter().map(|(_, text)| text))
    }

    fn wasi_objects(&self, cache: &Cache) -> Result<Vec<PathBuf>> {
        let sources = WASI.iter().map(|(name, _)| Path::new(name));
        let sources: Vec<&Path> = sources.filter(|name| name.extension() == Some("c".as_ref())).collect();
        let folder = cache.build("our WASI", "wasm2c", &self.wasi_inputs(), |folder| {
            toolbox::write_files(WASI, folder)?;
            let compile = |source: &&Path| {
                self.compiler.run(folder, |command| {
                    command.args(self.cpu.system_flags()).args(WASI_FLAGS);
                    command.arg("-c").arg(source).arg("-o").arg(object_of(source, folder))
                })
            };
            steps_in_parallel(&sources, compile).into_iter().try_for_each(|outcome| outcome.map(drop))
        })?;
        Ok(sources.iter().map(|source| object_of(source, &folder)).collect())
    }

    fn wabt_objects(&self, cache: &Cache) -> Result<Vec<PathBuf>> {
        let folder = cache.build("WABT's runtime", "wasm2c", &self.inputs(), |folder| {
            self.compiler.check(&self.flags, folder)?;
            for source in self.wabt.runtime_sources() {
                self.compiler.run(folder, |command| {
                    for include in self.wabt.include_folders() {
                        command.arg("-I").arg(include);
                    }
                    command.args(&self.flags).args(self.hooks());
                    command.arg("-c").arg(&source).arg("-o").arg(object_of(&source, folder))
                })?;
            }
            // Zig builds its own libraries during its first link for a target, which is no module's cost.
            fs::write(folder.join("empty.c"), "int main(void) { return 0; }")?;
            self.link(&["empty.c".into()], None, "empty", folder).map(drop)
        })?;
        Ok(self.wabt.runtime_sources().map(|source| object_of(&source, &folder)).collect())
    }
}

pub(crate) fn object_of(source: &Path, folder: &Path) -> PathBuf {
    folder.join(source.with_extension("o").file_name().unwrap_or_default())
}
