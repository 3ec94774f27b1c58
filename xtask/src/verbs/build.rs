//! `build`: write out the workload's modules and native programs.

use std::{fs, path::PathBuf};

use analysis::document::Table;
use anyhow::{Context, Result};
use harness::Target;
use libsodium_sys_bench::{Libsodium, Suite};
use serde::Serialize;
use toolbox::Cache;

use crate::{
    cli,
    destination::{self, Kind},
    output::{self, Verdict},
};

#[derive(Serialize)]
struct Written {
    target: &'static str,
    path: PathBuf,
    bytes: u64,
    sha256: String,
}

pub(crate) fn run(args: &cli::Build) -> Result<Verdict> {
    let mut targets = vec![Target::Native, Target::NativePortable];
    targets.extend(cli::variants(&args.variants)?.into_iter().map(Target::Wasm));
    let unwritable = || format!("cannot write to {}; choose another folder with --out", args.out.display());
    fs::create_dir_all(&args.out).with_context(unwritable)?;

    harness::interrupt::end_children_on_signal()?;
    let cache = Cache::from_env()?;
    let workload = Libsodium::open(Suite::Tests, args.sodium_src.as_deref(), &cache)?;
    let mut files = Vec::new();
    let mut table = Table::new(["file", "bytes", "sha256"]);
    for program in harness::in_parallel(&targets, |&target| workload.worker(target, &cache)) {
        let program = program?;
        let is_module = program.target.variant().is_some();
        let (kind, extension) = if is_module { (Kind::Module, ".wasm") } else { (Kind::Executable, "") };
        let path = args.out.join(format!("{}{extension}", program.target.name()));
        destination::check(&path, "--out", kind, &[])?;
        let bytes = fs::copy(&program.path, &path).with_context(unwritable)?;
        table.row([path.display().to_string(), bytes.to_string(), program.sha256.clone()]);
        files.push(Written { target: program.target.name(), path, bytes, sha256: program.sha256 });
    }
    output::print_table(args.format, "files", &files, table)?;
    Ok(Verdict::Done)
}
