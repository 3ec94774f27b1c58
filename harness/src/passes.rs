//! How many passes a run gets, and what the user sees meanwhile.

use std::time::{Duration, Instant};

use analysis::{Report, document::Document};
use anyhow::Result;
use run_format::{Ending, Record, Request};
use toolbox::progress::{Panel, Status};

use crate::{ledger::Ledger, os::machine::LoadMeter};

/// An interval from fewer passes is too wide to say anything.
const FEWEST_PASSES: u32 = 3;
const PRECISION_BUDGET_SECONDS: f64 = 30.0 * 60.0;
/// A whole program gives few samples in a pass. So a run that is being filled goes on to this many passes, while they
/// fit in this time, which with the survey is about a minute.
const PROGRAM_PASSES: u32 = 10;
const PROGRAM_SECONDS: f64 = 46.0;
const RANKING_INTERVAL: Duration = Duration::from_secs(30);

/// A way to take times.
pub(crate) trait Protocol {
    /// A guess at how long one pass spends on the case. It must not learn from the passes:
    /// `Progress` scales every guess by how far off they have been, and would correct it twice.
    fn seconds_for(&self, case: usize, ledger: &Ledger) -> f64;

    /// Does what the current pass has left to do for the case.
    fn measure(&mut self, case: usize, ledger: &mut Ledger) -> Result<()>;

    /// Ends every process, so that the next pass starts fresh ones.
    fn end_pass(&mut self, _: &mut Ledger) -> Result<()> {
        Ok(())
    }
}

pub(crate) fn run(protocol: &mut dyn Protocol, ledger: &mut Ledger) -> Result<()> {
    let request = ledger.manifest().request.clone();
    let mut progress = Progress::announce(protocol, ledger);
    loop {
        let widest_interval = || Report::of_run(ledger.run()).widest_interval();
        let ending = ending(&request, ledger.pass_seconds(), widest_interval);
        if let Some(ending) = ending.or(ledger.live_cases().is_empty().then_some(Ending::Planned)) {
            return ledger.append(Record::End { ending });
        }
        progress.show_ranking(ledger);
        let (started, load) = (Instant::now(), LoadMeter::start());
        for case in ledger.live_cases() {
            if !ledger.is_done(case) {
                progress.begin(case, protocol, ledger);
                protocol.measure(case, ledger)?;
            }
        }
        protocol.end_pass(ledger)?;
        let seconds = (started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0;
        ledger.append(Record::Pass { pass: ledger.pass(), seconds, other_load: load.other_load() })?;
    }
}

/// Why the run should stop after these passes, if it should.
fn ending(
    request: &Request,
    pass_seconds: &[f64],
    widest_interval: impl Fn() -> Option<f64>,
) -> Option<Ending> {
    let passes = pass_seconds.len() as u32;
    let spent: f64 = pass_seconds.iter().sum();
    let after_another = spent + spent / f64::from(passes);
    let wants_more = !request.workload.programs().is_empty()
        && passes < PROGRAM_PASSES
        && after_another <= PROGRAM_SECONDS;
    let has_time_to_fill = request.fill_seconds.is_some_and(|seconds| after_another <= seconds || wants_more);
    if passes >= request.passes && !has_time_to_fill {
        match request.precision {
            None => return Some(Ending::Planned),
            Some(wanted) if widest_interval().is_some_and(|width| width <= wanted) => {
                return Some(Ending::PrecisionReached);
            }
            Some(_) => {}
        }
    }
    (passes >= FEWEST_PASSES && after_another > budget_seconds(request)?).then_some(Ending::TimeBudgetSpent)
}

fn budget_seconds(request: &Request) -> Option<f64> {
    request.time_budget_seconds.or(request.precision.map(|_| PRECISION_BUDGET_SECONDS))
}

struct Progress {
    /// The plan, and later the ranking so far.
    overview: Panel,
    status: Status,
    started: Instant,
    ranking_shown: Instant,
    /// The guessed time of the work done since `started`, to learn how far off the guesses are.
    guessed_so_far: f64,
}

impl Progress {
    fn announce(protocol: &dyn Protocol, ledger: &Ledger) -> Self {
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

    fn begin(&mut self, case: usize, protocol: &dyn Protocol, ledger: &Ledger) {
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

    fn show_ranking(&mut self, ledger: &Ledger) {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn ending_after(
        passes: usize,
        precision: Option<f64>,
        budget: Option<f64>,
        width: f64,
    ) -> Option<Ending> {
        let request = Request { passes: 5, precision, time_budget_seconds: budget, ..Request::default() };
        ending(&request, &vec![10.0; passes], || Some(width))
    }

    #[test]
    fn a_plain_run_ends_as_planned() {
        assert_eq!(ending_after(4, None, None, 0.5), None);
        assert_eq!(ending_after(5, None, None, 0.5), Some(Ending::Planned));
    }

    #[test]
    fn a_short_run_gets_the_passes_that_fill_its_time() {
        let request = Request { passes: 5, fill_seconds: Some(20.0), ..Request::default() };
        let ending_after = |passes, seconds| ending(&request, &vec![seconds; passes], || None);
        assert_eq!([ending_after(9, 2.0), ending_after(10, 2.0)], [None, Some(Ending::Planned)]);
        assert_eq!([ending_after(4, 60.0), ending_after(5, 60.0)], [None, Some(Ending::Planned)]);
    }

    #[test]
    fn precision_adds_passes_but_never_ends_a_run_early() {
        assert_eq!(ending_after(4, Some(0.01), None, 0.001), None);
        assert_eq!(ending_after(9, Some(0.01), None, 0.02), None);
        assert_eq!(ending_after(9, Some(0.01), None, 0.01), Some(Ending::PrecisionReached));
    }

    #[test]
    fn the_budget_ends_a_run_but_not_before_three_passes() {
        assert_eq!(ending_after(2, None, Some(1.0), 0.5), None);
        assert_eq!(ending_after(3, None, Some(1.0), 0.5), Some(Ending::TimeBudgetSpent));
        assert_eq!(ending_after(8, Some(0.01), Some(95.0), 0.5), None);
        assert_eq!(ending_after(9, Some(0.01), Some(95.0), 0.5), Some(Ending::TimeBudgetSpent));
        assert_eq!(ending_after(180, Some(0.01), None, 0.5), Some(Ending::TimeBudgetSpent));
    }
}
