//! A request in the shape of format 1, which is also the shape in which a report's JSON gives it.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    CompilerFlags, Inputs, Limits, ProgramSpec, Programs, Protocol, Recipe, Request, SodiumSuite,
    WorkloadSpec,
};

#[derive(Serialize, Deserialize)]
struct OldPrograms {
    working_folder: String,
    modules: Vec<String>,
    natives: Vec<String>,
    sources: Vec<String>,
    compiler_flags: Vec<String>,
    #[serde(flatten)]
    inputs: Inputs,
    #[serde(flatten)]
    limits: Limits,
}

pub fn upgrade_request(mut request: Value, protocol: Protocol) -> Result<Request> {
    let fields = request.as_object_mut().context("the request is not an object")?;
    let mut take = |name: &str| fields.remove(name).unwrap_or_default();
    let (programs, passes, raise_wide) = (take("programs"), take("processes"), take("raise_wide") == true);
    let suite = match protocol {
        Protocol::Article => SodiumSuite::Article,
        _ if take("primitives") == true => SodiumSuite::Primitives,
        _ => SodiumSuite::Tests,
    };
    let workload = match programs {
        Value::Null => WorkloadSpec::Libsodium { suite, source: serde_json::from_value(take("sodium_src"))? },
        programs => WorkloadSpec::Programs(upgrade_programs(programs)?),
    };
    let added = [("workload", json!(workload)), ("passes", passes), ("raise_wide", json!(raise_wide))];
    fields.extend(added.map(|(name, value)| (name.to_owned(), value)));
    Ok(serde_json::from_value(request)?)
}

pub fn upgrade_programs(programs: Value) -> Result<Programs> {
    let OldPrograms { working_folder, modules, natives, sources, compiler_flags, inputs, limits } =
        serde_json::from_value(programs)?;
    let recipe = match sources.is_empty() {
        true => Recipe::Prebuilt { modules, natives },
        false => {
            Recipe::Zig { sources, flags: CompilerFlags { all: compiler_flags, ..CompilerFlags::default() } }
        }
    };
    let program = ProgramSpec {
        name: None,
        recipe,
        inputs,
        expected_stdout: None,
        expected_stderr: None,
        exit_status: 0,
    };
    Ok(Programs {
        working_folder,
        programs: vec![program],
        limits,
        builds: Vec::new(),
        fail_if_slower: None,
        allow_removed: false,
    })
}

/// The request's own fields, and beside them those of format 1. `programs` has room for the first program only.
pub fn downgrade_request(request: &Request) -> Value {
    let (mut suite, mut source, mut programs) = (None, None, None);
    match &request.workload {
        WorkloadSpec::Libsodium { suite: chosen, source: tree } => {
            (suite, source) = (Some(*chosen), tree.clone())
        }
        WorkloadSpec::Programs(all) => {
            programs = all.programs.first().map(|first| downgrade_program(first, all))
        }
        WorkloadSpec::Apps | WorkloadSpec::Boundary { .. } => {}
    }
    let mut fields = json!(request);
    fields["processes"] = json!(request.passes);
    fields["primitives"] = json!(suite == Some(SodiumSuite::Primitives));
    fields["sodium_src"] = json!(source);
    fields["programs"] = json!(programs);
    fields
}

fn downgrade_program(program: &ProgramSpec, all: &Programs) -> OldPrograms {
    let (modules, natives, sources, flags) = match program.recipe.clone() {
        Recipe::Prebuilt { modules, natives } => (modules, natives, Vec::new(), CompilerFlags::default()),
        Recipe::Library { module, .. } => (vec![module], Vec::new(), Vec::new(), CompilerFlags::default()),
        Recipe::Go { path, flags } => (Vec::new(), Vec::new(), vec![path], flags),
        Recipe::Zig { sources, flags } => (Vec::new(), Vec::new(), sources, flags),
        Recipe::Cargo(recipe) => (Vec::new(), Vec::new(), vec![recipe.path], Default::default()),
        Recipe::Command { folder, flags, .. } => (Vec::new(), Vec::new(), vec![folder], flags),
    };
    let (working_folder, inputs) = (all.working_folder.clone(), program.inputs.clone());
    OldPrograms {
        working_folder,
        modules,
        natives,
        sources,
        compiler_flags: flags.all,
        inputs,
        limits: all.limits,
    }
}
