//! The request of an interrupted run, with what the run does not store put back.

use std::{env, path::Path};

use anyhow::{Result, bail, ensure};
use run_format::{
    ProgramSpec, Record, Request, Run, Writer,
    privacy::{Private, seal},
};
use toolbox::progress;

pub(super) enum Resumed {
    Request(Box<Request>),
    /// The values were not given, and are not needed, as nothing is left to measure.
    Finished(Box<Run>),
}

/// `given` are the variables of `--env`.
pub(super) fn open(folder: &Path, given: &[(String, String)]) -> Result<Resumed> {
    let stored = Writer::resumable(folder)?.request;
    let mut request = Private::of(&stored).reveal(&stored);
    let (run_name, config) = (folder.display(), request.config.clone());
    for (name, _) in given {
        let mut variables = stored.workload.programs().iter().flat_map(|spec| &spec.inputs.environment);
        ensure!(
            variables.any(|(known, _)| known == name),
            "cannot resume {run_name}: it began without the variable {name}; leave out that --env, or start a new run"
        );
    }
    let (mut missing, mut unconfirmed) = (Vec::new(), Vec::new());
    for spec in request.workload.programs_mut() {
        let in_file = variables_in_file(spec, config.as_deref());
        for (name, stored) in spec.inputs.environment.iter_mut().filter(|(_, stored)| seal::is_sealed(stored))
        {
            let named =
                in_file.iter().chain(given).rfind(|(known, _)| known == name).map(|(_, value)| value.clone());
            // The caller's own variable may have nothing to do with the run, so it counts only if it is known to fit.
            let callers = env::var(&*name).ok().filter(|value| seal::fits(stored, name, value) == Some(true));
            let Some(value) = named.or(callers) else {
                missing.push(format!("--env {name}=VALUE"));
                continue;
            };
            match seal::fits(stored, name, &value) {
                Some(true) => {}
                Some(false) => bail!(
                    "cannot resume {run_name}: {name} has another value than when it began, so old and new samples \
                     would not be comparable; give the same value, or start a new run"
                ),
                None => unconfirmed.push(name.clone()),
            }
            *stored = value;
        }
    }
    if !missing.is_empty() {
        let run = Run::open(folder)?;
        ensure!(
            run.records.iter().any(|record| matches!(record, Record::End { .. })),
            "cannot resume {run_name}: a run does not store the values of its variables; give the same ones again with {}",
            missing.join(" ")
        );
        return Ok(Resumed::Finished(Box::new(run)));
    }
    if !unconfirmed.is_empty() {
        progress::log(&format!(
            "warning: {run_name} began with another cache, so nothing shows that {} had the same value then",
            analysis::document::printable(&unconfirmed.join(", "))
        ));
    }
    Ok(Resumed::Request(Box::new(Private::of(&request).reveal(&request))))
}

/// Empty if the file no longer has the program. The flags can still give them.
fn variables_in_file(spec: &ProgramSpec, config: Option<&str>) -> Vec<(String, String)> {
    let (Some(name), Some(file)) = (&spec.name, config) else { return Vec::new() };
    if spec.inputs.environment.is_empty() {
        return Vec::new();
    }
    let found = own_workload::config::programs(Path::new(file), std::slice::from_ref(name));
    found.into_iter().flatten().flat_map(|spec| spec.inputs.environment).collect()
}
