//! What a run has done so far. A fresh run and a resumed one both go by this alone.

use std::collections::{BTreeMap, BTreeSet};

use analysis::FollowUp;
use anyhow::Result;
use rand::{SeedableRng, rngs::StdRng, seq::SliceRandom};
use run_format::{Failure, Manifest, Record, Round, Run, Sample, Writer};

use crate::interrupt;

/// The run's records on disk, with an index of them.
pub(crate) struct Ledger {
    writer: Writer,
    index: Index,
    /// Set during a pass that measures only what a gate has not decided.
    follow_up: Option<FollowUp>,
}

#[derive(Default)]
struct Index {
    /// By pass and case.
    rounds: BTreeMap<(u32, usize), Rounds>,
    /// Rows and cases.
    failed: BTreeSet<(usize, usize)>,
    excluded: BTreeSet<usize>,
    pass_seconds: Vec<f64>,
    follow_up_seconds: Vec<f64>,
    ended: bool,
}

/// How far a case has come in a pass.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rounds {
    pub(crate) done: u32,
    pub(crate) planned: u32,
}

/// A native reference is the first row.
pub(crate) const REFERENCE: usize = 0;

impl Ledger {
    pub(crate) fn new(writer: Writer) -> Self {
        let mut index = Index::default();
        writer.run().records.iter().for_each(|record| index.add(record));
        Self { writer, index, follow_up: None }
    }

    pub(crate) fn run(&self) -> &Run {
        self.writer.run()
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        &self.run().manifest
    }

    pub(crate) fn append(&mut self, record: Record) -> Result<()> {
        let _not_interrupted = interrupt::hold_off();
        self.index.add(&record);
        self.writer.append(record)
    }

    pub(crate) fn fail(&mut self, row: usize, case: usize, failure: Failure) -> Result<()> {
        self.append(Record::Failure { row, case, pass: self.pass(), failure })
    }

    /// Stores the times that rank the rows, as round `index` of the `count` that the case gets in this pass.
    pub(crate) fn add_round(
        &mut self,
        case: usize,
        index: u32,
        count: u32,
        times: Vec<Sample>,
    ) -> Result<()> {
        self.append(Record::round(case, self.pass(), Round { index, count }, times))
    }

    /// The pass that is under way, from 0.
    pub(crate) fn pass(&self) -> u32 {
        (self.index.pass_seconds.len() + self.index.follow_up_seconds.len()) as u32
    }

    /// Of the passes that measured everything.
    pub(crate) fn pass_seconds(&self) -> &[f64] {
        &self.index.pass_seconds
    }

    pub(crate) fn seconds_spent(&self) -> f64 {
        self.index.pass_seconds.iter().chain(&self.index.follow_up_seconds).sum()
    }

    /// From now on, only the rows and cases of this pass are live.
    pub(crate) fn narrow_to(&mut self, follow_up: FollowUp) {
        self.follow_up = Some(follow_up);
    }

    pub(crate) fn follow_up(&self) -> Option<&FollowUp> {
        self.follow_up.as_ref()
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.index.ended
    }

    /// The cases of this shard that are still being measured.
    pub(crate) fn live_cases(&self) -> Vec<usize> {
        (0..self.manifest().cases.len()).filter(|&case| self.is_live(case)).collect()
    }

    pub(crate) fn is_live(&self, case: usize) -> bool {
        let Manifest { cases, request, .. } = self.manifest();
        cases[case].excluded.is_none()
            && cases[case].shard == request.shard.map(|shard| shard.index)
            && !self.index.excluded.contains(&case)
            && self.follow_up.as_ref().is_none_or(|follow_up| follow_up.rows.contains_key(&case))
            && match self.has_reference(case) {
                true => !self.index.failed.contains(&(REFERENCE, case)),
                false => self.live_rows(case).into_iter().any(|row| !self.manifest().rows[row].is_control()),
            }
    }

    /// Whether there is a native program, and it has this case.
    pub(crate) fn has_reference(&self, case: usize) -> bool {
        self.manifest().has_native() && !self.manifest().cases[case].absent_from.contains(&REFERENCE)
    }

    /// Puts the rows of a round in the order of their turns, which a resumed run draws alike.
    pub(crate) fn shuffle<T>(&self, rows: &mut [T], case: usize, round: u32) {
        let turn = u64::from(self.pass()) << 40 | (case as u64) << 16 | u64::from(round);
        rows.shuffle(&mut StdRng::seed_from_u64(self.manifest().request.seed ^ turn));
    }

    /// The rows that have this case and have not failed it, the reference first.
    pub(crate) fn live_rows(&self, case: usize) -> Vec<usize> {
        let Manifest { rows, cases, .. } = self.manifest();
        let is_wanted = |row: &usize| match &self.follow_up {
            Some(follow_up) => follow_up.rows.get(&case).is_some_and(|rows| rows.contains(row)),
            None => true,
        };
        let can_run = |row: &usize| {
            rows[*row].unavailable.is_none()
                && !cases[case].absent_from.contains(row)
                && !self.index.failed.contains(&(*row, case))
        };
        (0..rows.len()).filter(can_run).filter(is_wanted).collect()
    }

    /// How far the case has come in this pass, if it has begun.
    pub(crate) fn rounds(&self, case: usize) -> Option<Rounds> {
        self.index.rounds.get(&(self.pass(), case)).copied()
    }

    /// Whether this pass has nothing left to do for the case.
    pub(crate) fn is_done(&self, case: usize) -> bool {
        !self.is_live(case) || self.rounds(case).is_some_and(|rounds| rounds.done >= rounds.planned)
    }
}

impl Index {
    fn add(&mut self, record: &Record) {
        match *record {
            Record::Samples(ref samples) => {
                if let Some((case, round)) = samples.timed_round() {
                    self.rounds
                        .insert((samples.pass, case), Rounds { done: round.index + 1, planned: round.count });
                }
            }
            Record::Failure { row, case, .. } => _ = self.failed.insert((row, case)),
            Record::Excluded { case, .. } => _ = self.excluded.insert(case),
            Record::Pass { seconds, .. } => self.pass_seconds.push(seconds),
            Record::FollowUp { seconds, .. } => self.follow_up_seconds.push(seconds),
            Record::End { .. } => self.ended = true,
            Record::Unsettled { .. }
            | Record::Exit { .. }
            | Record::Schedule { .. }
            | Record::Yardstick { .. }
            | Record::NoLayouts { .. }
            | Record::Result { .. } => {}
        }
    }
}
