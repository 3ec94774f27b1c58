//! The programs of one build of a runtime.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use catalog::Files;
use harness::{Launch, Refusal};
use object::{Object, ObjectSegment};
use toolbox::Key;

#[derive(Debug, Clone)]
pub(crate) struct Installation {
    pub(crate) version: String,
    pub(crate) runner: Launch,
    pub(crate) compiler: Launch,
    /// The hash of each file that does the work, by its name.
    pub(crate) hashes: BTreeMap<String, String>,
    /// Those files.
    parts: BTreeSet<PathBuf>,
    /// Set when the runtime could change without changing `hashes`. It makes the cache key unique, so that no module
    /// that was compiled earlier is reused.
    nonce: Option<SystemTime>,
}

impl Installation {
    pub(crate) fn among(files: &Files, runner: &str, compiler: &str) -> Result<Self> {
        let (runner, compiler) = (files.find(runner)?, files.find(compiler)?);
        Self::new(&files.version, files.launch(&runner), files.launch(&compiler), &[runner, compiler])
    }

    pub(crate) fn new(version: &str, runner: Launch, compiler: Launch, parts: &[PathBuf]) -> Result<Self> {
        let mut hashes = BTreeMap::new();
        for part in parts {
            let name = part.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if let std::collections::btree_map::Entry::Vacant(entry) = hashes.entry(name) {
                entry.insert(toolbox::sha256_of_file(part)?);
            }
        }
        let parts = parts.iter().cloned().collect();
        Ok(Self { version: version.to_owned(), runner, compiler, hashes, parts, nonce: None })
    }

    /// The user's own programs, which they may rebuild between any two runs.
    pub(crate) fn of_user(
        runner: &Path,
        compiler: &Path,
        version: Option<&str>,
        remedy: &str,
    ) -> Result<Self> {
        let find = |program: &Path| {
            let missing =
                || Refusal::NotInstalled(format!("there is no program {}; {remedy}", program.display()));
            anyhow::Ok(std::path::absolute(which::which(program).ok().ok_or_else(missing)?)?)
        };
        let programs = [find(runner)?, find(compiler)?];
        let version = version.map_or_else(|| printed_version(&programs[0]), str::to_owned);
        let parts = [programs.to_vec(), programs.iter().flat_map(|program| own_libraries(program)).collect()]
            .concat();
        let [runner, compiler] = programs.each_ref().map(Launch::new);
        let mut installation = Self::new(&version, runner, compiler, &parts)?;
        // A script may start any other program, so its hash does not identify the runtime.
        if !programs.iter().all(|program| is_machine_code(program).unwrap_or(false)) {
            installation.distrust_cache();
        }
        Ok(installation)
    }

    pub(crate) fn distrust_cache(&mut self) {
        self.nonce = Some(SystemTime::now());
    }

    /// The code and data that its files load into memory. Unlike their size on disk, that does not depend on whether
    /// their symbols were stripped. `None` if the files may be only a wrapper around the runtime.
    pub(crate) fn loaded_bytes(&self) -> Option<u64> {
        let of_file = |path: &PathBuf| {
            let bytes = fs::read(path).ok()?;
            let segments = object::File::parse(&*bytes)
                .ok()?
                .segments()
                .map(|segment| segment.file_range().1)
                .sum::<u64>();
            Some(segments)
        };
        self.nonce.is_none().then(|| self.parts.iter().map(of_file).sum())?
    }

    /// The major number of its version, if that starts with one.
    pub(crate) fn major_version(&self) -> Option<u32> {
        self.version.split('.').next()?.parse().ok()
    }

    /// The part of a compiled module's cache key that identifies this installation.
    pub(crate) fn key(&self) -> Key {
        Key::default()
            .all(self.hashes.values())
            .with(format!("{} {} {:?}", self.runner, self.compiler, self.nonce))
    }
}

/// What a program prints for these arguments, or nothing if it does not take them.
pub(crate) fn printed(launch: &Launch, arguments: &[&str]) -> String {
    let finished = harness::process::run_to_end(&launch.clone().args(arguments), Duration::from_secs(20));
    finished.map(|finished| finished.stdout + &finished.stderr).unwrap_or_default()
}

fn printed_version(program: &Path) -> String {
    // SpiderMonkey prints `JavaScript-C140.17.0`.
    fn without_prefix(word: &str) -> &str {
        word.trim_start_matches("JavaScript-C").trim_start_matches('v')
    }
    let version_in = |text: String| {
        let mut words = text.lines().next()?.split_whitespace().map(without_prefix);
        let is_plain = |word: &&str| word.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c));
        words
            .find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
            .filter(is_plain)
            .map(str::to_owned)
    };
    let mut answers = ["--version", "version"].into_iter().map(|ask| printed(&Launch::new(program), &[ask]));
    answers.find_map(version_in).unwrap_or_else(|| "unknown".to_owned())
}

/// The shared libraries of a program that are not the system's. An engine often lives in one.
fn own_libraries(program: &Path) -> Vec<PathBuf> {
    let listing = printed(&Launch::new("ldd").arg(program), &[]);
    let paths =
        listing.lines().filter_map(|line| Some(Path::new(line.split_once(" => ")?.1.rsplit_once(" (")?.0)));
    let is_the_systems =
        |path: &&Path| ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].iter().any(|top| path.starts_with(top));
    paths.filter(|path| !is_the_systems(path) && path.is_file()).map(Path::to_owned).collect()
}

fn is_machine_code(program: &Path) -> Result<bool> {
    let mut magic = [0; 4];
    File::open(program)?.read_exact(&mut magic).context("too short")?;
    Ok(magic == *b"\x7fELF")
}
