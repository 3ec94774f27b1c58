//! WAMR, compiled ahead of time: the makers' `wamrc` and `iwasm`, or our front ends for their cores.

use std::{env, fs, path::Path, process::Command};

use anyhow::{Context, Result};
use catalog::Files;
use harness::{Launch, machine::has_cpu_feature};
use toolbox::{Cache, Key};
use wasm_artifacts::Feature;

use crate::{
    installation::Installation,
    runtime::{Job, Runtime},
};

pub(crate) const FRONT_END_NOTE: &str =
    "WAMR's own compiler and runtime, behind our stand-ins for wamrc and iwasm.";

const FRONT_ENDS: [(&str, &str); 3] = [
    ("CMakeLists.txt", include_str!("../../runners/wamr/CMakeLists.txt")),
    ("iwasm.c", include_str!("../../runners/wamr/iwasm.c")),
    ("wamrc.c", include_str!("../../runners/wamr/wamrc.c")),
];

/// The CPU features that each x86-64 level adds to the one before it, as `/proc/cpuinfo` names them.
const X86_LEVELS: [(&str, &[&str]); 3] = [
    ("x86-64-v2", &["cx16", "lahf_lm", "popcnt", "pni", "sse4_1", "sse4_2", "ssse3"]),
    ("x86-64-v3", &["avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe", "xsave"]),
    ("x86-64-v4", &["avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"]),
];

pub(super) struct Wamr;

impl Runtime for Wamr {
    fn name(&self) -> &'static str {
        "wamr"
    }

    fn modes(&self) -> &'static [&'static str] {
        if cfg!(target_arch = "x86_64") { &["", "segue"] } else { &[""] }
    }

    fn runner(&self) -> &'static str {
        "iwasm"
    }

    fn compiler(&self) -> &'static str {
        "wamrc"
    }

    fn set_up(&self, files: &Files, cache: &Cache) -> Result<Installation> {
        let mut files = files.clone();
        if let Some((toolchain, _)) = &files.helper {
            let cores = files.folder.join("wasm-micro-runtime");
            let inputs =
                Key::default().all(FRONT_ENDS.map(|(_, text)| text)).with(format!("{cores:?} {toolchain:?}"));
            files.folder =
                cache.build("wamrc and iwasm", "WAMR", &inputs, |folder| build(&cores, toolchain, folder))?;
        }
        Installation::among(&files, self.runner(), self.compiler())
    }

    fn switches(&self, feature: Feature) -> &'static [&'static str] {
        match feature {
            Feature::TailCall => &["--enable-tail-call"],
            Feature::ExtendedConst => &["--enable-extended-const"],
            Feature::Atomics => &["--enable-multi-thread"],
            Feature::Gc | Feature::FunctionReferences => &["--enable-gc"],
            _ => &[],
        }
    }

    /// `wamrc` takes no `native`, and its default can use instructions that a virtual machine hides.
    fn compile(&self, job: &Job) -> Result<Option<Launch>> {
        let mut wamrc =
            job.compiler().arg("--opt-level=3").args((job.mode == "segue").then_some("--enable-segue"));
        if cfg!(target_arch = "x86_64") {
            wamrc = wamrc.arg("--target=x86_64").arg(format!("--cpu={}", cpu_level(has_cpu_feature)));
        }
        Ok(Some(wamrc.args(job.options()).arg("-o").arg(job.folder.join("module.aot")).arg(job.module)))
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        let grants = job
            .grants_without_colons()?
            .iter()
            .map(|grant| format!("--map-dir={}::{}", grant.guest, grant.host));
        let iwasm = job.runner().args(job.flags).args(job.variables("--env=")).args(grants);
        Ok(iwasm.arg(job.folder.join("module.aot")).args(&job.invocation.arguments))
    }
}

fn cpu_level(has: impl Fn(&str) -> bool) -> &'static str {
    let reached = X86_LEVELS.iter().take_while(|(_, features)| features.iter().all(|feature| has(feature)));
    reached.last().map_or("x86-64", |(level, _)| level)
}

/// `iwasm` and `wamrc` need WAMR's libraries configured differently, so each has a CMake build of its own.
fn build(cores: &Path, toolchain: &Path, folder: &Path) -> Result<()> {
    for (name, text) in FRONT_ENDS {
        fs::write(folder.join(name), text)?;
    }
    let path = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
    let path = env::join_paths([toolchain.join("bin")].into_iter().chain(path))
        .context("the cache's path holds a colon")?;
    let cmake = || -> Command {
        let mut cmake = Launch::new(toolchain.join("bin/cmake")).env("PATH", &path).command();
        cmake.current_dir(folder);
        cmake
    };
    for program in ["iwasm", "wamrc"] {
        let mut configure = cmake();
        configure.args([
            "-G",
            "Ninja",
            "-B",
            "objects",
            "-DCMAKE_C_COMPILER=gcc",
            "-DCMAKE_CXX_COMPILER=g++",
        ]);
        configure.arg(format!("-DPROGRAM={program}")).arg(format!("-DWAMR_ROOT_DIR={}", cores.display()));
        configure.arg(format!("-DCMAKE_PREFIX_PATH={}", toolchain.display()));
        toolbox::run(configure)?;
        let mut compile = cmake();
        compile.args(["--build", "objects"]);
        toolbox::run(compile)?;
        fs::rename(folder.join("objects").join(program), folder.join(program))?;
        fs::remove_dir_all(folder.join("objects"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::cpu_level;

    #[test]
    fn the_cpu_level_is_the_highest_that_the_host_has_whole() {
        assert_eq!(cpu_level(|_| true), "x86-64-v4");
        assert_eq!(cpu_level(|feature| feature != "avx512vl"), "x86-64-v3");
        assert_eq!(cpu_level(|feature| feature != "avx2"), "x86-64-v2");
        assert_eq!(cpu_level(|_| false), "x86-64");
    }
}
