//! One case's time on two rows, by function.

use std::collections::BTreeMap;

use run_format::profile::{Cause, Frame, Operation, Owner, Phase, Profile, SampledRun, Stack};

use crate::{
    matching::{Charge, Key, Matching, REFERENCE, ROW, is_index},
    sample::{helper, operations, outside},
};

/// Beyond this many standard errors, a difference is not chance. It is more than 2 because many functions are tested.
const SIGNIFICANCE: f64 = 3.0;
/// A run whose CPU time is this much above its time had a second core.
const OVERLAP: f64 = 1.02;

/// What time is charged to.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Account {
    Function(Key),
    /// A library routine whose caller is beyond the sampled part of the stack.
    Routine(String),
    StartUp,
    Compilation,
    Engine,
    Kernel,
    /// Asleep, or waiting for I/O.
    Waiting,
    Unknown,
}

pub(crate) struct Breakdown {
    pub(crate) entries: BTreeMap<Account, Entry>,
    /// By side, the measured time.
    pub(crate) ns: [f64; 2],
    /// How many samples the row has, and how many of those are in code that has a name.
    pub(crate) samples: u64,
    pub(crate) attributed: u64,
    /// Whether both builds name most of their hot functions. If not, only the row's own times mean anything.
    pub(crate) is_matched: bool,
    /// How far the ratio of the measured times may be off, as a fraction.
    uncertainty: f64,
}

pub(crate) struct Entry {
    pub(crate) name: String,
    /// By side.
    pub(crate) costs: [Cost; 2],
}

/// An account's time on one side. Until it is scaled, that is the sum over all runs.
#[derive(Default)]
pub(crate) struct Cost {
    pub(crate) ns: f64,
    variance: f64,
    samples: f64,
    by_run: BTreeMap<usize, f64>,
    /// The part of `ns` in routines, the engine and the kernel, by what that points to and by name.
    pub(crate) helpers: BTreeMap<(Cause, String), f64>,
    /// Of the rest, how much is in code of each kind.
    operations: BTreeMap<Operation, f64>,
    pub(crate) baseline_tier_ns: f64,
}

impl Cost {
    pub(crate) fn own_ns(&self) -> f64 {
        self.ns - self.helpers.values().sum::<f64>()
    }

    /// The share of its own time that is in such code.
    pub(crate) fn share_of(&self, operation: Operation) -> f64 {
        self.operations.get(&operation).map_or(0.0, |ns| ns / self.own_ns())
    }

    /// `totals` are those of each run, and `ns` is the measured time that they stand for.
    fn scale(&mut self, totals: &[f64], ns: f64) {
        let (total, runs) = (totals.iter().sum::<f64>(), totals.len() as f64);
        if self.ns == 0.0 {
            return;
        }
        let share = self.ns / total;
        let squares = totals
            .iter()
            .enumerate()
            .map(|(run, all)| (self.by_run.get(&run).unwrap_or(&0.0) - share * all).powi(2));
        let between_runs = if runs > 1.0 { squares.sum::<f64>() * runs / (runs - 1.0) } else { 0.0 };
        let of_counting = self.ns.powi(2) * (1.0 - share) / self.samples.max(1.0);
        self.variance = between_runs.max(of_counting) * (ns / total).powi(2);
        let parts = self.helpers.values_mut().chain(self.operations.values_mut());
        parts.chain([&mut self.ns, &mut self.baseline_tier_ns]).for_each(|part| *part *= ns / total);
    }
}

impl Entry {
    pub(crate) fn gap_ns(&self) -> f64 {
        self.costs[ROW].ns - self.costs[REFERENCE].ns
    }
}

impl Breakdown {
    /// Each side's shares of its samples are scaled to its measured time.
    pub(crate) fn new(profiles: [&Profile; 2], ns: [f64; 2], uncertainty: f64) -> Self {
        let is_same_module =
            profiles[REFERENCE].module.is_some() && profiles[REFERENCE].module == profiles[ROW].module;
        let is_matched = is_same_module || profiles.into_iter().all(has_names);
        let mut breakdown =
            Self { entries: BTreeMap::new(), ns, samples: 0, attributed: 0, is_matched, uncertainty };
        let matching = Matching::new(profiles);
        for side in [REFERENCE, ROW] {
            let runs = profiles[side].runs.iter().enumerate();
            let totals = Vec::from_iter(
                runs.map(|(index, run)| breakdown.add_run(side, (index, run), profiles[side], &matching)),
            );
            breakdown.entries.values_mut().for_each(|entry| entry.costs[side].scale(&totals, ns[side]));
        }
        breakdown
    }

    /// How large an entry's gap could be by chance: from sampling, from run to run, and from the measured ratio.
    pub(crate) fn noise_ns(&self, entry: &Entry) -> f64 {
        let sampling = SIGNIFICANCE * entry.costs.iter().map(|cost| cost.variance).sum::<f64>().sqrt();
        sampling.hypot(self.uncertainty * entry.costs[ROW].ns.min(entry.costs[REFERENCE].ns))
    }

    /// Returns the time that it added.
    fn add_run(
        &mut self,
        side: usize,
        (index, run): (usize, &SampledRun),
        profile: &Profile,
        matching: &Matching,
    ) -> f64 {
        // With a core of their own, helper threads delay nothing.
        let has_overlap = run.cpu_ns.is_some_and(|cpu_ns| cpu_ns as f64 > OVERLAP * run.ns as f64);
        let (mut total, mut sampled_ns) = (0.0, 0.0);
        for (stack, count) in &run.stacks {
            let ns = f64::from(*count) * run.sample_ns as f64;
            sampled_ns += ns;
            if stack.phase == Phase::Background && has_overlap {
                continue;
            }
            total += ns;
            let frames = Vec::from_iter(stack.frames.iter().map(|&frame| &profile.frames[frame as usize]));
            let charge =
                if self.is_matched { matching.charge(side, stack) } else { matching.innermost(side, stack) };
            let (account, depth) = match &charge {
                _ if is_nameless(stack, profile) => (Account::Unknown, 0),
                Some(Charge { key, depth, .. }) => (Account::Function(*key), depth + 1),
                None => (outside(stack, &frames), 0),
            };
            if side == ROW {
                self.samples += u64::from(*count);
                self.attributed += if account == Account::Unknown { 0 } else { u64::from(*count) };
            }
            let is_program = matches!(account, Account::Function(_) | Account::Routine(_));
            let cost = self.add(side, index, account, depth.checked_sub(1).map(|at| frames[at]), ns);
            cost.samples += f64::from(*count);
            match helper(&frames, depth).filter(|_| is_program) {
                Some(helper) => *cost.helpers.entry(helper).or_default() += ns,
                None => {
                    let is_dispatch = charge.is_some_and(|charge| charge.is_dispatch);
                    for operation in operations(stack, &frames, side, is_dispatch) {
                        *cost.operations.entry(operation).or_default() += ns;
                    }
                    cost.baseline_tier_ns += if stack.is_baseline_tier { ns } else { 0.0 };
                }
            }
        }
        self.samples += if side == ROW { run.lost } else { 0 };
        let lost_ns = (run.lost * run.sample_ns) as f64;
        let unsampled_ns = run.cpu_ns.map_or(0.0, |cpu_ns| (cpu_ns as f64 - sampled_ns - lost_ns).max(0.0));
        let waiting_ns =
            run.cpu_ns.map_or(0.0, |_| (run.ns as f64 - total - lost_ns - unsampled_ns).max(0.0));
        for (account, ns) in
            [(Account::Unknown, lost_ns), (Account::Kernel, unsampled_ns), (Account::Waiting, waiting_ns)]
        {
            if ns > 0.0 {
                self.add(side, index, account, None, ns).samples += ns / run.sample_ns as f64;
                total += ns;
            }
        }
        total
    }

    fn add(
        &mut self,
        side: usize,
        run: usize,
        account: Account,
        frame: Option<&Frame>,
        ns: f64,
    ) -> &mut Cost {
        let name = match &account {
            Account::Function(_) => frame.map_or("", |frame| &frame.name),
            Account::Routine(name) => name,
            Account::StartUp => "[start-up]",
            Account::Compilation => "[compilation]",
            Account::Engine => "[engine]",
            Account::Kernel => "[kernel]",
            Account::Waiting => "[waiting]",
            Account::Unknown => "[unknown]",
        };
        let new = Entry { name: name.to_owned(), costs: Default::default() };
        let cost = &mut self.entries.entry(account).or_insert(new).costs[side];
        cost.ns += ns;
        *cost.by_run.entry(run).or_default() += ns;
        cost
    }
}

pub(crate) fn is_nameless(stack: &Stack, profile: &Profile) -> bool {
    stack.frames.last().is_none_or(|&leaf| profile.frames[leaf as usize].owner == Owner::Unknown)
}

/// Whether most samples in the program's code are in functions that have more than an index or an address.
fn has_names(profile: &Profile) -> bool {
    let mut balance = 0_i64;
    for (stack, count) in profile.runs.iter().flat_map(|run| &run.stacks) {
        let is_code = |frame: &&Frame| {
            frame.owner == Owner::Program || frame.owner == Owner::Unknown && profile.module.is_none()
        };
        if let Some(frame) = stack.frames.iter().map(|&frame| &profile.frames[frame as usize]).rfind(is_code)
        {
            let is_named = frame.owner == Owner::Program && !is_index(&frame.name);
            balance += if is_named { i64::from(*count) } else { -i64::from(*count) };
        }
    }
    balance >= 0
}
