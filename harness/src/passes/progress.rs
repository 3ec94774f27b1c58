//! What the user sees while a run is measured.

use std::time::{Duration, Instant};

use analysis::{Report, document::Document, figures::count};
use toolbox::progress::{Panel, Status};

use super::{Protocol, ending::budget_seconds};
use crate::ledger::Ledger;

const RANKING_INTERVAL: Duration = Duration::from_secs(30);

pub(super) struct Progress {
    /// The plan, and later the ranking so far.
    overview: Panel,
    status: Status,
    started: Instant,
    ranking_shown: Instant,
    /// The guessed time of the work done since `started`, to learn how far off the guesses are.
    guessed_so_far: f64,
}

impl Progress {
    pub(super) fn announce(protocol: &dyn Protocol, ledger: &Ledger) -> Self {
        let manifest = ledger.manifest();
        let rows = manifest.rows.iter().filter(|row| !row.is_control() && row.unavailable.is_none()).count();
        let mut plan = format!(
            "plan: {rows} rows, {} cases, {} passes; about {}",
            ledger.live_cases().len(),
            manifest.request.passes,
            rounded(guess_left(protocol, ledger))
        );
        if let Some(seconds) =
            manifest.request.fill_seconds.filter(|&fill| guess_left(protocol, ledger) < fill)
        {
            plan += &format!(", then more to fill {}", rounded(seconds));
        }
        if let (Some(precision), Some(budget)) =
            (manifest.request.precision, budget_seconds(&manifest.request))
        {
            plan +=
                &format!(", then more until within ±{}% or {} in all", precision * 100.0, rounded(budget));
        }
        if manifest.request.workload.gate().is_some() {
            plan += ", then more of what the gate has not decided";
        }
        let overview = Panel::default();
        overview.set(|_| plan);
        Self {
            overview,
            status: Status::default(),
            started: Instant::now(),
            ranking_shown: Instant::now(),
            guessed_so_far: 0.0,
        }
    }

    pub(super) fn begin(&mut self, case: usize, protocol: &dyn Protocol, ledger: &Ledger) {
        if let Some(follow_up) = ledger.follow_up() {
            let layout =
                follow_up.layout.map(|layout| format!(", in layout {}", layout + 1)).unwrap_or_default();
            let (pass, name) = (ledger.pass() + 1, &ledger.manifest().cases[case].name);
            let undecided = count(follow_up.rows.len(), "case");
            return self.status.set(format!("pass {pass}, of {undecided} undecided{layout}: {name}"));
        }
        // A few seconds of assumed agreement keep the first cases from swinging the estimate.
        let correction = (self.started.elapsed().as_secs_f64() + 5.0) / (self.guessed_so_far + 5.0);
        let pass = ledger.pass() + 1;
        self.status.set(format!(
            "pass {pass} of {}: {}; about {} left",
            ledger.manifest().request.passes.max(pass),
            ledger.manifest().cases[case].name,
            rounded(guess_left(protocol, ledger) * correction)
        ));
        self.guessed_so_far += protocol.seconds_for(case, ledger);
    }

    pub(super) fn show_ranking(&mut self, ledger: &Ledger) {
        if ledger.pass() == 0 || self.ranking_shown.elapsed() < RANKING_INTERVAL {
            return;
        }
        let (title, report) =
            (format!("Provisional ranking after pass {}:", ledger.pass()), Report::of_run(ledger.run()));
        self.overview.set(|columns| match columns {
            Some(columns) => format!("{title}\n{}", report.answer().bars_only(columns)),
            None => {
                let mut document = Document::default();
                document.note(title);
                report.add_rankings(&mut document);
                document.to_text()
            }
        });
        self.ranking_shown = Instant::now();
    }
}

fn guess_left(protocol: &dyn Protocol, ledger: &Ledger) -> f64 {
    let later_passes = ledger.manifest().request.passes.saturating_sub(ledger.pass() + 1);
    let passes_left = |case| f64::from(later_passes + u32::from(!ledger.is_done(case)));
    ledger.live_cases().into_iter().map(|case| protocol.seconds_for(case, ledger) * passes_left(case)).sum()
}

fn rounded(seconds: f64) -> String {
    let step = if seconds < 600.0 { 1.0 } else { 60.0 };
    humantime::format_duration(Duration::from_secs(((seconds / step).ceil() * step) as u64)).to_string()
}
