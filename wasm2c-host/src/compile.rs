//! Translating a module and compiling the C.

use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use harness::machine;
use toolbox::{Cache, Key, Zig, pinned};
use wasm_artifacts::Feature;

use crate::{
    Tuning,
    guest::{Guest, WASI_SOURCE},
    wabt::Wabt,
};

const RUNTIME: [(&str, &str); 5] = [
    ("guest.c", include_str!("../runtime/guest.c")),
    ("main.c", include_str!("../runtime/main.c")),
    ("wasi.c", WASI_SOURCE),
    ("wasi.h", include_str!("../runtime/wasi.h")),
    ("wide.h", include_str!("../runtime/wide.h")),
];
const ZIG_CC: &str = include_str!("../runtime/zig-cc.sh");

/// Debug information takes long to make, and would describe only generated code.
const BUILD_FLAGS: [&str; 3] = ["-g0", "-w", "-DWASM_RT_TRAP_HANDLER=guest_trapped"];

pub(crate) struct Executable {
    pub(crate) path: PathBuf,
    /// The compiler and the flags that bear on speed.
    pub(crate) flags: String,
}

pub(crate) fn executable(
    guest: &Guest,
    tuning: Tuning,
    wabt: &Wabt,
    purpose: &str,
    cache: &Cache,
) -> Result<Executable> {
    let zig = Zig::install(cache)?;
    let wrapper = zig_cc(cache)?;
    let flags = tuning.flags();
    let inputs = Key::default()
        .with(&guest.module)
        .with(zig.version())
        .with(machine::cpu_fingerprint())
        .all(wabt.identity.tools.values())
        .all(flags.iter().chain(&BUILD_FLAGS))
        .all(RUNTIME.map(|(_, text)| text));
    let folder = cache.build(tuning.host_name(), purpose, &inputs, |folder| {
        for (name, text) in RUNTIME {
            fs::write(folder.join(name), text)?;
        }
        fs::write(folder.join("module.wasm"), &guest.module)?;
        wabt.translate(folder, guest.features)?;

        let mut command = compiler(&zig, &wrapper, &flags, folder)?;
        command.current_dir(folder).args(&flags).args(BUILD_FLAGS);
        command.arg(format!("-DGUEST_HAS_WIDE_IMPORTS={}", u8::from(guest.has_wide_imports)));
        command.arg(format!("-DGUEST_IMPORT_ARGUMENTS={}", ",0".repeat(guest.import_modules)));
        let simde =
            guest.features.contains(Feature::Simd128).then(|| pinned::simde().install(cache)).transpose()?;
        for include in simde.map(|simde| simde.join("include")).into_iter().chain(wabt.include_folders()) {
            command.arg("-I").arg(include);
        }
        command.args(["guest.c", "main.c", "wasi.c"]).args(wabt.runtime_sources());
        command.args(["-lm", "-o", "program"]);
        toolbox::run(command).map(drop)
    })?;
    Ok(Executable { path: folder.join("program"), flags: format!("zig cc {}", flags.join(" ")) })
}

/// `zig cc`, once it has shown that it can do what `flags` ask.
fn compiler(zig: &Zig, wrapper: &Path, flags: &[&str], folder: &Path) -> Result<Command> {
    let target = format!("{}-unknown-linux-gnu", env::consts::ARCH);
    let mut build = cc::Build::new();
    build.compiler(wrapper).target(&target).host(&target).opt_level(3).out_dir(folder);
    build.no_default_flags(true).cargo_metadata(false).cargo_warnings(false);
    for (name, value) in zig.environment().into_iter().chain([("WASMGAP_ZIG", zig.program())]) {
        build.env(name, value);
    }
    let tool = build.try_get_compiler()?;
    // With any other compiler, WABT's header drops Segue without a word.
    ensure!(tool.is_like_clang(), "zig cc does not answer as clang does");
    for flag in flags.iter().filter(|flag| flag.starts_with("-m")) {
        ensure!(build.is_flag_supported(flag)?, "zig cc does not take {flag} on this machine");
    }
    // The tool's own arguments hold the user's CFLAGS, which must not reach a measured program.
    let mut command = Command::new(tool.path());
    command.env("WASMGAP_ZIG", zig.program());
    Ok(zig.isolated(command))
}

fn zig_cc(cache: &Cache) -> Result<PathBuf> {
    let folder = cache.build("a wrapper", "zig cc", &Key::default().with(ZIG_CC), |folder| {
        fs::write(folder.join("zig-cc"), ZIG_CC)?;
        Ok(fs::set_permissions(folder.join("zig-cc"), fs::Permissions::from_mode(0o755))?)
    })?;
    Ok(folder.join("zig-cc"))
}
