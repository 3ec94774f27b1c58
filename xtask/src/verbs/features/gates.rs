//! `--allow` and `--require`.

use anyhow::{Context, Result};
use serde::Serialize;
use wasm_artifacts::{Evidence, Feature, FeatureSet};

use super::{File, Module, compiler_flags, tables::shortened};

pub(super) struct Gates {
    allowed: Option<FeatureSet>,
    required: FeatureSet,
}

/// One feature that made `--allow` or `--require` fail.
#[derive(Serialize)]
pub(super) struct Refusal {
    pub(super) path: String,
    pub(super) gate: Gate,
    pub(super) feature: &'static str,
    pub(super) reason: String,
    pub(super) remedies: Vec<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Gate {
    Allow,
    Require,
}

impl Gates {
    pub(super) fn parse(allow: &[String], require: &[String]) -> Result<Self> {
        Ok(Self {
            allowed: union_of(allow).context("--allow")?,
            required: union_of(require).context("--require")?.unwrap_or_default(),
        })
    }

    pub(super) fn refusals(&self, file: &File) -> Vec<Refusal> {
        let mut refusals = Vec::new();
        if let Some(allowed) = self.allowed {
            refusals.extend(file.modules.iter().flat_map(|module| not_allowed(module, allowed)));
        }
        // One module is enough: a component's adapters and shims are not built with the user's flags.
        let unused = self.required.iter().filter(|&feature| evidence_in(file, feature).next().is_none());
        refusals.extend(unused.map(|feature| not_used(file, feature)));
        refusals
    }

    /// A `v128` local or a shared memory passes `--require`, but people usually mean the instructions.
    pub(super) fn warnings(&self, file: &File) -> Vec<String> {
        let warning = |feature| {
            let first = &evidence_in(file, feature).next()?.first;
            evidence_in(file, feature)
                .all(|evidence| evidence.instructions == 0)
                .then(|| format!("{}: no instruction uses {feature}, only {first}", file.path))
        };
        let is_about_instructions =
            |feature: &Feature| matches!(feature, Feature::Simd128 | Feature::Atomics);
        self.required.iter().filter(is_about_instructions).filter_map(warning).collect()
    }
}

fn union_of(arguments: &[String]) -> Result<Option<FeatureSet>> {
    let sets: Vec<FeatureSet> = arguments.iter().map(|text| text.parse()).collect::<Result<_>>()?;
    Ok(sets.into_iter().reduce(FeatureSet::union))
}

fn evidence_in(file: &File, feature: Feature) -> impl Iterator<Item = &Evidence> {
    let all = file.modules.iter().flat_map(|module| &module.analysis.evidence);
    all.filter(move |evidence| evidence.feature == feature)
}

fn not_allowed(Module { path, analysis, .. }: &Module, allowed: FeatureSet) -> impl Iterator<Item = Refusal> {
    // Turning off bulk-memory leaves bulk-memory-opt on, so the pieces get their own advice.
    let pieces = analysis.used.difference(analysis.required).difference(allowed.with_implied());
    let excess = analysis.beyond(allowed).union(pieces);
    analysis.evidence.iter().filter(move |evidence| excess.contains(evidence.feature)).map(|evidence| {
        let Evidence { feature, first, top_functions, .. } = evidence;
        let mut reason = format!("needs {feature}, which --allow lacks: {}", shortened(first));
        if let Some((function, count)) = top_functions.first().filter(|_| evidence.instructions > 1) {
            let total = evidence.instructions;
            reason += &format!("; {count} of {total} such instructions are in {}", shortened(function));
        }
        let remedies = compiler_flags::to_turn_off(*feature);
        Refusal { path: path.clone(), gate: Gate::Allow, feature: feature.name(), reason, remedies }
    })
}

fn not_used(file: &File, feature: Feature) -> Refusal {
    let mut reason = format!("does not use {feature}, which --require asks for");
    if file.modules.iter().any(|module| module.analysis.declares(feature)) {
        reason += "; it is declared, so the compiler was allowed to use it and did not";
    }
    if feature == Feature::BulkMemory && evidence_in(file, Feature::BulkMemoryOpt).next().is_some() {
        reason += "; memory.copy and memory.fill need only bulk-memory-opt";
    }
    Refusal {
        path: file.path.clone(),
        gate: Gate::Require,
        feature: feature.name(),
        reason,
        remedies: Vec::new(),
    }
}
