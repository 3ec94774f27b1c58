//! What the evidence shows at one threshold. `docs/statistics.md` gives the reasons for each rule.

use std::collections::BTreeMap;

use serde::Serialize;

use super::evidence::{Check, Control, Evidence, Layouts, Quantity};
use crate::estimate::Estimate;

/// That of a two-sided interval, so each kind of wrong decision has half of it. Passing needs every check, so it needs
/// no correction for their number. Any one check can fail the gate, so those that could share this among them.
const RISK: f64 = 0.05;
/// No interval can allow for a slow run that was never seen. This many show one that comes once in six with a
/// probability of 98.7%.
pub(super) const FEWEST_PROCESSES: usize = 24;
/// A check that is clearly slower and still undecided after this many may owe that to its layout.
const PROCESSES_BEFORE_A_DOUBT: usize = 12;

pub(super) struct Judgement<'a> {
    pub(super) evidence: &'a Evidence,
    pub(super) threshold: f64,
    pub(super) checks: Vec<Judged<'a>>,
    risk_of_check: f64,
    risk_of_row: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Judged<'a> {
    pub(super) check: &'a Check,
    pub(super) standing: Standing,
    /// The ratio that it must not exceed.
    pub(super) limit: f64,
    /// Its lower end decides a failure, and its upper end a pass.
    pub(super) ci: Option<[f64; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Standing {
    Within,
    Beyond,
    /// Its interval holds the limit.
    Open,
    /// It looks slower, and must be measured under every layout before it can fail.
    AwaitsLayouts,
    /// Its mean over the layouts is beyond the limit, but at its best it is no slower to speak of.
    DependsOnLayout,
}

impl<'a> Judgement<'a> {
    pub(super) fn new(evidence: &'a Evidence, threshold: f64) -> Self {
        // The layouts' samples are new ones, so it costs no risk that their checks were picked from many.
        let can_fail = evidence.checks.iter().filter(|check| !evidence.needs_layouts(check));
        let share = if evidence.overall.is_empty() { RISK } else { RISK / 2.0 };
        let risk_of_check = share / can_fail.count().max(1) as f64;
        let risk_of_row = share / evidence.overall.len().max(1) as f64;
        let mut judgement = Self { evidence, threshold, checks: Vec::new(), risk_of_check, risk_of_row };
        judgement.checks = evidence.checks.iter().map(|check| judgement.judge(check)).collect();
        judgement
    }

    fn judge(&self, check: &'a Check) -> Judged<'a> {
        let limit = 1.0 + self.threshold.max(check.quantity.resolution_ns() / check.a_ns);
        let halfway = (1.0 + limit) / 2.0;
        let plain = check.ratio.interval(RISK);
        let low = lower_bound(check.ratio, self.risk_of_check);
        let effect = if let Layouts::Measured(effect) = check.layouts { Some(effect) } else { None };
        // What it took many processes to show, such as a rare slow run, must not be cleared by a few.
        let may_be_cleared = effect.is_none_or(|effect| check.processes >= effect.passes_as_built);
        let standing = if matches!(check.layouts, Layouts::Begun) {
            Standing::AwaitsLayouts
        } else if may_be_cleared && plain.is_some_and(|[_, high]| high <= limit) {
            Standing::Within
        } else if self.evidence.needs_layouts(check) {
            let doubtful_above = if check.processes < PROCESSES_BEFORE_A_DOUBT { limit } else { halfway };
            let looks_slower =
                plain.is_some_and(|[low, _]| low > 1.0) && check.ratio.value() > doubtful_above;
            if looks_slower { Standing::AwaitsLayouts } else { Standing::Open }
        } else if low <= limit {
            Standing::Open
        } else if let Some(effect) = effect.filter(|effect| effect.at_best <= halfway) {
            // One layout has a quarter of the processes, and so twice the error. Its luck may be mere noise.
            let noise = (check.ratio.value() / low).powi(2);
            if effect.at_best * noise < check.ratio.value() {
                Standing::DependsOnLayout
            } else {
                Standing::Open
            }
        } else {
            Standing::Beyond
        };
        Judged { check, standing, limit, ci: plain.map(|[_, high]| [low, high]) }
    }

    /// The rows whose mean over cases is beyond the threshold, which can show before any one case is.
    pub(super) fn slower_rows(&self) -> impl Iterator<Item = (&'a str, f64)> {
        self.evidence.overall.iter().filter_map(|(rows, id, mean)| {
            let mut unsettled = self
                .checks
                .iter()
                .filter(|judged| judged.check.rows == *rows && judged.standing != Standing::Within);
            let may_be_layout = unsettled.any(|judged| match judged.check.layouts {
                Layouts::Measured(effect) => effect.at_best <= 1.0 + self.threshold / 2.0,
                _ => self.evidence.needs_layouts(judged.check),
            });
            (!may_be_layout && lower_bound(*mean, self.risk_of_row) > 1.0 + self.threshold)
                .then_some((id.as_str(), mean.value()))
        })
    }

    pub(super) fn has_failed(&self) -> bool {
        !self.evidence.obstacles.broken.is_empty()
            || self.checks.iter().any(|judged| judged.standing == Standing::Beyond)
            || self.slower_rows().next().is_some()
    }

    pub(super) fn disagreeing_controls(&self) -> impl Iterator<Item = &'a Control> {
        let limit = 1.0 + self.threshold;
        self.evidence.controls.iter().filter(move |control| control.ratio.max(control.ratio.recip()) > limit)
    }

    /// Each case whose changed modules have had fewer than `wanted` processes, on all hosts together, with how many.
    pub(super) fn seldom_run(&self, wanted: usize) -> BTreeMap<&'a (usize, String), usize> {
        let mut processes = BTreeMap::new();
        for check in self.evidence.checks.iter().filter(|check| check.counts_processes()) {
            if let Some(case) = &check.case {
                *processes.entry(case).or_default() += check.processes;
            }
        }
        processes.retain(|_, count| *count < wanted);
        processes
    }
}

fn lower_bound(ratio: Estimate, risk: f64) -> f64 {
    ratio.interval(risk).map_or(0.0, |[low, _]| low)
}

impl Evidence {
    /// Whether the check cannot fail as it stands, because layouts can still be tried.
    fn needs_layouts(&self, check: &Check) -> bool {
        self.can_measure && matches!(check.layouts, Layouts::Untried | Layouts::Begun)
    }
}

impl Check {
    pub(super) fn counts_processes(&self) -> bool {
        self.is_changed_module && self.quantity == Quantity::Time
    }
}
