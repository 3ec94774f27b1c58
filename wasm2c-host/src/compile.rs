//! Translating a module, compiling the C and linking it.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use analysis::run::Compilation;
use anyhow::Result;
use harness::{compilation, in_parallel};
use toolbox::{Cache, pinned, progress};
use wasm_artifacts::Feature;

use crate::{
    Tuning,
    compiler::Compiler,
    cpu::Cpu,
    guest::Guest,
    runtime::{GLUE, Runtime, object_of, write_files},
    wabt::Wabt,
};

const PROGRAM: &str = "program";

pub(crate) struct Executable {
    pub(crate) path: PathBuf,
    /// The compiler and the flags that bear on speed.
    pub(crate) flags: String,
    pub(crate) compilation: Compilation,
    pub(crate) notes: Vec<String>,
}

pub(crate) fn executable(
    guest: &Guest,
    tuning: Tuning,
    cpu: &Cpu,
    wabt: &Wabt,
    purpose: &str,
    cache: &Cache,
) -> Result<Executable> {
    let flags = tuning.flags(cpu, guest);
    let runtime = Runtime { compiler: &Compiler::install(cache)?, wabt, cpu, flags: &flags };
    let inputs = runtime
        .inputs()
        .with(&guest.module)
        .with(guest.pieces.to_string())
        .with(guest.entry.as_bytes())
        .all(guest.defines())
        .all(GLUE.iter().map(|(_, text)| text));
    let folder = cache.build(tuning.host_name(), purpose, &inputs, |folder| {
        write_files(GLUE, folder)?;
        fs::write(folder.join("instance.c"), guest.entry.as_bytes())?;
        fs::write(folder.join("module.wasm"), &guest.module)?;
        let shared_objects = runtime.objects(cache)?;
        let (sources, translating) = wabt.translate(folder, guest)?;
        let (objects, compiling) = compile(guest, &sources, &runtime, folder, cache)?;
        let linking = link(&[objects.as_slice(), &shared_objects].concat(), &runtime, folder)?;
        objects.iter().try_for_each(fs::remove_file)?;
        let bytes = fs::metadata(folder.join(PROGRAM))?.len();
        compilation::record(folder, translating + compiling + linking, bytes)
    })?;
    Ok(Executable {
        path: folder.join(PROGRAM),
        flags: format!("zig cc {}", flags.join(" ")),
        compilation: compilation::recorded(&folder)?,
        notes: notes(guest, tuning, cpu),
    })
}

/// Compiles the translated `sources` and the code that instantiates them.
fn compile(
    guest: &Guest,
    sources: &[String],
    runtime: &Runtime<'_>,
    folder: &Path,
    cache: &Cache,
) -> Result<(Vec<PathBuf>, Duration)> {
    let mut includes = runtime.wabt.include_folders().to_vec();
    if guest.features.contains(Feature::Simd128) {
        includes.insert(0, pinned::simde().install(cache)?.join("include"));
    }
    let compile = |source: &str, define: String, object: &Path| {
        runtime.compiler.run(folder, |command| {
            for include in &includes {
                command.arg("-I").arg(include);
            }
            command.args(runtime.flags).args(guest.defines()).arg(define);
            command.args(["-c", source, "-o"]).arg(object)
        })
    };
    let done = AtomicUsize::new(0);
    let pieces = in_parallel(sources, |source| {
        let object = object_of(Path::new(source), folder);
        let time = compile("guest.c", format!("-DGUEST_SOURCE=\"{source}\""), &object)?;
        if sources.len() > 1 {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            progress::say(&format!("compiled {done} of {} pieces", sources.len()));
        }
        Ok((object, time))
    });
    let (mut objects, times): (Vec<_>, Vec<_>) = pieces.into_iter().collect::<Result<_>>()?;
    let instance = folder.join("instance.o");
    let time = compile("instance.c", format!("-DGUEST_CPU=\"{}\"", runtime.cpu.name()), &instance)?;
    objects.push(instance);
    Ok((objects, time + times.iter().sum()))
}

fn link(objects: &[PathBuf], runtime: &Runtime<'_>, folder: &Path) -> Result<Duration> {
    let link = || {
        runtime
            .compiler
            .run(folder, |command| command.args(runtime.flags).args(objects).args(["-lm", "-o", PROGRAM]))
    };
    // Zig builds its own libraries during its first link for a target, which is no cost of this module's.
    link()?;
    link()
}

fn notes(guest: &Guest, tuning: Tuning, cpu: &Cpu) -> Vec<String> {
    let mut notes = Vec::from_iter(tuning.shortfall(cpu, guest).map(str::to_owned));
    if guest.has_wide_imports() {
        notes.push(
            "WABT cannot translate wide arithmetic, so it was lowered to inlined 128-bit C.".to_owned(),
        );
    }
    if guest.pieces > 1 {
        notes.push(format!("Compiled in {} pieces, with no inlining from one into another.", guest.pieces));
    }
    notes
}
