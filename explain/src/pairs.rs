//! Which row each row is explained against.

use run_format::{
    Manifest, Role,
    profile::{Profile, Profiles},
};

impl crate::Inputs<'_> {
    pub(crate) fn profile(&self, row: usize, case: usize) -> Option<&Profile> {
        self.profiles.profiles.iter().find(|profile| (profile.row, profile.case) == (row, case))
    }

    /// Each row that was asked for, with its reference: native, or else the first build, or else the fastest host.
    pub(crate) fn pairs(&self) -> Vec<(usize, usize)> {
        let (Manifest { rows, .. }, Profiles { asked_rows, .. }) = (self.manifest, self.profiles);
        let reference_of = |row: usize| {
            let own = &rows[row];
            let first = |is_so: &dyn Fn(&run_format::Row) -> bool| rows[..*asked_rows].iter().position(is_so);
            if self.manifest.has_native() {
                let is_of_same_build = |other: &run_format::Row| {
                    other.is_native() && other.role != Role::Portable && other.build == own.build
                };
                first(&is_of_same_build).or(Some(self.manifest.reference_row()))
            } else if self.manifest.request.workload.builds().len() > 1
                || self.manifest.request.wasm_opt.is_some()
            {
                first(&|other| (&other.host, &other.version) == (&own.host, &own.version))
            } else {
                self.fastest()
            }
        };
        let pairs = (0..*asked_rows).map(|row| (row, reference_of(row).unwrap_or(row)));
        pairs.filter(|&(row, reference)| row != reference || rows[row].unavailable.is_some()).collect()
    }

    /// Among the rows that name their code. It goes by the sampled runs, which a first look has too.
    fn fastest(&self) -> Option<usize> {
        let mean_log = |row: usize| {
            let own = self
                .profiles
                .profiles
                .iter()
                .filter(|profile| profile.row == row && crate::names_its_code(profile));
            let logs =
                Vec::from_iter(own.flat_map(|profile| &profile.runs).map(|run| run.iteration_ns().ln()));
            (!logs.is_empty()).then(|| (row, logs.iter().sum::<f64>() / logs.len() as f64))
        };
        (0..self.profiles.asked_rows)
            .filter_map(mean_log)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(row, _)| row)
    }
}
