//! Setting a module's features against the stored results of probes.

use harness::Support;
use toolbox::Cache;
use wasm_artifacts::{Analysis, Feature};

use super::Fit;
use crate::verbs::engines::probe::{self, Probed, status_and_detail};

pub(crate) fn matcher() -> impl Fn(&Analysis) -> Vec<Fit> {
    let probed = Cache::from_env().map(|cache| probe::remembered(&cache)).unwrap_or_default();
    move |analysis| probed.iter().map(|probed| fit(analysis, probed)).collect()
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
