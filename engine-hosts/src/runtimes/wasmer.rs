//! Wasmer, with either of its optimising back ends.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Result, ensure};
use harness::{Grant, Launch, Refusal};
use run_format::Caveat;
use wasm_artifacts::Feature;

use crate::{
    installation::printed,
    runtime::{Job, Runtime},
};

/// Wasmer's virtual file system has these folders at its root, and nothing can be mounted over them.
const OWN_FOLDERS: [&str; 6] = [".app", ".private", "bin", "dev", "etc", "tmp"];

pub(super) struct Wasmer;

impl Runtime for Wasmer {
    fn name(&self) -> &'static str {
        "wasmer"
    }

    fn modes(&self) -> &'static [&'static str] {
        &["cranelift", "llvm"]
    }

    fn note_on_package(&self) -> Option<&'static str> {
        Some(Caveat::LightlyOptimisedBuild.note())
    }

    /// Never `--enable-all`: it rules out every back end that lacks any one feature.
    fn switches(&self, feature: Feature) -> &'static [&'static str] {
        match feature {
            Feature::WideArithmetic => &["--wide-arithmetic"],
            Feature::TailCall => &["--enable-tail-call"],
            Feature::RelaxedSimd => &["--enable-relaxed-simd"],
            Feature::ExtendedConst => &["--enable-extended-const"],
            Feature::Memory64 => &["--enable-memory64"],
            Feature::Multimemory => &["--enable-multi-memory"],
            Feature::ExceptionHandling => &["--enable-exceptions"],
            _ => &[],
        }
    }

    fn caveat(&self, version: &str) -> Option<&'static str> {
        rejects_own_artifacts(version)
            .then_some("This Wasmer rejects what its `compile` writes, so each process compiles the module as it starts.")
    }

    fn note(&self, job: &Job) -> Result<Option<&'static str>> {
        let note = "It keeps new files at the top of the working folder in memory, so those are not checked.";
        Ok(grants_the_root(job).then_some(note))
    }

    /// Never `--target`: it drops this CPU's features for plain SSE2.
    fn compile(&self, job: &Job) -> Result<Option<Launch>> {
        if rejects_own_artifacts(&job.installation.version) {
            return Ok(None);
        }
        let compile = job.compiler().arg("compile").arg(format!("--{}", job.mode)).args(job.options());
        Ok(Some(compile.arg(job.module).arg("-o").arg(job.folder.join("module.wasmu"))))
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        let (wasmer, module) = if rejects_own_artifacts(&job.installation.version) {
            // With nowhere to keep a cache, every start costs the same.
            let wasmer = job.runner().env("WASMER_CACHE_DIR", "/dev/null");
            (wasmer.env("WASMER_DIR", job.cache.scratch("wasmer")), job.module.to_owned())
        } else {
            (job.runner().env("WASMER_DIR", job.folder), job.folder.join("module.wasmu"))
        };
        let stack = job.stack_bytes().map(|bytes| format!("--stack-size={bytes}"));
        // Wasmer refuses a flag that is given twice.
        let stack = stack.filter(|_| !job.flags.iter().any(|flag| flag.starts_with("--stack-size")));
        let run = wasmer.arg("run").arg(format!("--{}", job.mode)).args(stack);
        for (name, value) in &job.invocation.environment {
            let reason =
                || format!("it would not pass on {name}, as it trims a variable and takes no empty one");
            let is_kept = !value.is_empty() && value.trim_end() == value && name.trim_start() == name;
            ensure!(is_kept, Refusal::Unsupported(reason()));
        }
        let run = run.args(job.options()).args(job.variables("--env=")).args(grants(job)?);
        let run = run.keeping_files_in_memory(grants_the_root(job));
        let arguments = &job.invocation.arguments;
        Ok(run.arg(module).args(arguments.first().map(|_| "--")).args(arguments))
    }
}

/// In Wasmer 4.3, `run` requires a hash in the compiled module that `compile` does not store.
fn rejects_own_artifacts(version: &str) -> bool {
    version.starts_with("4.3.")
}

fn grants_the_root(job: &Job) -> bool {
    job.invocation.grants.iter().any(|grant| grant.guest == "." || grant.guest == "/")
}

/// Wasmer mounts folders in one tree, whose root is where a guest's relative paths start.
fn grants(job: &Job) -> Result<Vec<String>> {
    let grants = job.grants_in_one_tree()?;
    let has_volumes = !grants.is_empty() && printed(&job.runner(), &["run", "--help"]).contains("--volume");
    let mut mounts = BTreeMap::new();
    for Grant { host, guest } in grants {
        // In a folder that is mounted at the root, no subfolder opens unless it was mounted first.
        for name in job
            .invocation
            .common_root
            .iter()
            .filter(|_| guest == "." || guest == "/")
            .flat_map(|root| subfolders(root))
        {
            mounts.insert(format!("/{name}"), format!("{host}/{name}"));
        }
        let place = format!("/{}", if guest == "." { "" } else { guest.trim_start_matches('/') });
        // A folder within another comes with that one.
        if !grants.iter().any(|outer| outer.guest != *guest && Path::new(guest).starts_with(&outer.guest)) {
            mounts.insert(place, host.clone());
        }
    }
    let flags = mounts.iter().rev().map(|(place, host)| match has_volumes {
        true => format!("--volume={host}:{place}"),
        false => format!("--mapdir={place}:{host}"),
    });
    Ok(flags.collect())
}

fn subfolders(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| entry.path().is_dir());
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| !name.contains(':') && !OWN_FOLDERS.contains(&name.as_str())).collect()
}
