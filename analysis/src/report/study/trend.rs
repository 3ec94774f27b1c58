//! Whether a host got faster from release to release.

use serde::Serialize;

use super::{Year, contrast};
use crate::{
    report::{RISK, row::RowReport},
    samples::Samples,
    verdict::{Change, Verdict},
};

#[derive(Debug, Serialize)]
pub(super) struct Trend {
    pub(super) verdict: Direction,
    /// How many cases all the releases have. Every ratio is over these.
    pub(super) cases: usize,
    /// From the first release to the last.
    pub(super) overall: Step,
    steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Direction {
    /// It got faster over one stretch, and slower over another.
    Mixed,
    #[serde(untagged)]
    Steady(Verdict),
}

/// The later release's time over the earlier one's.
#[derive(Debug, Serialize)]
pub(super) struct Step {
    pub(super) from: Year,
    pub(super) to: Year,
    #[serde(flatten)]
    pub(super) change: Change,
}

impl Trend {
    /// `releases` are in order of year. A trend needs two that have a slowdown.
    pub(super) fn of(releases: &[&RowReport], parts: &[Samples]) -> Option<Self> {
        let measured: Vec<&RowReport> =
            releases.iter().copied().filter(|row| row.overall.slowdown.is_some()).collect();
        let [first, between @ .., last] = &measured[..] else { return None };
        let cases = contrast::common_cases(&measured);
        // The steps and the whole share one line's risk of a false alarm (Bonferroni).
        let tests = if between.is_empty() { 1 } else { measured.len() };
        let step = |from: &RowReport, to: &RowReport| Step {
            from: Year::of(from),
            to: Year::of(to),
            change: Change::of(contrast::ratio(to, from, &cases, parts), RISK / tests as f64),
        };
        let overall = step(first, last);
        let steps: Vec<Step> = measured.windows(2).map(|pair| step(pair[0], pair[1])).collect();

        let verdicts: Vec<Verdict> = steps.iter().chain([&overall]).map(|step| step.change.verdict).collect();
        let verdict = match overall.change.verdict {
            _ if verdicts.contains(&Verdict::Faster) && verdicts.contains(&Verdict::Slower) => {
                Direction::Mixed
            }
            // Equal ends do not show that nothing happened between them.
            Verdict::Same if verdicts.iter().any(|&step| step != Verdict::Same) => {
                Direction::Steady(Verdict::Unsure)
            }
            whole => Direction::Steady(whole),
        };
        Some(Self { verdict, cases: cases.len(), overall, steps })
    }
}
