//! After how many runs wasm2c's slow compile has paid for itself.

use run_format::Execution;
use serde::Serialize;

use super::{RISK, costs::Costs, row::RowReport};
use crate::{caveat::Caveat, estimate::Estimate, formatting};

/// The fastest wasm2c row of a variant, against another engine on that variant.
#[derive(Debug, Serialize)]
pub(super) struct BreakEven {
    pub(super) row: String,
    pub(super) against: String,
    pub(super) row_caveats: Vec<Caveat>,
    pub(super) against_caveats: Vec<Caveat>,
    pub(super) extra_compile_seconds: f64,
    pub(super) saving_ns: f64,
    pub(super) outcome: Outcome,
    pub(super) runs: Option<u64>,
    /// From the 95% interval of the saving.
    pub(super) ci: Option<[u64; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Outcome {
    PaysOff,
    /// wasm2c is the slower to run.
    Never,
    /// Neither is shown to run faster.
    Unsure,
}

pub(super) fn all(rows: &[RowReport]) -> Vec<BreakEven> {
    let timed = rows.iter().filter(|row| row.is_wasm() && row.rank.is_some());
    let timed =
        timed.filter_map(|row| Some((row, row.costs.as_ref().filter(|costs| costs.run_ns.is_some())?)));
    let mut found = Vec::new();
    for (_, group) in
        formatting::grouped(timed.map(|(row, costs)| ((row.part, &row.variant, &row.build), (row, costs))))
    {
        let (translated, engines): (Vec<_>, Vec<_>) = group
            .into_iter()
            .partition(|(row, _)| row.execution == Execution::TranslatedToC && row.parent.is_none());
        let run_ns = |costs: &Costs| costs.run_ns.unwrap_or(f64::INFINITY);
        if let Some(fastest) = translated.into_iter().min_by(|(_, a), (_, b)| run_ns(a).total_cmp(&run_ns(b)))
        {
            found.extend(engines.into_iter().filter_map(|engine| between(fastest, engine)));
        }
    }
    found
}

fn between((row, ours): (&RowReport, &Costs), (engine, theirs): (&RowReport, &Costs)) -> Option<BreakEven> {
    // An engine that compiles as it runs has that in the time of each run. An interpreter may compile to bytecode.
    let engine_compile = theirs.compile_cpu_seconds.or((!engine.precompiled).then_some(0.0))?;
    let extra_compile_seconds = ours.compile_cpu_seconds? - engine_compile;
    let pairs = ours.run_ns_by_pass.as_ref()?.iter().zip(theirs.run_ns_by_pass.as_ref()?);
    let logs = Vec::from_iter(pairs.map(|(ours, theirs)| (ours / theirs).ln()));
    let ratio = Estimate::from_processes(&logs, ours.stopping);
    let engine_ns = theirs.run_ns?;
    let saving_ns = |ratio: f64| engine_ns * (1.0 - ratio);
    let runs = |ratio: f64| (extra_compile_seconds * 1e9 / saving_ns(ratio)).ceil().max(1.0) as u64;
    let (outcome, ci) = match ratio.interval(RISK) {
        Some([low, high]) if high < 1.0 => (Outcome::PaysOff, Some([runs(low), runs(high)])),
        Some([low, _]) if low > 1.0 => (Outcome::Never, None),
        _ => (Outcome::Unsure, None),
    };
    Some(BreakEven {
        row: row.id.clone(),
        against: engine.id.clone(),
        row_caveats: row.caveats.clone(),
        against_caveats: engine.caveats.clone(),
        extra_compile_seconds,
        saving_ns: saving_ns(ratio.value()),
        outcome,
        runs: ci.map(|_| runs(ratio.value())),
        ci,
    })
}
