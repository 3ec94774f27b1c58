//! Translating a module, compiling the C and linking it.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use anyhow::Result;
use harness::{compilation, format_1::Compilation, steps_in_parallel};
use toolbox::{Cache, Key, ProfileTools, pinned, progress};
use wasm_artifacts::{Feature, rewrite::repair};

use crate::{
    compiler::Compiler,
    cpu::Cpu,
    guest::{Guest, Guidance},
    layout::shifted,
    runtime::{GLUE, SupportCode, object_of},
    translation,
    wabt::Wabt,
};

const OUTPUT: &str = "program";
/// `runtime/repair/data.c` includes this file.
const DATA_FILE: &str = "data.bin";
/// Names the module's own objects, in the order in which they are linked.
const OBJECTS_FILE: &str = "objects.txt";
const PROFILE_FILE: &str = "profile";

/// An executable or a shared library.
pub(crate) struct Built {
    pub(crate) path: PathBuf,
    /// The compiler's flags that bear on speed.
    pub(crate) flags: Vec<String>,
    pub(crate) compilation: Compilation,
    pub(crate) notes: Vec<String>,
}

pub(crate) fn build(guest: &Guest, cpu: &Cpu, wabt: &Wabt, purpose: &str, cache: &Cache) -> Result<Built> {
    build_in_layout(guest, cpu, wabt, 0, purpose, cache)
}

/// All [layouts](harness::layout) are linked from the same objects.
pub(crate) fn build_in_layout(
    guest: &Guest,
    cpu: &Cpu,
    wabt: &Wabt,
    layout: u32,
    purpose: &str,
    cache: &Cache,
) -> Result<Built> {
    let flags = guest.pipeline.flags(cpu, guest);
    let support = SupportCode::new(Compiler::install(cache)?, wabt, cpu, guest.product, &flags);
    let configuration = guest.configuration()?;
    let own_files = [
        ("module.wasm", guest.module.as_slice()),
        ("instance.c", guest.entry.as_bytes()),
        ("config.h", configuration.as_bytes()),
        (DATA_FILE, guest.data.as_ref().map_or(&[], |data| &data.bytes)),
        (PROFILE_FILE, if let Guidance::Profile(profile) = &guest.guidance { profile } else { &[] }),
    ];
    let inputs = support
        .inputs()
        .all(own_files.map(|(_, bytes)| bytes))
        .with(guest.pieces.to_string())
        .all(translation::inputs(guest))
        .all(debug_flag(guest))
        .all(guidance_flags(guest))
        .with(OBJECTS_FILE)
        .all(GLUE.iter().map(|(_, text)| text));
    let folder = cache.build(guest.pipeline.host_name(), purpose, &inputs, |folder| {
        toolbox::write_files(GLUE, folder)?;
        toolbox::write_files(&own_files, folder)?;
        let shared_objects = support.objects(cache)?;
        let (mut sources, translating) = wabt.translate(folder, guest)?;
        if guest.has_tuned_c() {
            sources = translation::tune(folder, &sources, guest)?;
        }
        let (objects, compiling) = compile(guest, &sources, &support, folder, cache)?;
        let mut linked = [objects.as_slice(), &shared_objects].concat();
        if let Guidance::Counting(tools) = &guest.guidance {
            linked.extend(tools.link_arguments().map(PathBuf::from));
        }
        let linking = support.link(&linked, debug_flag(guest), OUTPUT, folder)?;
        fs::remove_file(folder.join(DATA_FILE))?;
        let names = objects.iter().map(|object| object.file_name().unwrap_or_default().to_string_lossy());
        fs::write(folder.join(OBJECTS_FILE), Vec::from_iter(names).join("\n"))?;
        let bytes = fs::metadata(folder.join(OUTPUT))?.len();
        compilation::record(folder, translating + compiling + linking, bytes)
    })?;
    let relink = |relinked: &Path| {
        let names = fs::read_to_string(folder.join(OBJECTS_FILE))?;
        let mut objects = Vec::from_iter(names.lines().map(|name| folder.join(name)));
        objects.extend(support.objects(cache)?);
        let copies = tempfile::tempdir_in(relinked)?;
        let objects = shifted(&objects, layout, copies.path(), cache)?;
        support.link(&objects, debug_flag(guest), OUTPUT, relinked).map(drop)
    };
    let linked_in = match layout {
        0 => folder.clone(),
        _ => cache.build("a layout", purpose, &inputs.with(layout.to_string()), relink)?,
    };
    Ok(Built {
        path: linked_in.join(OUTPUT),
        flags: [flags, guidance_flags(guest)].concat(),
        compilation: compilation::recorded(&folder)?,
        notes: notes(guest, cpu),
    })
}

/// A hash of what the compiler is given for this module, which is the same on every machine.
pub(crate) fn portable_hash(guest: &Guest, cpu: &Cpu, wabt: &Wabt) -> String {
    let inputs = Key::default()
        .with(&guest.module)
        .all(translation::inputs(guest))
        .with(pinned::zig().version)
        .all(&wabt.identity.version)
        .all(guest.pipeline.flags(cpu, guest))
        .all(GLUE.iter().map(|(_, text)| text));
    inputs.hex()
}

/// Compiles the translated `sources` and the code that instantiates them.
fn compile(
    guest: &Guest,
    sources: &[String],
    support: &SupportCode<'_>,
    folder: &Path,
    cache: &Cache,
) -> Result<(Vec<PathBuf>, Duration)> {
    let mut includes = support.wabt.include_folders().to_vec();
    if guest.features.contains(Feature::Simd128) {
        includes.insert(0, pinned::simde().install(cache)?.join("include"));
    }
    let compile = |source: &str, define: String, object: &Path| {
        support.compiler.run(folder, |command| {
            for include in &includes {
                command.arg("-I").arg(include);
            }
            command.args(&support.flags).args(debug_flag(guest)).args(guidance_flags(guest)).arg(define);
            command.args(["-c", source, "-o"]).arg(object)
        })
    };
    let done = AtomicUsize::new(0);
    let pieces = steps_in_parallel(sources, |source| {
        let object = object_of(Path::new(source), folder);
        let time = compile("guest.c", format!("-DGUEST_SOURCE=\"{source}\""), &object)?;
        if guest.is_large {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            progress::say(&format!("compiled {done} of {} pieces", sources.len()));
        }
        Ok((object, time))
    });
    let (mut objects, times): (Vec<_>, Vec<_>) = pieces.into_iter().collect::<Result<_>>()?;
    let instance = folder.join("entry.o");
    let time = compile("entry.c", format!("-DGUEST_CPU=\"{}\"", support.cpu.name()), &instance)?;
    objects.push(instance);
    Ok((objects, time + times.iter().sum()))
}

fn guidance_flags(guest: &Guest) -> Vec<String> {
    match guest.guidance {
        Guidance::None => Vec::new(),
        Guidance::Counting(_) => ProfileTools::INSTRUMENT.map(str::to_owned).into(),
        Guidance::Profile(_) => vec![format!("-fprofile-use={PROFILE_FILE}")],
    }
}

fn debug_flag(guest: &Guest) -> Option<&'static str> {
    guest.has_line_tables.then_some("-gline-tables-only")
}

fn notes(guest: &Guest, cpu: &Cpu) -> Vec<String> {
    let mut notes = Vec::from_iter(guest.pipeline.shortfall(cpu, guest).map(str::to_owned));
    if guest.has_wide_imports() {
        notes.push(
            "WABT cannot translate wide arithmetic, so it was lowered to inlined 128-bit C.".to_owned(),
        );
    }
    if guest.rewrites.iter().any(|rewrite| rewrite == repair::FLATTEN) {
        notes.push(
            "A function nests too deeply for the C compiler, so it runs as a slower state machine."
                .to_owned(),
        );
    }
    if guest.pieces > 1 && !guest.has_tuned_c() {
        notes.push(format!("Compiled in {} pieces, with no inlining from one into another.", guest.pieces));
    }
    notes
}
