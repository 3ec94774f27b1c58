//! The forms for people and spreadsheets.

use std::fmt::Display;

use analysis::document::{Document, Table, printable};
use wasm_artifacts::{Analysis, Evidence, Feature, FeatureSet};

use super::{File, Module};

const MVP_OPCODES_SHOWN: usize = 10;
const MAX_NAME_CHARACTERS: usize = 120;

/// One file in full, or several side by side.
pub(super) fn document(files: &[File], all_opcodes: bool) -> Document {
    let mut document = Document::default();
    let modules: Vec<&Module> = files.iter().flat_map(|file| &file.modules).collect();
    let has_details = files.len() == 1 || modules.len() == 1 || all_opcodes;
    if modules.len() > 1 {
        compare(&mut document, &modules, has_details);
    }
    if has_details {
        modules.iter().for_each(|module| describe(&mut document, module, all_opcodes));
    }
    document
}

fn compare(document: &mut Document, modules: &[&Module], has_details: bool) {
    let features: FeatureSet = modules.iter().flat_map(|module| module.analysis.used.iter()).collect();
    let mut table = Table::new(["module", "level"].into_iter().chain(features.iter().map(Feature::name)));
    for Module { path, analysis, .. } in modules {
        let cells = features.iter().map(|feature| match evidence_for(analysis, feature) {
            Some(evidence) if evidence.instructions > 0 => evidence.instructions.to_string(),
            Some(_) => "yes".to_owned(),
            None => "-".to_owned(),
        });
        table.row([path.clone(), level(analysis)].into_iter().chain(cells));
    }
    document.table(table);
    if !features.is_empty() {
        let key =
            "A number counts the instructions that need the feature; \"yes\" is a need outside instructions.";
        let advice = if has_details { "" } else { " Name one file to see where." };
        document.note(format!("{key}{advice}"));
    }
}

fn describe(document: &mut Document, Module { path, analysis, runtimes }: &Module, all_opcodes: bool) {
    document.heading(path);
    let mut summary = vec![format!("Required: {}", analysis.required), format!("Level: {}", level(analysis))];
    if analysis.declared.is_none() {
        summary.push("Declared: unknown, with no target_features section".to_owned());
    }
    if !analysis.producers.is_empty() {
        let producers: Vec<String> = analysis.producers.iter().map(shortened).collect();
        summary.push(format!("Producers: {}", producers.join(", ")));
    }
    let on_newer_engine = analysis.beyond(FeatureSet::from_iter([Feature::ExceptionHandling]));
    if analysis.required.difference(on_newer_engine).contains(Feature::LegacyExceptions) {
        summary
            .push("It catches no exception, so exception-handling would do for legacy-exceptions".to_owned());
    }
    document.list(summary);

    let rows = feature_rows(analysis);
    if !rows.is_empty() {
        let mut table = Table::new(["feature", "required", "declared", "instructions", "functions", "first"]);
        for FeatureRow { name, required, declared, evidence } in rows {
            let details = evidence.map(|Evidence { instructions, functions, first, .. }| {
                [instructions.to_string(), functions.to_string(), shortened(first)]
            });
            table.row(
                [name, required.to_owned(), declared.to_owned()]
                    .into_iter()
                    .chain(details.into_iter().flatten()),
            );
        }
        document.table(table);
    }
    top_functions(document, analysis);
    opcodes(document, analysis, all_opcodes);
    if !runtimes.is_empty() {
        let mut table = Table::new(["probed runtime", "has the features", "needs or lacks"]);
        runtimes.iter().for_each(|fit| table.row([&fit.host, fit.runs, &fit.detail.join(", ")]));
        document.table(table);
    }
}

/// A feature that is used, declared, or both.
struct FeatureRow<'a> {
    name: String,
    required: &'static str,
    declared: &'static str,
    evidence: Option<&'a Evidence>,
}

fn feature_rows(analysis: &Analysis) -> Vec<FeatureRow<'_>> {
    let used = analysis.evidence.iter().map(|evidence| FeatureRow {
        name: evidence.feature.to_string(),
        required: if analysis.required.contains(evidence.feature) { "yes" } else { "included" },
        declared: match analysis.declared {
            None => "-",
            Some(_) if analysis.declares(evidence.feature) => "yes",
            Some(_) => "no, but used",
        },
        evidence: Some(evidence),
    });
    let unused = analysis.declared_but_unused().into_iter().map(|name| FeatureRow {
        name: shortened(name),
        required: "no",
        declared: "yes, but unused",
        evidence: None,
    });
    used.chain(unused).collect()
}

fn top_functions(document: &mut Document, analysis: &Analysis) {
    if analysis.evidence.iter().all(|evidence| evidence.top_functions.is_empty()) {
        return;
    }
    let mut table = Table::new(["feature", "instructions", "most used in"]);
    for Evidence { feature, top_functions, .. } in &analysis.evidence {
        for (function, count) in top_functions {
            table.row([feature.to_string(), count.to_string(), shortened(function)]);
        }
    }
    document.table(table);
}

fn opcodes(document: &mut Document, analysis: &Analysis, all: bool) {
    if analysis.opcodes.is_empty() {
        return;
    }
    // The MVP's come last, most frequent first.
    let from_mvp = analysis.opcodes.iter().filter(|opcode| opcode.feature.is_none()).count();
    let hidden = if all { 0 } else { from_mvp.saturating_sub(MVP_OPCODES_SHOWN) };
    let mut table = Table::new(["feature", "instruction", "encoding", "count"]);
    for opcode in &analysis.opcodes[..analysis.opcodes.len() - hidden] {
        let feature = opcode.feature.map_or("mvp", Feature::name);
        table.row([feature, &opcode.name, &opcode.encoding, &opcode.count.to_string()]);
    }
    document.table(table);
    if hidden > 0 {
        document.note(format!("--all-opcodes shows {hidden} more from the MVP."));
    }
}

/// One row for each module's level, each of its features and each of its opcodes.
pub(super) fn csv(files: &[File]) -> Table {
    let mut table =
        Table::new(["path", "kind", "name", "feature", "required", "declared", "encoding", "count", "first"]);
    for Module { path, analysis, .. } in files.iter().flat_map(|file| &file.modules) {
        table.row([path, "level", &level(analysis)]);
        for FeatureRow { name, required, declared, evidence } in feature_rows(analysis) {
            let count = evidence.map_or(0, |evidence| evidence.instructions).to_string();
            let first = evidence.map(|evidence| evidence.first.to_string()).unwrap_or_default();
            let declared = if analysis.declared.is_some() { declared } else { "" };
            table.row([path, "feature", &name, &name, required, declared, "", &count, &first]);
        }
        for opcode in &analysis.opcodes {
            let feature = opcode.feature.map_or("mvp", Feature::name);
            table.row([
                path,
                "opcode",
                &opcode.name,
                feature,
                "",
                "",
                &opcode.encoding,
                &opcode.count.to_string(),
            ]);
        }
    }
    table
}

fn evidence_for(analysis: &Analysis, feature: Feature) -> Option<&Evidence> {
    analysis.evidence.iter().find(|evidence| evidence.feature == feature)
}

fn level(analysis: &Analysis) -> String {
    let (level, extras) = analysis.level();
    extras.iter().fold(level.to_string(), |text, extra| format!("{text} + {extra}"))
}

/// Text from a module, made safe to print and cut short: C++ names run to thousands of characters.
pub(super) fn shortened(text: impl Display) -> String {
    let text = text.to_string();
    match text.char_indices().nth(MAX_NAME_CHARACTERS) {
        Some((end, _)) => printable(&text[..end]) + "...",
        None => printable(&text),
    }
}
