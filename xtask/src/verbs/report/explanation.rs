//! Printing and exporting a run of `explain`.

use std::path::Path;

use anyhow::{Context, Result};
use explain::Explanation;
use run_format::{Run, profile::Profiles};

use crate::{
    cli::Format,
    destination::{self, Kind},
    output::{self, Verdict},
};

pub(crate) fn print(explanation: &Explanation, per_case: bool, format: Format) -> Result<Verdict> {
    output::print_result(format, explanation, || explanation.document(per_case), || explanation.csv())?;
    output::print_warnings(explanation.warnings());
    Ok(Verdict::no_if(!explanation.is_complete()))
}

pub(crate) fn export(run: &Run, profiles: &Profiles, file: &Path) -> Result<()> {
    destination::check(file, "--speedscope", Kind::Speedscope, &[])?;
    let json = explain::speedscope(&run.manifest, profiles).to_string();
    output::write_file(file, json.as_bytes()).with_context(|| format!("cannot write {}", file.display()))?;
    output::print_message(&format!("wrote {}, for speedscope", file.display()));
    Ok(())
}
