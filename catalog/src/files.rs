//! Finding and starting the programs of an installed release.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use harness::Launch;

/// The unpacked files of a release.
#[derive(Debug, Clone)]
pub struct Files {
    pub folder: PathBuf,
    pub version: String,
    /// The folder and true version of the release's helper package.
    pub helper: Option<(PathBuf, String)>,
}

impl Files {
    /// Where a file of the release is. Packages and archives each have their own layout.
    pub fn find(&self, name: &str) -> Result<PathBuf> {
        find_in(&self.folder, name)
    }

    /// How to start a program of the release.
    pub fn launch(&self, program: &Path) -> Launch {
        let mut command_line: Vec<OsString> = toolbox::loader(&self.folder);
        command_line.push(program.into());
        Launch::new(&command_line[0]).args(&command_line[1..])
    }

    /// The files of the release's helper package, if it has one.
    pub fn of_helper(&self) -> Option<Self> {
        self.helper.clone().map(|(folder, version)| Self { folder, version, helper: None })
    }
}

fn find_in(folder: &Path, name: &str) -> Result<PathBuf> {
    let mut tops: Vec<PathBuf> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    tops.sort();
    tops.insert(0, folder.to_owned());
    let mut places = tops.iter().flat_map(|top| [top.join("bin").join(name), top.join(name)]);
    places.find(|place| place.is_file()).with_context(|| format!("{} holds no {name}", folder.display()))
}
