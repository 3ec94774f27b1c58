//! How much of a difference between two runs the machine may have made.

use std::collections::BTreeMap;

use run_format::{Machine, Record, Run};

use super::Basis;
use crate::{estimate::Estimate, report::RISK, stopping::Stopping};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Drift {
    /// The rows shared their rounds, or each is set against a reference that did.
    Cancels,
    /// The machine's time for the same work changed by a factor in this range.
    Within([f64; 2]),
    /// A run of format 1 or 2 has no yardstick.
    Unmeasured,
    /// Neither times nor slowdowns carry over from one kind of CPU to another.
    OtherCpu,
}

impl Drift {
    pub(super) fn between(a: &Run, b: &Run, basis: Basis) -> Self {
        let cpu = |Machine { cpu, arch, .. }: &Machine| (cpu.clone(), arch.clone());
        if cpu(&a.manifest.machine) != cpu(&b.manifest.machine) {
            return Self::OtherCpu;
        }
        if basis == Basis::Slowdown {
            return Self::Cancels;
        }
        // A neighbour slows some kinds of code and not others, and we do not know which kind the program is.
        let ranges = yardsticks(a).into_iter().zip(yardsticks(b));
        let ranges: Option<Vec<[f64; 2]>> =
            ranges.map(|(a, b)| Estimate::weighted_sum(&[(-1.0, a), (1.0, b)]).interval(RISK)).collect();
        let widest = ranges.into_iter().flatten().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        widest.map_or(Self::Unmeasured, Self::Within)
    }

    /// `None` if nothing bounds it.
    pub(super) fn range(self) -> Option<[f64; 2]> {
        match self {
            Self::Cancels => Some([1.0, 1.0]),
            Self::Within(range) => Some(range),
            Self::Unmeasured | Self::OtherCpu => None,
        }
    }
}

/// Each loop's time over the run.
fn yardsticks(run: &Run) -> Vec<Estimate> {
    let mut logs: BTreeMap<usize, BTreeMap<u32, Vec<f64>>> = BTreeMap::new();
    for record in &run.records {
        let Record::Yardstick { pass, ns } = record else { continue };
        for (kind, &ns) in ns.iter().enumerate() {
            logs.entry(kind).or_default().entry(*pass).or_default().push((ns.max(1) as f64).ln());
        }
    }
    let estimates = logs.values().map(|by_pass| {
        let means = by_pass.values().map(|logs| logs.iter().sum::<f64>() / logs.len() as f64);
        Estimate::from_processes(&Vec::from_iter(means), Stopping::Fixed)
    });
    estimates.collect()
}
