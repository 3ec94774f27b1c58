//! `dist`: pack the optimised program into an archive to install from.

mod notices;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use clap_complete::Shell;
use flate2::{Compression, write::GzEncoder};
use walkdir::WalkDir;

use super::completions;
use crate::{
    cli,
    output::{self, Verdict},
};

/// The profile of `cargo xtask`, which is also the name of its folder under `target`.
const UNOPTIMISED_PROFILE: &str = "xtask";
const FROM_THE_CHECKOUT: [&str; 6] =
    ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "examples", "results"];
const COMPLETIONS: [(Shell, &str); 3] =
    [(Shell::Bash, "wasmgap.bash"), (Shell::Fish, "wasmgap.fish"), (Shell::Zsh, "_wasmgap")];

pub(crate) fn run(args: &cli::Dist) -> Result<Verdict> {
    // Cargo sets this for a program that it runs.
    let checkout = env::var_os("CARGO_MANIFEST_DIR")
        .and_then(|xtask| Some(Path::new(&xtask).parent()?.to_owned()))
        .filter(|checkout| checkout.join("wasm2c-host").is_dir())
        .context("`dist` needs wasmgap's own checkout; run `cargo xtask dist` there")?;
    if env::current_exe()?.parent().is_some_and(|folder| folder.ends_with(UNOPTIMISED_PROFILE)) {
        return run_optimised(&checkout);
    }
    let name = format!("wasmgap-{}-{}-linux", env!("CARGO_PKG_VERSION"), env::consts::ARCH);
    let archive = pack(&checkout, Path::new(&name))?;

    let folder = args.out.clone().unwrap_or_else(|| checkout.join("target/dist"));
    fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}; give --out another folder", folder.display()))?;
    let checksum = format!("{}  {name}.tar.gz\n", toolbox::sha256(&archive));
    for (ending, contents) in [("tar.gz", &archive[..]), ("tar.gz.sha256", checksum.as_bytes())] {
        let path = folder.join(format!("{name}.{ending}"));
        output::write_file(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        output::print(&format!("{}\n", path.display()))?;
    }
    Ok(Verdict::Done)
}

/// Has Cargo build the optimised program, and gives that the same arguments.
fn run_optimised(checkout: &Path) -> Result<Verdict> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["run", "--release", "--locked", "--manifest-path"]).arg(checkout.join("xtask/Cargo.toml"));
    let status = cargo.arg("--").args(env::args_os().skip(1)).status().context("cannot start cargo")?;
    Ok(if status.success() { Verdict::Done } else { Verdict::BadInput })
}

/// With no owners and no times, so the same files give the same archive.
fn pack(checkout: &Path, top: &Path) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    archive.mode(tar::HeaderMode::Deterministic);
    archive.append_path_with_name(env::current_exe()?, top.join("wasmgap"))?;
    for start in FROM_THE_CHECKOUT {
        for file in WalkDir::new(checkout.join(start)).sort_by_file_name() {
            let path: PathBuf = file?.into_path();
            archive.append_path_with_name(&path, top.join(path.strip_prefix(checkout)?))?;
        }
    }
    let scripts =
        COMPLETIONS.map(|(shell, file)| (format!("completions/{file}"), completions::script(shell)));
    for (file, text) in scripts.into_iter().chain([("NOTICES".to_owned(), notices::text(checkout)?)]) {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        header.set_mtime(tar::DETERMINISTIC_TIMESTAMP);
        archive.append_data(&mut header, top.join(file), text.as_bytes())?;
    }
    Ok(archive.into_inner()?.finish()?)
}
