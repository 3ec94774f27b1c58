//! Criterion and libtest, changed so that a benchmark executable is a worker. `guest/` has the code that goes in.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use cargo_metadata::Metadata;
use toolbox::ProjectRust;
use walkdir::WalkDir;

const WORKER: &str = include_str!("../../../guest/worker.rs");
const CRITERION: &str = include_str!("../../../guest/criterion.rs");
const CLOCK_COST: &str = include_str!("../../../guest/clock_cost.rs");
const LIBTEST: &str = include_str!("../../../guest/libtest.rs");
pub(super) const LIBTEST_FILE: &str = "libwasmgap_test.rlib";
pub(super) const SOURCES: [&str; 4] = [WORKER, CRITERION, CLOCK_COST, LIBTEST];

/// Each is a file of Criterion's, a text in it, and what replaces that everywhere. They fit releases 0.3.4 to 0.8.
pub(super) const EDITS: [[&str; 3]; 7] = [
    [
        "benchmark_group.rs",
        "let mut func = Function::new(f);",
        "if true {
            if do_run { crate::wasmgap::benchmark(id.id(), &self.criterion.measurement, input, f); }
            return;
        }
        let mut func = Function::new(f);",
    ],
    ["bencher.rs", "pub fn iter<O, R>(", "fn replaced_iter<O, R>("],
    ["bencher.rs", ".iterated = true;", ".iterated = true; crate::wasmgap::start_loop();"],
    // The compiler may put off a routine's work until its results are used, which is after the clock has stopped. So
    // they get one name in every batched loop, and are used before that.
    ["bencher.rs", "outputs", "output"],
    ["bencher.rs", "routine(&mut input)", "routine(std::hint::black_box(&mut input))"],
    [
        "bencher.rs",
        "let end = self.measurement.end(start);",
        "let end = crate::wasmgap::end_batch(self.measurement, start, &output);",
    ],
    [
        "bencher.rs",
        "let end = b.measurement.end(start);",
        "let end = crate::wasmgap::end_batch(b.measurement, start, &output);",
    ],
];

/// The source folder of each release of Criterion that the project has.
pub(super) fn criterions(graph: &Metadata) -> BTreeMap<String, PathBuf> {
    let found = graph.packages.iter().filter(|package| package.name.as_str() == "criterion");
    found
        .map(|package| (package.version.to_string(), package.manifest_path.with_file_name("src").into()))
        .collect()
}

/// Writes nothing for a release that the edits do not fit, which is then compiled as it is.
pub(super) fn write_criterion(source: &Path, copy: &Path) -> Result<()> {
    let read = |file: &str| fs::read_to_string(source.join(file)).unwrap_or_default();
    if EDITS.iter().any(|[file, old, _]| !read(file).contains(old)) {
        return Ok(());
    }
    for entry in WalkDir::new(source) {
        let from = entry?.into_path();
        let to = copy.join(from.strip_prefix(source)?);
        if from.is_dir() { fs::create_dir_all(to)? } else { fs::write(to, fs::read(from)?)? }
    }
    for [file, old, new] in EDITS {
        let file = copy.join(file);
        fs::write(&file, fs::read_to_string(&file)?.replace(old, new))?;
    }
    fs::write(copy.join("lib.rs"), read("lib.rs") + "\nmod wasmgap;\n")?;
    write_with_worker(CRITERION, &copy.join("wasmgap"), "mod.rs")?;
    Ok(fs::write(copy.join("wasmgap/clock_cost.rs"), CLOCK_COST)?)
}

/// Compiles our stand-in for the crate `test` into `folder`.
pub(super) fn build_libtest(rust: &ProjectRust, triple: &str, folder: &Path) -> Result<()> {
    write_with_worker(LIBTEST, folder, "lib.rs")?;
    let mut rustc = Command::new(rust.rustc());
    rustc.args(["lib.rs", "--crate-name=wasmgap_test", "--crate-type=lib", "--edition=2021", "-O"]);
    rustc.args(["--target", triple, "-o", LIBTEST_FILE]).env("RUSTC_BOOTSTRAP", "1").current_dir(folder);
    if let Some(sysroot) = rust.wasi_sysroot().filter(|_| triple == ProjectRust::WASI) {
        rustc.arg("--sysroot").arg(sysroot);
    }
    toolbox::run(rustc).map(drop)
}

fn write_with_worker(text: &str, folder: &Path, file: &str) -> Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("worker.rs"), WORKER)?;
    Ok(fs::write(folder.join(file), text)?)
}
