//! Which of the runtimes that `engines probe` has tried can run a module.

use harness::Support;
use serde::Serialize;
use wasm_artifacts::{Analysis, Feature};

use crate::verbs::engines::probe::{Probed, status_and_detail};

/// One probed runtime's answer for one module, by features alone.
#[derive(Debug, Serialize)]
pub(super) struct Fit {
    pub(super) host: String,
    /// `yes`, `no`, or `unknown` when the module needs a feature that has no probe.
    pub(super) runs: &'static str,
    /// The features that it lacks or that have no probe; else the flags and rewrites that it needs.
    pub(super) detail: Vec<String>,
}

pub(super) fn fits(analysis: &Analysis, probed: &[Probed]) -> Vec<Fit> {
    probed.iter().map(|probed| fit(analysis, probed)).collect()
}

fn fit(analysis: &Analysis, probed: &Probed) -> Fit {
    let support = |feature: Feature| probed.features.get(feature.name());
    let works = |feature: &Feature| !matches!(support(*feature), None | Some(Support::No(_)));
    let beyond = analysis.beyond(Feature::ALL.iter().copied().filter(works).collect());
    let names = |has_probe: bool| -> Vec<String> {
        beyond
            .iter()
            .filter(|&feature| support(feature).is_some() == has_probe)
            .map(|f| f.to_string())
            .collect()
    };
    let needs = analysis
        .required
        .iter()
        .filter(works)
        .filter_map(support)
        .map(|support| status_and_detail(support).1);
    let (runs, detail) = match (names(true), names(false)) {
        (lacking, _) if !lacking.is_empty() => ("no", lacking),
        (_, unprobed) if !unprobed.is_empty() => ("unknown", unprobed),
        _ => ("yes", needs.filter(|need| !need.is_empty()).collect()),
    };
    Fit { host: probed.host.clone(), runs, detail }
}
