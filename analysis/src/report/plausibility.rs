//! Precompiled rows that run at an interpreter's speed.

use super::{row::RowReport, warning::Warning};

/// Over the suite, the slowest compiler takes up to 7 times native's time, and an interpreter over 35.
const OVER_NATIVE_LIMIT: f64 = 20.0;
/// Compilers differ by up to about 5 times. An interpreter is about 35 times slower than compiled code.
const OVER_PEER_LIMIT: f64 = 10.0;

pub(super) fn warnings(rows: &[RowReport]) -> Vec<Warning> {
    rows.iter().filter(|row| row.precompiled).filter_map(|row| warning(row, rows)).collect()
}

fn warning(row: &RowReport, rows: &[RowReport]) -> Option<Warning> {
    // A short program's slowdown is that of the engine's start-up.
    if row.costs.as_ref().is_some_and(|costs| costs.is_mostly_startup) {
        return None;
    }
    let slowdown = row.overall.slowdown.filter(|&slowdown| slowdown > OVER_NATIVE_LIMIT)?;
    // An interpreter that is as slow would confirm the doubt, so it is no excuse.
    let peers = rows.iter().filter(|peer| peer.is_wasm() && !peer.is_interpreter() && peer.id != row.id);
    let peers: Vec<(&RowReport, f64)> = peers.filter_map(|peer| Some((peer, ratio(row, peer)?))).collect();
    let fastest = peers.iter().max_by(|(_, a), (_, b)| a.total_cmp(b));
    let outrun_by = fastest.filter(|(_, ratio)| *ratio > OVER_PEER_LIMIT);
    // Some cases are this slow in any engine. Only another runtime shows that: the same may share the fault.
    let is_excused = outrun_by.is_none() && peers.iter().any(|(peer, _)| peer.runtime() != row.runtime());
    (!is_excused).then(|| Warning::ImplausiblySlow {
        row: row.id.clone(),
        slowdown,
        peer: outrun_by.map(|(peer, ratio)| (peer.id.clone(), *ratio)),
    })
}

/// `row`'s slowdown over `peer`'s, on the cases that both have.
fn ratio(row: &RowReport, peer: &RowReport) -> Option<f64> {
    peer.overall.slowdown?;
    let logs = row.per_case.iter().filter_map(|(name, case)| {
        Some((case.figure.slowdown? / peer.per_case.get(name)?.figure.slowdown?).ln())
    });
    let logs: Vec<f64> = logs.collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}
