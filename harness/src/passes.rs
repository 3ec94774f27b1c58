//! A run's passes: first of everything, and then of what its gate has not decided.

mod ending;
mod progress;

use std::time::{Duration, Instant};

use analysis::{Comparison, FollowUp, Report};
use anyhow::Result;
use run_format::{Ending, LAYOUTS, Record};

use crate::{ledger::Ledger, os::machine::LoadMeter};
use progress::Progress;

/// A neighbour's busy and idle spells last seconds, and the yardstick must see its share of each.
const YARDSTICK_INTERVAL: Duration = Duration::from_millis(300);
/// A look at the gate's figures gets dearer as they pile up. A short pass is repeated until it has taken this many times
/// as long as the look did.
const MEASURING_PER_LOOK: f64 = 4.0;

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

/// What the passes need of a session, whatever their protocol.
pub(crate) trait Rig {
    /// How fast the machine is now. See [`Record::Yardstick`].
    fn yardstick(&self) -> Option<Vec<u64>>;

    /// Makes the rows of this pass start in its layout from now on. Gives the rows that cannot, each with the reason.
    fn lay_out(&self, pass: &FollowUp) -> Vec<(usize, String)>;
}

pub(crate) fn run(protocol: &mut dyn Protocol, rig: &dyn Rig, ledger: &mut Ledger) -> Result<()> {
    let mut passes = Passes { progress: Progress::announce(protocol, ledger), protocol, rig, ledger };
    let mut ending = passes.of_everything()?;
    if passes.ledger.manifest().request.workload.gate().is_some() {
        ending = passes.for_the_gate()?;
    }
    ledger.append(Record::End { ending })
}

struct Passes<'a> {
    protocol: &'a mut dyn Protocol,
    rig: &'a dyn Rig,
    ledger: &'a mut Ledger,
    progress: Progress,
}

impl Passes<'_> {
    fn of_everything(&mut self) -> Result<Ending> {
        loop {
            let ledger = &*self.ledger;
            let widest_interval = || Report::of_run(ledger.run()).widest_interval();
            if let Some(ending) =
                ending::after(&ledger.manifest().request, ledger.pass_seconds(), widest_interval)
            {
                return Ok(ending);
            }
            if ledger.live_cases().is_empty() {
                return Ok(Ending::Planned);
            }
            self.progress.show_ranking(ledger);
            let (pass, load) = (ledger.pass(), LoadMeter::start());
            let seconds = self.one()?;
            self.ledger.append(Record::Pass { pass, seconds, other_load: load.other_load() })?;
        }
    }

    fn for_the_gate(&mut self) -> Result<Ending> {
        let budget = ending::gate_budget_seconds(&self.ledger.manifest().request, self.ledger.pass_seconds());
        let mut latest_seconds = 0.0;
        loop {
            let started = Instant::now();
            let Some(mut next) = Comparison::follow_up(self.ledger.run()) else {
                return Ok(Ending::GateSettled);
            };
            let next_look =
                self.ledger.seconds_spent() + MEASURING_PER_LOOK * started.elapsed().as_secs_f64();
            loop {
                if self.ledger.seconds_spent() + latest_seconds > budget {
                    return Ok(Ending::TimeBudgetSpent);
                }
                let Some(seconds) = self.follow_up(&next)? else { break };
                latest_seconds = seconds;
                if self.ledger.seconds_spent() >= next_look {
                    break;
                }
                next.layout = next.layout.map(|layout| (layout + 1) % LAYOUTS);
            }
        }
    }

    /// Gives the seconds that it took, or `None` if some row could not be laid out.
    fn follow_up(&mut self, wanted: &FollowUp) -> Result<Option<f64>> {
        let refusals = self.rig.lay_out(wanted);
        if !refusals.is_empty() {
            for (row, reason) in refusals {
                self.ledger.append(Record::NoLayouts { row, reason })?;
            }
            return Ok(None);
        }
        let pass = self.ledger.pass();
        self.ledger.narrow_to(wanted.clone());
        let seconds = self.one()?;
        self.ledger.append(Record::FollowUp { pass, seconds, layout: wanted.layout })?;
        Ok(Some(seconds))
    }

    /// Gives the seconds that it took.
    fn one(&mut self) -> Result<f64> {
        let started = Instant::now();
        let mut next_yardstick = started;
        for case in self.ledger.live_cases() {
            if self.ledger.is_done(case) {
                continue;
            }
            // Only runs are compared by it, and a follow-up is for builds within one run.
            if self.ledger.follow_up().is_none() && Instant::now() >= next_yardstick {
                if let Some(ns) = self.rig.yardstick() {
                    self.ledger.append(Record::Yardstick { pass: self.ledger.pass(), ns })?;
                }
                next_yardstick = Instant::now() + YARDSTICK_INTERVAL;
            }
            self.progress.begin(case, self.protocol, self.ledger);
            self.protocol.measure(case, self.ledger)?;
        }
        self.protocol.end_pass(self.ledger)?;
        Ok((started.elapsed().as_secs_f64() * 1000.0).ceil() / 1000.0)
    }
}
