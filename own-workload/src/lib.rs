//! The user's own programs as a workload. Each case is one whole program, one of a Cargo package's benchmarks, or a
//! call of a library's exports.

mod benchmarks;
mod builders;
mod builds;
mod compat;
mod compiled;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod git;
mod library;
mod run_spec;
mod timed;

use std::path::Path;

use anyhow::{Context, Result};
#[allow(deprecated)]
pub use compat::open;
use harness::workload::{BuildRequest, Case, Kind, Workload};
use run_format::{ProgramSpec, Programs, Recipe};
use toolbox::Cache;

use builders::Buildable;

/// Reads and checks what the user named. Nothing is compiled yet.
#[doc(hidden)]
pub fn workload(programs: &Programs) -> Result<Workload<'static>> {
    if let [ProgramSpec { recipe: Recipe::Library { module, calls }, .. }] = &programs.programs[..] {
        return library::workload(programs, module, calls);
    }
    if let Some(spec) = benchmarks::among(programs)? {
        return benchmarks::workload(spec, programs);
    }
    let folder = Path::new(&programs.working_folder);
    let (mut cases, mut notes, mut inputs) = (Vec::new(), Vec::new(), String::new());
    // By build, then by case.
    let mut buildables = Vec::from_iter((0..programs.builds.len().max(1)).map(|_| Vec::new()));
    for spec in &programs.programs {
        let found = builds::open(spec, &programs.builds, folder, &mut notes)?;
        // Every build gets the same inputs, or their times would not be comparable.
        for buildable in builds::home(&programs.builds, &found) {
            let run = run_spec::of(spec, buildable, folder)?;
            cases.push(Case { name: buildable.name.clone(), run, ..Case::default() });
        }
        for (all, found) in buildables.iter_mut().zip(found) {
            inputs += &identity(spec, &found, cases.last().and_then(|case| case.run.stdin.as_deref()))?;
            all.extend(found);
        }
    }
    let name = match &cases[..] {
        [only] => only.name.clone(),
        _ => format!("{} {}", cases.len(), if programs.programs.len() == 1 { "modules" } else { "programs" }),
    };
    notes.dedup();
    notes.insert(0, what_is_checked(&cases, programs.limits.verify));
    notes.extend(unchecked_stderr(&cases).filter(|_| programs.limits.verify));
    if programs.limits.verify && cases.iter().any(|case| !case.run.folders.is_empty()) {
        notes.push(
            "The files that a run changed were checked too, except where a row's note says otherwise."
                .to_owned(),
        );
    }
    notes.extend(builds::note(&programs.builds));
    let names: Vec<String> = cases.iter().map(|case| case.name.clone()).collect();
    let builds = programs.builds.clone();
    let build = move |request: &BuildRequest, cache: &Cache| {
        let all = names.iter().zip(&buildables[request.build]);
        let wanted = all.filter(|(name, _)| request.cases.contains(&name.as_str()));
        let built: Result<_> =
            wanted.map(|(_, buildable)| (buildable.build)(request.target, cache)).collect();
        match builds.get(request.build) {
            Some(build) => built.with_context(|| builds::title(build)),
            None => built,
        }
    };
    Ok(Workload {
        description: run_format::Workload {
            name,
            version: String::new(),
            source_sha256: toolbox::sha256(inputs.as_bytes()),
            notes,
        },
        cases,
        kind: Kind::Programs { working_folder: folder.to_owned(), limits: programs.limits },
        builder: Box::new(build),
    })
}

/// All that makes it the same program doing the same work. The harness adds the granted folders.
fn identity(spec: &ProgramSpec, found: &[Buildable], stdin: Option<&Path>) -> Result<String> {
    let hashes: Vec<&String> = found.iter().flat_map(|buildable| &buildable.hashes).collect();
    let settings: Vec<&String> = found.iter().flat_map(|buildable| &buildable.settings).collect();
    let stdin = stdin.map(toolbox::sha256_of_file).transpose()?;
    // Anyone could try short values against this hash, so the run stores a keyed seal of each instead.
    let variables = Vec::from_iter(spec.inputs.environment.iter().map(|(name, _)| name));
    let arguments =
        run_format::privacy::Private::values_in(std::slice::from_ref(spec)).hide(&spec.inputs).arguments;
    Ok(format!("{:?}", (hashes, stdin, arguments, variables, settings)))
}

fn unchecked_stderr(cases: &[Case]) -> Option<String> {
    let names = Vec::from_iter(cases.iter().filter(|case| !case.run.checks_stderr()).map(|case| &*case.name));
    (!names.is_empty()).then(|| {
        format!(
            "Standard error was not checked where only standard output has an expected file: {}.",
            names.join(", ")
        )
    })
}

/// It does not say which hosts were compared. The report does, as only the finished run shows which of them ran.
fn what_is_checked(cases: &[Case], verify: bool) -> String {
    let files = cases
        .iter()
        .flat_map(|case| [&case.run.expected_stdout, &case.run.expected_stderr])
        .flatten()
        .count();
    const CHECKED: &str = "A run is checked by its output, its exit status and the files that it writes";
    match (verify, files) {
        (false, _) => {
            "No output was checked (--no-verify), so a row may have computed something else.".to_owned()
        }
        (true, 0) => format!("{CHECKED}."),
        (true, _) => format!("{CHECKED}, and against the expected-output files ({files})."),
    }
}
