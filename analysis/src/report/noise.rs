//! How noisy a run was.

use std::collections::HashSet;

use hdrhistogram::Histogram;
use run_format::{Protocol, Record};
use serde::Serialize;
use statrs::statistics::{Data, OrderStatistics};

use super::{RISK, distinct, warning::Warning, whole_process};
use crate::{
    samples::{Progress, Samples},
    series::median,
};

/// The control's overall error that is worth a warning, when its interval excludes 1 as well.
const CONTROL_BIAS_LIMIT: f64 = 0.01;
/// The control's median error per case that is worth a warning.
const CONTROL_SCATTER_LIMIT: f64 = 0.02;
/// The share of a row's warm-ups that may run out without a warning.
const UNSETTLED_LIMIT: f64 = 0.1;
/// Other programs may take this share of the cores, up to `BUSY_CORES`, without a warning.
const BUSY_SHARE: f64 = 0.25;
const BUSY_CORES: f64 = 2.0;
/// The loop around a library's call differs between hosts by about 5 ns, which is a tenth of this.
const SHORTEST_CALL_NS: f64 = 50.0;

/// How well the reference agreed with a second copy of itself. The true ratio is 1.
#[derive(Debug, Serialize)]
pub(super) struct Control {
    /// The id of the row that was copied.
    pub(super) of: String,
    pub(super) ratio: f64,
    pub(super) ci: Option<[f64; 2]>,
    /// Over cases, as a fraction.
    pub(super) median_error: f64,
    pub(super) p90_error: f64,
}

/// Percentiles of a row's slices, each slice's time per iteration taken over its case's median.
#[derive(Debug, Serialize)]
pub(super) struct Spread {
    pub(super) slices: u64,
    pub(super) p10: f64,
    pub(super) p90: f64,
    pub(super) p99: f64,
    pub(super) max: f64,
}

impl Control {
    pub(super) fn of(samples: &Samples) -> Option<Self> {
        let ratios = samples.ratios(control_row(samples)?, samples.original);
        let cases = ratios.cases();
        let overall = ratios.mean(&cases)?;
        let errors = cases.iter().filter_map(|&case| Some((ratios.mean(&[case])?.value() - 1.0).abs()));
        let mut errors = Data::new(errors.collect::<Vec<f64>>());
        Some(Self {
            of: samples.manifest.reference.clone(),
            ratio: overall.value(),
            ci: overall.interval(RISK),
            median_error: errors.median(),
            p90_error: errors.percentile(90),
        })
    }

    fn disagrees(&self) -> bool {
        let excludes_one = self.ci.is_some_and(|[low, high]| low > 1.0 || high < 1.0);
        (excludes_one && (self.ratio - 1.0).abs() > CONTROL_BIAS_LIMIT)
            || self.median_error > CONTROL_SCATTER_LIMIT
    }
}

impl Spread {
    pub(super) fn of(samples: &Samples, row: usize, cases: &[usize]) -> Option<Self> {
        if samples.manifest.protocol != Protocol::Paired {
            return None;
        }
        // The histogram holds integers, so it counts thousandths of the median.
        const UNIT: f64 = 1e3;
        let mut histogram = Histogram::<u64>::new_with_max(1 << 30, 3).ok()?;
        for &case in cases {
            let slices = samples.slices(row, case);
            let centre = median(slices.clone());
            for log_ns in slices {
                histogram.saturating_record(((log_ns - centre).exp() * UNIT).round() as u64);
            }
        }
        let at = |quantile| histogram.value_at_quantile(quantile) as f64 / UNIT;
        (!histogram.is_empty()).then(|| Self {
            slices: histogram.len(),
            p10: at(0.1),
            p90: at(0.9),
            p99: at(0.99),
            max: at(1.0),
        })
    }
}

pub(super) fn warnings(samples: &Samples, control: Option<&Control>) -> Vec<Warning> {
    let protocol = samples.manifest.protocol;
    let of_protocol = (protocol == Protocol::Article).then_some(Warning::ArticleProtocol);
    let mut warnings = distinct(of_protocol.into_iter().chain(samples.shards.iter().flat_map(about_shard)));
    warnings.extend(whole_process::warnings(samples));
    warnings.extend(short_calls(samples));
    let rows = unsettled_rows(samples);
    if !rows.is_empty() {
        warnings.push(Warning::Unsettled { rows });
    }
    if let Some(&Control { ratio, median_error, .. }) = control.filter(|control| control.disagrees()) {
        warnings.push(Warning::ControlDisagrees { ratio, median_error, protocol });
    }
    if let Some(row) = control_row(samples) {
        let measured = samples.times(samples.original).cases();
        let failed = measured.into_iter().filter(|&case| samples.failure(row, case).is_some());
        let cases: Vec<String> = failed.map(|case| samples.manifest.cases[case].name.clone()).collect();
        if !cases.is_empty() {
            warnings.push(Warning::ControlFailed { cases });
        }
    }
    warnings
}

fn short_calls(samples: &Samples) -> Option<Warning> {
    let manifest = samples.manifest;
    if !manifest.request.workload.is_library() {
        return None;
    }
    let times = samples.times(samples.reference);
    let is_short = |&case: &usize| times.mean(&[case]).is_some_and(|time| time.value() < SHORTEST_CALL_NS);
    let cases = Vec::from_iter(
        times.cases().into_iter().filter(is_short).map(|case| manifest.cases[case].name.clone()),
    );
    (!cases.is_empty()).then_some(Warning::ShortCalls { cases })
}

fn about_shard(progress: &Progress) -> Vec<Warning> {
    let machine = &progress.run.manifest.machine;
    let run = || progress.run.path.display().to_string();
    let governor = machine.governor.clone().filter(|governor| governor != "performance");
    let busy_above = (f64::from(machine.cores.max(1)) * BUSY_SHARE).min(BUSY_CORES);
    let worst_load = progress.passes.values().flatten().copied().reduce(f64::max);
    let is_of_explain = progress.run.manifest.is_of_explain();
    let warnings = [
        progress.run.torn_line.map(|line| Warning::TornLine { run: run(), line }),
        progress.ending.is_none().then(|| Warning::Unfinished { run: run(), is_of_explain }),
        governor.map(|name| Warning::Governor { name }),
        (machine.boost == Some(true)).then_some(Warning::Boost),
        worst_load.filter(|&load| load > busy_above).map(|cores| Warning::Busy { run: run(), cores }),
    ];
    warnings.into_iter().flatten().collect()
}

fn unsettled_rows(samples: &Samples) -> Vec<String> {
    let rows = &samples.manifest.rows;
    let mut warm_ups = 0;
    let mut unsettled = vec![HashSet::new(); rows.len()];
    for progress in &samples.shards {
        let passes = progress.counted_passes();
        let counts = |case, pass| passes.contains(&pass) && samples.left_out(case).is_none();
        let mut begun = HashSet::new();
        for record in &progress.run.records {
            match record {
                Record::Samples(times) => {
                    let warm_up = times.timed_round().map(|(case, _)| (case, times.pass));
                    begun.extend(warm_up.filter(|&(case, pass)| counts(case, pass)));
                }
                Record::Unsettled { row, case, pass } if counts(*case, *pass) => {
                    unsettled[*row].insert((case, pass));
                }
                _ => {}
            }
        }
        warm_ups += begun.len();
    }
    let too_many = |cells: &HashSet<_>| cells.len() as f64 > UNSETTLED_LIMIT * warm_ups as f64;
    let rows = rows.iter().zip(&unsettled).filter(|(row, cells)| !row.is_control() && too_many(cells));
    rows.map(|(row, _)| row.id.clone()).collect()
}

fn control_row(samples: &Samples) -> Option<usize> {
    samples.manifest.rows.iter().position(|row| row.is_control())
}
