//! The cases that an explanation lacks. Its slowdown is over the others, so each needs a warning.

use std::collections::BTreeSet;

use crate::has_untimed_work;

impl crate::Inputs<'_> {
    pub(crate) fn omissions(&self) -> Vec<String> {
        let Some(figures) = &self.figures else { return Vec::new() };
        let untimed = self.profiles.profiles.iter().filter(|profile| has_untimed_work(profile));
        let untimed = BTreeSet::from_iter(untimed.map(|profile| profile.case));
        let (mut warnings, mut remaining) = (Vec::new(), Vec::new());
        for (index, case) in
            self.manifest.cases.iter().enumerate().filter(|(_, case)| case.excluded.is_none())
        {
            let reason = figures.left_out(index).or_else(|| {
                let reason = "much of its work is set-up that is not timed; move that out of its loop";
                untimed.contains(&index).then(|| reason.to_owned())
            });
            match reason {
                Some(reason) => warnings.push(format!("{} is left out: {reason}", case.name)),
                None => remaining.push(index),
            }
        }
        let of_rows = self.pairs().into_iter();
        warnings.extend(of_rows.flat_map(|(row, reference)| self.unprofiled(row, reference, &remaining)));
        warnings
    }

    /// Warns of each of `cases` that both rows were timed on, but that lacks a profile.
    fn unprofiled(&self, row: usize, reference: usize, cases: &[usize]) -> Vec<String> {
        let timed = cases.iter().filter(|&&case| self.ratio(row, reference, &[case]).is_some());
        let (kept, lacking): (Vec<usize>, Vec<usize>) =
            timed.partition(|&&case| self.breakdown(row, reference, case).is_some());
        // A row with no profile at all has a status and a reason that say so.
        if kept.is_empty() {
            return Vec::new();
        }
        let warning = |case: usize| {
            let reason = match self.profile(row, case).and(self.profile(reference, case)) {
                Some(_) => {
                    "too much of its time is in code that has no name; give it more work, or use wasmtime or a wasm2c host"
                }
                None => "a run of it failed while it was sampled; try it alone with --cases",
            };
            format!(
                "{} is left out on {}: {reason}",
                self.manifest.cases[case].name, self.manifest.rows[row].id
            )
        };
        lacking.into_iter().map(warning).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use run_format::{Run, profile::Profiles};

    use crate::Explanation;

    #[test]
    fn a_timed_case_without_a_usable_profile_is_named() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../results/explain");
        let run = Run::open(&folder).unwrap();
        let mut profiles = Profiles::read(&folder, &run.manifest).unwrap().unwrap();
        let omissions = |profiles: &Profiles| {
            let warnings = Explanation::of(&run, profiles).warnings;
            Vec::from_iter(warnings.into_iter().filter(|warning| warning.contains("left out")))
        };
        assert_eq!(omissions(&profiles), [""; 0]);

        profiles.profiles.retain(|profile| (profile.row, profile.case) != (1, 0) && profile.row != 3);
        profiles.profiles.iter_mut().find(|profile| (profile.row, profile.case) == (2, 1)).unwrap().module =
            None;
        let start = |row: usize, case: usize, reason: &str| {
            format!(
                "{} is left out on {}: {reason}",
                run.manifest.cases[case].name, run.manifest.rows[row].id
            )
        };
        let [failed, nameless] = omissions(&profiles).try_into().unwrap();
        assert!(failed.starts_with(&start(1, 0, "a run of it failed")), "{failed}");
        assert!(nameless.starts_with(&start(2, 1, "too much of its time")), "{nameless}");
    }
}
