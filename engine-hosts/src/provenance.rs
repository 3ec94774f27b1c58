//! What a stored row says about where its runtime came from.

use catalog::Release;
use harness::format_1;

/// The runtime and year that a row stands for. `None` for a version that the catalog does not list.
pub(crate) fn place(release: &Release) -> Option<format_1::Release> {
    release.is_listed().then(|| format_1::Release { runtime: release.runtime.clone(), year: release.year })
}
