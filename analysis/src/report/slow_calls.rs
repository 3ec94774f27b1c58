//! Whether our runner for Wasmtime bears on a program's time.
//!
//! Wasmtime's C API hands each file operation to another thread, and ends a sleep only at a tick of its timer. Its
//! command line does neither. The module counts those calls, and their cost is set against the row's time here.

use run_format::{Caveat, Metric};

use super::{costs::Usage, row::RowReport};
use crate::{caveat, formatting, samples::Samples};

const CAVEAT: Caveat = Caveat::SlowFilesAndSleeps;
/// What the C API adds to each call. `docs/runtimes.md` says how these were measured.
const FILE_CALL_NS: f64 = 10e3;
const SLEEP_NS: f64 = 1e6;
/// Starting a process varies by about this much.
const NEGLIGIBLE_NS: f64 = 1e6;
/// A smaller share of a time is within what two runs differ by.
const NEGLIGIBLE_SHARE: f64 = 0.02;

/// The calls of one case that take more than a negligible share of its time.
struct Burden<'a> {
    case: &'a str,
    files: f64,
    sleeps: f64,
    share: f64,
}

/// Clears the mark of each row on which the runner has no bearing, and takes its rank where it bends the row's mean.
/// A row without counts, as in an older run, keeps both.
pub(super) fn judge(rows: &mut [RowReport], parts: &[Samples]) {
    // Rows that all have this runner are alike.
    let has_other_host = rows.iter().any(|row| row.rank.is_some() && !row.caveats.contains(&CAVEAT));
    for at in 0..rows.len() {
        let (row, samples) = (&rows[at], &parts[rows[at].part]);
        let Some(burdens) = burdens(samples, row.index) else { continue };
        // The time that would be left, in a geometric mean as the slowdown is.
        let left: f64 =
            burdens.iter().map(|burden| (1.0 - burden.share).powf(1.0 / row.cases as f64)).product();
        // Without a native program the reference is the fastest row, and would be so on the command line too.
        let could_move = row.rank.is_some() && has_other_host && row.index != samples.reference;
        match burdens.iter().max_by(|a, b| a.share.total_cmp(&b.share)) {
            None => clear_mark(&mut rows[at], samples),
            Some(worst) if could_move && 1.0 - left > NEGLIGIBLE_SHARE => unrank(rows, at, reason(worst)),
            Some(_) => {}
        }
    }
}

/// The caveats that bear on the row's times, for any table that shows them.
pub(crate) fn marks(samples: &Samples, row: usize) -> Vec<Caveat> {
    let mut marks = caveat::of_slowdown(&samples.manifest.rows[row], samples.manifest.protocol);
    if burdens(samples, row).is_some_and(|burdens| burdens.is_empty()) {
        marks.retain(|&mark| mark != CAVEAT);
    }
    marks
}

/// `None` if the row has another runner, or if the calls of some case were not counted.
fn burdens<'a>(samples: &Samples<'a>, row: usize) -> Option<Vec<Burden<'a>>> {
    if !samples.manifest.rows[row].caveats.contains(&CAVEAT) {
        return None;
    }
    let (usage, times) = (Usage::of(samples), samples.times(row));
    let mut burdens = Vec::new();
    for index in times.cases() {
        let (case, medians) = (&samples.manifest.cases[index], usage.medians(row, index));
        let (files, sleeps) = match case.timed_region {
            true => (Metric::REGION_FILE_CALLS, Metric::REGION_SLEEP_CALLS),
            false => (Metric::FILE_CALLS, Metric::SLEEP_CALLS),
        };
        let (files, sleeps) = (*medians.get(&files)?, *medians.get(&sleeps)?);
        let added_ns = files * FILE_CALL_NS + sleeps * SLEEP_NS;
        // The costs are estimates, and may come to more than the whole time.
        let share = (added_ns / times.mean(&[index])?.value()).min(0.9);
        if added_ns > NEGLIGIBLE_NS && share > NEGLIGIBLE_SHARE {
            burdens.push(Burden { case: &case.name, files, sleeps, share });
        }
    }
    Some(burdens)
}

fn reason(Burden { case, files, sleeps, share }: &Burden) -> String {
    format!(
        "not ranked, as Wasmtime's C API is slower than its command line on the {} and {} of {case}, by an \
         estimated {:.0}% of the time; `--hosts wasmtime@path` measures the command line",
        formatting::count(*files as usize, "file operation"),
        formatting::count(*sleeps as usize, "sleep"),
        share * 100.0
    )
}

fn clear_mark(row: &mut RowReport, samples: &Samples) {
    row.caveats.retain(|&caveat| caveat != CAVEAT);
    row.marks = marks(samples, row.index);
    row.notes.retain(|note| note != CAVEAT.note());
}

/// The rows behind it in its ranking move up.
fn unrank(rows: &mut [RowReport], at: usize, reason: String) {
    let (place, is_interpreter) = (rows[at].rank.take(), rows[at].is_interpreter());
    rows[at].reason.get_or_insert(reason);
    for row in rows.iter_mut().filter(|row| row.is_interpreter() == is_interpreter && row.rank > place) {
        row.rank = row.rank.map(|rank| rank - 1);
    }
}
