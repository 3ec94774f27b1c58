//! `ffi`: measure the host-guest boundary, store the run, and print its report.

use analysis::ffi::Report;
use anyhow::Result;
use ffi_driver::{Artifacts, GuestKind, Plan};
use run_format::files::Log;
use toolbox::Cache;

use super::report::{page, print_ffi};
use crate::{cli, output::Verdict};

pub(crate) fn run(args: &cli::Ffi) -> Result<Verdict> {
    if let Some(folder) = &args.out {
        Log::check_vacant(folder, false)?;
    }
    harness::interrupt::end_children_on_signal()?;
    let cache = Cache::from_env()?;
    let artifacts = Artifacts::build(GuestKind::Sound, &cache)?;
    let folder = args.out.clone().map_or_else(run_format::new_folder, Ok)?;
    let run = ffi_driver::measure_into(&Plan::new(args.quick, args.processes), &artifacts, &folder)?;
    let report = Report::of_run(&run);
    let verdict = print_ffi(&report, args.format)?;
    page::write_into_run(page::of_ffi(&report, &run), &folder, false);
    Ok(verdict)
}
