//! One program's C or C++ files, built with Zig for native and for each variant.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use harness::{Target, workload::Built};
use run_format::CompilerFlags;
use toolbox::{Cache, Zig, progress};

use super::Buildable;
use crate::compiled;

const CPP_EXTENSIONS: [&str; 4] = ["cc", "cpp", "cxx", "C"];

pub(super) fn open(
    name: Option<&str>,
    sources: &[String],
    flags: &CompilerFlags,
    folder: &Path,
) -> Result<Buildable> {
    let (mut hashes, mut is_cpp) = (Vec::new(), false);
    for typed in sources {
        let file = folder.join(typed);
        ensure!(
            file.is_file(),
            "there is no file {typed:?}; --source takes the C or C++ files of one program"
        );
        let extension = file.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        ensure!(
            extension == "c" || CPP_EXTENSIONS.contains(&extension),
            "{typed:?} is not a .c or .cpp file; give a module with --module, and a folder of headers with -I"
        );
        is_cpp |= extension != "c";
        hashes.push(toolbox::sha256_of_file(&file)?);
    }
    let first = folder.join(sources.first().context("a program needs at least one source file")?);
    let name = name
        .map_or_else(|| first.file_stem().unwrap_or_default().to_string_lossy().into_owned(), str::to_owned);
    let build = {
        let (name, sources, flags, folder) =
            (name.clone(), sources.to_vec(), flags.clone(), folder.to_owned());
        move |target, cache: &Cache| build(&name, &sources, &flags, is_cpp, &folder, target, cache)
    };
    Ok(Buildable {
        settings: compiled::settings(flags),
        ..Buildable::new(name, first, hashes, Box::new(build))
    })
}

/// Zig's own cache knows which headers a file read, so Zig is asked every time.
fn build(
    name: &str,
    sources: &[String],
    flags: &CompilerFlags,
    is_cpp: bool,
    folder: &Path,
    target: Target,
    cache: &Cache,
) -> Result<Built> {
    let (zig, driver) = (Zig::install(cache)?, if is_cpp { "c++" } else { "cc" });
    let flags = [compiled::target_flags(target, is_cpp), compiled::user_flags(flags, target)].concat();
    let name = format!("{name} ({})", target.name());
    let compile =
        || {
            let output = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
            // From the user's folder, so that __FILE__ does not depend on where that is.
            let mut command = zig.command(driver, folder);
            command.args(sources.iter().map(|typed| {
                if typed.starts_with(['-', '@']) { format!("./{typed}") } else { typed.clone() }
            }));
            command.args(&flags).arg("-o").arg(output.path().join("program"));
            toolbox::run(command)?;
            fs::read(output.path().join("program"))
                .context("it made no program; take -c, -E or -S out of --cflags")
        };
    let built = progress::step(&format!("compiling {name}"), compile)
        .with_context(|| format!("cannot compile {name}; -I, -D and --cflags pass flags to Zig"))?;
    compiled::program(&name, &built, target, format!("zig {driver} {}", flags.join(" ")), &zig, cache)
}
