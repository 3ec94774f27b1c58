//! The parts of a libsodium tree that a build needs.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use walkdir::WalkDir;

pub(crate) const LIBRARY: &str = "src/libsodium";
pub(crate) const TESTS: &str = "test/default";
/// The one copy of `version.h` that needs no `configure`.
const VERSION_HEADER: &str = "builds/msvc/version.h";

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) root: PathBuf,
    pub(crate) version: String,
    pub(crate) version_header: String,
    /// The macro that keeps `cmptest.h` from being included twice, or by us at all.
    pub(crate) cmptest_guard: String,
    pub(crate) sha256: String,
}

impl Source {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let read = |name: &str| {
            fs::read_to_string(folder.join(name)).with_context(|| {
                format!(
                    "{} is not a libsodium source tree (give the folder that holds {LIBRARY} and {TESTS}): \
                     cannot read {name}",
                    folder.display()
                )
            })
        };
        read(&format!("{LIBRARY}/include/sodium.h"))?;
        let version_header = read(VERSION_HEADER)?;
        let version = word_after(&version_header, "SODIUM_VERSION_STRING")
            .with_context(|| format!("{VERSION_HEADER} does not define SODIUM_VERSION_STRING"))?;
        let cmptest_guard =
            word_after(&read(&format!("{TESTS}/cmptest.h"))?, "#ifndef").with_context(|| {
                format!("{TESTS}/cmptest.h has no include guard, so the driver cannot stand in for it")
            })?;
        let root = fs::canonicalize(folder)?;
        let sha256 = toolbox::sha256_of_tree(&root, &[LIBRARY, TESTS, VERSION_HEADER], |path| {
            has_extension(path, &["c", "h", "S", "inc", "exp"])
        })?;
        Ok(Self {
            root,
            version: version.trim_matches('"').to_owned(),
            version_header,
            cmptest_guard,
            sha256,
        })
    }

    /// Whether a file of the library has this word.
    pub(crate) fn mentions(&self, file: &str, word: &str) -> bool {
        fs::read_to_string(self.root.join(LIBRARY).join(file)).is_ok_and(|text| text.contains(word))
    }

    /// The files in a folder of the tree, in order of name and relative to the root.
    pub(crate) fn files(&self, folder: &str, extensions: &[&str]) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for entry in WalkDir::new(self.root.join(folder)).follow_links(true).sort_by_file_name() {
            let path = entry?.into_path();
            if has_extension(&path, extensions) {
                files.push(path.strip_prefix(&self.root)?.to_owned());
            }
        }
        Ok(files)
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|wanted| extension == *wanted))
}

fn word_after(text: &str, marker: &str) -> Option<String> {
    text.split_whitespace().skip_while(|word| *word != marker).nth(1).map(str::to_owned)
}
