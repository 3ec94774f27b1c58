//! From the evidence in a function's hot code, on both sides, to the causes of its gap.

use std::collections::BTreeMap;

use run_format::profile::{Cause, Operation};

use crate::{
    breakdown::{Account, Breakdown, Cost, Entry},
    matching::{REFERENCE, ROW},
};

/// Code of one kind marks a function if it has this share of the function's own time.
const MOST: f64 = 0.5;
/// The same for single instructions, which are spread more thinly than vector code.
const MUCH: f64 = 0.3;
const HARDLY_ANY: f64 = 0.1;

/// How much of the entry's gap each cause accounts for. Empty if the gap could be chance.
pub(crate) fn of(account: &Account, entry: &Entry, breakdown: &Breakdown) -> BTreeMap<Cause, f64> {
    let gap = entry.gap_ns();
    if gap <= breakdown.noise_ns(entry) {
        return BTreeMap::new();
    }
    match account {
        Account::StartUp | Account::Compilation => BTreeMap::from([(Cause::StartUp, gap)]),
        Account::Function(_) | Account::Routine(_) if !breakdown.is_matched => BTreeMap::new(),
        Account::Function(_) | Account::Routine(_) => {
            of_function(&entry.costs[REFERENCE], &entry.costs[ROW], gap)
        }
        _ => BTreeMap::from([(Cause::Unexplained, gap)]),
    }
}

fn of_function(reference: &Cost, row: &Cost, gap: f64) -> BTreeMap<Cause, f64> {
    let mut parts = BTreeMap::<Cause, f64>::new();
    for (sign, cost) in [(1.0, row), (-1.0, reference)] {
        cost.helpers.iter().for_each(|((cause, _), ns)| *parts.entry(*cause).or_default() += sign * ns);
    }
    // A native program calls `printf` or `qsort` in a library, where a module has its own copy.
    let in_libraries = parts.values().map(|ns| ns.min(0.0)).sum::<f64>();
    parts.retain(|_, ns| *ns > 0.0);
    let largest = parts.iter().max_by(|a, b| a.1.total_cmp(b.1)).filter(|(_, ns)| **ns > MUCH * gap);
    let cause = of_own_code(reference, row, largest.map(|(cause, _)| *cause));
    *parts.entry(cause).or_default() += (row.own_ns() - reference.own_ns() + in_libraries).max(0.0);
    // Where the row's own code is the faster, the helpers account for more than the gap.
    let sum: f64 = parts.values().sum();
    parts.into_iter().filter(|&(_, ns)| ns > 0.0).map(|(cause, ns)| (cause, ns * gap / sum)).collect()
}

/// `helper` is the cause that much of the gap already has, from the routines that the function calls.
fn of_own_code(reference: &Cost, row: &Cost, helper: Option<Cause>) -> Cause {
    let only_reference_has =
        |operation, share| reference.share_of(operation) >= share && row.share_of(operation) < HARDLY_ANY;
    let multiplies_in_software =
        helper == Some(Cause::WideArithmetic) || row.share_of(Operation::SplitMultiply) >= MOST;
    // The reference leaves the work to a library's tuned routine, and the module does it in its own code.
    let in_library = reference.helpers.iter().filter(|((cause, _), _)| *cause == Cause::LibraryCall);
    let is_in_library = in_library.map(|(_, ns)| ns).sum::<f64>() > MOST * reference.ns;
    if only_reference_has(Operation::Special, MUCH) {
        Cause::SpecialInstructions
    } else if only_reference_has(Operation::WideMultiply, MUCH) && multiplies_in_software {
        Cause::WideArithmetic
    } else if is_in_library
        || only_reference_has(Operation::HardwareMath, MUCH) && helper == Some(Cause::LibraryCall)
    {
        Cause::LibraryCall
    } else if only_reference_has(Operation::Vector, MOST) {
        Cause::Simd
    } else if reference.share_of(Operation::Indirect) >= MUCH
        && row.share_of(Operation::Indirect) >= HARDLY_ANY
    {
        Cause::IndirectCalls
    } else if row.baseline_tier_ns > MOST * row.own_ns()
        && reference.baseline_tier_ns < MOST * reference.own_ns()
    {
        Cause::BaselineCompiler
    } else {
        Cause::Unexplained
    }
}
