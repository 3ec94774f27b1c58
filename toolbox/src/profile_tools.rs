//! LLVM's tools for profile-guided optimisation, which Zig does not ship.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::{Cache, pinned, run};

#[derive(Debug, Clone)]
pub struct ProfileTools {
    merger: PathBuf,
    library: PathBuf,
}

impl ProfileTools {
    /// Makes `zig cc` count how often each branch and call is taken. `-fprofile-generate` would look for a library
    /// that Zig lacks.
    pub const INSTRUMENT: [&str; 2] = ["-Xclang", "-fprofile-instrument=llvm"];

    pub fn install(cache: &Cache) -> Result<Self> {
        let folder = pinned::llvm_profile_tools().install(cache)?;
        let name = format!("libclang_rt.profile-{}.a", env::consts::ARCH);
        let mut files = WalkDir::new(folder.join("lib")).sort_by_file_name().into_iter().flatten();
        let library = files.find(|file| file.file_name() == name.as_str());
        let library = library.with_context(|| format!("compiler-rt lacks {name}"))?.into_path();
        Ok(Self { merger: folder.join("bin/llvm-profdata"), library })
    }

    pub fn version() -> String {
        pinned::llvm_profile_tools().version
    }

    /// What an instrumented program is linked with.
    pub fn link_arguments(&self) -> [String; 2] {
        ["-Wl,-u,__llvm_profile_runtime".to_owned(), self.library.display().to_string()]
    }

    /// The profile of one run, for `-fprofile-use`. `run_with` gets a variable's name and value, and runs the
    /// instrumented program with that set.
    pub fn record(&self, run_with: impl FnOnce(&str, &Path) -> Result<()>) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
        let [counts, profile] = ["counts", "profile"].map(|name| folder.path().join(name));
        run_with("LLVM_PROFILE_FILE", &counts)?;
        ensure!(
            fs::metadata(&counts).is_ok_and(|file| file.len() > 0),
            "the training run left no profile; give it input on which it ends without a trap or a signal"
        );
        let mut merge = Command::new(&self.merger);
        merge.arg("merge").arg(&counts).arg("-o").arg(&profile);
        run(merge)?;
        Ok(fs::read(profile)?)
    }
}
