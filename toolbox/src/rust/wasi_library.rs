//! Rust's standard library for WASI, built from source for a compiler that lacks it. No registry has it ready-made.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

use super::{Compiler, ProjectRust};
use crate::{Cache, Key, Package, Registry, Zig, pinned, run};

const ALLOCATOR: &str = include_str!("allocator.c");
const START_FILE: &str = "crt1-command.o";
const C_FLAGS: [&str; 4] = ["--target=wasm32-wasi", "-mcpu=lime1", "-O3", "-g0"];
const SOURCE: &str = "lib/rustlib/src/rust/library";
/// The first two are how Rust's own releases are built. Without the bitcode, a profile could not use LTO.
const FLAGS: [&str; 3] = ["-Zforce-unstable-if-unmarked", "-Cembed-bitcode=yes", "-Ctarget-cpu=lime1"];

/// A folder that has the source of this very release: the compiler's own, or conda-forge's package.
pub(super) fn source_for(compiler: &Compiler, release: &str, cache: &Cache) -> Option<PathBuf> {
    if compiler.sysroot.join(SOURCE).is_dir() {
        return Some(compiler.sysroot.clone());
    }
    // A nightly's source is in no registry, and nor is that of every stable release.
    let package =
        (!release.contains('-')).then(|| Package::new(Registry::CondaForge, "rust-src", release))?;
    package.install(cache).ok()
}

/// A sysroot laid out as rustup's target is. Zig's C library and dlmalloc take the place of wasi-libc.
pub(super) fn build(rust: &ProjectRust, source: &Path, cache: &Cache) -> Result<PathBuf> {
    let (zig, dlmalloc) = (Zig::install(cache)?, pinned::dlmalloc());
    let inputs = Key::default().with(rust.version()).with(rust.host()).with(zig.version()).all(FLAGS);
    let inputs = inputs.with(ALLOCATOR).with(&dlmalloc.version);
    cache.build("rust-std", &format!("WASI, Rust {}", rust.version()), &inputs, |sysroot| {
        let libraries = sysroot.join("lib/rustlib").join(ProjectRust::WASI).join("lib");
        fs::create_dir_all(libraries.join("self-contained"))?;
        let work = tempfile::tempdir_in(sysroot)?;
        let start = add_c_library(&zig, work.path(), &libraries.join("self-contained"))?;
        // The start file is always linked, so an allocator in it prevails over the weak one in Zig's library.
        let mut join = zig.command("wasm-ld", work.path());
        join.arg("--relocatable").arg(start).arg(allocator(&zig, &dlmalloc.install(cache)?, work.path())?);
        join.arg("-o").arg(libraries.join("self-contained").join(START_FILE));
        run(join)?;

        let mut cargo = rust.cargo("build", work.path())?;
        cargo.args(["--release", "--locked", "--features=backtrace", "--target", ProjectRust::WASI]);
        cargo.arg("--manifest-path").arg(source.join(SOURCE).join("sysroot/Cargo.toml"));
        cargo.env("CARGO_TARGET_DIR", work.path()).env("CARGO_BUILD_BUILD_DIR", work.path());
        cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f"));
        // Keeps the symbols of the library's dependencies apart from those of a project that has the same ones.
        cargo.env("__CARGO_DEFAULT_LIB_METADATA", "wasmgap");
        run(cargo)?;
        for file in fs::read_dir(work.path().join(ProjectRust::WASI).join("release/deps"))? {
            let file = file?;
            if file.path().extension().is_some_and(|extension| extension == "rlib" || extension == "rmeta") {
                fs::rename(file.path(), libraries.join(file.file_name()))?;
            }
        }
        Ok(())
    })
}

fn allocator(zig: &Zig, dlmalloc: &Path, work: &Path) -> Result<PathBuf> {
    fs::write(work.join("allocator.c"), ALLOCATOR)?;
    let mut compile = zig.command("cc", work);
    compile.args(C_FLAGS).args(["-c", "allocator.c", "-o", "allocator.o", "-I"]).arg(dlmalloc.join("src"));
    // These read the header before a block, which a compiler that knows their names would take to be out of bounds.
    compile
        .args(["malloc", "calloc", "realloc", "free", "memalign"].map(|name| format!("-fno-builtin-{name}")));
    run(compile).map(|_| work.join("allocator.o"))
}

/// Writes `libc.a` into `folder`, and returns Zig's start file.
///
/// Zig builds its C library when it first links a program, and says where only in the linker's command line.
fn add_c_library(zig: &Zig, work: &Path, folder: &Path) -> Result<PathBuf> {
    fs::write(work.join("main.c"), "int main(void) { return 0; }\n")?;
    let mut link = Command::new("/bin/sh");
    link.args(["-c", r#"exec "$@" 2>&1"#, "sh"]).arg(zig.program()).envs(zig.environment()).current_dir(work);
    link.args(["cc", "-v", "main.c"]).args(C_FLAGS);
    let said = run(link)?;
    let line =
        said.lines().find(|line| line.contains("wasm-ld ")).context("Zig did not show its linker's line")?;
    // The cache's own path may hold spaces, so only what follows it is taken from the line.
    let zig_cache = zig.environment()[0].1;
    let files = line.split(' ').filter_map(|word| Some(zig_cache.join("o").join(word.rsplit_once("/o/")?.1)));
    let (archives, objects): (Vec<_>, Vec<_>) =
        files.partition(|file| file.extension().is_some_and(|extension| extension == "a"));
    let start = objects.iter().find(|file| file.ends_with(START_FILE)).context("Zig linked no crt1")?;
    ensure!(!archives.is_empty(), "Zig linked no C library");
    let mut merge = zig.command("ar", folder);
    merge.args(["qcsL", "libc.a"]).args(archives);
    run(merge).map(|_| start.clone())
}
