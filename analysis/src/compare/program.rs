//! Whether two runs measured the same program.

use std::collections::BTreeSet;

use run_format::{Manifest, Protocol, Row};

/// Whether the runs' slowdowns are over the same thing, so that no change can hide behind the reference.
pub(super) fn share_a_reference(a: &Manifest, b: &Manifest) -> bool {
    // Against the fastest row, that row's own change would not show.
    a.has_native() && b.has_native() && a.reference == b.reference && !has_changed(a, b)
}

/// Goes by what was built as well as by the named sources, which leave out headers, libraries and compilers.
pub(super) fn has_changed(a: &Manifest, b: &Manifest) -> bool {
    let [native_a, native_b] = [a, b].map(|run| &run.rows[run.reference_row()].module_sha256);
    let other_source = a.has_other_input_than(b);
    let differs = other_source || modules_differ(a, b);
    if a.protocol == Protocol::WholeProcess || !a.request.workload.programs().is_empty() {
        // Native programs differ between CPUs as a matter of course.
        differs || (native_a != native_b && a.machine.cpu == b.machine.cpu)
    } else if (a.request.quick || b.request.quick) && !names_of_cases(a).eq(names_of_cases(b)) {
        // A quick run's worker holds only its own cases, so its bytes differ even where its code is the same.
        let [tools_a, tools_b] = [a, b].map(|run| &run.rows[run.reference_row()].tools);
        other_source || tools_a != tools_b
    } else {
        // A built-in workload reads no input and loads no library, so the same native program does the same work.
        differs && (native_a != native_b || native_a.is_empty())
    }
}

fn names_of_cases(run: &Manifest) -> impl Iterator<Item = &String> {
    run.cases.iter().map(|case| &case.name)
}

/// Whether some variant that both runs have is another module in each.
fn modules_differ(a: &Manifest, b: &Manifest) -> bool {
    fn hashes<'a>(run: &'a Manifest, like: &Row) -> BTreeSet<&'a str> {
        let rows = run.rows.iter().filter(|row| row.variant == like.variant && row.build == like.build);
        rows.map(|row| row.module_sha256.as_str()).filter(|hash| !hash.is_empty()).collect()
    }
    a.rows.iter().filter(|row| !row.is_native()).any(|row| {
        let [in_a, in_b] = [a, b].map(|run| hashes(run, row));
        !in_a.is_empty() && !in_b.is_empty() && in_a.is_disjoint(&in_b)
    })
}
