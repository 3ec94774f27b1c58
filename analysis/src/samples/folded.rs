//! Recognising a benchmark whose work a compiler removed, so that one side times an empty loop.

use run_format::Row;

use super::Samples;
use crate::formatting;

/// An empty loop takes a cycle or two. Native code that does real work can come close to that, so the limit is tight.
const EMPTY_LOOP_NS: f64 = 1.0;
/// A module has no instruction that native code lacks, so against native a few leftover stores prove as much.
const NEARLY_EMPTY_LOOP_NS: f64 = 5.0;
/// The other side must take this many times as long, or it may be doing next to nothing too.
const CONTRAST: f64 = 20.0;

impl Samples<'_> {
    pub(super) fn leave_out_folded(&mut self) {
        if !self.manifest.request.workload.programs().iter().any(|spec| spec.recipe.is_benchmarks()) {
            return;
        }
        for case in 0..self.cases.len() {
            if let Some(reason) = self.folding(case) {
                self.leave_out(case, reason);
            }
        }
    }

    fn folding(&self, case: usize) -> Option<String> {
        let mut times: Vec<(&Row, f64)> = Vec::new();
        for (index, row) in self.manifest.rows.iter().enumerate() {
            // An interpreter takes long even over an empty loop.
            if !row.is_control() && !row.is_interpreter() {
                times.extend(self.time_even_if_left_out(index, case).map(|time| (row, time.value())));
            }
        }
        for &(fast, fast_ns) in &times {
            for &(slow, slow_ns) in &times {
                let is_module_against_native = !fast.is_native() && slow.is_native();
                let limit_ns = if is_module_against_native { NEARLY_EMPTY_LOOP_NS } else { EMPTY_LOOP_NS };
                if fast_ns < limit_ns && slow_ns > CONTRAST * fast_ns.max(EMPTY_LOOP_NS) {
                    return Some(format!(
                        "the compiler removed its work for {}, where it takes {} against {} on {}; return its \
                         result from the closure, and pass its inputs through `black_box`",
                        fast.id,
                        formatting::time(fast_ns),
                        formatting::time(slow_ns),
                        slow.id
                    ));
                }
            }
        }
        None
    }
}
