//! Zig as the compiler and archiver that a project's own build expects.

use std::{
    env,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use harness::{Launch, Target};
use run_format::CompilerFlags;
use toolbox::Zig;

use crate::compiled::{self, Additions};

const CMAKE_TOOLCHAIN: &str = include_str!("toolchain.cmake");
/// The compilers' scripts make this file.
const USED: &str = "used";
/// Leaves `$links` empty for a command that links nothing, which must not be given our archives.
const SET_LINKS: &str =
    "links=yes; for word; do case $word in -c | -E | -S | -M | -MM | -r | --version) links= ;; esac; done";

/// A folder of scripts. Each has the target built in, so a makefile that sets its own `CFLAGS` cannot lose it.
pub(super) struct Toolchain {
    folder: PathBuf,
    target: Target,
}

impl Toolchain {
    pub(super) fn write(
        folder: &Path,
        zig: &Zig,
        target: Target,
        flags: &CompilerFlags,
        additions: &Additions,
        padding: Option<&Path>,
    ) -> Result<Self> {
        ensure!(
            folder.to_str().is_some_and(|path| shlex::try_quote(path).is_ok_and(|quoted| quoted == path)),
            "make cannot take a compiler at {}; set WASMGAP_CACHE to a path without spaces or punctuation",
            folder.display()
        );
        fs::create_dir_all(folder)?;
        let zig_with = |subcommand: &str| {
            let launch = Launch::new(zig.program()).arg(subcommand);
            zig.environment().into_iter().fold(launch, |launch, (name, value)| launch.env(name, value))
        };
        let quoted = |flags: &[String]| shlex::try_join(flags.iter().map(String::as_str));
        // The additions follow the project's own flags, as those hold our `CXXFLAGS` with `-fno-exceptions`.
        let last_flags = quoted(&[additions.flags(), compiled::user_flags(flags, target)].concat())
            .context("a flag holds a NUL")?;
        let archives = quoted(&additions.archives)?;
        let first_object = match padding {
            Some(padding) => format!("${{links:+{}}} ", quoted(&[padding.display().to_string()])?),
            None => String::new(),
        };
        let compiler = |subcommand: &str, is_cpp| {
            let compile = zig_with(subcommand).args(compiled::target_flags(target, is_cpp));
            let compile = format!("{compile} {first_object}\"$@\" {last_flags}");
            let used = folder.join(USED);
            format!(": > {}\n{SET_LINKS}\n{compile} ${{links:+{archives}}}", used.display())
        };
        let scripts = [
            ("zig-cc", compiler("cc", false)),
            ("zig-c++", compiler(additions.cpp_driver(), true)),
            ("ar", format!("{} \"$@\"", zig_with("ar"))),
            ("ranlib", format!("{} \"$@\"", zig_with("ranlib"))),
        ];
        for (name, lines) in scripts {
            fs::write(folder.join(name), format!("#!/bin/sh\n{lines}\n"))?;
            fs::set_permissions(folder.join(name), Permissions::from_mode(0o755))?;
        }
        fs::write(folder.join("toolchain.cmake"), CMAKE_TOOLCHAIN)?;
        Ok(Self { folder: folder.to_owned(), target })
    }

    pub(super) fn with_variables(&self, launch: Launch) -> Result<Launch> {
        let tool = |name: &str| self.folder.join(name).display().to_string();
        let flags = |is_cpp| compiled::target_flags(self.target, is_cpp).join(" ");
        // Makefiles often call `ar` by name, and the system's cannot index WebAssembly.
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([self.folder.clone()].into_iter().chain(env::split_paths(&inherited)))?;
        let variables = [
            ("CC", tool("zig-cc")),
            ("CXX", tool("zig-c++")),
            ("AR", tool("ar")),
            ("RANLIB", tool("ranlib")),
            ("CFLAGS", flags(false)),
            ("CXXFLAGS", flags(true)),
            // Unlike the plain variables, these prevail over a makefile's own `CC = gcc`.
            ("MAKEFLAGS", format!("CC={} CXX={}", tool("zig-cc"), tool("zig-c++"))),
            ("CMAKE_TOOLCHAIN_FILE", tool("toolchain.cmake")),
            ("WASMGAP_TARGET", if self.target.is_native() { "native" } else { "wasm" }.to_owned()),
            ("WASMGAP_VARIANT", self.target.name().to_owned()),
        ];
        Ok(variables
            .into_iter()
            .fold(launch.env("PATH", path), |launch, (name, value)| launch.env(name, value)))
    }

    pub(super) fn was_used(&self) -> bool {
        self.folder.join(USED).exists()
    }
}
