//! What a run stores about a module.

use anyhow::Result;
use run_format::Module;
use wasm_artifacts::{required_features, rewrite::without_custom_sections};

/// The size leaves out custom sections. Debug information and names can be many times the program, and are not shipped.
pub fn of(module: &[u8]) -> Result<Module> {
    let bytes = without_custom_sections(module, |_| true)?.len() as u64;
    let features = required_features(module)?.iter().map(|feature| feature.name().to_owned()).collect();
    Ok(Module { bytes, features })
}
