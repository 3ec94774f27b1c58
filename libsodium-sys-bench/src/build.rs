//! Compiling the library, the cases and the driver into one program.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use harness::{Program, Target, os::machine, workload::Case};
use toolbox::{Cache, Key, Zig};

use crate::{
    Libsodium, defines, inspect, primitives,
    source::{LIBRARY, Source, TESTS},
};

const DRIVER: [(&str, &str); 4] = [
    ("arena.c", include_str!("../driver/arena.c")),
    ("main.c", include_str!("../driver/main.c")),
    ("random.c", include_str!("../driver/random.c")),
    ("suite.c", include_str!("../driver/suite.c")),
];

const HEADERS: [(&str, &str); 4] = [
    ("case_prelude.h", include_str!("../driver/case_prelude.h")),
    ("driver.h", include_str!("../driver/driver.h")),
    ("library_prelude.h", include_str!("../driver/library_prelude.h")),
    ("suite.h", include_str!("../driver/suite.h")),
];

/// The flags of libsodium's `build.zig`.
const LIBRARY_FLAGS: [&str; 5] = [
    "-fvisibility=hidden",
    "-fno-strict-aliasing",
    "-fno-strict-overflow",
    "-fwrapv",
    "-flax-vector-conversions",
];

const STRIP: &str = "-fstrip";
const NOTES: &str = "notes.txt";

/// The worker, with these of the workload's cases in it.
pub(crate) fn program(
    workload: &Libsodium,
    cases: &[Case],
    target: Target,
    cache: &Cache,
) -> Result<Program> {
    let source = &workload.source;
    let zig = Zig::install(cache)?;
    let mut flags = target_flags(target);
    flags.retain(|&flag| flag != STRIP || !workload.keeps_names);
    let inputs = Key::default()
        .with(&source.sha256)
        .with(zig.version())
        .with(if target.variant().is_none() { machine::cpu_fingerprint() } else { String::new() })
        .all(own_files(workload).into_iter().chain(HEADERS).map(|(_, text)| text))
        .all(&flags)
        .all(
            sources(workload, cases, target, Path::new(""), Path::new(""))?
                .iter()
                .map(|argument| argument.as_encoded_bytes()),
        );
    let file_name = if target.variant().is_some() { "suite.wasm" } else { "suite" };
    let folder = cache.build("libsodium", target.name(), &inputs, |folder| {
        write_driver(workload, cases, folder)?;
        let zig_build = |kind: &[&str], inputs: &[OsString], output: &str| {
            let mut command = zig.command(kind[0], &source.root);
            command.args(&kind[1..]).args(&flags).args(["--name", "suite"]).args(inputs);
            command.arg(joined("-femit-bin=", &folder.join(output)));
            toolbox::run(command).map(|_| folder.join(output))
        };
        let files = sources(workload, cases, target, &headers(source, cache)?, folder)?;
        let notes = if let Some(variant) = target.variant() {
            variant.check(&fs::read(zig_build(&["build-exe"], &files, file_name)?)?)?;
            String::new()
        } else {
            // One object, linked twice: into the program, and into a library that we can call.
            let object = [zig_build(&["build-obj"], &files, "suite.o")?.into()];
            zig_build(&["build-exe"], &object, file_name)?;
            let library = zig_build(&["build-lib", "-dynamic"], &object, "libsuite.so")?;
            inspect::native_build(&library, source, cases, target)?
        };
        Ok(fs::write(folder.join(NOTES), notes)?)
    })?;
    Ok(Program {
        version: source.version.clone(),
        flags: vec![format!("zig build-exe {}", flags.join(" "))],
        tools: BTreeMap::from([("zig".to_owned(), zig.version())]),
        notes: fs::read_to_string(folder.join(NOTES))?.lines().map(str::to_owned).collect(),
        ..Program::new(target.name().to_owned(), target, folder.join(file_name))?
    })
}

fn target_flags(target: Target) -> Vec<&'static str> {
    let mut flags = vec!["-O", "ReleaseFast", "-fno-lto", "-lc"];
    match target.variant() {
        Some(variant) => flags.extend([STRIP, "-target", "wasm32-wasi", "-mcpu", variant.name()]),
        // Zig keeps a frame pointer by default, which would cost the baseline a register.
        None => flags.extend(["-fPIC", "-fomit-frame-pointer", "-mcpu", "native"]),
    }
    flags
}

/// The headers have a folder that all workers share. Its path is among the library's flags, so with a folder for each
/// worker Zig would compile the library again for each.
fn headers(source: &Source, cache: &Cache) -> Result<PathBuf> {
    let files = [HEADERS.as_slice(), &[("sodium/version.h", &source.version_header)]].concat();
    let inputs = Key::default().all(files.iter().map(|(_, text)| text));
    cache.build("headers", "libsodium", &inputs, |folder| toolbox::write_files(&files, folder))
}

/// The name and text of each C file that is not libsodium's.
fn own_files(workload: &Libsodium) -> Vec<(&str, &str)> {
    let primitives =
        workload.primitives.iter().flat_map(|lines| [primitives::SOURCE, ("primitives.inc", lines)]);
    DRIVER.into_iter().chain(primitives).collect()
}

fn write_driver(workload: &Libsodium, cases: &[Case], folder: &Path) -> Result<()> {
    let entry =
        |(index, case): (usize, &Case)| format!("CASE({}, \"{}\")\n", case_function(index), case.name);
    let table: String = cases.iter().enumerate().map(entry).collect();
    toolbox::write_files(&own_files(workload), folder)?;
    toolbox::write_files(&[("cases.inc", table)], folder)
}

/// Zig's arguments for every file, each group after its own flags. Paths in the tree are relative,
/// so that a module's hash does not depend on where the tree is.
fn sources(
    workload: &Libsodium,
    cases: &[Case],
    target: Target,
    headers: &Path,
    driver: &Path,
) -> Result<Vec<OsString>> {
    let Libsodium { source, primitives, .. } = workload;
    let includes = [headers.to_owned(), headers.join("sodium")]
        .into_iter()
        .chain(["include", "include/sodium"].map(|folder| Path::new(LIBRARY).join(folder)));
    let mut arguments: Vec<OsString> = includes.flat_map(|folder| ["-I".into(), folder.into()]).collect();
    let mut group = |flags: Vec<String>, prelude: Option<&str>, files: Vec<PathBuf>| {
        // Symbols are enough for a profiler, and debug information would hold this machine's paths.
        arguments.extend(["-cflags", "-g0"].map(OsString::from));
        arguments.extend(flags.into_iter().map(OsString::from));
        arguments.extend(prelude.into_iter().flat_map(|name| ["-include".into(), headers.join(name).into()]));
        arguments.push("--".into());
        arguments.extend(files.into_iter().map(OsString::from));
    };
    let library_flags = defines::flags(target).chain(LIBRARY_FLAGS.map(str::to_owned)).collect();
    group(library_flags, Some("library_prelude.h"), source.files(LIBRARY, &["c"])?);
    if target == Target::Native {
        group(defines::flags(target).collect(), None, source.files(LIBRARY, &["S"])?);
    }
    if primitives.is_some() {
        group(Vec::new(), Some("case_prelude.h"), vec![driver.join(primitives::SOURCE.0)]);
    }
    for (index, case) in cases.iter().enumerate().filter(|_| primitives.is_none()) {
        let flags = vec![format!("-Dmain={}", case_function(index)), format!("-D{}", source.cmptest_guard)];
        group(flags, Some("case_prelude.h"), vec![Path::new(TESTS).join(format!("{}.c", case.name))]);
    }
    group(Vec::new(), None, DRIVER.iter().map(|(name, _)| driver.join(name)).collect());
    Ok(arguments)
}

fn case_function(index: usize) -> String {
    format!("suite_case_{index}")
}

fn joined(flag: &str, path: &Path) -> OsString {
    let mut argument = OsString::from(flag);
    argument.push(path);
    argument
}
