//! The compilers that Cargo is given: Rust with the WASI target, our wrapper around it, and Zig for C.

use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use harness::{Launch, Target, os::machine};
use toolbox::{Cache, Key, ProjectRust, Zig, progress};

use super::harnesses;
use crate::compiled;

const RUSTC_WRAPPER: &str = include_str!("../../../guest/rustc.sh");
const LINKER: &str = include_str!("../../../guest/link.sh");
const C_COMPILER: &str = include_str!("../../../guest/cc.sh");

pub(super) struct Tools {
    pub(super) rust: ProjectRust,
    pub(super) zig: Zig,
    /// Holds the wrapper, and the copies of Criterion.
    wrapper: PathBuf,
}

impl Tools {
    pub(super) fn install(
        users: &ProjectRust,
        criterions: &BTreeMap<String, PathBuf>,
        cache: &Cache,
    ) -> Result<Self> {
        let (rust, zig) = (users.with_wasi(cache)?, Zig::install(cache)?);
        let mut inputs = Key::default()
            .all([RUSTC_WRAPPER, LINKER])
            .all(harnesses::SOURCES)
            .all(harnesses::EDITS.concat());
        for (version, source) in criterions {
            inputs = inputs.with(version).with(toolbox::sha256_of_tree(source, &["."], |_| true)?);
        }
        let write = |folder: &Path| {
            for (version, source) in criterions {
                harnesses::write_criterion(source, &folder.join(format!("criterion-{version}")))?;
            }
            write_script(&folder.join("link.sh"), LINKER)?;
            write_script(&folder.join("rustc.sh"), RUSTC_WRAPPER)
        };
        let wrapper = progress::muted(|| cache.build("rustc-wrapper", "Cargo", &inputs, write))?;
        Ok(Self { rust, zig, wrapper })
    }

    pub(super) fn triple(&self, target: Target) -> &str {
        if target.is_native() { self.rust.host() } else { ProjectRust::WASI }
    }

    /// A name for the target folder. It changes with all that Cargo does not know a build to depend on.
    pub(super) fn fingerprint(&self) -> String {
        let inputs = (&self.wrapper, self.zig.version(), machine::cpu_fingerprint());
        toolbox::sha256(format!("{inputs:?}").as_bytes())[..12].to_owned()
    }

    pub(super) fn give_to(
        &self,
        cargo: &mut Command,
        target: Target,
        is_bench: bool,
        cache: &Cache,
    ) -> Result<()> {
        let triple = self.triple(target);
        cargo.env("RUSTC_WRAPPER", self.wrapper.join("rustc.sh"));
        if is_bench {
            let inputs = Key::default().all(harnesses::SOURCES).with(format!("{:?}", (&self.rust, triple)));
            let build = |folder: &Path| harnesses::build_libtest(&self.rust, triple, folder);
            let folder = progress::muted(|| cache.build("libtest", triple, &inputs, build))?;
            cargo.env("WASMGAP_LIBTEST", folder.join(harnesses::LIBTEST_FILE));
        }
        let scripts = self.c_scripts(target, cache)?;
        for (variable, script) in [("CC", "cc"), ("CXX", "c++"), ("AR", "ar"), ("RANLIB", "ranlib")] {
            cargo.env(format!("{variable}_{triple}"), scripts.join(script));
        }
        // Otherwise native would link the system's build of a library, while WebAssembly got the crate's own source.
        cargo.env(format!("PKG_CONFIG_LIBDIR_{triple}"), &scripts).env("LIBZ_SYS_STATIC", "1");
        Ok(())
    }

    fn c_scripts(&self, target: Target, cache: &Cache) -> Result<PathBuf> {
        let zig = |subcommand: &str| {
            let launch = Launch::new(self.zig.program()).arg(subcommand);
            self.zig.environment().into_iter().fold(launch, |launch, (name, value)| launch.env(name, value))
        };
        // At -O0 Zig would call its sanitizer's library, which rustc does not link.
        let compiler = |subcommand, is_cpp| {
            let launch = zig(subcommand).args(compiled::target_flags(target, is_cpp));
            format!("{C_COMPILER}{} -fno-sanitize=undefined \"$@\"\n", launch)
        };
        let plain = |subcommand| format!("#!/bin/sh\n{} \"$@\"\n", zig(subcommand));
        let scripts = [
            ("cc", compiler("cc", false)),
            ("c++", compiler("c++", true)),
            ("ar", plain("ar")),
            ("ranlib", plain("ranlib")),
        ];
        let inputs = Key::default().all(scripts.iter().map(|(_, text)| text));
        let write = |folder: &Path| {
            scripts.iter().try_for_each(|(name, text)| write_script(&folder.join(name), text))
        };
        progress::muted(|| cache.build("c-compiler", target.name(), &inputs, write))
    }
}

fn write_script(file: &Path, text: &str) -> Result<()> {
    fs::write(file, text)?;
    Ok(fs::set_permissions(file, Permissions::from_mode(0o755))?)
}
