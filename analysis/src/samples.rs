//! A run's records sorted by row and case, with the rules for what counts.

mod execution;
mod fixed_time;
mod folded;
mod runs;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use run_format::{Ending, Failure, Manifest, Protocol, Record, Run, Sample, Status};

use crate::{
    estimate::Estimate,
    formatting, secrets,
    series::{CaseSeries, Series, median},
    stopping::Stopping,
};

/// What counts in one run, or in several shards of one plan.
pub(crate) struct Samples<'a> {
    pub(crate) manifest: &'a Manifest,
    /// The index of the reference row.
    pub(crate) reference: usize,
    /// The index of the row that the control copies.
    pub(crate) original: usize,
    pub(crate) shards: Vec<Progress<'a>>,
    cases: Vec<CaseSamples>,
}

/// How far one run or shard got.
pub(crate) struct Progress<'a> {
    pub(crate) run: &'a Run,
    /// The complete passes, each with the load that other programs made during it.
    pub(crate) passes: BTreeMap<u32, Option<f64>>,
    pub(crate) ending: Option<Ending>,
}

#[derive(Default)]
struct CaseSamples {
    /// The index in `shards` of the one that measures it, if that one is here.
    shard: Option<usize>,
    excluded: Option<String>,
    /// Set if it is excluded because it runs for this fixed time.
    fixed_ns: Option<f64>,
    /// By row, in order of pass and round.
    timings: Vec<Vec<Timing>>,
    failures: HashMap<usize, Failure>,
}

#[derive(Clone, Copy)]
struct Timing {
    pass: u32,
    round: u32,
    /// Of one iteration. Minus infinity where the article's clock saw no time pass.
    log_ns: f64,
}

impl<'a> Progress<'a> {
    pub(crate) fn of(run: &'a Run) -> Self {
        let mut progress = Self { run, passes: BTreeMap::new(), ending: None };
        for record in &run.records {
            match record {
                Record::Pass { pass, other_load, .. } => {
                    progress.passes.insert(*pass, *other_load);
                }
                Record::End { ending } => progress.ending = Some(*ending),
                _ => {}
            }
        }
        progress
    }

    /// The passes that figures come from. A partial pass would weigh its cases more than the
    /// rest, so it is used only while there is nothing else.
    pub(crate) fn counted_passes(&self) -> Vec<u32> {
        if self.passes.is_empty() { vec![0] } else { self.passes.keys().copied().collect() }
    }
}

impl<'a> Samples<'a> {
    /// `first` and `others` must have the same rows and cases, and be different shards.
    pub(crate) fn new(first: &'a Run, others: &[&'a Run]) -> Self {
        let manifest = &first.manifest;
        let reference = manifest.reference_row();
        let shards: Vec<_> = [first].iter().chain(others).map(|run| Progress::of(run)).collect();
        let cases = manifest.cases.iter().map(|case| CaseSamples {
            shard: shards.iter().position(|shard| {
                shard.run.manifest.request.shard.is_none_or(|shard| case.shard == Some(shard.index))
            }),
            excluded: case.excluded.clone(),
            timings: vec![Vec::new(); manifest.rows.len()],
            ..Default::default()
        });
        let mut cases: Vec<_> = cases.collect();
        for (index, shard) in shards.iter().enumerate() {
            sort_into(&mut cases, index, shard);
        }
        let mut samples = Self { manifest, reference, original: reference, shards, cases };
        samples.leave_out_fixed_times();
        samples.leave_out_folded();
        samples.choose_reference();
        samples
    }

    fn choose_reference(&mut self) {
        if !self.manifest.has_native() {
            self.reference = self.original;
            self.reference = self.fastest().unwrap_or(self.original);
        }
    }

    /// Among the rows that have the most cases, and no wrong output if that can be had.
    fn fastest(&self) -> Option<usize> {
        let rows = (0..self.manifest.rows.len()).filter(|&row| !self.manifest.rows[row].is_control());
        let standings = rows.filter_map(|row| {
            let times = self.series(|case| {
                let counts = self.failure(row, case).is_none() && self.fixed_ns(case).is_none();
                if counts { self.cases[case].timings[row].clone() } else { Vec::new() }
            });
            let mut failures = (0..self.cases.len()).filter_map(|case| self.failure(row, case));
            let is_wrong = failures.any(|failure| failure.status == Status::WrongOutput);
            let cases = times.cases();
            Some(((is_wrong, Reverse(cases.len())), times.mean(&cases)?.value(), row))
        });
        let standings: Vec<_> = standings.collect();
        let &(best, _, mut leader) =
            standings.iter().min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
        // Ranks come from paired ratios, and those can order close rows otherwise than their times do.
        let rivals: Vec<usize> = standings.iter().filter(|row| row.0 == best).map(|row| row.2).collect();
        for _ in &rivals {
            let ratios = rivals.iter().filter_map(|&rival| {
                let ratios = self.ratios_within_rounds(rival, leader);
                Some((ratios.mean(&ratios.cases())?.value(), rival))
            });
            match ratios.min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((ratio, rival)) if ratio < 1.0 => leader = rival,
                _ => break,
            }
        }
        Some(leader)
    }

    /// Why this row has no time for this case, if that is the row's own doing.
    pub(crate) fn failure(&self, row: usize, case: usize) -> Option<&Failure> {
        self.manifest.rows[row].unavailable.as_ref().or_else(|| self.cases[case].failures.get(&row))
    }

    /// Why this case is in no row's mean.
    pub(crate) fn left_out(&self, case: usize) -> Option<String> {
        self.not_comparable(case).or_else(|| self.absence(case))
    }

    /// Whether the row's build has the case at all.
    pub(crate) fn has(&self, row: usize, case: usize) -> bool {
        !self.manifest.cases[case].absent_from.contains(&row)
    }

    /// Means over different cases cannot be ranked, but the rows that have such a case can still be compared on it.
    pub(crate) fn absence(&self, case: usize) -> Option<String> {
        let rows = self.manifest.cases[case].absent_from.iter().map(|&row| &self.manifest.rows[row]);
        let ids = Vec::from_iter(rows.filter(|row| !row.is_control()).map(|row| &row.id));
        (!ids.is_empty()).then(|| format!("there is no such benchmark on {}", formatting::some_of(&ids)))
    }

    /// The row's time for a case that is left out only because some other row lacks it.
    pub(crate) fn time_outside_the_mean(&self, row: usize, case: usize) -> Option<Estimate> {
        let is_absent_elsewhere = self.not_comparable(case).is_none() && self.absence(case).is_some();
        is_absent_elsewhere.then(|| self.time_even_if_left_out(row, case))?
    }

    fn time_even_if_left_out(&self, row: usize, case: usize) -> Option<Estimate> {
        let counts = |other: usize| other == case && self.failure(row, case).is_none();
        let timings = |other| if counts(other) { self.cases[case].timings[row].clone() } else { Vec::new() };
        self.series(timings).mean(&[case])
    }

    /// Why no time of this case means anything.
    pub(crate) fn not_comparable(&self, case: usize) -> Option<String> {
        let samples = &self.cases[case];
        let failure = samples.failures.get(&self.reference);
        let reason = failure.map(|failure| format!("the reference failed it: {}", failure.reason));
        reason.or_else(|| samples.excluded.clone())
    }

    pub(crate) fn leave_out(&mut self, case: usize, reason: String) {
        self.cases[case].excluded = Some(reason);
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.shards.iter().all(|shard| shard.ending.is_some())
    }

    /// Whether the shard that measures this case is among the runs.
    pub(crate) fn has_shard_of(&self, case: usize) -> bool {
        self.cases[case].shard.is_some()
    }

    /// The time of one iteration, in nanoseconds.
    pub(crate) fn times(&self, row: usize) -> Series {
        match self.manifest.protocol {
            Protocol::Paired | Protocol::WholeProcess | Protocol::Boundary => {
                self.series(|case| self.timings(row, case).to_vec())
            }
            Protocol::Article => self.pooled_series(|case| self.median_ns(row, case)),
        }
    }

    /// `row`'s time over `base`'s.
    pub(crate) fn ratios(&self, row: usize, base: usize) -> Series {
        match self.manifest.protocol {
            Protocol::Paired | Protocol::WholeProcess | Protocol::Boundary => {
                self.ratios_within_rounds(row, base)
            }
            Protocol::Article => {
                self.pooled_series(|case| Some(self.median_ns(row, case)? / self.median_ns(base, case)?))
            }
        }
    }

    /// Whether the article's rules drop this case from this row's mean, though it ran.
    pub(crate) fn has_zero_median(&self, row: usize, case: usize) -> bool {
        self.manifest.protocol == Protocol::Article
            && (self.median_ns(row, case).zip(self.median_ns(self.reference, case)))
                .is_some_and(|(own, reference)| own == 0.0 || reference == 0.0)
    }

    /// Within a round, the machine's drift cancels.
    fn ratios_within_rounds(&self, row: usize, base: usize) -> Series {
        self.series(|case| {
            let base = self.timings(base, case);
            let paired = self.timings(row, case).iter().filter_map(|timing| {
                let partner = base.binary_search_by_key(&timing.turn(), Timing::turn).ok()?;
                Some(Timing { log_ns: timing.log_ns - base[partner].log_ns, ..*timing })
            });
            paired.collect()
        })
    }

    /// The log time per iteration of every slice that counts.
    pub(crate) fn slices(&self, row: usize, case: usize) -> Vec<f64> {
        self.timings(row, case).iter().map(|timing| timing.log_ns).collect()
    }

    fn timings(&self, row: usize, case: usize) -> &[Timing] {
        let counts = self.failure(row, case).is_none() && self.left_out(case).is_none();
        if counts { &self.cases[case].timings[row] } else { &[] }
    }

    /// The article's time for a case: the median over its executions, if every pass has one.
    pub(crate) fn median_ns(&self, row: usize, case: usize) -> Option<f64> {
        let timings = self.timings(row, case);
        let passes = timings.chunk_by(|a, b| a.pass == b.pass).count();
        (passes == self.shards[self.cases[case].shard?].counted_passes().len())
            .then(|| median(timings.iter().map(|timing| timing.log_ns.exp()).collect()))
    }

    /// One figure for each case, except where a zero median leaves it without a logarithm.
    fn pooled_series(&self, figure_of: impl Fn(usize) -> Option<f64>) -> Series {
        let cells = self.cases.iter().enumerate().map(|(case, samples)| {
            let log = figure_of(case).map(f64::ln).filter(|log| log.is_finite())?;
            Some(CaseSeries::pooled(samples.shard?, log))
        });
        Series::new(cells.collect(), Stopping::of_ranking(&self.manifest.request))
    }

    fn series(&self, timings_of: impl Fn(usize) -> Vec<Timing>) -> Series {
        let pass_counts: Vec<usize> = self.shards.iter().map(|shard| shard.counted_passes().len()).collect();
        let cells = self.cases.iter().enumerate().map(|(case, samples)| {
            let shard = samples.shard?;
            let rounds_by_pass: Vec<Vec<f64>> = timings_of(case)
                .chunk_by(|a, b| a.pass == b.pass)
                .map(|rounds| rounds.iter().map(|timing| timing.log_ns).collect())
                .collect();
            let has_every_pass = rounds_by_pass.len() == pass_counts[shard];
            has_every_pass.then(|| CaseSeries::new(shard, rounds_by_pass))?
        });
        Series::new(cells.collect(), Stopping::of_ranking(&self.manifest.request))
    }
}

impl Timing {
    fn turn(&self) -> (u32, u32) {
        (self.pass, self.round)
    }
}

impl CaseSamples {
    fn add_slice(&mut self, pass: u32, round: u32, slice: &Sample, protocol: Protocol) {
        // The article's executables read a microsecond clock, so zero is a time that they can report.
        if (slice.total <= 0.0 && protocol != Protocol::Article) || slice.iterations == 0 {
            let reason = format!("a slice of {} iterations took {} ns", slice.iterations, slice.total);
            return self.add_failure(slice.row, &Failure { status: Status::Failed, reason });
        }
        let timings = &mut self.timings[slice.row];
        if timings.last().is_none_or(|last| last.turn() != (pass, round)) {
            let log_ns = slice.value().ln();
            timings.push(Timing { pass, round, log_ns });
        }
    }

    /// Keeps the first failure, except that nothing may hide a wrong output.
    fn add_failure(&mut self, row: usize, failure: &Failure) {
        let kept = self.failures.entry(row).or_insert_with(|| failure.clone());
        if failure.status == Status::WrongOutput && kept.status != Status::WrongOutput {
            *kept = failure.clone();
        }
    }
}

/// Adds one shard's records to the cases that it measures.
fn sort_into(cases: &mut [CaseSamples], shard: usize, progress: &Progress) {
    let passes: BTreeSet<u32> = progress.counted_passes().into_iter().collect();
    let is_measured_here: Vec<bool> =
        cases.iter().map(|case| case.shard == Some(shard) && case.excluded.is_none()).collect();
    let mut rounds = BTreeMap::new();
    for record in &progress.run.records {
        match record {
            Record::Samples(samples) if passes.contains(&samples.pass) => {
                if let Some((case, round)) = samples.timed_round().filter(|&(case, _)| is_measured_here[case])
                {
                    rounds.entry((case, samples.pass, round.index)).or_insert(&samples.values);
                }
            }
            // Unlike a time, a failure counts in a partial pass too.
            Record::Failure { row, case, failure, .. } if is_measured_here[*case] => {
                let reason = secrets::hide_in(&failure.reason, &progress.run.manifest.request);
                cases[*case].add_failure(*row, &Failure { status: failure.status, reason });
            }
            Record::Excluded { case, reason } if is_measured_here[*case] => {
                cases[*case].excluded.get_or_insert_with(|| reason.clone());
            }
            _ => {}
        }
    }
    let protocol = progress.run.manifest.protocol;
    for ((case, pass, round), slices) in rounds {
        for slice in slices {
            cases[case].add_slice(pass, round, slice, protocol);
        }
    }
}
