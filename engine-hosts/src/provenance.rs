//! What a stored row says about where its runtime came from.

use catalog::{Release, Route};
use harness::format_1;
use run_format::Caveat;
use toolbox::Registry;

use crate::runtimes;

/// The runtime and year that a row stands for. `None` for a version that the catalog does not list.
pub(crate) fn place(release: &Release) -> Option<format_1::Release> {
    release.is_listed().then(|| format_1::Release { runtime: release.runtime.clone(), year: release.year })
}

/// How a build that came by this route differs from its makers' own, if it does.
pub(crate) fn note(route: &Route) -> Option<&'static str> {
    match route.registry()? {
        Registry::CrateBuild => Some(Caveat::LightlyOptimisedBuild.note()),
        Registry::CrateSource => Some(runtimes::WAMR_FRONT_END_NOTE),
        _ => None,
    }
}
