//! One job a process. The answer is one line of JSON.

use std::{env, fs, path::Path, process::ExitCode};

use anyhow::{Context, Result, bail, ensure};
use ffi_bench::{experiments, hosts};

const USAGE: &str = "usage: ffi-bench compile GUEST.wasm OUT.cwasm
       ffi-bench routes GUEST.cwasm GUEST.so
       ffi-bench measure GUEST.cwasm GUEST.so JOB";

fn main() -> ExitCode {
    match run(&env::args_os().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[std::ffi::OsString]) -> Result<()> {
    match arguments {
        [verb, module, output] if verb == "compile" => {
            Ok(fs::write(output, hosts::Wasmtime::precompile(&fs::read(module)?)?)?)
        }
        [verb, precompiled, library] if verb == "routes" => {
            // SAFETY: both files are our own builds of the guest, from the user's cache.
            let hosts = unsafe { hosts::load(Path::new(precompiled), Path::new(library)) }?;
            println!("{}", serde_json::to_string(&hosts::routes(&hosts))?);
            Ok(())
        }
        [verb, precompiled, library, job] if verb == "measure" => {
            let job = serde_json::from_slice(job.as_encoded_bytes()).context("JOB is not a job in JSON")?;
            pin_to_last_core()?;
            // SAFETY: both files are our own builds of the guest, from the user's cache.
            let hosts = unsafe { hosts::load(Path::new(precompiled), Path::new(library)) }?;
            println!("{}", serde_json::to_string(&experiments::run(&job, &hosts)?)?);
            Ok(())
        }
        _ => bail!(USAGE),
    }
}

/// The last core is the quietest choice, because the first one handles most interrupts.
fn pin_to_last_core() -> Result<()> {
    let core = core_affinity::get_core_ids().and_then(|cores| cores.last().copied());
    ensure!(core.is_some_and(core_affinity::set_for_current), "cannot pin this process to one core");
    Ok(())
}
