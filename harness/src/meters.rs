//! What is recorded of each run of a whole program, besides the time that ranks it.

use run_format::Metric;
use wasm_artifacts::rewrite::timer::Marks;

use crate::os::stopwatch::Reading;

/// Gives `None` where the run has no such figure, as a native program has no marks.
type Meter = fn(&Reading, &Marks) -> Option<u64>;

/// A new metric is one more entry. Reports give each case's median of it. The wall time stays first, as a reader
/// of format 1 takes it for the start of a run's records.
const METERS: [(Metric, Meter); 9] = [
    (Metric::WALL_TIME, |reading, _| Some(reading.ns)),
    (Metric::CPU_TIME, |reading, _| Some(reading.cpu_ns)),
    (Metric::EXECUTION_TIME, |_, marks| marks.execution_ns),
    (Metric::START_UP, |reading, marks| reading.ns.checked_sub(marks.execution_ns?)),
    (Metric::PEAK_MEMORY, |reading, _| Some(reading.peak_bytes)),
    (Metric::FILE_CALLS, |_, marks| Some(marks.calls?.files)),
    (Metric::SLEEP_CALLS, |_, marks| Some(marks.calls?.sleeps)),
    (Metric::REGION_FILE_CALLS, |_, marks| Some(marks.region_calls?.files)),
    (Metric::REGION_SLEEP_CALLS, |_, marks| Some(marks.region_calls?.sleeps)),
];

pub(crate) fn read(reading: &Reading, marks: &Marks) -> Vec<(Metric, u64)> {
    METERS.into_iter().filter_map(|(metric, meter)| Some((metric, meter(reading, marks)?))).collect()
}
