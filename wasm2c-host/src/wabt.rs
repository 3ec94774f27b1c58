//! An installed WABT: the translator, and the sources of its runtime.

use std::{
    collections::BTreeMap,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use catalog::{Files, Route};
use harness::{Identity, Launch, Refusal};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use toolbox::{Cache, Registry, pinned};
use wasm_artifacts::Feature;

use crate::{guest::Guest, translation};

/// The features that wasm2c translates only with a flag. We lower exceptions ourselves, so all that it sees of them
/// is the type `exnref`.
pub(crate) const SWITCHES: [(Feature, &str); 7] = [
    (Feature::ExtendedConst, "--enable-extended-const"),
    (Feature::Memory64, "--enable-memory64"),
    (Feature::Multimemory, "--enable-multi-memory"),
    (Feature::LegacyExceptions, "--enable-exceptions"),
    (Feature::ExceptionHandling, "--enable-exceptions"),
    (Feature::CustomPageSizes, "--enable-custom-page-sizes"),
    (Feature::CompactImports, "--enable-compact-imports"),
];

/// WABT recurses on nested blocks, and a large `switch` is as deep as it has cases.
const STACK_BYTES: u64 = 512 << 20;

pub(crate) struct Wabt {
    pub(crate) identity: Identity,
    translator: Launch,
    headers: PathBuf,
    runtime: PathBuf,
}

impl Wabt {
    pub(crate) fn install(route: &Route, cache: &Cache) -> Result<Self> {
        let files = if *route == Route::Path { on_path()? } else { route.files(cache)? };
        let program = files.find("wasm2c")?;
        let is_javascript = route.registry() == Some(Registry::Npm);
        let translator = match is_javascript {
            true => Launch::new(pinned::node().install(cache)?.join("bin/node")).arg(&program),
            false => files.launch(&program),
        };
        let runtime = files.of_helper().unwrap_or_else(|| files.clone());
        let header =
            runtime.find("include/wasm-rt.h").context("this WABT lacks the sources of wasm2c's runtime")?;
        let prefix = header.ancestors().nth(2).unwrap_or(&runtime.folder).to_owned();

        // Up to 1.0.36, the copy in the usual place lacks some files. WABT's source and Debian each have a whole one.
        let whole = ["wasm2c", "src/wasm2c"].into_iter().find(|place| prefix.join(place).is_dir());
        let sources = whole.unwrap_or("share/wabt/wasm2c");
        let runtime_hash = toolbox::sha256_of_tree(&prefix, &["include/wasm-rt.h", sources], |_| true)?;
        let tools = BTreeMap::from([
            ("wasm2c".to_owned(), format!("{} sha256:{}", files.version, toolbox::sha256_of_file(&program)?)),
            ("wasm2c's runtime".to_owned(), format!("{} sha256:{runtime_hash}", runtime.version)),
            ("simde".to_owned(), pinned::simde().version),
        ]);
        let notes = files
            .helper
            .iter()
            .map(|(_, version)| format!("Linked with the runtime of WABT {version}."))
            .collect();
        // The version is the package's: wasm2c 1.0.40 calls itself 1.0.39.
        Ok(Self {
            identity: Identity { version: Some(files.version), tools, notes },
            translator,
            headers: prefix.join("include"),
            runtime: prefix.join(sources),
        })
    }

    /// Translates the folder's `module.wasm`. Returns the names of the C files, and the CPU time taken.
    pub(crate) fn translate(&self, folder: &Path, guest: &Guest) -> Result<(Vec<String>, Duration)> {
        let switches =
            SWITCHES.iter().filter(|(feature, _)| guest.features.contains(*feature)).map(|(_, flag)| flag);
        let mut command = self.translator.clone().args(switches).command();
        command.current_dir(folder).args(["module.wasm", "--module-name=guest", "-o", "module.c"]);
        let mut sources = vec!["module.c".to_owned()];
        let outputs = if guest.has_tuned_c() { translation::OUTPUTS } else { guest.pieces };
        if outputs > 1 {
            command.arg(format!("--num-outputs={outputs}"));
            sources = (0..outputs).map(|piece| format!("module_{piece}.c")).collect();
        }
        // SAFETY: the closure makes only system calls, and allocates nothing.
        unsafe {
            command.pre_exec(|| {
                let (_, most) = getrlimit(Resource::RLIMIT_STACK)?;
                Ok(setrlimit(Resource::RLIMIT_STACK, STACK_BYTES.min(most), most)?)
            });
        }
        Ok((sources, toolbox::run_timed(command).context("WABT cannot translate the module")?))
    }

    pub(crate) fn include_folders(&self) -> [PathBuf; 2] {
        [self.headers.clone(), self.runtime.clone()]
    }

    pub(crate) fn runtime_sources(&self) -> impl Iterator<Item = PathBuf> {
        let names = ["wasm-rt-impl.c", "wasm-rt-mem-impl.c"];
        names.map(|name| self.runtime.join(name)).into_iter().filter(|path| path.exists())
    }
}

fn on_path() -> Result<Files> {
    let missing =
        || Refusal::NotInstalled("there is no wasm2c on PATH; install WABT, or leave out @path".to_owned());
    let program = which::which("wasm2c").ok().ok_or_else(missing)?.canonicalize()?;
    let version = toolbox::run(Launch::new(&program).arg("--version").command())?;
    let version = version.split_whitespace().next().unwrap_or("unknown").to_owned();
    Ok(Files { folder: program.ancestors().nth(2).unwrap_or(&program).to_owned(), version, helper: None })
}
