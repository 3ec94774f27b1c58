//! A row's functions and findings, over one case or several.

use std::collections::BTreeMap;

use analysis::figures::Ratio;
use run_format::profile::Cause;
use serde::Serialize;

use crate::{
    breakdown::{Account, Breakdown},
    causes,
    matching::{REFERENCE, ROW},
    verdict::Verdict,
};

/// Below this slowdown there is no gap to explain.
pub(crate) const SMALLEST_GAP: f64 = 1.05;
/// A finding has at least this share of the gap, and costs at least this share of the time.
const SMALLEST_SHARE: f64 = 0.05;
const SMALLEST_COST: f64 = 0.02;
/// A finding names the functions that have at least this share of it.
const NAMED_SHARE: f64 = 0.05;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Summary {
    pub(crate) slowdown: Option<f64>,
    pub(crate) ci: Option<[f64; 2]>,
    pub(crate) verdict: Option<Verdict>,
    pub(crate) native_ns: f64,
    pub(crate) wasm_ns: f64,
    pub(crate) samples: u64,
    pub(crate) attributed: f64,
    /// Whether the two sides' functions could be matched by name.
    pub(crate) matched: bool,
    pub(crate) functions: Vec<Function>,
    /// The routines again, summed over their callers.
    pub(crate) helpers: Vec<Helper>,
    pub(crate) findings: Vec<Finding>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// `None`, as is `gap_share`, if the function cannot be found on the other side.
    pub(crate) native_ns: Option<f64>,
    pub(crate) wasm_ns: f64,
    pub(crate) gap_share: Option<f64>,
    pub(crate) within_noise: bool,
    /// The cause of most of its gap.
    pub(crate) cause: Option<Cause>,
    /// The routines whose time is part of its own.
    pub(crate) helpers: Vec<Helper>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Helper {
    pub(crate) name: String,
    pub(crate) native_ns: f64,
    pub(crate) wasm_ns: f64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Finding {
    pub(crate) cause: Cause,
    pub(crate) functions: Vec<String>,
    pub(crate) gap_share: f64,
    /// The routines in which the time went.
    pub(crate) helpers: Vec<String>,
    pub(crate) remedy: String,
    pub(crate) measured_ratio: Option<f64>,
    pub(crate) measured_ci: Option<[f64; 2]>,
    /// What was changed to measure that.
    pub(crate) tried: Option<String>,
    /// Why a remedy that was tried has no figure.
    pub(crate) not_measured: Option<String>,
}

/// One name's sums over the cases. Gaps are in logarithms of the slowdown.
#[derive(Default)]
struct Sum {
    ns: [f64; 2],
    gap: f64,
    noise_squared: f64,
    is_unmatched: bool,
    causes: BTreeMap<Cause, f64>,
    helpers: BTreeMap<(Cause, String), [f64; 2]>,
}

impl Summary {
    pub(crate) fn new(cases: &[&Breakdown], ratio: Ratio) -> Self {
        let sums = sums(cases);
        let whole_gap = ratio.value.ln() * cases.len() as f64;
        // Shares of next to nothing would be huge, and say nothing.
        let share = |gap: f64| gap / whole_gap.abs().max(SMALLEST_GAP.ln() * cases.len() as f64);
        let mut functions = Vec::from_iter(sums.iter().map(|(&name, sum)| Function {
            name: name.to_owned(),
            native_ns: (!sum.is_unmatched).then_some(sum.ns[REFERENCE]),
            wasm_ns: sum.ns[ROW],
            gap_share: (!sum.is_unmatched).then(|| share(sum.gap)),
            within_noise: !sum.is_unmatched && sum.gap.powi(2) <= sum.noise_squared,
            cause: largest_first(sum.causes.clone()).first().map(|&(cause, _)| cause),
            helpers: helpers([sum]),
        }));
        let matched = cases.iter().all(|case| case.is_matched);
        functions.retain(|function| function.native_ns.is_some() || function.wasm_ns > 0.0);
        let rank = |function: &Function| function.gap_share.filter(|_| matched).unwrap_or(function.wasm_ns);
        functions.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
        let total = |side: usize| cases.iter().map(|case| case.ns[side]).sum();
        let samples = cases.iter().map(|case| case.samples).sum::<u64>();
        Self {
            slowdown: Some(ratio.value),
            ci: ratio.ci,
            verdict: Some(Verdict::of(ratio.ci)),
            native_ns: total(REFERENCE),
            wasm_ns: total(ROW),
            samples,
            attributed: cases.iter().map(|case| case.attributed).sum::<u64>() as f64 / samples.max(1) as f64,
            matched,
            functions,
            helpers: helpers(sums.values()),
            findings: if ratio.value < SMALLEST_GAP { Vec::new() } else { findings(&sums, whole_gap, ratio) },
        }
    }
}

/// A row's slowdown is a geometric mean. Dividing each case's times by the logarithmic mean of its two totals makes the
/// functions' gaps add up to the logarithm of exactly that (Ang's logarithmic mean Divisia index).
fn sums<'a>(cases: &[&'a Breakdown]) -> BTreeMap<&'a str, Sum> {
    let mut sums = BTreeMap::<&str, Sum>::new();
    for case in cases {
        let [reference, row] = case.ns;
        let weight = if row == reference { 1.0 / row } else { (row / reference).ln() / (row - reference) };
        for (account, entry) in &case.entries {
            let sum = sums.entry(&entry.name).or_default();
            sum.gap += weight * entry.gap_ns();
            sum.noise_squared += (weight * case.noise_ns(entry)).powi(2);
            sum.is_unmatched |=
                !case.is_matched && matches!(account, Account::Function(_) | Account::Routine(_));
            for (cause, ns) in causes::of(account, entry, case) {
                *sum.causes.entry(cause).or_default() += weight * ns;
            }
            for (side, cost) in entry.costs.iter().enumerate() {
                sum.ns[side] += cost.ns;
                cost.helpers
                    .iter()
                    .for_each(|(helper, ns)| sum.helpers.entry(helper.clone()).or_default()[side] += ns);
            }
        }
    }
    sums
}

fn helpers<'a>(sums: impl IntoIterator<Item = &'a Sum>) -> Vec<Helper> {
    let mut by_name = BTreeMap::<&str, [f64; 2]>::new();
    for ((_, name), ns) in sums.into_iter().flat_map(|sum| &sum.helpers) {
        let total = by_name.entry(name).or_default();
        *total = [total[REFERENCE] + ns[REFERENCE], total[ROW] + ns[ROW]];
    }
    let helper =
        |(name, [native_ns, wasm_ns]): (&str, [f64; 2])| Helper { name: name.to_owned(), native_ns, wasm_ns };
    let mut helpers = Vec::from_iter(by_name.into_iter().map(helper));
    helpers.sort_by(|a, b| (b.wasm_ns - b.native_ns).total_cmp(&(a.wasm_ns - a.native_ns)));
    helpers
}

fn findings(sums: &BTreeMap<&str, Sum>, whole_gap: f64, ratio: Ratio) -> Vec<Finding> {
    let mut gaps = BTreeMap::<Cause, f64>::new();
    sums.values()
        .flat_map(|sum| &sum.causes)
        .for_each(|(cause, gap)| *gaps.entry(*cause).or_default() += gap);
    let is_large = |gap: f64| gap / whole_gap >= SMALLEST_SHARE.max(SMALLEST_COST / ratio.value.ln());
    let is_certain =
        gaps.values().any(|&gap| is_large(gap)) || ratio.ci.is_some_and(|[low, _]| low >= SMALLEST_GAP);
    gaps.retain(|&cause, &mut gap| cause != Cause::Unexplained && is_large(gap));
    let rest = whole_gap - gaps.values().sum::<f64>();
    gaps.extend((is_certain && is_large(rest)).then_some((Cause::Unexplained, rest)));
    let finding = |(cause, gap): (Cause, f64)| {
        let parts: Vec<(&str, f64)> =
            largest_first(sums.iter().filter_map(|(&name, sum)| Some((name, *sum.causes.get(&cause)?))));
        let named = Vec::from_iter(parts.into_iter().filter(|&(_, part)| part >= NAMED_SHARE * gap));
        let mut routines = BTreeMap::<&str, f64>::new();
        for ((_, name), ns) in
            named.iter().flat_map(|(name, _)| &sums[name].helpers).filter(|((of, _), _)| *of == cause)
        {
            *routines.entry(name).or_default() += ns[ROW] - ns[REFERENCE];
        }
        let most = routines.values().copied().fold(0.0, f64::max);
        let routines = largest_first(routines).into_iter().filter(|&(_, ns)| ns > 2.0 * NAMED_SHARE * most);
        Finding {
            cause,
            functions: named.iter().map(|&(name, _)| name.to_owned()).collect(),
            gap_share: gap / whole_gap,
            helpers: routines.map(|(name, _)| name.to_owned()).collect(),
            remedy: String::new(),
            measured_ratio: None,
            measured_ci: None,
            tried: None,
            not_measured: None,
        }
    };
    largest_first(gaps).into_iter().map(finding).collect()
}

fn largest_first<K>(pairs: impl IntoIterator<Item = (K, f64)>) -> Vec<(K, f64)> {
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
    pairs
}
