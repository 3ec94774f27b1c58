//! Doubts that only a run of whole processes can raise.

use run_format::Protocol;

use super::{costs::Usage, warning::Warning};
use crate::{formatting, samples::Samples};

/// Starting any process takes about a millisecond, and varies by nearly as much.
pub(super) const SHORTEST_PROCESS_NS: f64 = 20e6;
/// Below this, a region is mostly first touches of its code and data.
const SHORTEST_REGION_NS: f64 = 1e6;
/// A program that plans its iterations from a trial, as Criterion does, meets its time only about this closely.
const TIE_WITHIN: f64 = 0.1;

pub(super) fn warnings(samples: &Samples) -> Vec<Warning> {
    if samples.manifest.protocol != Protocol::WholeProcess {
        return Vec::new();
    }
    let (times, usage) = (samples.times(samples.reference), Usage::of(samples));
    let mut short = Vec::new();
    let mut tied = Vec::new();
    let fixed_times = samples.manifest.cases.iter().enumerate().filter_map(|(index, case)| {
        Some(Warning::FixedTime { case: case.name.clone(), ns: samples.fixed_ns(index)? })
    });
    let mut warnings: Vec<Warning> = fixed_times.collect();
    for index in times.cases() {
        let case = &samples.manifest.cases[index];
        let shortest = if case.timed_region { SHORTEST_REGION_NS } else { SHORTEST_PROCESS_NS };
        if times.mean(&[index]).is_some_and(|time| time.value() < shortest) {
            short.push(case.name.clone());
        } else if !samples.is_verified() && ties_with_native(samples, index) {
            tied.push(case.name.clone());
        }
        let rows = samples.manifest.rows.iter().enumerate().filter(|(_, row)| !row.is_control());
        let statuses =
            rows.filter_map(|(row, stored)| Some((usage.failing_status(row, index)?, stored.id.clone())));
        let statuses = statuses.filter(|&(status, _)| status != case.exit_status);
        for (status, rows) in formatting::grouped(statuses) {
            warnings.push(Warning::ExitStatus { case: case.name.clone(), status, rows });
        }
    }
    warnings.extend((!short.is_empty()).then_some(Warning::TooShort { cases: short }));
    warnings.extend((!tied.is_empty()).then_some(Warning::UncheckedTie { cases: tied }));
    warnings
}

fn ties_with_native(samples: &Samples, case: usize) -> bool {
    let modules = samples.manifest.rows.iter().enumerate().filter(|(_, row)| !row.is_native());
    let slowdowns = modules.filter_map(|(row, _)| samples.ratios(row, samples.reference).mean(&[case]));
    let furthest = slowdowns.map(|slowdown| (slowdown.value() - 1.0).abs()).reduce(f64::max);
    samples.manifest.has_native() && furthest.is_some_and(|distance| distance <= TIE_WITHIN)
}
