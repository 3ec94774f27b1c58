//! Calls of a library module's exports as a workload. Each build is one worker, which has every case.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};
use harness::workload::{BuildRequest, Case, Kind, Workload};
use run_format::{Calls, Origin, Programs};
use toolbox::Cache;
use wasm_artifacts::rewrite::driver::{Driver, Script};

use crate::{builds, timed};

/// A file becomes part of the module, which some hosts translate into C.
const MOST_FILE_BYTES: u64 = 16 << 20;

pub(crate) fn workload(programs: &Programs, typed: &str, calls: &Calls) -> Result<Workload<'static>> {
    let folder = Path::new(&programs.working_folder);
    let mut hashes = Vec::new();
    let driver = Arc::new(driver(calls, folder, &mut hashes)?);
    let names = Vec::from_iter(driver.cases.iter().map(|case| case.name.clone()));
    for (index, name) in names.iter().enumerate() {
        ensure!(
            !names[..index].contains(name),
            "two cases are named {name:?}; label one, as in 'other: f()'"
        );
    }

    let of_builds = programs.builds.iter().filter_map(|build| match &build.origin {
        Origin::Module { path } => Some(path.as_str()),
        Origin::Revision { .. } | Origin::WorkingTree => None,
    });
    let paths = if programs.builds.is_empty() { vec![typed] } else { of_builds.collect() };
    let (mut modules, mut notes) = (Vec::new(), vec![method(programs.limits.verify)]);
    for path in paths {
        ensure!(folder.join(path).is_file(), "there is no file {path:?}; --invoke takes one .wasm file");
        let module = fs::read(folder.join(path)).with_context(|| format!("cannot read {path}"))?;
        let driven = driver.add_to(&module).with_context(|| format!("cannot bench {path}"))?;
        notes.extend(Vec::from_iter(driven.notes.into_iter().filter(|note| !notes.contains(note))));
        hashes.push(toolbox::sha256(&module));
        modules.push(module);
    }
    notes.extend(builds::note(&programs.builds));

    let name = Path::new(typed).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let source_sha256 = toolbox::sha256(format!("{hashes:?} {}", serde_json::to_string(calls)?).as_bytes());
    let description =
        run_format::Workload { name: name.clone(), version: String::new(), source_sha256, notes };
    let build = move |request: &BuildRequest, cache: &Cache| {
        let driver = Arc::clone(&driver);
        let add_driver = Arc::new(move |module: &[u8]| Ok(driver.add_to(module)?.module));
        Ok(vec![timed::with_rewrite(
            &name,
            &modules[request.build],
            "driver",
            add_driver,
            request.target,
            cache,
        )?])
    };
    Ok(Workload {
        description,
        cases: names.iter().map(|name| Case { name: name.clone(), ..Case::default() }).collect(),
        kind: Kind::Library { cases: names, verify: programs.limits.verify },
        builder: Box::new(build),
    })
}

/// The hash of each file that the calls name is added to `hashes`.
fn driver(calls: &Calls, folder: &Path, hashes: &mut Vec<String>) -> Result<Driver> {
    let mut read = |typed: &str| {
        let file = folder.join(typed);
        ensure!(file.is_file(), "there is no file {typed:?}; write @PATH, or @\"PATH\" if it holds , ) or ;");
        ensure!(
            fs::metadata(&file)?.len() <= MOST_FILE_BYTES,
            "{typed} is larger than 16 MiB; use a part of it"
        );
        let bytes = fs::read(file).with_context(|| format!("cannot read {typed}"))?;
        hashes.push(toolbox::sha256(&bytes));
        Ok(bytes)
    };
    let mut parse = |flag: &str, texts: &[String]| -> Result<Vec<Script>> {
        let scripts = texts.iter().map(|text| (text, Script::parse(text, &mut read)));
        scripts.map(|(text, script)| script.with_context(|| format!("in {flag} {text:?}"))).collect()
    };
    Ok(Driver {
        setup: parse("--setup", &calls.setup)?,
        cases: parse("--invoke", &calls.invoke)?,
        allocator: calls.allocator.clone(),
        imports: calls.imports.clone(),
    })
}

fn method(verify: bool) -> String {
    let checked = match verify {
        true => "",
        false => " No result was checked (--no-verify), so a row may have computed something else.",
    };
    format!(
        "A time is that of one --invoke, without start-up or --setup. It includes one indirect call in the driver's \
         loop, which takes a few nanoseconds.{checked}"
    )
}
