//! One run as a comparison reads it: each row's time in each pass, the gate's own passes included.

use std::collections::{BTreeMap, HashMap};

use run_format::{Metric, Protocol, Record, Run, Sample};

use super::mean::Observation;
use crate::{samples::Samples, series::median, stopping::Stopping};

type ByPass = BTreeMap<u32, Vec<Sample>>;

pub(super) struct Side<'a> {
    pub(super) run: &'a Run,
    /// It knows what failed and what is left out.
    pub(super) samples: Samples<'a>,
    pub(super) stopping: Stopping,
    /// The passes that count, each with its layout if it has one.
    layouts: BTreeMap<u32, Option<u32>>,
    /// By metric, case and row, and then by pass.
    values: HashMap<(&'a Metric, Option<usize>, usize), ByPass>,
}

impl<'a> Side<'a> {
    pub(super) fn of(run: &'a Run) -> Self {
        let samples = Samples::new(run, &[]);
        let mut layouts =
            BTreeMap::from_iter(samples.shards[0].counted_passes().into_iter().map(|pass| (pass, None)));
        for record in &run.records {
            if let Record::FollowUp { pass, layout, .. } = *record {
                layouts.insert(pass, layout);
            }
        }
        // A round that was interrupted and run again has left some of its samples twice. The later ones count.
        let (mut rounds, mut singles) = (HashMap::new(), Vec::new());
        for taken in run.samples().filter(|taken| layouts.contains_key(&taken.pass)) {
            match taken.round {
                Some(round) => _ = rounds.insert((&taken.metric, taken.case, taken.pass, round.index), taken),
                None => singles.push(taken),
            }
        }
        let mut rounds = Vec::from_iter(rounds);
        rounds.sort_by_key(|&(key, _)| key);

        let mut values: HashMap<_, BTreeMap<u32, Vec<Sample>>> = HashMap::new();
        for taken in rounds.into_iter().map(|(_, taken)| taken).chain(singles) {
            for &sample in &taken.values {
                let by_pass = values.entry((&taken.metric, taken.case, sample.row)).or_default();
                by_pass.entry(taken.pass).or_default().push(sample);
            }
        }
        let request = &run.manifest.request;
        let stopping = match request.workload.gate() {
            Some(_) => Stopping::WhenDecided,
            None => Stopping::of_ranking(request),
        };
        Self { run, samples, stopping, layouts, values }
    }

    /// The row's time for one iteration, by pass. `case` is `None` for what is measured of a worker as a whole.
    pub(super) fn times(&self, metric: &Metric, case: Option<usize>, row: usize) -> BTreeMap<u32, f64> {
        if let Some(case) = case {
            if self.samples.failure(row, case).is_some() || self.samples.not_comparable(case).is_some() {
                return BTreeMap::new();
            }
            // The article's rule is one median over all passes, which gives no interval.
            if self.run.manifest.protocol == Protocol::Article {
                let median = self.samples.median_ns(row, case).filter(|_| *metric == Metric::TIME);
                return BTreeMap::from_iter(median.map(|ns| (0, ns)));
            }
        }
        let by_pass = self.values.get(&(metric, case, row)).into_iter().flatten();
        by_pass.map(|(&pass, samples)| (pass, self.time_in_pass(samples))).collect()
    }

    /// A user's slow iteration is felt, and so it counts. A built-in workload does the same work every time, so there
    /// a slow slice is the machine's doing.
    fn time_in_pass(&self, samples: &[Sample]) -> f64 {
        if self.run.manifest.request.workload.programs().is_empty() {
            return median(samples.iter().map(Sample::value).collect());
        }
        let iterations: f64 = samples.iter().map(|sample| f64::from(sample.iterations)).sum();
        samples.iter().map(|sample| sample.total).sum::<f64>() / iterations
    }

    /// The passes that have both an `a` and a `b`.
    pub(super) fn observations(&self, a: &BTreeMap<u32, f64>, b: &BTreeMap<u32, f64>) -> Vec<Observation> {
        let layout = |pass: u32| self.layouts.get(&pass).copied().flatten();
        let both = |(&pass, &b): (&u32, &f64)| {
            Some(Observation { pass, layout: layout(pass), a: *a.get(&pass)?, b })
        };
        b.iter().filter_map(both).collect()
    }

    /// How many fresh processes the row had for the case in this pass.
    pub(super) fn processes(&self, case: Option<usize>, row: usize, pass: u32) -> usize {
        if self.run.manifest.protocol != Protocol::WholeProcess {
            return 1;
        }
        self.values
            .get(&(&Metric::TIME, case, row))
            .and_then(|by_pass| by_pass.get(&pass))
            .map_or(0, Vec::len)
    }

    /// The first status other than the declared one with which the row's program ended.
    pub(super) fn undeclared_status(&self, row: usize, case: usize) -> Option<i32> {
        self.run.records.iter().find_map(|record| match *record {
            Record::Exit { row: of_row, case: of_case, status, .. } if (of_row, of_case) == (row, case) => {
                Some(status).filter(|&status| status != self.run.manifest.cases[case].exit_status)
            }
            _ => None,
        })
    }

    /// Why the row's code could not be laid out anew, if that was tried in vain.
    pub(super) fn why_no_layouts(&self, row: usize) -> Option<&'a str> {
        self.run.records.iter().find_map(|record| match record {
            Record::NoLayouts { row: of_row, reason } if *of_row == row => Some(reason.as_str()),
            _ => None,
        })
    }
}
