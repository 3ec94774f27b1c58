//! A gate's decision in words: why it failed, or what would settle it.

use run_format::LAYOUTS;

use super::{
    evidence::{Check, LayoutEffect, Layouts, Quantity},
    judgement::{FEWEST_PROCESSES, Judged, Judgement, Standing},
};
use crate::formatting::{self, given_percent, percent, signed_change, some_of};

/// Beyond this many times the processes so far, more measuring is no useful advice.
const MOST_USEFUL_FACTOR: f64 = 30.0;

impl Judgement<'_> {
    pub(super) fn failures(&self) -> Vec<String> {
        let mut reasons = self.evidence.obstacles.broken.clone();
        let slower_cases = self.worst_by_row(Standing::Beyond);
        for (id, ratio) in self.slower_rows() {
            if slower_cases.iter().all(|(worst, _)| worst.check.row != id) {
                reasons.push(format!("{id} is {} slower in the mean of its cases", percent(ratio - 1.0)));
            }
        }
        for (worst, others) in slower_cases {
            let Check { row, ratio, layouts, .. } = worst.check;
            let caution = match layouts {
                Layouts::Measured(_) => format!(", over {LAYOUTS} layouts of its code"),
                Layouts::Unavailable(reason) => format!(", as it was built ({reason})"),
                Layouts::Untried | Layouts::Begun => String::new(),
            };
            let (amount, subject) = (percent(ratio.value() - 1.0), worst.check.subject());
            reasons.push(format!("{row} is {amount} slower {subject}{caution}{others}"));
        }
        reasons
    }

    /// Each says what would settle it.
    pub(super) fn doubts(&self, allow_removed: bool) -> Vec<String> {
        let obstacles = &self.evidence.obstacles;
        let mut reasons = obstacles.unjudged.clone();
        if !allow_removed {
            reasons.extend(obstacles.removed.iter().cloned());
        }
        for standing in [Standing::DependsOnLayout, Standing::AwaitsLayouts, Standing::Open] {
            for (worst, others) in self.worst_by_row(standing) {
                reasons.push(self.doubt(worst, &others));
            }
        }
        let controls = Vec::from_iter(self.disagreeing_controls());
        if let Some(worst) = controls.iter().map(|control| (control.ratio - 1.0).abs()).reduce(f64::max) {
            reasons.push(format!(
                "two copies of one row differ by up to {} on {}, which is more than the threshold; {}, or use a \
                 quieter machine",
                percent(worst),
                some_of(&Vec::from_iter(controls.iter().map(|control| &control.case.1))),
                self.way_to_measure_more()
            ));
        }
        let seldom_run = self.seldom_run(FEWEST_PROCESSES);
        if let Some(fewest) = seldom_run.values().min() {
            reasons.push(format!(
                "the changed module had only {fewest} of the {FEWEST_PROCESSES} processes that would show an \
                 occasional slow run, on {}; {}",
                some_of(&Vec::from_iter(seldom_run.keys().map(|(_, name)| name))),
                self.way_to_measure_more()
            ));
        }
        reasons
    }

    fn doubt(&self, Judged { check, standing, limit, ci }: Judged, others: &str) -> String {
        let (row, subject, change) = (&check.row, check.subject(), signed_change(check.ratio.value()));
        let measure_more = self.way_to_measure_more();
        let Some(ci) = ci else {
            return format!("there is no interval for {row} {subject}{others}; {measure_more}");
        };
        match (standing, &check.layouts) {
            (Standing::DependsOnLayout, Layouts::Measured(effect)) => format!(
                "{row} is {change} {subject} over {LAYOUTS} layouts of its code, but {} in its best layout{others}; \
                 that may be the luck of where its code lies, so judge this change yourself",
                signed_change(effect.at_best)
            ),
            (Standing::AwaitsLayouts, _) => format!(
                "{row} is {change} {subject}{others}, but the run ended before other layouts of its code were \
                 measured; {measure_more}"
            ),
            _ => {
                let [low, high] = formatting::rounded_outwards(ci).map(signed_change);
                // An interval narrows with the square root of the number of processes.
                let factor =
                    ((ci[1] / check.ratio.value()).ln() / (limit / check.ratio.value()).ln()).powi(2);
                let remedy = match factor <= MOST_USEFUL_FACTOR {
                    true => format!(
                        "about {:.0} times as many should settle it, so {measure_more}",
                        factor.max(2.0)
                    ),
                    false => {
                        format!("that is too close to tell, so choose another threshold, or {measure_more}")
                    }
                };
                format!(
                    "{row} is {change} ({low} to {high}) {subject} after {}, which is not shown to be within {}\
                     {others}; {remedy}",
                    formatting::count(check.processes, "process"),
                    given_percent(self.threshold)
                )
            }
        }
    }

    fn way_to_measure_more(&self) -> &'static str {
        match self.evidence.can_measure {
            true => "allow a longer --time-budget",
            false => "measure again with more --processes, or both in one run with `bench --fail-if-slower`",
        }
    }

    /// For each row, its worst check of this standing, and a clause that names the row's other such cases.
    fn worst_by_row(&self, standing: Standing) -> Vec<(Judged<'_>, String)> {
        let checks = self.checks.iter().filter(|judged| judged.standing == standing);
        let mut worst_of_rows = Vec::new();
        for (_, mut own) in formatting::grouped(checks.map(|judged| (judged.check.rows, *judged))) {
            own.sort_by(|a, b| b.check.ratio.value().total_cmp(&a.check.ratio.value()));
            let names = crate::report::distinct(own.iter().map(|judged| judged.check.name()));
            let others = match &names[1..] {
                [] => String::new(),
                names => format!(" (likewise {})", some_of(names)),
            };
            worst_of_rows.push((own[0], others));
        }
        worst_of_rows
    }

    /// One for each case that was laid out anew, and proved to depend on that.
    pub(super) fn notes_on_layout(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for &Judged { check, limit, standing, .. } in &self.checks {
            let Layouts::Measured(LayoutEffect { as_built, spread, .. }) = check.layouts else { continue };
            let was_cleared = as_built > limit && standing == Standing::Within;
            let is_main_time = matches!(check.quantity, Quantity::Time | Quantity::StartUp);
            if is_main_time && (was_cleared || spread.iter().any(|&spread| spread > limit)) {
                notes.push(format!(
                    "Layout matters for {} {}. Over {LAYOUTS} layouts of the same code, A's time varies by {} and \
                     B's by {}. B is {} as it was built, and {} over all layouts.",
                    check.row,
                    check.subject(),
                    percent(spread[0] - 1.0),
                    percent(spread[1] - 1.0),
                    signed_change(as_built),
                    signed_change(check.ratio.value())
                ));
            }
        }
        notes
    }
}

impl Check {
    fn name(&self) -> &str {
        self.case.as_ref().map_or("start-up", |(_, name)| name)
    }

    /// What was timed, as the end of a sentence.
    pub(super) fn subject(&self) -> String {
        match self.quantity {
            Quantity::Time => format!("on {}", self.name()),
            Quantity::Execution => format!("in the execution of {}", self.name()),
            Quantity::WholeProcess => format!("in the whole process of {}", self.name()),
            Quantity::StartUp => "in its start-up".to_owned(),
        }
    }
}
