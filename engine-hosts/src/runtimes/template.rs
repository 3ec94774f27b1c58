//! Any other WASI runtime, by the user's own commands.

use std::ffi::{OsStr, OsString};

use anyhow::{Result, ensure};
use harness::{Invocation, Launch, Refusal};
use wasm_artifacts::Feature;

use crate::runtime::{Job, Runtime};

const ENV: &str = "{env}";
const HOST_DIR: &str = "{host_dir}";

/// Each command is its program followed by its arguments.
pub(crate) struct Template {
    pub(crate) compile: Vec<String>,
    pub(crate) run: Vec<String>,
}

impl Runtime for Template {
    fn name(&self) -> &'static str {
        "template"
    }

    fn switches(&self, _: Feature) -> &'static [&'static str] {
        &[]
    }

    fn compile(&self, job: &Job) -> Result<Option<Launch>> {
        Ok((!self.compile.is_empty()).then(|| filled(job.compiler(), &self.compile, job)))
    }

    fn run(&self, job: &Job) -> Result<Launch> {
        let Invocation { arguments, environment, grants, .. } = job.invocation;
        for (name, is_needed) in [(ENV, !environment.is_empty()), (HOST_DIR, !grants.is_empty())] {
            let reason =
                || format!("its `run` command in wasmgap.toml needs a word with {name} for this program");
            ensure!(
                !is_needed || self.run.iter().any(|argument| argument.contains(name)),
                Refusal::Unsupported(reason())
            );
        }
        Ok(filled(job.runner(), &self.run, job).args(arguments))
    }
}

/// Adds the command's arguments with their placeholders filled in. No shell is involved, so a path stays one argument
/// whatever it holds. An argument with `{env}` or `{host_dir}` is repeated for each variable or granted folder.
fn filled(mut launch: Launch, arguments: &[String], job: &Job) -> Launch {
    let compiled = job.folder.join("module");
    let variables: Vec<String> = job.invocation.variables().collect();
    for argument in arguments.iter().skip(1) {
        let repeats: Vec<Vec<(&str, &OsStr)>> = if argument.contains(ENV) {
            variables.iter().map(|variable| vec![(ENV, variable.as_ref())]).collect()
        } else if argument.contains(HOST_DIR) {
            let grants = job.invocation.grants.iter();
            grants
                .map(|grant| vec![(HOST_DIR, grant.host.as_ref()), ("{guest_dir}", grant.guest.as_ref())])
                .collect()
        } else {
            vec![vec![("{module}", job.module.as_ref()), ("{compiled}", compiled.as_ref())]]
        };
        launch = launch.args(repeats.iter().map(|places| fill(argument, places)));
    }
    launch
}

fn fill(argument: &str, places: &[(&str, &OsStr)]) -> OsString {
    let mut filled = OsString::new();
    let mut rest = argument;
    while let Some((at, (name, value))) =
        places.iter().filter_map(|place| Some((rest.find(place.0)?, place))).min()
    {
        filled.push(&rest[..at]);
        filled.push(value);
        rest = &rest[at + name.len()..];
    }
    filled.push(rest);
    filled
}
