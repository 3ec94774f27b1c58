//! The JSON form. Fields may be added, never renamed or removed.

use std::collections::BTreeMap;

use analysis::document::printable;
use serde_json::{Value, json};
use wasm_artifacts::{Evidence, Feature, FeatureSet, Function, Opcode};

use super::{File, Module, Unreadable, gates::Refusal};

pub(super) fn report(files: &[File], refusals: &[Refusal], unreadable: &[Unreadable]) -> Value {
    let modules: Vec<Value> = files.iter().flat_map(|file| &file.modules).map(module).collect();
    let errors: Vec<Value> = (unreadable.iter())
        .map(|Unreadable { path, cause }| json!({"path": path, "reason": printable(&format!("{cause:#}"))}))
        .collect();
    json!({"format_version": 1, "modules": modules, "refusals": refusals, "errors": errors})
}

// JSON escapes only the ASCII control characters, so text from the module goes through `printable`.
fn module(Module { path, analysis, runtimes }: &Module) -> Value {
    let mut opcodes: BTreeMap<&str, u64> = BTreeMap::new();
    for opcode in &analysis.opcodes {
        *opcodes.entry(&opcode.name).or_default() += opcode.count;
    }
    let (level, extras) = analysis.level();
    let is_undeclared = |feature: &Feature| analysis.declared.is_some() && !analysis.declares(*feature);
    json!({
        "path": path,
        "required": sorted_names(analysis.required),
        "level": {"name": level.to_string(), "extras": sorted_names(extras)},
        "has_target_features": analysis.declared.is_some(),
        "declared": all_printable(analysis.declared.iter().flatten()),
        "declared_but_unused": all_printable(analysis.declared_but_unused()),
        "used_but_undeclared": sorted_names(analysis.required.iter().filter(is_undeclared).collect()),
        "producers": all_printable(&analysis.producers),
        "evidence": Value::from_iter(analysis.evidence.iter().map(evidence)),
        "runtimes": runtimes,
        "opcodes": opcodes,
        "encodings": Value::from_iter(analysis.opcodes.iter().map(encoding)),
    })
}

fn evidence(Evidence { feature, first, instructions, functions, top_functions, .. }: &Evidence) -> Value {
    let top =
        top_functions.iter().map(|(top, count)| json!({"function": function(top), "instructions": count}));
    json!({
        "feature": feature.name(),
        "first": {
            "what": printable(&first.what),
            "offset": first.offset,
            "function": first.function.as_ref().map(function),
        },
        "instructions": instructions,
        "functions": functions,
        "top_functions": Value::from_iter(top),
    })
}

fn function(function: &Function) -> Value {
    json!({"index": function.index, "name": function.name.as_deref().map(printable)})
}

fn encoding(Opcode { name, encoding, feature, count, .. }: &Opcode) -> Value {
    json!({"name": name, "encoding": encoding, "feature": feature.map_or("mvp", Feature::name), "count": count})
}

fn sorted_names(features: FeatureSet) -> Vec<&'static str> {
    let mut names: Vec<&str> = features.iter().map(Feature::name).collect();
    names.sort_unstable();
    names
}

fn all_printable(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    texts.into_iter().map(|text| printable(text.as_ref())).collect()
}
