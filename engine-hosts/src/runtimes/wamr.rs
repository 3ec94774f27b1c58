//! WAMR, compiled ahead of time or interpreting: the makers' `wamrc` and `iwasm`, or our front ends for their cores.

use std::{env, fs, path::Path, process::Command};

use anyhow::{Context, Result};
use catalog::Files;
use harness::{Launch, machine::has_cpu_feature};
use toolbox::{Cache, Key, pinned};
use wasm_artifacts::Feature;

use crate::{
    installation::Installation,
    runtime::{INTERPRETER, Job, Runtime},
};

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

    fn note_on_package(&self) -> Option<&'static str> {
        Some("WAMR's own compiler and runtime, behind our stand-ins for wamrc and iwasm.")
    }

    fn set_up(&self, files: &Files, cache: &Cache) -> Result<Installation> {
        let files = with_programs(files, &["iwasm", "wamrc"], &[], cache)?;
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
        run(job.runner(), &job.folder.join("module.aot"), job)
    }
}

/// WAMR's "fast" interpreter, which is the one that its makers build by default.
pub(super) struct WamrInterpreter;

impl Runtime for WamrInterpreter {
    fn name(&self) -> &'static str {
        Wamr.name()
    }

    fn modes(&self) -> &'static [&'static str] {
        &[INTERPRETER]
    }

    fn runner(&self) -> &'static str {
        Wamr.runner()
    }

    fn note_on_package(&self) -> Option<&'static str> {
        Some("WAMR's own fast interpreter, behind our stand-in for iwasm.")
    }

    fn set_up(&self, files: &Files, cache: &Cache) -> Result<Installation> {
        let mut options = vec!["-DINTERPRET=ON".to_owned()];
        if files.helper.is_some() {
            // WAMR's scripts would otherwise clone SIMDe, of this same version.
            let simde = pinned::simde().install(cache)?.join("include");
            options.push(format!("-DFETCHCONTENT_SOURCE_DIR_SIMDE={}", simde.display()));
        }
        Installation::among(&with_programs(files, &["iwasm"], &options, cache)?, self.runner(), self.runner())
    }

    fn has_compile_step(&self) -> bool {
        false
    }

    /// Without `--interp`, an `iwasm` that was built with a JIT would use that.
    fn run(&self, job: &Job) -> Result<Launch> {
        let stack = job.stack_bytes().map(|bytes| format!("--stack-size={}", bytes.min(i32::MAX as u64)));
        run(job.runner().arg("--interp").args(stack), job.module, job)
    }
}

fn run(iwasm: Launch, module: &Path, job: &Job) -> Result<Launch> {
    let grants =
        job.grants_without_colons()?.iter().map(|grant| format!("--map-dir={}::{}", grant.guest, grant.host));
    let iwasm = iwasm.args(job.flags).args(job.variables("--env=")).args(grants);
    Ok(iwasm.arg(module).args(&job.invocation.arguments))
}

/// The makers' archives hold the programs. The crate holds only sources, so from that we build them, with CMake's
/// `options`.
fn with_programs(files: &Files, programs: &[&str], options: &[String], cache: &Cache) -> Result<Files> {
    let Some((toolchain, _)) = &files.helper else { return Ok(files.clone()) };
    let cores = files.folder.join("wasm-micro-runtime");
    let inputs = Key::default()
        .all(FRONT_ENDS.map(|(_, text)| text))
        .all(options)
        .with(format!("{cores:?} {toolchain:?}"));
    let build = |folder: &Path| build(programs, options, &cores, toolchain, folder);
    Ok(Files { folder: cache.build(&programs.join(" and "), "WAMR", &inputs, build)?, ..files.clone() })
}

fn cpu_level(has: impl Fn(&str) -> bool) -> &'static str {
    let reached = X86_LEVELS.iter().take_while(|(_, features)| features.iter().all(|feature| has(feature)));
    reached.last().map_or("x86-64", |(level, _)| level)
}

/// `iwasm` and `wamrc` need WAMR's libraries configured differently, so each has a CMake build of its own.
fn build(programs: &[&str], options: &[String], cores: &Path, toolchain: &Path, folder: &Path) -> Result<()> {
    toolbox::write_files(&FRONT_ENDS, folder)?;
    let path = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
    let path = env::join_paths([toolchain.join("bin")].into_iter().chain(path))
        .context("the cache's path holds a colon")?;
    let cmake = || -> Command {
        let mut cmake = Launch::new(toolchain.join("bin/cmake")).env("PATH", &path).command();
        cmake.current_dir(folder);
        cmake
    };
    for program in programs {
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
        configure.arg(format!("-DCMAKE_PREFIX_PATH={}", toolchain.display())).args(options);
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
