//! Doubts that only a run of whole processes can raise.

use run_format::Protocol;

use super::{costs::Usage, warning::Warning};
use crate::{formatting, samples::Samples};

/// Starting any process takes about a millisecond, and varies by nearly as much.
const SHORTEST_PROCESS_NS: f64 = 20e6;
/// Below this, a region is mostly first touches of its code and data.
const SHORTEST_REGION_NS: f64 = 1e6;

pub(super) fn warnings(samples: &Samples) -> Vec<Warning> {
    if samples.manifest.protocol != Protocol::WholeProcess {
        return Vec::new();
    }
    let (times, usage) = (samples.times(samples.reference), Usage::of(samples));
    let mut short = Vec::new();
    let mut warnings = Vec::new();
    for index in times.cases() {
        let case = &samples.manifest.cases[index];
        let shortest = if case.timed_region { SHORTEST_REGION_NS } else { SHORTEST_PROCESS_NS };
        if times.mean(&[index]).is_some_and(|time| time.value() < shortest) {
            short.push(case.name.clone());
        }
        let rows = samples.manifest.rows.iter().enumerate().filter(|(_, row)| !row.is_control());
        let statuses =
            rows.filter_map(|(row, stored)| Some((usage.failing_status(row, index)?, stored.id.clone())));
        for (status, rows) in formatting::grouped(statuses) {
            warnings.push(Warning::ExitStatus { case: case.name.clone(), status, rows });
        }
    }
    warnings.extend((!short.is_empty()).then_some(Warning::TooShort { cases: short }));
    warnings
}
