//! Binaryen's `wasm-opt`, whose output is one more build of any workload.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use run_format::Request;
use toolbox::{Cache, Key, pinned, progress};
use wasm_artifacts::{Feature, FeatureSet, analyze, required_features, rewrite::without_custom_sections};

use crate::{Refusal, module_facts, rewrites, workload::Built};

const NAME: &str = "wasm-opt";
const EMPTY_MODULE: &[u8] = b"\0asm\x01\0\0\0";
pub(crate) const NOTE: &str = "wasm-opt may use only the features of the module or its variant.";

pub struct WasmOpt<'a> {
    node: PathBuf,
    script: PathBuf,
    flags: &'a [String],
    max_memory_pages: Option<u32>,
    cache: &'a Cache,
}

impl<'a> WasmOpt<'a> {
    /// `None` unless the request asks for it. A wrong flag ends the run here, since it is no module's fault.
    pub fn install(request: &'a Request, cache: &'a Cache) -> Result<Option<Self>> {
        let Some(flags) = &request.wasm_opt else { return Ok(None) };
        let wasm_opt = Self {
            node: pinned::node().install(cache)?.join("bin/node"),
            script: pinned::binaryen().install(cache)?.join("package/bin/wasm-opt"),
            flags,
            max_memory_pages: request.max_memory_pages,
            cache,
        };
        progress::muted(|| wasm_opt.run("an empty module", EMPTY_MODULE, flags))
            .context("wasm-opt refuses its flags; write them as in --wasm-opt='-Oz --converge'")?;
        Ok(Some(wasm_opt))
    }

    /// The same program from the optimised module. The timer or driver is added afterwards, so it is not optimised.
    pub fn optimized(&self, built: &Built) -> Result<Built> {
        let (mut program, original) = (built.program.clone(), as_built(built)?);
        let of_variant = program.target.variant().map(|variant| variant.features()).unwrap_or_default();
        let allowed = required_features(&original)?.union(of_variant).with_implied();
        let flags = [feature_flags(allowed), self.flags.to_vec()].concat();
        // DWARF would turn off the passes that cannot update it, and `target_features` would allow more features.
        let input = without_custom_sections(&original, |name| {
            name.starts_with(".debug_") || name == "target_features"
        })?;
        let module = self
            .run(&program.name, &input, &flags)
            .map_err(|error| Refusal::Unsupported(format!("{error:#}")))?;
        let excess = analyze(&module)?.beyond(allowed);
        ensure!(
            excess.is_empty(),
            Refusal::Unsupported(format!("wasm-opt's output needs {excess}, which its input may not use"))
        );
        program.flags.push(format!("{NAME} {}", flags.join(" ")));
        program.tools.insert("binaryen".to_owned(), pinned::binaryen().version);
        let runnable = match &built.instrumented {
            Some(instrumented) => (instrumented.again)(&module)?,
            None => module.clone(),
        };
        let mut program = rewrites::rewritten(program, NAME, &runnable, self.cache)?;
        program.rewrites.rotate_right(1);
        if let Some(pages) = self.max_memory_pages {
            program = rewrites::with_max_memory(program, pages, self.cache)?;
        }
        Ok(Built { module: Some(module_facts::of(&module)?), ..program.into() })
    }

    fn run(&self, name: &str, module: &[u8], flags: &[String]) -> Result<Vec<u8>> {
        let optimize = |folder: &Path| {
            fs::write(folder.join("in.wasm"), module)?;
            let mut command = Command::new(&self.node);
            command.env_clear().current_dir(folder).arg(&self.script);
            command.args(["in.wasm", "--debuginfo", "-o", "out.wasm"]).args(flags);
            toolbox::run(command)?;
            let output = fs::read(folder.join("out.wasm")).unwrap_or_default();
            ensure!(output.starts_with(EMPTY_MODULE), "it wrote no module");
            Ok(fs::remove_file(folder.join("in.wasm"))?)
        };
        let inputs = Key::default().with(pinned::binaryen().version).with(module).all(flags);
        Ok(fs::read(self.cache.build("wasm-opt's output", name, &inputs, optimize)?.join("out.wasm"))?)
    }
}

/// The program with the facts to set beside those of wasm-opt's output, which a built-in workload otherwise lacks.
pub(crate) fn comparable(built: Built) -> Result<Built> {
    Ok(Built { module: Some(module_facts::of(&as_built(&built)?)?), ..built })
}

fn as_built(built: &Built) -> Result<Vec<u8>> {
    match &built.instrumented {
        Some(instrumented) => Ok(instrumented.original.to_vec()),
        None => Ok(fs::read(&built.program.path)?),
    }
}

/// Binaryen's default allows a few features beyond the MVP, so the list starts from none.
fn feature_flags(features: FeatureSet) -> Vec<String> {
    let names = features.iter().filter_map(|feature| match feature {
        Feature::NontrappingFptoint => Some("nontrapping-float-to-int"),
        Feature::Simd128 => Some("simd"),
        Feature::LegacyExceptions => Some("exception-handling"),
        Feature::Atomics => Some("threads"),
        Feature::FunctionReferences => Some("gc"),
        Feature::SharedEverythingThreads => Some("shared-everything"),
        Feature::MultibyteArrayAccess => Some("multibyte"),
        Feature::MemoryControl => None,
        same => Some(same.name()),
    });
    ["--mvp-features".to_owned()].into_iter().chain(names.map(|name| format!("--enable-{name}"))).collect()
}
