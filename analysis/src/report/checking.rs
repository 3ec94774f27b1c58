//! Whose results were really compared. Only the finished run shows that, as a host may be absent or may crash.

use std::collections::BTreeSet;

use run_format::{Protocol, Record, Status, Workload};

use super::distinct;
use crate::{formatting, samples::Samples};

/// How the result of a library's call starts if the call gave nothing to compare.
const NO_VALUE: &str = "no value";

/// The workload's description, with a note on what the results of the user's programs were compared with.
pub(super) fn described(parts: &[Samples]) -> Workload {
    let mut workload = parts[0].manifest.workload.clone();
    // Earlier releases stored this claim before any host had run.
    for note in &mut workload.notes {
        *note = note.replace("were checked across hosts", "were checked");
    }
    let second = workload.notes.len().min(1);
    workload.notes.splice(second..second, distinct(parts.iter().filter_map(note)));
    workload
}

fn note(samples: &Samples) -> Option<String> {
    let manifest = samples.manifest;
    let is_library = manifest.request.workload.is_library();
    if !samples.is_verified() || !(is_library || manifest.protocol == Protocol::WholeProcess) {
        return None;
    }
    let (mut shared, mut alone) = (Vec::new(), Vec::new());
    for (case, hosts) in hosts_by_case(samples).iter().enumerate() {
        match hosts.len() {
            0 => {}
            _ if gives_no_value(samples, case) => {}
            1 => alone.push(&manifest.cases[case].name),
            _ => shared.push(&manifest.cases[case].name),
        }
    }
    Some(match (shared.is_empty(), alone.is_empty()) {
        (true, true) => return None,
        (false, true) => "Results were checked across hosts.".to_owned(),
        (true, false) => {
            "Only one host gave results, so they were compared among its own runs, and with no other host's."
                .to_owned()
        }
        (false, false) => {
            format!(
                "Results were checked across hosts, except where only one gave any: {}.",
                formatting::some_of(&alone)
            )
        }
    })
}

/// The name and version of each host that gave a result, whether right or wrong.
fn hosts_by_case<'a>(samples: &Samples<'a>) -> Vec<BTreeSet<(&'a str, &'a str)>> {
    let mut by_case = vec![BTreeSet::new(); samples.manifest.cases.len()];
    for (index, row) in samples.manifest.rows.iter().enumerate() {
        if row.is_control() || row.unavailable.is_some() {
            continue;
        }
        let timed = samples.times(index).cases();
        for (case, hosts) in by_case.iter_mut().enumerate() {
            let is_wrong = samples.failure(index, case).is_some_and(|why| why.status == Status::WrongOutput);
            if is_wrong || timed.contains(&case) {
                hosts.insert((row.host.as_str(), row.version.as_str()));
            }
        }
    }
    by_case
}

fn gives_no_value(samples: &Samples, index: usize) -> bool {
    let mut records = samples.shards.iter().flat_map(|shard| &shard.run.records);
    records.any(|record| matches!(record, Record::Result { case, text } if *case == index && text.starts_with(NO_VALUE)))
}
