//! The user's own programs as a workload. Each case is one whole program.

mod builders;
mod compat;
mod compiled;
#[doc(hidden)]
pub mod config;
mod run_spec;
mod timed;

use std::path::Path;

use anyhow::Result;
#[allow(deprecated)]
pub use compat::open;
use harness::workload::{BuildRequest, Case, Kind, Workload};
use run_format::{ProgramSpec, Programs};
use toolbox::Cache;

use builders::Buildable;

/// Reads and checks what the user named. Nothing is installed or compiled yet.
#[doc(hidden)]
pub fn workload(programs: &Programs) -> Result<Workload<'static>> {
    let folder = Path::new(&programs.working_folder);
    let (mut cases, mut buildables, mut notes, mut inputs) =
        (Vec::new(), Vec::new(), Vec::new(), String::new());
    for spec in &programs.programs {
        let found = builders::open(spec, folder, &mut notes)?;
        for buildable in &found {
            let run = run_spec::of(spec, buildable, folder)?;
            cases.push(Case { name: buildable.name.clone(), run, ..Case::default() });
        }
        inputs += &identity(spec, &found, cases.last().and_then(|case| case.run.stdin.as_deref()))?;
        buildables.extend(found);
    }
    let name = match &cases[..] {
        [only] => only.name.clone(),
        _ => format!("{} {}", cases.len(), if programs.programs.len() == 1 { "modules" } else { "programs" }),
    };
    notes.insert(0, what_is_checked(&cases, programs.limits.verify));
    let build = move |request: &BuildRequest, cache: &Cache| {
        let wanted = buildables.iter().filter(|buildable| request.cases.contains(&buildable.name.as_str()));
        wanted.map(|buildable| (buildable.build)(request.target, cache)).collect()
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
    Ok(format!("{:?}", (hashes, stdin, &spec.inputs.arguments, &spec.inputs.environment, settings)))
}

fn what_is_checked(cases: &[Case], verify: bool) -> String {
    let files = cases
        .iter()
        .flat_map(|case| [&case.run.expected_stdout, &case.run.expected_stderr])
        .flatten()
        .count();
    match (verify, files) {
        (false, _) => {
            "No output was checked (--no-verify), so a row may have computed something else.".to_owned()
        }
        (true, 0) => "Every run's output and exit status were checked across hosts.".to_owned(),
        (true, _) => format!(
            "Every run's output and exit status were checked across hosts, and against the expected-output files ({files})."
        ),
    }
}
