//! The library behind each addition, built once for each variant.
//!
//! Zig ships the sources of LLVM's C++ library and unwinder, but for WASI it builds them without exceptions. We
//! build the same sources with them.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use harness::{Target, steps_in_parallel};
use toolbox::{Cache, Key, Zig, progress};

use super::{additions::Addition, target_flags};

const OUR_FILES: [(&str, &str); 3] = [
    ("include/signal.h", include_str!("../../wasi/signal.h")),
    ("unavailable.c", include_str!("../../wasi/unavailable.c")),
    ("tags.c", include_str!("../../wasi/tags.c")),
];
const ARCHIVE: &str = "library.a";
const CPP_CONFIG: &str = "libcxx-config.h";
const SETJMP_RUNTIME: &str = "libc/wasi/libc-top-half/musl/src/setjmp/wasm32/rt.c";
/// The stand-ins for exceptions, a second `operator new`, and what needs threads.
const LEFT_OUT: [&str; 12] = [
    "cxa_noexception",
    "new",
    "cxa_thread_atexit",
    "atomic",
    "barrier",
    "condition_variable",
    "condition_variable_destructor",
    "future",
    "mutex",
    "mutex_destructor",
    "shared_mutex",
    "thread",
];

pub(super) struct Library {
    pub(super) archive: PathBuf,
    /// The flags that find its headers.
    pub(super) header_flags: Vec<String>,
}

/// A file to compile, with the flags that only it needs.
type Source = (PathBuf, Vec<String>);

pub(super) fn build(addition: Addition, target: Target, zig: &Zig, cache: &Cache) -> Result<Library> {
    let shipped = zig.program().with_file_name("lib");
    let plain = |file: PathBuf| (file, Vec::new());
    let (what, sources) = match addition {
        Addition::Emulation => ("WASI emulation", vec![plain("unavailable.c".into())]),
        Addition::Setjmp => ("setjmp", vec![plain("tags.c".into()), plain(shipped.join(SETJMP_RUNTIME))]),
        Addition::CppExceptions => {
            ("libc++ with exceptions", [vec![plain("tags.c".into())], cpp_sources(&shipped)?].concat())
        }
    };
    let flags = [target_flags(target, false), addition.flags()].concat();
    let inputs = Key::default().with(format!("{OUR_FILES:?} {sources:?} {flags:?}")).with(zig.version());
    let folder = cache.build(what, target.name(), &inputs, |folder| {
        toolbox::write_files(&OUR_FILES, folder)?;
        archive(&sources, &flags, zig, folder)
    })?;
    let header_flags = match addition {
        Addition::Emulation => vec![include(&folder, "include")],
        Addition::Setjmp => Vec::new(),
        Addition::CppExceptions => vec![
            include(&shipped, "libcxx/include"),
            include(&shipped, "libcxxabi/include"),
            "-include".to_owned(),
            cpp_config(target, zig, cache)?.display().to_string(),
        ],
    };
    Ok(Library { archive: folder.join(ARCHIVE), header_flags })
}

fn include(root: &Path, folder: &str) -> String {
    format!("-I{}", root.join(folder).display())
}

/// A header with the macros by which `zig c++` configures libc++, for use with `zig cc`.
fn cpp_config(target: Target, zig: &Zig, cache: &Cache) -> Result<PathBuf> {
    let flags = target_flags(target, false);
    let write = |folder: &Path| {
        fs::write(folder.join("empty.cpp"), "")?;
        let mut list = zig.command("c++", folder);
        list.args(&flags).args(["-E", "-dM", "empty.cpp"]);
        let macros = toolbox::run(list)?;
        let macros = macros.lines().filter(|line| line.starts_with("#define _LIBC"));
        Ok(fs::write(folder.join(CPP_CONFIG), macros.flat_map(|line| [line, "\n"]).collect::<String>())?)
    };
    let inputs = Key::default().with(flags.join(" ")).with(zig.version());
    Ok(progress::muted(|| cache.build("libc++'s settings", target.name(), &inputs, write))?.join(CPP_CONFIG))
}

fn archive(sources: &[Source], flags: &[String], zig: &Zig, folder: &Path) -> Result<()> {
    let objects = steps_in_parallel(sources, |(file, own_flags)| {
        let object = Path::new(file.file_name().unwrap_or_default()).with_extension("o");
        let driver = if file.extension().is_some_and(|found| found == "c") { "cc" } else { "c++" };
        let mut compile = zig.command(driver, folder);
        compile.args(flags).args(own_flags).args(["-w", "-c"]).arg(file).arg("-o").arg(&object);
        toolbox::run(compile).map(|_| object)
    });
    let objects: Vec<PathBuf> = objects.into_iter().collect::<Result<_>>()?;
    let mut archiver = zig.command("ar", folder);
    archiver.args(["rcs", ARCHIVE]).args(&objects);
    toolbox::run(archiver)?;
    Ok(objects.iter().try_for_each(|object| fs::remove_file(folder.join(object)))?)
}

fn cpp_sources(shipped: &Path) -> Result<Vec<Source>> {
    let include = |folder: &str| include(shipped, folder);
    let unwinder_flags = vec!["-D_LIBUNWIND_HIDE_SYMBOLS".to_owned(), include("libunwind/include")];
    let mut sources = vec![(shipped.join("libunwind/src/Unwind-wasm.c"), unwinder_flags)];
    let of_library: &[&str] = &["-DLIBCXX_BUILDING_LIBCXXABI", "-DLIBC_NAMESPACE=__llvm_libc_common_utils"];
    let of_abi: &[&str] = &["-D_LIBCXXABI_BUILDING_LIBRARY", "-D_LIBCXXABI_HAS_NO_THREADS"];
    for (folder, defines) in
        [("libcxxabi/src", of_abi), ("libcxx/src", of_library), ("libcxx/src/ryu", of_library)]
    {
        let flags =
            ["-std=c++23", "-D_LIBCPP_BUILDING_LIBRARY"].iter().chain(defines).map(ToString::to_string);
        let flags = Vec::from_iter(flags.chain(["libcxx/src", "libcxx/libc"].map(include)));
        for entry in fs::read_dir(shipped.join(folder)).with_context(|| format!("Zig lacks its {folder}"))? {
            let file = entry?.path();
            let is_left_out =
                LEFT_OUT.iter().any(|stem| file.file_stem().is_some_and(|found| found == *stem));
            if file.extension().is_some_and(|found| found == "cpp") && !is_left_out {
                sources.push((file, flags.clone()));
            }
        }
    }
    sources.sort();
    Ok(sources)
}
