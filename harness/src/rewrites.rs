//! The rewrites that a request asks for, applied to a built program.

use std::{fs, path::Path};

use anyhow::Result;
use toolbox::{Cache, Key, progress};
use wasm_artifacts::{Feature, rewrite};

use crate::{Host, Program, Support};

/// The module, made to declare a maximum memory. A native program stays as it is.
pub(crate) fn with_max_memory(program: Program, pages: u32, cache: &Cache) -> Result<Program> {
    if program.target.is_native() {
        return Ok(program);
    }
    let module = rewrite::declare_max_memory(&fs::read(&program.path)?, pages)?;
    rewritten(program, &format!("max-memory={pages}"), &module, cache)
}

/// The module with its 128-bit multiplies raised, if it has any and the host has wide arithmetic of its own.
pub fn raised_for(host: &dyn Host, program: Program, cache: &Cache) -> Result<Program> {
    if program.target.is_native() {
        return Ok(program);
    }
    let raised = rewrite::raise_wide(&fs::read(&program.path)?)?;
    if raised.changes.is_empty() {
        return Ok(program);
    }
    match host.probe(Some(Feature::WideArithmetic), cache)? {
        Support::Yes | Support::WithFlags(_) => rewritten(program, "raise-wide", &raised.module, cache),
        Support::AfterRewrites(_) | Support::No(_) => Ok(program),
    }
}

pub fn rewritten(mut program: Program, label: &str, module: &[u8], cache: &Cache) -> Result<Program> {
    let write = |folder: &Path| Ok(fs::write(folder.join("module.wasm"), module)?);
    let folder =
        progress::muted(|| cache.build("rewritten", &program.name, &Key::default().with(module), write))?;
    program.rewrites.push(label.to_owned());
    Ok(Program { sha256: toolbox::sha256(module), path: folder.join("module.wasm"), layout: None, ..program })
}
