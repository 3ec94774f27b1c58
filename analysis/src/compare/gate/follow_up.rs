//! What a run's own gate needs to have measured next.

use std::collections::{BTreeMap, BTreeSet};

use run_format::{LAYOUTS, Record, Run};

use super::{
    evidence::{Check, Evidence, Layouts},
    judgement::{FEWEST_PROCESSES, Judged, Judgement, Standing},
};

/// While a run is this young, its changed modules get this many processes, and a slow run in twenty is likely to show.
const AMPLE_PROCESSES: usize = 64;
const AMPLE_SECONDS: f64 = 4.0;
/// The processes that one pair of rows gets under layouts before the next pair is laid out too. Compiling is dear,
/// and one confirmed slowdown settles the gate.
const PROCESSES_BEFORE_NEXT_PAIR: usize = 6 * LAYOUTS as usize;

/// One more pass, of only what is undecided.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FollowUp {
    /// Set if every row is to run in this layout.
    pub layout: Option<u32>,
    /// By case, the rows to measure.
    pub rows: BTreeMap<usize, BTreeSet<usize>>,
    /// The workers whose start-up is to be measured.
    pub start_ups: BTreeSet<usize>,
}

impl FollowUp {
    /// `None` if no pass could change the outcome.
    pub(in crate::compare) fn after(run: &Run, evidence: &Evidence, threshold: f64) -> Option<Self> {
        let judgement = Judgement::new(evidence, threshold);
        if judgement.has_failed() {
            return None;
        }
        let history = History::of(run);
        let wanted = if history.seconds < AMPLE_SECONDS { AMPLE_PROCESSES } else { FEWEST_PROCESSES };
        let seldom_run = judgement.seldom_run(wanted);

        let (mut as_built, mut laid_out, mut waiting) = (Self::default(), Vec::new(), Vec::new());
        for &Judged { check, standing, .. } in &judgement.checks {
            let needs_more = match standing {
                Standing::Open | Standing::AwaitsLayouts => true,
                Standing::DependsOnLayout => false,
                Standing::Within | Standing::Beyond => {
                    check.counts_processes()
                        && check.case.as_ref().is_some_and(|case| seldom_run.contains_key(case))
                }
            };
            match check.layouts {
                _ if !needs_more => {}
                Layouts::Begun | Layouts::Measured(_) => laid_out.push(check),
                Layouts::Untried if standing == Standing::AwaitsLayouts => waiting.push(check),
                Layouts::Untried | Layouts::Unavailable(_) => as_built.add(check),
            }
        }
        for control in judgement.disagreeing_controls() {
            as_built.rows.entry(control.case.0).or_default().extend(control.rows);
        }

        let is_urgent = |check: &&Check| {
            !matches!(check.layouts, Layouts::Measured(_)) || check.processes < PROCESSES_BEFORE_NEXT_PAIR
        };
        let mut pairs = BTreeSet::new();
        for check in &evidence.checks {
            if matches!(check.layouts, Layouts::Begun | Layouts::Measured(_)) {
                pairs.insert(check.rows);
            }
        }
        if !laid_out.iter().any(is_urgent) {
            let cheapest = waiting.iter().min_by(|a, b| a.layout_cost.total_cmp(&b.layout_cost));
            pairs.extend(cheapest.map(|check| check.rows));
        }
        laid_out.extend(waiting.into_iter().filter(|check| pairs.contains(&check.rows)));

        // The two kinds of pass take turns, except while layouts are likely to end the run.
        let has_others = as_built != Self::default();
        if laid_out.is_empty() || (has_others && history.ended_in_a_layout && !laid_out.iter().any(is_urgent))
        {
            return has_others.then_some(as_built);
        }
        let mut next = Self { layout: Some(history.layout_passes % LAYOUTS), ..Self::default() };
        laid_out.into_iter().for_each(|check| next.add(check));
        Some(next)
    }

    fn add(&mut self, check: &Check) {
        match check.case {
            Some((case, _)) => self.rows.entry(case).or_default().extend(check.rows),
            None => self.start_ups.extend(check.rows),
        }
    }
}

#[derive(Default)]
struct History {
    seconds: f64,
    layout_passes: u32,
    ended_in_a_layout: bool,
}

impl History {
    fn of(run: &Run) -> Self {
        let mut history = Self::default();
        for record in &run.records {
            match *record {
                Record::Pass { seconds, .. } => history.seconds += seconds,
                Record::FollowUp { seconds, layout, .. } => {
                    history.seconds += seconds;
                    history.layout_passes += u32::from(layout.is_some());
                    history.ended_in_a_layout = layout.is_some();
                }
                _ => {}
            }
        }
        history
    }
}
